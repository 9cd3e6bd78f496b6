#include "plan/recurrence.hpp"

namespace klens {
namespace {

void append_copy(Plan& plan, ResourceId from, ResourceId to, const char* name,
                 std::vector<QueueCommand>& commands) {
    const Layout layout = plan.resources[to].layout();
    lower_helper(plan, helper_stage("copy"), {}, {layout.size, layout.depth},
                 {.named = {{"src", from}, {"dst", to}}}, layout.depth, commands);
    std::get<Launch>(commands.back()).name = name;
}

/// Whether the picture of that name is the filter's input, changed in place.
bool starts_as_input(const Filter& filter, const std::string& name) {
    for (const Pass& pass : filter.passes) {
        for (const Argument& argument : pass.arguments) {
            if (argument.is_output() && argument.memory_name() == name)
                return argument.as<gets::Picture>()->in_place;
        }
    }
    return false;
}

}  // namespace

std::optional<PictureSource> last_writer(const Filter& filter, const Evaluation& evaluation,
                                         const std::string& name) {
    if (starts_as_input(filter, name)) return std::nullopt;
    for (std::size_t position = evaluation.passes.size(); position-- > 0;) {
        const std::size_t index = evaluation.passes[position].index;
        const Pass& pass = filter.passes[index];
        for (std::size_t i = 0; i < pass.arguments.size(); ++i) {
            const Argument& argument = pass.arguments[i];
            if (argument.is_output() &&
                (name.empty() ? &argument == pass.result() : argument.memory_name() == name))
                return PictureSource{position, index, i};
        }
    }
    return std::nullopt;
}

Size remembered_size(const Filter& filter, const Evaluation& evaluation, const std::string& name) {
    const std::optional<PictureSource> source = last_writer(filter, evaluation, name);
    return source ? evaluation.passes[source->writer.value()].size : evaluation.input.size;
}

bool remembers_result(const Filter& filter, const Evaluation& evaluation) {
    if (!filter.remembers() || !evaluation.result_pass) return false;
    const std::string result =
        filter.passes[evaluation.passes[*evaluation.result_pass].index].result()->memory_name();
    return std::ranges::any_of(filter.passes, [&](const Pass& pass) {
        return std::ranges::any_of(pass.arguments, [&](const Argument& a) {
            return a.is_picture() && (a.previous() == "" || a.previous() == result);
        });
    });
}

ResourceId add_previous(Plan& plan, Resource previous, std::optional<ResourceId> first,
                        std::vector<QueueCommand>& commands) {
    const ResourceId id = plan.add(std::move(previous));
    if (first && plan.resources[*first].layout().size == plan.resources[id].layout().size)
        append_copy(plan, *first, id, "first_frame", commands);
    return id;
}

ResourceId keep_for_next(Plan& plan, ResourceId previous, ResourceId current, bool is_own,
                         std::vector<QueueCommand>& commands) {
    if (is_own && plan.resources[current].shape == plan.resources[previous].shape) return current;
    const ResourceId copy =
        plan.add({plan.resources[current].name + ", kept", plan.resources[previous].shape});
    append_copy(plan, current, copy, "remember", commands);
    return copy;
}

}  // namespace klens
