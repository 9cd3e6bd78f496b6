#pragma once

#include <filesystem>
#include <string>
#include <vector>

// What a kernel's own host program would supply. It comes from flags, a launch file or the Bindings panel.
namespace klens {

/// `-D NAME=VALUE`
struct Define {
    std::string name;
    std::string value;
    std::string declaration;  ///< A range, choices or @tune(...), which make it a control or a tunable.

    [[nodiscard]] std::string text() const;
    bool operator==(const Define&) const = default;
};

/// Stands in for a `//:` comment.
struct Bind {
    std::string launch;    ///< A kernel's name, a launch's number from 1, or empty for all.
    std::string argument;  ///< Or a struct's field, or a Define. Empty for the launch's own attributes.
    std::string declaration;

    /// As `--bind` takes it.
    [[nodiscard]] std::string text() const;
    bool operator==(const Bind&) const = default;
};

/// Paths are absolute. Of two entries for one thing, the later counts.
struct HostSetup {
    std::vector<Define> defines;
    std::vector<std::string> include_folders;
    std::vector<std::string> options;  ///< For the driver's compiler.
    std::vector<Bind> binds;

    // These throw UsageError. A relative path starts at `base`.
    /// `NAME`, `NAME=VALUE` or `NAME=VALUE //: DECLARATION`.
    void add_define(std::string_view text);
    void add_include_folder(std::string_view folder, const std::filesystem::path& base);
    /// As clBuildProgram takes them, -D and -I included.
    void add_build_options(std::string_view text, const std::filesystem::path& base);
    /// `[LAUNCH:]ARGUMENT=DECLARATION` or `[LAUNCH:]@ATTRIBUTE...`.
    void add_bind(std::string_view text, const std::filesystem::path& base);

    void add(Define define);
    void add(Bind bind);
    void add(const HostSetup& later);

    /// The #define lines.
    [[nodiscard]] std::string definitions() const;
    /// What -cl-std asks for, or nothing.
    [[nodiscard]] std::string standard() const;
    /// Flags that give the same, quoted for a shell.
    [[nodiscard]] std::string flags() const;
    bool operator==(const HostSetup&) const = default;
};

/// How to make a filter of sources that need not know of klens.
struct Recipe {
    std::string description;
    std::vector<std::string> sources;
    std::vector<std::string> launches;  ///< Their kernels. Empty: as the source's comments say.
    HostSetup setup;
};

/// The declaration with the files that it names made absolute,
std::string with_absolute_paths(std::string_view declaration, const std::filesystem::path& base);
/// or relative as far as they lie inside `base`.
std::string with_portable_paths(std::string_view declaration, const std::filesystem::path& base);

}  // namespace klens
