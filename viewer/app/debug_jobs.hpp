#pragma once

#include "backend/callback_queue.hpp"
#include "backend/spare_worker.hpp"
#include "model/model.hpp"

namespace klens {

Message debug_request(const Model& model, const DebugTask& task);
/// From the reply, or a Failure.
std::shared_ptr<const DebugResult> debug_result_from(const DebugTask& task, const Message& reply);

/// Looks for the line of a crash or a stop. It has a worker of its own, so that the next save need not wait.
class Diagnoser {
public:
    Diagnoser(Model& model, CallbackQueue& callbacks, request::Configure configuration)
        : model_(model), callbacks_(callbacks), configuration_(std::move(configuration)) {}

    void poll();

private:
    Model& model_;
    CallbackQueue& callbacks_;
    request::Configure configuration_;
    std::optional<DebugTask> started_;
    std::optional<SpareWorker> worker_;
};

/// It outlives the viewer. Throws Error.
void start_editor(const SourceLine& place);

}  // namespace klens
