#pragma once

#include "backend/backend.hpp"
#include "model/model.hpp"

namespace klens {

/// Gets verdicts and studies measured while the back end has nothing else to do. Any new request comes first.
class Measurer {
public:
    Measurer(Model& model, Backend& backend) : model_(model), backend_(backend) {}

    /// Starts the next piece of work, if the last has ended.
    void poll();

private:
    void measure_verdict(const PendingVerdict& pending);
    void advance_study();
    /// `on_reply` is not called if it is cancelled: the model still asks for it then.
    void submit(Message job, std::function<void(const Message&)> on_reply);

    Model& model_;
    Backend& backend_;
    bool waiting_ = false;
};

}  // namespace klens
