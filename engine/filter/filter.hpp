#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "filter/formula.hpp"
#include "filter/parameter.hpp"
#include "filter/tunable.hpp"
#include "klens/error.hpp"

// What a .cl file says about itself. docs/filter-files.md has the syntax.
namespace klens {

/// Where a kernel argument's value comes from.
enum class Role : std::uint8_t {
    Input,
    Output,
    Sampler,
    Width,
    Height,
    Size,
    Parameter,
    Derived,
    Table,
    Attached,  ///< The numbers of a matrix or look-up table that the user sets.
    Scratch,   ///< A buffer that the filter's passes share.
    Local,     ///< A buffer that a work-group shares.
    Buffer,    ///< One that the engine's own code supplies.
};

/// When an argument is compiled in as a constant.
enum class Specialization : std::uint8_t { Never, Optional, Always };

struct Argument {
    std::string name;
    Role role = Role::Parameter;
    NumberType type;
    TextSpan text;

    /// Input and Output: declared with klens.h's types, which follow the context's form, not image2d_t.
    bool adapts = false;
    std::optional<Depth> packed;  ///< Input and Output: a plain array of pixels of this depth,
    int channels = 4;             ///< which are RGBA, RGB or gray.
    bool in_place = false;        ///< Output: it starts as the input.
    bool compact = false;         ///< Output: stays within 0 to 1, so 16 bits can hold it.

    /// Parameter, Attached, and an Input that the user chooses: the index in Filter::parameters.
    std::optional<std::size_t> parameter;
    Specialization specialization = Specialization::Never;
    std::optional<Formula> formula;  ///< Derived: the value. Table: entry `i`.
    std::optional<Formula> length;   ///< Table and Scratch: the number of entries.
    std::size_t entry_bytes = 0;     ///< Scratch.
    bool zeroed = false;             ///< Scratch: cleared before its first pass.

    [[nodiscard]] bool is_image() const { return role == Role::Input || role == Role::Output; }
};

struct FormulaPair {
    Formula x;
    Formula y;
};

/// What a kernel's work-items stand for. The last three are launched in one dimension.
enum class Coverage : std::uint8_t { Grid, Transposed, Pixels, Rows, Columns };

/// One kernel launch.
struct Pass {
    std::string name;
    std::vector<Argument> arguments;
    std::optional<Formula> when;         ///< It is skipped where this is zero.
    std::optional<FormulaPair> size;     ///< Of its outputs; with none, the number of work-items.
    std::optional<Formula> depth;        ///< Bits a channel of the result, if this pass ends the filter.
    std::optional<FormulaPair> item;     ///< Lanes that a work-item covers, across and down.
    std::optional<FormulaPair> group;    ///< The work-group shape to ask for.
    std::optional<Size> required_group;  ///< Its reqd_work_group_size, where that is written in numbers.
    Coverage coverage = Coverage::Grid;
    TextSpan text;         ///< The whole kernel.
    std::size_t body = 0;  ///< Just after its opening brace.
    /// Where an argument can be added. Unset if a macro makes the signature, or the file repeats or calls it.
    std::optional<std::size_t> signature_end;
    bool knows_groups = false;  ///< It may depend on its work-group's shape.
    bool maps_pixels = false;   ///< See fusion.hpp.

    [[nodiscard]] std::size_t output_count() const;
    [[nodiscard]] bool reads(std::string_view picture) const;
    /// Whether its work-items cover lanes in the context's form and check their bounds, as klens.h does.
    [[nodiscard]] bool adapts() const;
};

struct Filter {
    std::string name;
    std::optional<std::filesystem::path> file;   ///< A built-in has none.
    std::vector<std::filesystem::path> headers;  ///< Where its includes are, or would be if they existed.
    std::string kernel;                          ///< The one that was asked for, if any.
    std::vector<std::string> kernels;            ///< Those to choose from, if they are not passes.
    std::string description;                     ///< The first paragraph of its `///` comment,
    std::string details;                         ///< and the others, with an empty line between them.
    std::string category;
    std::string example;  ///< Settings that show what it does, as in a SPEC.
    std::string source;   ///< With its includes resolved.
    std::string source_digest;
    std::vector<Parameter> parameters;
    std::vector<Tunable> tunables;
    std::vector<Pass> passes;
    std::vector<TextSpan> left_out;  ///< Kernels that are not run, and would not compile as they stand.
    std::optional<Formula> reach;    ///< Halo radius for tiling; unset if unknown.
    bool keeps_opaque = false;       ///< An opaque input gives an opaque result.
    bool integer_images = false;     ///< It calls read_imageui() or the like.
    Size needs_multiple_of{1, 1};    ///< Its kernel has a fixed work-group size, and no bounds check.

    /// If it was fused from others: their files or names, and whether any is a user's.
    std::string fused_from;
    bool has_users_parts = false;
    /// Why its file could not be read. Such a filter has no passes; it keeps a stage's place in a document.
    std::optional<std::string> fault;

    [[nodiscard]] bool is_built_in() const { return !file; }
    /// As a SPEC names it: its file, or a built-in's name.
    [[nodiscard]] std::string spec_name() const { return file ? file->string() : name; }
    [[nodiscard]] std::optional<std::size_t> find_parameter(std::string_view parameter_name) const;
};

enum class Dialect : std::uint8_t {
    Filter,
    Engine,  ///< The engine's own kernels: it supplies their buffers, and they need write no picture.
};

/// The file has several kernels, and nothing says which to run.
class SeveralKernels : public Error {
public:
    SeveralKernels(const std::string& message, std::vector<std::string> choices)
        : Error(message), names(std::move(choices)) {}
    std::vector<std::string> names;
};

/// Reads a filter from the text of its file, which `path` names. A built-in's path is its bare file name.
/// `kernel` picks one to run alone. Throws Error, starting with the file and line.
Filter parse_filter(std::string_view text, const std::filesystem::path& path, std::string_view kernel = "",
                    Dialect dialect = Dialect::Filter);

/// The filter as it would be with other values for these of its tunables. Throws Error.
Filter with_constants(const Filter& filter, const std::map<std::string, int>& constants);

}  // namespace klens
