#include "plan/probes.hpp"

#include "plan/lowering.hpp"

namespace klens {
namespace {

void append_probe(Plan& plan, const std::string& file, Segment& segment) {
    const Layout layout = plan.resources[segment.result].layout();
    const Stage stage = helper_stage(file);
    lower_stage(plan, stage, evaluate_stage(stage, {layout.size, layout.depth}, plan.device.form),
                {segment.result}, layout.depth, Launch::Purpose::Probe, segment.commands);
}

}  // namespace

Plan add_probes(Plan plan) {
    for (Segment& segment : plan.segments) {
        if (segment.commands.empty()) continue;
        const TaskResources& pictures = plan.task_resources[segment.task];
        if (plan.options.thumbnails && !segment.stages.empty()) append_probe(plan, "thumbnail", segment);
        if (plan.tasks[segment.task].measured && segment.result == pictures.target &&
            pictures.result.depth == Depth::F32)
            append_probe(plan, "extremes", segment);
    }
    return plan;
}

}  // namespace klens
