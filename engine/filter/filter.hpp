#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "filter/formula.hpp"
#include "filter/parameter.hpp"

// What a .cl file says about itself. docs/filter-files.md has the syntax.
namespace klens {

/// Characters `begin` up to `end` of Filter::source.
struct TextSpan {
    std::size_t begin = 0;
    std::size_t end = 0;
};

/// Where a kernel argument's value comes from.
enum class Role : std::uint8_t { Input, Output, Sampler, Width, Height, Parameter, Derived, Table, Buffer };

struct Argument {
    std::string name;
    Role role = Role::Parameter;
    NumberType type;
    TextSpan text;

    /// Input and Output: declared with klens.h's types, which follow the context's form, not image2d_t.
    bool adapts = false;
    /// Input: the earlier pass whose output it reads. Unset: the filter's input.
    std::optional<std::size_t> producer;
    bool compact = false;  ///< Output: stays within 0 to 1, so 16 bits can hold it.

    std::size_t parameter = 0;       ///< Parameter: the index in Filter::parameters.
    bool specialize = false;         ///< Parameter and Derived: worth compiling in as a constant.
    std::optional<Formula> formula;  ///< Derived: the value. Table: entry `i`.
    std::optional<Formula> length;   ///< Table: the number of entries.

    [[nodiscard]] bool is_image() const { return role == Role::Input || role == Role::Output; }
};

struct FormulaPair {
    Formula x;
    Formula y;
};

/// One kernel launch.
struct Pass {
    std::string name;
    std::vector<Argument> arguments;
    std::optional<FormulaPair> item;   ///< Lanes that a work-item covers, across and down.
    std::optional<FormulaPair> group;  ///< The work-group shape to ask for.
    TextSpan text;                     ///< The whole kernel.
    std::size_t body = 0;              ///< Just after its opening brace.

    /// Only a Dialect::Engine pass may lack one.
    [[nodiscard]] const Argument& output() const;
    /// Whether its work-items cover lanes in the context's form and check their bounds, as klens.h does.
    [[nodiscard]] bool adapts() const;
};

struct Filter {
    std::string name;
    std::filesystem::path path;  ///< Empty for a built-in.
    std::string description;
    std::string source;  ///< With its includes resolved.
    std::string source_digest;
    std::vector<Parameter> parameters;
    std::vector<Pass> passes;
    bool keeps_opaque = false;  ///< An opaque input gives an opaque result.

    [[nodiscard]] std::optional<std::size_t> find_parameter(std::string_view parameter_name) const;
};

enum class Dialect : std::uint8_t {
    Filter,
    Engine,  ///< The engine's measuring kernels: they take global buffers, and need write no picture.
};

/// Reads a filter from the text of its file, which `path` names. A built-in's path is its bare file name.
/// Throws Error, starting with the file and line.
Filter parse_filter(std::string_view text, const std::filesystem::path& path,
                    Dialect dialect = Dialect::Filter);

}  // namespace klens
