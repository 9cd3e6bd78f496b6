#pragma once

#include "backend.hpp"
#include "mailbox.hpp"
#include "model/model.hpp"

namespace klens {

/// Gets verdicts and studies measured while the back end has nothing else to do. Any new request comes first.
class Measurer {
public:
    Measurer(Model& model, Backend& backend, Mailbox& mailbox)
        : model_(model), backend_(backend), mailbox_(mailbox) {}

    /// Starts the next piece of work, if the last has ended.
    void attend();

private:
    using Letter = Mailbox::Letter;

    void hear(const Hearing& hearing);
    void advance_study();
    /// `work` returns what to do on the window's thread, where a failure goes to `fail` instead.
    void post(std::function<Letter(Session&)> work, std::function<void(const std::string&)> fail);

    Model& model_;
    Backend& backend_;
    Mailbox& mailbox_;
    bool waiting_ = false;
};

}  // namespace klens
