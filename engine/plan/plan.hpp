#pragma once

#include <algorithm>
#include <set>
#include <variant>

#include "image/colour_tags.hpp"
#include "image/video_format.hpp"
#include "plan/device_description.hpp"
#include "plan/evaluation.hpp"
#include "plan/variant.hpp"

// What to launch, as plain data. planner.hpp makes a plan, and an Executor runs it.
namespace klens {

/// Apply `chain` to a picture, and leave the result in a target.
struct Task {
    Layout source;
    Depth depth = Depth::U8;  ///< What results are rounded to; the source may be more precise.
    bool opaque = false;
    std::uint64_t content = 0;  ///< Identifies the source's pixels. Results are cached under it.
    std::optional<FrameEncoding> source_format;  ///< The source is a raw frame, to be unpacked into `source`.
    Chain chain;                                 ///< With no bypassed stages.
    Form target_form = Form::Gpu;
    bool gray_target = false;  ///< The target may have fewer channels than four, as the plan then says.
    std::optional<FrameEncoding> target_format;  ///< The target is a raw frame.
    Moment moment;
    bool measured = false;  ///< As in View.
    Transfer transfer;      ///< Of the source, for a chain that runs in linear light.
};

struct PlanOptions {
    bool fuse = true;
    /// Also into the filter before them, whose own result is then not cached.
    bool fuse_into_filters = true;
    /// The source digests of filters that do not build with buffers for images.
    std::set<std::string> native_images;
    /// Kernels get the driver's images, and built-ins leave out their paths for bytes, which it cannot
    /// follow.
    bool for_debugger = false;
    std::set<std::string> unavailable_fusions;  ///< The source digests of fused filters not to use.
    bool general_programs = false;              ///< See Launch::general.
    bool slicing = false;                       ///< See Launch::slicing.
    /// What kernels find in memory that nothing has written, to expose those that depend on it.
    std::optional<float> stale_level;
    /// The result is left in floats, so that values beyond black and white show.
    bool unclipped = false;
    /// Every stage runs, even one that nothing reads, and has a small copy of its result read back.
    bool thumbnails = false;
    std::optional<std::size_t> strip_bytes;  ///< See strips.hpp. Unset: every stage runs whole.

    bool operator==(const PlanOptions&) const = default;
};

using ResourceId = std::size_t;

struct BufferSize {
    std::size_t bytes = 0;

    bool operator==(const BufferSize&) const = default;
};

/// An image of RGBA floats that is no picture.
struct ImageSize {
    ImageKind kind = ImageKind::Plane;
    std::array<std::size_t, 3> sides{1, 1, 1};  ///< As OpenCL counts a region: the fastest first.

    [[nodiscard]] std::size_t bytes() const { return sides[0] * sides[1] * sides[2] * 4 * sizeof(float); }
    bool operator==(const ImageSize&) const = default;
};

using ResourceShape = std::variant<Layout, BufferSize, ImageSize>;

namespace origin {
/// The executor lends it for its lifetime.
struct Temporary {};
/// The caller supplies it.
struct External {
    std::size_t slot = 0;
};
/// A picture or table that comes from the host.
struct Upload {
    AttachmentRef content;
    Record record;     ///< Of a table's entries. For an image, of the channels that it has numbers for.
    double scale = 1;  ///< An image's numbers are multiplied by this.
};
}  // namespace origin

constexpr std::size_t source_slot(std::size_t task) {
    return 2 * task;
}
constexpr std::size_t target_slot(std::size_t task) {
    return 2 * task + 1;
}

/// The first and last commands that use a resource, counted through the whole plan.
struct Lifetime {
    std::size_t first = 0;
    std::size_t last = 0;
};

/// A piece of device memory.
struct Resource {
    std::string name;
    ResourceShape shape;
    std::variant<origin::Temporary, origin::External, origin::Upload> origin;
    Lifetime lifetime;

    /// It must be a picture.
    [[nodiscard]] const Layout& layout() const { return std::get<Layout>(shape); }
    [[nodiscard]] std::size_t bytes() const;
};

/// What a buffer is to be read back as.
struct ShownArray {
    std::string name;
    Record record;
    std::vector<std::size_t> lengths;  ///< Empty if it is too large for that.
};

namespace binding {
/// A picture or a buffer. See Variant::takes_size_of().
struct Memory {
    ResourceId resource = 0;
    // For insert_conversions():
    std::optional<Layout> takes;          ///< What the kernel needs a picture to be.
    std::optional<ResourceId> starts_as;  ///< The picture that an output must hold at first.

    std::optional<ShownArray> shown;  ///< After this launch.
};
/// A number, a vector or a struct.
struct Numbers {
    Record record;
    std::vector<double> values;
};
struct Local {
    std::size_t bytes = 0;
};
struct Sampler {
    SamplerMode mode;
};
struct Null {};
}  // namespace binding

using Binding =
    std::variant<binding::Null, binding::Sampler, binding::Memory, binding::Numbers, binding::Local>;

/// Something to compile.
struct Program {
    Program() = default;
    explicit Program(Variant of) : variant(std::move(of)), key(variant.key()) {}

    Variant variant;
    std::string key;
};

/// What a kernel's time depends on, to predict it from earlier runs.
struct Workload {
    std::string kernel;  ///< The same for every version of its file.
    std::string code;    ///< The source's digest.
    double pixels = 0;
    std::vector<double> magnitudes;  ///< Settings with whose square the time may grow.
    std::string switches;            ///< Settings that may change it in any way.

    bool operator==(const Workload&) const = default;
};

/// How to run a launch a slice at a time, while it may be slow.
struct Slicing {
    Program program;
    Workload workload;
    bool may_preview = false;  ///< Only the screen needs its result, so the visible part may come first.
};

struct Launch {
    enum class Purpose : std::uint8_t {
        Stage,
        Helper,      ///< A copy, a raw frame's packing or unpacking, or a measurement.
        Conversion,  ///< It brings a picture into the form or size that a kernel takes.
        Probe,       ///< It makes a thumbnail, or finds a picture's extremes.
    };

    std::string name;  ///< In timings.
    Purpose purpose = Purpose::Stage;
    std::size_t position = 0;  ///< In its Evaluation::passes.
    Program program;
    /// With no specialised values. It runs until `program` is built, and is sliced if there is `slicing`.
    std::optional<Program> general;
    std::optional<Slicing> slicing;
    std::vector<Binding> arguments;  ///< One for each of pass().arguments.
    Size covers;                     ///< In pixels.
    Size items;                      ///< The work-items that cover them.
    /// Unset: the driver chooses. A built kernel may demand another shape, or allow only a smaller one.
    std::optional<Size> local;
    bool needs_local = false;  ///< No other shape will do.
    /// Along the third axis, in all and in a work-group. Unset for a launch in two dimensions.
    std::optional<std::pair<int, int>> layers;
    bool checks_bounds = false;  ///< Work-items beyond `items` do no harm.
    bool tuned = false;

    [[nodiscard]] const Pass& pass() const { return program.variant.pass(); }
    [[nodiscard]] Size global() const { return round_up(items, local.value_or(Size{1, 1})); }
};

/// Sets a picture to a gray, or each byte of a buffer to `level` times 255.
struct Fill {
    ResourceId resource = 0;
    float level = 0;
    float alpha = 0;
    bool spare_room = false;  ///< The room around an array of pixels gets another gray.
};

using QueueCommand = std::variant<Launch, Fill>;

/// Whether a segment's stages are fused, or why its stage is not.
enum class Fusion : std::uint8_t {
    Fused,
    NoStage,
    TurnedOff,
    NotPerPixel,
    SeveralPasses,
    ChangesShape,
    ConvertsLight,
    NoNeighbour,
    KeepsResult,
    Branches,
    RunIsFull,
    Incompatible,
    NotBuilt,
};

/// What a stage hands on from one frame to the next.
struct Recurrence {
    std::string name;
    ResourceId previous =
        0;  ///< If the last frame has left it, the commands that would write it are skipped.
    ResourceId next = 0;
};

/// The commands of one stage or of several fused ones, whose result is cached as one.
struct Segment {
    std::size_t task = 0;
    std::size_t first_stage = 0;
    std::vector<Evaluation> stages;  ///< Empty if it only copies, packs or unpacks.
    Fusion fusion = Fusion::NoStage;
    std::shared_ptr<const Filter> fused;
    bool opaque = false;          ///< Of its input.
    bool converts_light = false;  ///< Its commands take a picture into linear light, or out of it.
    bool gives_light = false;     ///< Its result is left in linear light, for later stages.
    bool in_strips = false;       ///< Its commands repeat for each strip of rows.
    ResourceId input = 0;
    ResourceId result = 0;  ///< The input, if there are no commands.
    std::string key;        ///< Covers all that the result depends on.
    std::vector<QueueCommand> commands;
    std::map<std::string, ResourceId> wired;  ///< Side inputs, by name.
    std::map<std::string, ResourceId> taps;   ///< Further pictures that it gives, as in Outlet.
    std::vector<Recurrence> recurrences;

    /// The input, and then the side inputs.
    [[nodiscard]] std::vector<ResourceId> inputs() const;
    /// The result, and then the taps.
    [[nodiscard]] std::vector<ResourceId> outputs() const;
};

/// Where a task's pictures are.
struct TaskResources {
    ResourceId original = 0;
    ResourceId target = 0;
    Shape result;
};

struct Plan {
    DeviceDescription device;
    PlanOptions options;
    std::vector<Task> tasks;
    std::vector<TaskResources> task_resources;
    std::vector<Resource> resources;
    std::vector<Segment> segments;  ///< In the order in which they run.

    ResourceId add(Resource resource) {
        resources.push_back(std::move(resource));
        return resources.size() - 1;
    }
    /// The stages of its task that a segment stands for.
    [[nodiscard]] std::span<const Stage> stages_of(const Segment& segment) const {
        return std::span(tasks[segment.task].chain).subspan(segment.first_stage, segment.stages.size());
    }
};

/// Calls `visit` with a reference to each ResourceId in the command.
template <typename AnyCommand, typename Visit>
void for_each_resource(AnyCommand& command, const Visit& visit) {
    if (auto* fill = std::get_if<Fill>(&command)) {
        visit(fill->resource);
        return;
    }
    for (auto& argument : std::get<Launch>(command).arguments) {
        if (auto* memory = std::get_if<binding::Memory>(&argument)) visit(memory->resource);
    }
}

/// Calls `visit` with each launch of the segment.
template <typename AnySegment, typename Visit>
void for_each_launch(AnySegment& segment, const Visit& visit) {
    for (auto& command : segment.commands) {
        if (auto* launch = std::get_if<Launch>(&command)) visit(*launch);
    }
}

/// Makes the commands use `to` wherever they use `from`.
void replace_resource(std::span<QueueCommand> commands, ResourceId from, ResourceId to);

}  // namespace klens
