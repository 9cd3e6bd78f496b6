#pragma once

#include "format/messages.hpp"
#include "format/recording.hpp"

// The sources of recorded programs, and edits to them.
namespace klens::capture {

ProgramSources sources_of(const Recording& recording, const Build& build);

/// The -I folders among build options, as absolute paths. Relative ones start at `base`.
std::vector<std::string> include_folders_in(std::string_view options, const std::filesystem::path& base);

/// Which of the units defines the kernel. There must be one.
std::size_t defining_unit(const ProgramSources& sources, std::string_view kernel);

/// Puts `text` in place of the unit that defines the kernel, or in place of a binary.
void replace_kernel(ProgramSources& sources, std::string_view kernel, std::string text);

/// `--replace KERNEL=FILE`
struct Replacement {
    /// Reads the file. Throws UsageError or Error.
    static Replacement parse(std::string_view flag_value);

    /// With its includes resolved: beside it, and in `folders`. `sought` gains the places tried. Throws
    /// Error.
    [[nodiscard]] std::string resolved(const std::vector<std::string>& folders,
                                       const std::vector<NamedText>& headers = {},
                                       std::vector<std::string>* sought = nullptr) const;

    std::string kernel;
    std::filesystem::path file;
    std::string text;
};

}  // namespace klens::capture
