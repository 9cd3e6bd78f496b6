#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "filter/argument.hpp"
#include "filter/host_setup.hpp"
#include "filter/tunable.hpp"
#include "klens/error.hpp"
#include "syntax/requests.hpp"

// What a .cl file or a launch file says to run. docs/filter-files.md has the syntax.
namespace klens {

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
    std::optional<Formula> when;        ///< It is skipped where this is zero.
    std::optional<FormulaPair> size;    ///< Of its outputs; with none, the number of work-items.
    std::optional<Formula> depth;       ///< Bits a channel of the result, if this pass ends the filter.
    std::optional<Formula> makes_gray;  ///< Its outputs are gray where this is not zero.
    std::optional<FormulaPair> item;    ///< Lanes that a work-item covers, across and down.
    std::optional<FormulaPair> group;   ///< The work-group shape to ask for.
    std::vector<Formula> global;        ///< The work-items along up to three axes, in place of `coverage`.
    std::vector<Formula> local;         ///< The work-group that it must have.
    std::vector<std::pair<std::string, std::string>> swaps;  ///< Each @swap; the second of `none` is empty.
    Coverage coverage = Coverage::Grid;
    TextSpan text;         ///< The whole kernel.
    std::size_t body = 0;  ///< Just after its opening brace.
    /// Where an argument can be added. Unset if a macro makes the signature, or the file repeats or calls it.
    std::optional<std::size_t> signature_end;
    bool knows_groups = false;  ///< It may depend on its work-group's shape.
    bool has_local_memory = false;
    bool padded = false;  ///< The picture is padded to whole work-groups, and the result cut back.
    bool needs_whole_groups = false;  ///< A work-item beyond the picture would spoil its arrays.
    bool maps_pixels = false;         ///< See fusion.hpp.
    bool takes_tail = false;          ///< Likewise.
    bool native_images = false;       ///< It must get the driver's own images.
    bool stores_gray = false;         ///< It may leave an output's other channels unwritten.

    /// The output that could end the filter. Null if it writes no picture.
    [[nodiscard]] const Argument* result() const;
    [[nodiscard]] bool shows_array() const;
    /// Whether one is declared as an output, or is all that it gives.
    [[nodiscard]] bool is_for_arrays() const;
    [[nodiscard]] bool reads(std::string_view picture) const;
    /// Whether its work-items cover lanes in the context's form and check their bounds, as klens.h does.
    [[nodiscard]] bool adapts() const;
};

/// A run of passes that is launched several times.
struct Loop {
    enum class Kind : std::uint8_t {
        Repeat,
        Down,  ///< Over a pyramid's levels, from 1 to `count`.
        Up,    ///< From `count` - 1 to 0.
    };

    /// After each turn, that argument of the first pass reads what that one of the last pass wrote.
    struct Swap {
        std::size_t input = 0;
        std::size_t output = 0;
    };

    Kind kind = Kind::Repeat;
    Formula count;
    std::size_t first = 0;  ///< In Filter::passes.
    std::string last_name;
    std::optional<std::size_t> last;  ///< Unset until that pass is bound.
    std::vector<Swap> swaps;

    [[nodiscard]] bool holds(std::size_t pass) const { return pass >= first && pass <= last.value_or(pass); }
};

struct Filter {
    std::string name;
    std::optional<std::filesystem::path> file;  ///< A built-in has none.
    std::vector<std::string>
        headers;         ///< Its sources and includes, and where those would be if they existed.
    std::string kernel;  ///< The one that was asked for, if any.
    HostSetup given;     ///< Besides what its file says.
    Recipe recipe;       ///< With that.
    std::string source;  ///< With its includes resolved.
    /// A second is for the opposite device, if that sees other signatures.
    std::shared_ptr<const std::vector<Outline>> outlines;

    // The rest follows from those.
    std::vector<std::string> kernels;  ///< Those to choose from, if they are not passes.
    std::string description;           ///< The first paragraph of its `///` comment,
    std::string details;               ///< and the others, with an empty line between them.
    std::string category;
    std::string example;        ///< Settings that show what it does, as in a SPEC.
    std::string source_digest;  ///< It covers the recipe too.
    std::vector<Parameter> parameters;
    std::vector<Tunable> tunables;
    std::vector<Pass> passes;
    std::vector<Loop> loops;         ///< Each comes before those inside it.
    std::vector<BindingNote> notes;  ///< Each launch's, and then its arguments'. A built-in has none.
    std::vector<TextSpan> left_out;  ///< Kernels that are not run, and would not compile as they stand.
    /// Of @on_planes: by name, the settings that do the same to a plane of half the size.
    std::optional<std::map<std::string, Formula>> on_planes;
    std::optional<Formula> reach;       ///< Halo radius for tiling; unset if unknown.
    bool keeps_opaque = false;          ///< An opaque input gives an opaque result.
    std::optional<Formula> keeps_gray;  ///< Where this is not zero, a pass with gray inputs has gray outputs.

    Size needs_multiple_of{1, 1};  ///< Its kernel has a fixed work-group size, and no bounds check.

    /// If it was fused from others: their files or names, and whether any is a user's.
    std::string fused_from;
    bool has_users_parts = false;
    /// Why its file could not be read. Such a filter has no passes; it keeps a stage's place in a document.
    std::optional<std::string> fault;

    [[nodiscard]] const Outline& outline() const { return outlines->front(); }
    /// Those that a -D might have defined.
    [[nodiscard]] std::vector<std::string> undefined_names() const {
        return outlines ? outline().undefined : std::vector<std::string>();
    }
    [[nodiscard]] bool is_built_in() const { return !file; }
    /// As a SPEC names it: its file, or a built-in's name.
    [[nodiscard]] std::string spec_name() const { return file ? file->string() : name; }
    [[nodiscard]] std::optional<std::size_t> find_parameter(std::string_view parameter_name) const;
    /// The names of the pictures that it takes besides its input,
    [[nodiscard]] std::vector<std::string> side_inputs() const;
    /// and of those that it gives besides its result.
    [[nodiscard]] std::vector<std::string> side_outputs() const;
    /// Whether any argument is @previous.
    [[nodiscard]] bool remembers() const;
    /// What the loops around that pass add to its formulas: `turn`, and in a pyramid `level`.
    [[nodiscard]] std::vector<std::string> loop_variables(std::size_t pass) const;
    [[nodiscard]] bool is_in_pyramid(std::size_t pass) const;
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

/// An argument needs a declaration or has a wrong one, or a signature needs a macro.
class BindingError : public Error {
public:
    BindingError(const std::string& message, Filter so_far, bool noted_all)
        : Error(message),
          draft(std::make_shared<const Filter>(std::move(so_far))),
          has_all_notes(noted_all) {}
    std::shared_ptr<const Filter> draft;
    bool has_all_notes;  ///< No declaration is wrong in itself, so every argument of `draft` has its note.
};

/// The one of its files that holds the pass's kernel.
std::string kernel_file_of(const Filter& filter, const Pass& pass);

/// What to do about names that the compiler missed, of which there must be one.
std::string undefined_names_hint(const std::vector<std::string>& names);

/// Fills in all that follows from its source, recipe and outlines. Throws Error, starting with the file and
/// line.
Filter bind_filter(Filter filter, Dialect dialect = Dialect::Filter);

}  // namespace klens
