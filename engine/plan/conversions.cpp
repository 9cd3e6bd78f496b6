#include "plan/conversions.hpp"

#include <fmt/format.h>

#include <utility>

#include "plan/lowering.hpp"

namespace klens {
namespace {

Stage conversion_stage(const Layout& from, const Layout& to) {
    const auto array_of = [](const Layout& layout) {
        return fmt::format("{}{}", layout.depth == Depth::U8 ? "uchar" : "float", layout.channels);
    };
    if (to.form == Form::Packed) return helper_stage("packed", "to_" + array_of(to));
    if (from.form == Form::Packed) return helper_stage("packed", "from_" + array_of(from));
    return helper_stage(to.form == Form::Cpu ? "image_to_buffer" : "buffer_to_image");
}

/// Rebuilds one segment's commands.
class SegmentConverter {
public:
    SegmentConverter(Plan& plan, Segment& segment)
        : plan_(plan), segment_(segment), stage_input_(segment.input) {}

    void convert_arguments() {
        for (QueueCommand& command : std::exchange(segment_.commands, {})) {
            auto& launch = std::get<Launch>(command);
            picture_depth_ = launch.program.variant.picture_depth;
            // A stage that was padded starts from the padded picture.
            const bool pads = launch.purpose == Launch::Purpose::Conversion;
            const std::optional<ResourceId> written = append(std::move(launch));
            if (pads) stage_input_ = written.value();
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

    /// After whatever its arguments need. Returns its last output.
    std::optional<ResourceId> append(Launch launch) {
        std::optional<ResourceId> written;
        for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
            const Argument& argument = launch.pass().arguments[i];
            if (!argument.is_image()) continue;
            ResourceId& id = std::get<binding::Memory>(launch.arguments[i]).resource;
            const Layout has = layout_of(id);
            const Layout takes = launch.program.variant.layout_of(argument, has.size, has.depth);
            if (argument.role == Role::Output) {
                written = id;
                if (argument.in_place) convert(stage_input_, id);
            } else if (has != takes) {
                const ResourceId converted = plan_.add({plan_.resources[id].name + ", converted", takes});
                convert(std::exchange(id, converted), converted);
            }
        }
        segment_.commands.emplace_back(std::move(launch));
        return written;
    }

    /// There may be no one kernel for it, and then it goes by way of the device's own form.
    void convert(ResourceId from, ResourceId to) {
        const Stage stage = conversion_stage(layout_of(from), layout_of(to));
        std::vector<QueueCommand> lowered;
        const ResourceId written = lower_stage(
            plan_, stage, evaluate_stage(stage, {layout_of(from).size, picture_depth_}, plan_.device.form),
            {from}, layout_of(to).depth, Launch::Purpose::Conversion, lowered);
        const bool arrives = layout_of(written) == layout_of(to);
        if (arrives) replace_resource(lowered, written, to);
        append(std::get<Launch>(std::move(lowered.front())));
        if (!arrives) convert(written, to);
    }

    Plan& plan_;
    Segment& segment_;
    ResourceId stage_input_;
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
        converter.end_in({pictures.result.size, pictures.result.depth, task.target_form});
        pictures.target = segment.result;
        plan.resources[pictures.target].name = "the result";
        plan.resources[pictures.target].origin = origin::External{target_slot(segment.task)};
    }
    return plan;
}

}  // namespace klens
