#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "filter/filter.hpp"

namespace klens {

/// Tells a stage from the others in its chain, wherever it moves and whatever is edited. Copies share it.
enum class StageId : std::uint64_t {};

/// A filter with its settings.
struct Stage {
    /// Starts at the defaults, with a new ID.
    explicit Stage(std::shared_ptr<const Filter> chosen);

    /// With no filter, to be assigned to.
    Stage() = default;

    StageId id{};
    std::shared_ptr<const Filter> filter;
    std::vector<Value> values;  ///< One for each of the filter's parameters.
    bool bypassed = false;
    bool linear = false;           ///< If one stage has it, the whole chain runs in linear light.
    std::optional<Tuning> tuning;  ///< Unset: the one remembered for the device, if any.
    /// While the filter has a `fault`: the settings that were stored for it, as JSON text by name.
    std::map<std::string, std::string> stored_values;

    /// For numbers that a formula or a plain -D would give, by name.
    std::map<std::string, Value> overrides;
    std::set<std::string> given;  ///< The parameters that were set, even if to their defaults.

    /// What wires call its result, and then its filter's side outputs. See wiring.hpp.
    std::vector<std::string> labels;
    /// Where its pictures come from: each side input by its name, and the input under an empty one. With no
    /// wire, the input is the result of the stage before, and a side input what its setting says.
    std::map<std::string, std::string> wires;
    /// If it is set, this stage gives the chain's result: its own, or with text that of PASS[.OUTPUT].
    std::optional<std::string> shown;

    /// Throws UsageError for an unknown name or a value that the parameter does not accept.
    /// A file is read at once; a relative path starts at `base`.
    void set(std::string_view name, std::string_view text, const std::filesystem::path& base = {});

    /// Whether the user has given a value to the parameter or number of that name.
    [[nodiscard]] bool is_set(const std::string& name) const;
    /// The filter's guesses that no setting has settled.
    [[nodiscard]] std::vector<const BindingNote*> guesses() const;

    /// The same settings for another version of the filter, as far as they still fit.
    [[nodiscard]] Stage with_filter(std::shared_ptr<const Filter> other) const;

    /// Takes the ID, the labels and, as far as they fit, the wires of `other`.
    void take_place_of(const Stage& other);

    /// Equal stages compute the same thing, even if their filters were loaded separately.
    bool operator==(const Stage& other) const;
};

/// Stages in the order in which they run. With wires between them it is a graph.
using Chain = std::vector<Stage>;

/// Which frame is computed, for filters that remember the one before.
struct Moment {
    std::int64_t frame = 0;
    std::int64_t since = 0;  ///< The frame at which they began to remember.
    std::size_t track = 0;   ///< Chains that run side by side have a history each.

    bool operator==(const Moment&) const = default;
};

/// A picture seen through a chain. An empty chain shows the picture itself.
struct View {
    std::shared_ptr<const Image> picture;
    Chain chain;  ///< With no bypassed stages.
    Moment moment;
    bool measured = false;  ///< If the result is in floats, their extremes are wanted.

    bool operator==(const View&) const = default;
};

/// Throws UsageError beyond the limit.
void check_chain_length(std::size_t stages);

/// The stages that are not bypassed, up to the one that gives the result. Wires lead past the others.
Chain applied_stages(Chain chain);

bool is_linear(std::span<const Stage> chain);
void set_linear(Chain& chain, bool linear);

/// Whether a user's source in it mentions printf.
bool may_print(std::span<const Stage> chain);

/// Whether a stage that is not bypassed has a @previous.
bool remembers(std::span<const Stage> chain);
/// That, or whether one has an argument that follows the frames.
bool changes_with_time(std::span<const Stage> chain);

/// Unset if no stage has that ID.
std::optional<std::size_t> find_stage(const Chain& chain, StageId id);

/// A frame's place in a video. A still picture is frame 0.
struct FrameTime {
    std::int64_t number = 0;
    double rate = 25;                 ///< Frames a second.
    std::optional<double> timestamp;  ///< In seconds, where the rate may vary.

    [[nodiscard]] double seconds() const { return timestamp.value_or(static_cast<double>(number) / rate); }
};

/// Parameters, by their stage and name.
using ParameterNames = std::set<std::pair<StageId, std::string>>;

/// Sets the `index`, `frame` and `time` arguments that the user has left at 0, other than the `fixed` ones.
Chain at_frame(Chain chain, FrameTime frame, const ParameterNames& fixed = {});

/// Filter files and their headers, and the pictures and tables that the settings name.
std::vector<std::string> files_read_by(const Chain& chain);

/// The stage's filter, read again if the settings give a macro another value, or for a device with these
/// macros. Throws Error.
std::shared_ptr<const Filter> with_macro_settings(const Stage& stage, const Macros& device = {});
/// The #defines that it is read with.
std::vector<Define> macro_settings(const Stage& stage);

/// What reads and prints an override of that name. Unset if the filter has no such number.
std::optional<Parameter> overridable_number(const Filter& filter, std::string_view name);

/// What becomes of a stage whose filter file is missing or cannot be read.
enum class BrokenFiles : std::uint8_t { Refuse, Keep };

/// Reads `NAME`, `PATH.cl` or `PATH.launch`, then optionally `:key=value,...`. With Keep, a file that only
/// lacks declarations gives a stage whose filter has a `fault`.
Stage parse_spec(std::string_view spec, const HostSetup& given = {},
                 BrokenFiles broken = BrokenFiles::Refuse);
/// The same, or all stages of a preset, whose settings are written as `STAGE.key=value`.
Chain parse_stages(std::string_view spec, const HostSetup& given = {},
                   BrokenFiles broken = BrokenFiles::Refuse);
/// `chain`, and then those.
Chain with_spec(Chain chain, std::string_view spec, const HostSetup& given = {},
                BrokenFiles broken = BrokenFiles::Refuse);
/// By name, as text. One at its default counts if it settles a guess.
std::vector<std::pair<std::string, std::string>> changed_settings(const Stage& stage);
/// Its name or path.
std::string_view file_in(std::string_view spec);
/// Its keys and values.
std::vector<std::pair<std::string, std::string>> settings_in(std::string_view spec);

/// The stages' SPECs with bare file names, as in "gray + mine:sigma=2"; a graph's as format_graph() joins
/// them.
std::string chain_summary(const Chain& chain);

/// The shortest SPEC for the stage: settings at their defaults are left out.
std::string format_spec(const Stage& stage);

}  // namespace klens
