#include "app/debug_jobs.hpp"

#include <fmt/format.h>

#include "model/capture_view.hpp"
#include "support/child.hpp"

namespace klens {

Message debug_request(const Model& model, const DebugTask& task) {
    if (task.launch)
        return request::DebugLaunch{{model.captured->path, task.device}, *task.launch, task.question};
    request::Debug job{task.view, task.question};
    if (task.other)
        std::tie(job.other, job.other_name) =
            std::pair(request::PaneJob{task.other->view, task.other->other_device}, task.other->label);
    if (task.question.patience) job.device = std::stoi(task.device);
    return job;
}

std::shared_ptr<const DebugResult> debug_result_from(const DebugTask& task, const Message& reply) {
    const auto* answer = std::get_if<debug::Answer>(&reply);
    const auto* failure = std::get_if<Failure>(&reply);
    return std::make_shared<const DebugResult>(task, answer != nullptr ? *answer : debug::Answer{},
                                               failure != nullptr ? failure->message : "");
}

void Diagnoser::poll() {
    const std::optional<DebugTask> task = diagnosis_task(model_);
    const std::shared_ptr<const DebugResult>& known = model_.debugging.diagnosis;
    if (!task || (known && known->task == task)) {
        worker_.reset();
        started_.reset();
    } else if (std::exchange(started_, task) != task) {
        worker_.emplace(configuration_)
            .submit({debug_request(model_, *task), {}, [this, task = *task](const Message& reply) {
                         callbacks_.post([this, result = debug_result_from(task, reply)] {
                             if (started_ == result->task) model_.debugging.diagnosis = result;
                         });
                     }});
    }
}

void start_editor(const SourceLine& place) {
    std::vector<std::string> command = editor_command(place);
    const std::string program = command[0];
    command.insert(
        command.begin(),
        {"sh", "-c", R"(command -v "$1" >/dev/null && setsid -f "$@" </dev/null >/dev/null 2>&1)", "sh"});
    if (!Child(command).failure().empty())
        throw Error(fmt::format("cannot start {}. Name your editor in $VISUAL", program));
}

}  // namespace klens
