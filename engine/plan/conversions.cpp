#include "plan/conversions.hpp"

#include <fmt/format.h>

#include <utility>

#include "plan/lowering.hpp"

namespace klens {
namespace {

/// As kernels/internal/packed.cl takes them.
std::map<std::string, Value> packing_settings(const Layout& layout, bool packs) {
    const Packing& packing = layout.packing;
    double order = 0;
    for (std::size_t i = packing.order.size(); i-- > 0;)
        order = 8 * order + static_cast<double>(std::string_view(" rgbalx").find(packing.order[i]));
    const double span = packing.white - packing.black;
    const auto entries = [&](std::size_t bytes) {
        return static_cast<double>(bytes) / packing.element.bytes;
    };
    return {{"order", order},
            {"type", 10 * static_cast<int>(packing.element.scalar) + packing.element.bytes},
            {"is_vector", packing.has_vectors() ? 1 : 0},
            {"levels", {packing.black, packs ? span : 1 / span}},
            {"steps",
             {entries(packing.offset), entries(packing.pitch), entries(packing.pixel_step()),
              packing.planar ? entries(packing.pitch) * layout.size.height : 1}}};
}

Stage packing_stage(const Layout& layout, bool packs) {
    const ImageKind image = layout.packing.image;
    const char* kind = image == ImageKind::Volume       ? "volume"
                       : image == ImageKind::PlaneArray ? "layer"
                                                        : "image";
    return helper_stage(
        "packed", fmt::format("{}_{}", packs ? "to" : "from", layout.form == Form::Packed ? "array" : kind),
        Dialect::Engine);
}

/// Rebuilds one segment's commands.
class SegmentConverter {
public:
    SegmentConverter(Plan& plan, Segment& segment) : plan_(plan), segment_(segment) {}

    void convert_arguments() {
        for (QueueCommand& command : std::exchange(segment_.commands, {})) {
            auto& launch = std::get<Launch>(command);
            picture_depth_ = launch.program.variant.picture_depth;
            append(std::move(launch));
        }
    }

    /// Makes the segment's result a picture of that layout.
    void end_in(const Layout& layout) {
        if (layout_of(segment_.result) == layout) return;
        picture_depth_ = layout.depth;
        const ResourceId target = plan_.add({"the result", layout});
        convert(std::exchange(segment_.result, target), target);
    }

private:
    [[nodiscard]] Layout layout_of(ResourceId id) const { return plan_.resources[id].layout(); }

    /// After whatever its arguments need.
    void append(Launch launch) {
        for (Binding& argument : launch.arguments) {
            auto* memory = std::get_if<binding::Memory>(&argument);
            if (memory == nullptr || !memory->takes) continue;
            if (memory->starts_as) convert(std::exchange(memory->starts_as, {}).value(), memory->resource);
            if (layout_of(memory->resource) == memory->takes) continue;
            const ResourceId converted =
                plan_.add({plan_.resources[memory->resource].name + ", converted", *memory->takes});
            convert(std::exchange(memory->resource, converted), converted);
        }
        segment_.commands.emplace_back(std::move(launch));
    }

    /// There may be no one kernel for it, and then it goes by way of the device's own form.
    void convert(ResourceId from, ResourceId to) {
        const Layout source = layout_of(from);
        const Layout target = layout_of(to);
        const Layout own{target.size, target.depth, plan_.device.form, {}, target.channels};
        if (source.is_foreign() && target != own) {
            const ResourceId between =
                plan_.add({plan_.resources[from].name + ", unpacked",
                           Layout{own.size, target.is_foreign() ? source.depth : own.depth, own.form}});
            convert(from, between);
            convert(between, to);
            return;
        }
        Stage stage = helper_stage(target != own             ? "buffer_to_image"
                                   : source.form != own.form ? "image_to_buffer"
                                                             : "copy");
        std::map<std::string, Value> settings;
        if (source.is_foreign() || target.is_foreign()) {
            stage = packing_stage(target.is_foreign() ? target : source, target.is_foreign());
            settings = packing_settings(target.is_foreign() ? target : source, target.is_foreign());
        }
        std::vector<QueueCommand> lowered;
        lower_helper(plan_, stage, settings, {source.size, picture_depth_},
                     {.named = {{"src", from}, {"dst", to}}}, target.depth, lowered);
        append(std::get<Launch>(std::move(lowered.front())));
    }

    Plan& plan_;
    Segment& segment_;
    Depth picture_depth_ = Depth::U8;
};

}  // namespace

Plan insert_conversions(Plan plan) {
    for (std::size_t i = 0; i < plan.segments.size(); ++i) {
        Segment& segment = plan.segments[i];
        SegmentConverter converter(plan, segment);
        converter.convert_arguments();
        const Task& task = plan.tasks[segment.task];
        TaskResources& pictures = plan.task_resources[segment.task];
        const bool ends_task = i + 1 == plan.segments.size() || plan.segments[i + 1].task != segment.task;
        if (!ends_task || task.target_format) continue;
        Layout target{pictures.result.size, pictures.result.depth, task.target_form};
        if (task.gray_target) target.channels = plan.resources[segment.result].layout().channels;
        converter.end_in(target);
        pictures.target = segment.result;
        plan.resources[pictures.target].name = "the result";
        plan.resources[pictures.target].origin = origin::External{target_slot(segment.task)};
    }
    return plan;
}

}  // namespace klens
