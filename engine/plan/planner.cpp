#include "plan/planner.hpp"

#include <fmt/format.h>

#include <utility>

#include "graph/wiring.hpp"
#include "image/profile.hpp"
#include "plan/conversions.hpp"
#include "plan/fills.hpp"
#include "plan/lifetimes.hpp"
#include "plan/lowering.hpp"
#include "plan/probes.hpp"
#include "plan/raw_frames.hpp"
#include "plan/stand_ins.hpp"
#include "plan/strips.hpp"
#include "plan/taps.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// More precision than the picture has.
Depth depth_between_stages(Depth picture) {
    return picture == Depth::U8 ? Depth::U16 : Depth::F32;
}

/// A picture that stages can read.
struct Feed {
    ResourceId resource = 0;
    Shape shape;
    bool opaque = false;
    bool is_light = false;  ///< It is held as floats in linear light, whatever its shape says.
};

/// Adds a segment for each stage of one task that its result needs.
class TaskPlanner {
public:
    TaskPlanner(Plan& plan, std::size_t task) : plan_(plan), index_(task), task_(plan.tasks[task]) {}

    void run() {
        const Chain& chain = task_.chain;
        check_wires(chain);
        inputs_.original = plan_.add({"the input", task_.source, origin::External{source_slot(index_)}});
        feeds_[{}] = {inputs_.original, {task_.source.size, task_.depth}, task_.opaque};
        const Outlet result = result_of(chain);
        const std::vector<bool> used =
            plan_.options.thumbnails ? std::vector(chain.size(), true) : stages_in_use(chain);
        std::vector<std::set<std::string>> taps(chain.size());
        for (std::size_t i = 0; i < chain.size(); ++i) {
            for (const auto& entry : chain[i].wires) {
                const std::optional<Outlet> from =
                    used[i] ? find_source(chain, i, entry.first) : std::nullopt;
                if (from && from->stage) taps[*from->stage].insert(from->tap);
            }
        }
        if (result.stage) taps[*result.stage].insert(result.tap);
        for (std::size_t i = 0; i < chain.size(); ++i) {
            if (used[i]) add_stage(i, taps[i]);
        }
        start_from(result);
        const bool is_written = !chain.empty() && plan_.segments.back().result == inputs_.current;
        if (!is_written && !task_.target_format) {
            Segment segment = begin_segment(result.stage.value_or(0));
            widen_result();
            apply(helper_stage("copy"), shape_.depth, Launch::Purpose::Helper, segment);
            plan_.segments.push_back(std::move(segment));
        }
        plan_.task_resources.push_back({inputs_.original, inputs_.current, shape_});
    }

private:
    const Feed& start_from(const Outlet& outlet) {
        const Feed& feed = feeds_.at({outlet.stage, outlet.tap});
        inputs_ = {feed.resource, inputs_.original, feed.opaque};
        shape_ = feed.shape;
        return feed;
    }

    /// For the stage that writes the target.
    void widen_result() {
        if (!task_.gray_target) inputs_.result_channels = Channels::Colour;
    }

    [[nodiscard]] Segment begin_segment(std::size_t stage) const {
        return {.task = index_,
                .first_stage = stage,
                .opaque = inputs_.opaque,
                .input = inputs_.current,
                .result = inputs_.current};
    }

    void wire_side_inputs(std::size_t index, Segment& segment) {
        for (const auto& [port, wire] : task_.chain[index].wires) {
            const std::optional<Outlet> from = find_source(task_.chain, index, port);
            if (port.empty() || !from) continue;
            const Feed& feed = feeds_.at({from->stage, from->tap});
            if (feed.shape.size != shape_.size)
                throw Error(
                    fmt::format("{} gets pictures of unequal sizes: its input is {}x{}, and '{}' gets {}x{} "
                                "from [{}]. Resize one of them",
                                stage_title(task_.chain, index), shape_.size.width, shape_.size.height, port,
                                feed.shape.size.width, feed.shape.size.height, wire));
            segment.wired[port] = feed.resource;
        }
        inputs_.wired = segment.wired;
    }

    /// `taps` are what is read of it.
    void add_stage(std::size_t index, const std::set<std::string>& taps) {
        const Stage& stage = task_.chain[index];
        const Feed& input = start_from(find_source(task_.chain, index).value());
        Segment segment = begin_segment(index);
        segment.fusion = Fusion::TurnedOff;
        wire_side_inputs(index, segment);
        const bool linear = is_linear(task_.chain);
        if (linear) enter_light(index, input, segment);
        const Size size = shape_.size;
        const Size padded = round_up(size, stage.filter->needs_multiple_of);
        const Evaluation evaluation =
            evaluate_stage(stage, {padded, shape_.depth}, plan_.device.form, inputs_.opaque);
        for (const std::string& tap : taps) {
            if (find_tap(stage, evaluation, tap)) segment.taps[tap] = 0;
        }
        const bool last = index + 1 == task_.chain.size() && !segment.taps.contains(stage.shown.value_or(""));
        const Depth between = depth_between_stages(evaluation.result.depth);
        const Depth nominal =
            linear ? evaluate_stage(stage, {padded, input.shape.depth}, plan_.device.form, inputs_.opaque)
                         .result.depth
                   : evaluation.result.depth;
        const Depth kept = plan_.options.unclipped ? Depth::F32 : nominal;
        const bool is_encoded_later = linear && nominal != Depth::F32;
        const Depth stored = last && !is_encoded_later ? kept : between;

        if (last) widen_result();
        if (padded != size) reframe(padded, depth_between_stages(shape_.depth), segment);
        apply(stage, evaluation, padded != size ? between : stored, Launch::Purpose::Stage, segment);
        if (padded != size) {
            crop_taps(padded, size, segment);
            reframe(size, stored, segment);
        }
        if (is_encoded_later) leave_light(last ? std::optional(kept) : std::nullopt, segment);
        if (last && segment.commands.empty())
            apply(helper_stage("copy"), stored, Launch::Purpose::Helper, segment);
        shape_.depth = last ? kept : nominal;
        feeds_[{index, ""}] = {inputs_.current, shape_, inputs_.opaque, segment.gives_light};
        for (const std::string& tap : taps) feeds_[{index, tap}] = feeds_[{index, ""}];
        for (const auto& [tap, id] : segment.taps)
            feeds_[{index, tap}] = {id, {plan_.resources[id].layout().size, Depth::F32}};
        segment.stages = {evaluation};
        plan_.segments.push_back(std::move(segment));
    }

    ResourceId convert_light(const char* kernel, const StageInputs& picture, const Transfer& transfer,
                             Depth stored, Segment& segment) {
        segment.converts_light = true;
        return lower_helper(plan_, helper_stage("light", kernel),
                            {{"curve", static_cast<double>(transfer.curve)}, {"gamma", transfer.gamma}},
                            {plan_.resources[picture.current].layout().size, Depth::F32}, picture, stored,
                            segment.commands);
    }

    /// Gives the stage all its pictures as floats in linear light. Float pictures are that already.
    void enter_light(std::size_t index, const Feed& input, Segment& segment) {
        const auto light_of = [&](const Feed& feed, const Transfer& transfer) {
            if (feed.is_light || feed.shape.depth == Depth::F32) return feed.resource;
            return convert_light("to_linear", {feed.resource, inputs_.original, feed.opaque}, transfer,
                                 Depth::F32, segment);
        };
        inputs_.current = segment.result = light_of(input, task_.transfer);
        shape_.depth = Depth::F32;
        const Stage& stage = task_.chain[index];
        for (const std::string& port : stage.filter->side_inputs()) {
            const AttachmentRef& file = stage.values[stage.filter->find_parameter(port).value()].attachment;
            if (file && !segment.wired.contains(port)) {
                const Image& picture = file->picture;
                inputs_.wired[port] = light_of({add_upload(plan_, file), {picture.size(), picture.depth()}},
                                               transfer_of(picture.profile()));
                continue;
            }
            const Outlet from =
                segment.wired.contains(port) ? find_source(task_.chain, index, port).value() : Outlet{};
            inputs_.wired[port] = light_of(feeds_.at({from.stage, from.tap}), task_.transfer);
        }
    }

    /// Gives the stage's result the source's curve again, if it is the `last` or is to be looked at.
    void leave_light(std::optional<Depth> last, Segment& segment) {
        // A filter that makes whole numbers of floats, as tonemap does, has made sRGB of them.
        if (shape_.depth != Depth::F32)
            inputs_.current = convert_light("to_linear", inputs_, {}, Depth::F32, segment);
        segment.gives_light = !last && !plan_.options.thumbnails;
        if (!segment.gives_light)
            inputs_.current =
                convert_light("from_linear", inputs_, task_.transfer, last.value_or(Depth::F32), segment);
        segment.result = inputs_.current;
    }

    static Stage reframing(Size size) {
        Stage stage = helper_stage("reframe");
        stage.values = {Value(size.width), Value(size.height)};
        return stage;
    }

    void reframe(Size size, Depth stored, Segment& segment) {
        apply(reframing(size), stored, Launch::Purpose::Conversion, segment);
    }

    void crop_taps(Size padded, Size size, Segment& segment) {
        for (auto& [name, id] : segment.taps) {
            if (plan_.resources[id].layout().size == padded)
                id = lower_helper(plan_, reframing(size), {}, {padded, Depth::F32}, {id}, Depth::F32,
                                  segment.commands);
        }
    }

    void apply(const Stage& stage, Depth stored, Launch::Purpose purpose, Segment& segment) {
        apply(stage, evaluate_stage(stage, shape_, plan_.device.form), stored, purpose, segment);
    }

    void apply(const Stage& stage, const Evaluation& evaluation, Depth stored, Launch::Purpose purpose,
               Segment& segment) {
        if (evaluation.passes.empty()) return;
        try {
            segment.result =
                purpose == Launch::Purpose::Stage
                    ? lower_stage(plan_, stage, evaluation, inputs_, stored, segment)
                    : lower_stage(plan_, stage, evaluation, inputs_, stored, purpose, segment.commands);
        } catch (const Error& error) {
            throw Error(fmt::format("{}: {}", stage.filter->name, error.what()));
        }
        inputs_.current = segment.result;
        inputs_.opaque = inputs_.opaque && stage.filter->keeps_opaque;
        shape_ = evaluation.result;
    }

    Plan& plan_;
    std::size_t index_;
    const Task& task_;
    std::map<std::pair<std::optional<std::size_t>, std::string>, Feed> feeds_;  ///< By Outlet.
    StageInputs inputs_;
    Shape shape_;
};

/// All that its result depends on, other than its inputs.
void append_stage(std::string& key, const Stage& stage) {
    key += stage.filter->source_digest + (stage.tuning ? stage.tuning->text() : "");
    for (const auto& [name, value] : stage.overrides)
        key.append(name).append(reinterpret_cast<const char*>(value.numbers.data()), sizeof value.numbers);
    for (const Value& value : stage.values) {
        key.append(reinterpret_cast<const char*>(value.numbers.data()), sizeof value.numbers);
        if (value.attachment) key += value.attachment->digest;
    }
}

}  // namespace

Plan plan_stages(std::vector<Task> tasks, DeviceDescription device, PlanOptions options) {
    Plan plan{std::move(device), std::move(options), std::move(tasks)};
    for (std::size_t i = 0; i < plan.tasks.size(); ++i) TaskPlanner(plan, i).run();
    return plan;
}

Plan make_plan(std::vector<Task> tasks, DeviceDescription device, PlanOptions options, FusedFilters& fused) {
    Plan plan = plan_stages(std::move(tasks), std::move(device), std::move(options));
    if (plan.options.fuse) plan = fuse_stages(std::move(plan), fused);
    if (const auto bytes = plan.options.strip_bytes) plan = split_into_strips(std::move(plan), *bytes);
    plan = insert_fills(insert_conversions(add_raw_frames(add_probes(std::move(plan)))));
    if (plan.options.general_programs) plan = add_general_programs(std::move(plan));
    if (plan.options.slicing) plan = add_slicing(std::move(plan));
    plan = assign_lifetimes(std::move(plan));
    assign_keys(plan);
    return plan;
}

Plan plan_kernel(const Stage& stage, Size size,
                 const std::vector<std::pair<std::string, ResourceShape>>& arguments,
                 DeviceDescription device) {
    Plan plan{std::move(device)};
    StageInputs inputs;
    Shape shape{size};
    for (const auto& [name, resource] : arguments) {
        inputs.named[name] = plan.add({name, resource, origin::External{plan.resources.size()}});
        if (const auto* picture = std::get_if<Layout>(&resource))
            shape.depth = std::max(shape.depth, picture->depth);
    }
    Segment segment;
    lower_stage(plan, stage, evaluate_stage(stage, shape, plan.device.form), inputs, shape.depth,
                Launch::Purpose::Helper, segment.commands);
    plan.segments.push_back(std::move(segment));
    return assign_lifetimes(std::move(plan));
}

void assign_keys(Plan& plan) {
    std::map<ResourceId, std::string> contents;
    for (Segment& segment : plan.segments) {
        const Task& task = plan.tasks[segment.task];
        std::string key = std::to_string(task.content) + contents[segment.input];
        for (const auto& [port, id] : segment.wired) key += ' ' + port + contents[id];
        if (!segment.recurrences.empty())
            key += fmt::format(" {} {} {} {}", task.moment.track, task.moment.since, task.moment.frame,
                               static_cast<std::uint64_t>(plan.stages_of(segment).front().id));
        // A last stage's result is rounded, and so is not the same as that stage's in a longer chain.
        const auto* picture = std::get_if<Layout>(&plan.resources[segment.result].shape);
        key += fmt::format(" {} {} ", segment.stages.size(),
                           picture != nullptr ? 8 * picture->channel_bytes() + picture->channel_count() : 0);
        if (is_linear(task.chain)) key += segment.gives_light ? "light " : "linear ";
        for (const Stage& stage : plan.stages_of(segment)) append_stage(key, stage);
        key = digest(key);
        if (!segment.commands.empty()) contents[segment.result] = key;
        // Neither changes the result, but an earlier run without them does not serve.
        segment.key = plan.options.thumbnails ? key + " thumbnail" : key;
        for (const auto& [tap, id] : segment.taps) {
            contents[id] = key + tap;
            segment.key += ' ' + tap;
        }
    }
}

}  // namespace klens
