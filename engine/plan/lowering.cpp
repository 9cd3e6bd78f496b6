#include "plan/lowering.hpp"

#include <mutex>
#include <utility>

#include "filter/library.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// Weighting by a faint alpha needs more relative precision than 16-bit integers have.
Depth depth_between_passes(const Argument& output, const Variant& variant) {
    return output.compact && variant.opaque && variant.picture_depth == Depth::U8 ? Depth::U16 : Depth::F32;
}

Size work_items(const Variant& variant, Size picture) {
    switch (variant.pass().coverage) {
        case Coverage::Transposed: return {picture.height, picture.width};
        case Coverage::Pixels: return {static_cast<int>(picture.area()), 1};
        case Coverage::Rows: return {picture.height, 1};
        case Coverage::Columns: return {picture.width, 1};
        case Coverage::Grid: break;
    }
    const std::size_t lanes = variant.pass().adapts() && variant.form == Form::Cpu ? cpu_lanes : 1;
    return {static_cast<int>(divide_up(picture.width, lanes * variant.item.width)),
            static_cast<int>(divide_up(picture.height, variant.item.height))};
}

std::optional<Size> work_group(const DeviceDescription& device, const Launch& launch,
                               const Formula::Variables& variables, std::optional<Size> tuned) {
    const Pass& pass = launch.pass();
    if (pass.required_group) return pass.required_group;
    Size group = device.form == Form::Cpu ? Size{16, 4} : Size{32, 4};
    if (pass.group) group = evaluate_shape(*pass.group, variables);
    // PoCL keeps a whole group's private arrays on one stack, which a larger group could overflow.
    const bool bounded = device.is_cpu && launch.checks_bounds;
    if (tuned && (!bounded || tuned->area() <= group.area())) group = *tuned;
    group = shrink_group({std::min(group.width, device.largest_group.width),
                          std::min(group.height, device.largest_group.height)},
                         device.most_group_items);
    // Without a bounds check its groups must divide the picture, as the driver's own do.
    if (launch.checks_bounds || (tuned && round_up(launch.items, group) == launch.items)) return group;
    return std::nullopt;
}

void set_table(Resource& resource, const Argument& argument, AttachmentRef table) {
    resource.shape = BufferSize{table->numbers.size() * sizeof(float)};
    resource.origin = origin::Upload{std::move(table), argument.type.scalar != Scalar::Float};
}

AttachmentRef computed_table(const Argument& argument, const Formula::Variables& variables) {
    Attachment table{.numbers = table_entries(argument, variables)};
    table.digest =
        digest({reinterpret_cast<const char*>(table.numbers.data()), table.numbers.size() * sizeof(float)});
    return std::make_shared<const Attachment>(std::move(table));
}

/// Finds or adds the memory for the arguments of one stage's passes.
class StageMemory {
public:
    StageMemory(Plan& plan, const Stage& stage, const StageInputs& inputs)
        : plan_(plan), stage_(stage), inputs_(inputs) {}

    ResourceId input(const Argument& argument) {
        if (!argument.parameter)
            return pictures_.contains(argument.name) ? pictures_[argument.name] : inputs_.current;
        const AttachmentRef& chosen = stage_.values[*argument.parameter].attachment;
        if (!chosen) return inputs_.original;
        return plan_.add({chosen->text,
                          Layout{chosen->picture.size(), chosen->picture.depth(), plan_.device.form},
                          origin::Upload{chosen}});
    }

    ResourceId output(const Argument& argument, const Layout& layout) {
        return written_[argument.name] = plan_.add({name_for(argument), layout});
    }

    /// Its size is left to bind_values().
    ResourceId buffer(const Argument& argument) {
        if (argument.role != Role::Scratch || !buffers_.contains(argument.name))
            buffers_[argument.name] = plan_.add({name_for(argument), BufferSize{}});
        return buffers_[argument.name];
    }

    /// Later passes can now read what this one wrote.
    void end_pass() {
        for (const auto& [name, id] : std::exchange(written_, {})) pictures_[name] = id;
    }

private:
    [[nodiscard]] std::string name_for(const Argument& argument) const {
        return stage_.filter->name + '.' + argument.name;
    }

    Plan& plan_;
    const Stage& stage_;
    const StageInputs& inputs_;
    std::map<std::string, ResourceId> pictures_;
    std::map<std::string, ResourceId> written_;
    std::map<std::string, ResourceId> buffers_;
};

bool takes_buffer(const Argument& argument) {
    return argument.role == Role::Table || argument.role == Role::Attached || argument.role == Role::Scratch;
}

}  // namespace

ResourceId lower_stage(Plan& plan, const Stage& stage, const Evaluation& evaluation,
                       const StageInputs& inputs, Depth result_depth, Launch::Purpose purpose,
                       std::vector<QueueCommand>& commands) {
    StageMemory memory(plan, stage, inputs);
    ResourceId result = inputs.current;
    for (const ActivePass& active : evaluation.passes) {
        Launch launch{
            .name = stage.filter->passes[active.index].name, .purpose = purpose, .covers = active.size};
        Variant& variant = launch.program.variant = {.filter = stage.filter,
                                                     .pass_index = active.index,
                                                     .form = plan.device.form,
                                                     .picture_depth = evaluation.input.depth,
                                                     .opaque = inputs.opaque && stage.filter->keeps_opaque,
                                                     .strict = plan.device.strict};
        for (const Argument& argument : variant.pass().arguments) {
            std::optional<ResourceId> id;
            if (inputs.named.contains(argument.name)) {
                id = inputs.named.at(argument.name);
            } else if (argument.role == Role::Input) {
                id = memory.input(argument);
            } else if (argument.role == Role::Output) {
                const bool last = &active == &evaluation.passes.back();
                const Depth depth = last ? result_depth : depth_between_passes(argument, variant);
                id = result = memory.output(argument, variant.layout_of(argument, active.size, depth));
            } else if (takes_buffer(argument)) {
                id = memory.buffer(argument);
            }
            launch.arguments.push_back(id ? Binding(binding::Memory{*id}) : Binding());
            if (argument.is_image())
                variant.image_depths[argument.name] =
                    argument.packed.value_or(plan.resources[id.value()].layout().depth);
        }
        memory.end_pass();
        bind_values(plan, stage, evaluation, launch);
        commands.emplace_back(std::move(launch));
    }
    return result;
}

void bind_values(Plan& plan, const Stage& stage, const Evaluation& evaluation, Launch& launch) {
    const Formula::Variables& variables = evaluation.variables;
    const Pass& pass = launch.pass();
    for (std::size_t i = 0; i < pass.arguments.size(); ++i) {
        const Argument& argument = pass.arguments[i];
        Binding& bound = launch.arguments[i];
        const auto buffer = [&]() -> Resource& {
            return plan.resources[std::get<binding::Memory>(bound).resource];
        };
        switch (argument.role) {
            case Role::Width:
            case Role::Height:
            case Role::Size:
            case Role::Parameter:
            case Role::Derived:
                bound = binding::Number{argument.type, argument_value(argument, stage, evaluation).numbers};
                break;
            case Role::Table: set_table(buffer(), argument, computed_table(argument, variables)); break;
            case Role::Attached:
                set_table(buffer(), argument, argument_value(argument, stage, evaluation).attachment);
                break;
            case Role::Scratch: buffer().shape = BufferSize{buffer_bytes(argument, variables)}; break;
            case Role::Local: bound = binding::Local{buffer_bytes(argument, variables)}; break;
            case Role::Input:
            case Role::Output:
            case Role::Sampler:
            case Role::Buffer: break;
        }
    }
    Program& program = launch.program;
    program.variant.fix_values(variables);
    program.key = program.variant.key();
    launch.items = work_items(program.variant, launch.covers);
    launch.checks_bounds = pass.group || pass.adapts();
    launch.local = work_group(plan.device, launch, variables,
                              stage.tuning ? stage.tuning->group_of(pass.name) : std::nullopt);
    launch.tuned = stage.tuning && *stage.tuning != Tuning{};
}

Stage helper_stage(const std::string& file, const std::string& kernel, Dialect dialect) {
    static std::mutex mutex;
    static std::map<std::string, std::shared_ptr<const Filter>> parsed;
    const std::lock_guard lock(mutex);
    std::shared_ptr<const Filter>& filter = parsed[file + ' ' + kernel];
    if (!filter) filter = load_internal_filter(file, kernel, dialect);
    return Stage(filter);
}

}  // namespace klens
