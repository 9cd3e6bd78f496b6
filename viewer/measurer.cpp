#include "measurer.hpp"

#include "print_relay.hpp"

namespace klens {

void Measurer::attend() {
    if (waiting_ || !model_.results.frame || (model_.results.busy_since && !model_.view.continuous)) return;
    if (const std::optional<Hearing> hearing = next_hearing(model_)) {
        hear(*hearing);
    } else if (model_.results.study.is_running()) {
        advance_study();
    }
}

void Measurer::post(std::function<Letter(Session&)> work, std::function<void(const std::string&)> fail) {
    waiting_ = true;
    backend_.post([this, work = std::move(work), fail = std::move(fail)](Session& session) {
        Letter outcome;
        try {
            const PrintRelay::Hush hush;
            outcome = work(session);
        } catch (const Abandoned&) {
            outcome = [] {};  // The model still asks for it.
        } catch (const std::exception& error) {
            outcome = [fail, message = describe(error)] { fail(message); };
        }
        mailbox_.post([this, outcome = std::move(outcome)] {
            waiting_ = false;
            outcome();
        });
    });
}

void Measurer::hear(const Hearing& hearing) {
    const auto record = [this, hearing](const std::optional<Verdict>& verdict, const std::string& failure) {
        Build& build = model_.results.builds.at(hearing.build);
        build.against = hearing.against;
        build.verdict = verdict;
        build.failure = failure;
        build.conditions = hearing.conditions;
    };
    post(
        [hearing, record](Session& session) -> Letter {
            return [record, verdict = session.hear(hearing)] { record(verdict, ""); };
        },
        [record](const std::string& failure) { record(std::nullopt, failure); });
}

void Measurer::advance_study() {
    const auto order = model_.results.study.order;
    post(
        [this, order, stopping = model_.results.study.stopping](Session& session) -> Letter {
            return [this, order, progress = session.advance(order, stopping)] {
                if (model_.results.study.order != order) return;
                model_.results.study.progress = progress;
                // The timings on show should be the winner's.
                model_.view.wants_rerun = order->sweep.empty() && !progress.conclusion.empty();
            };
        },
        [this, order](const std::string& failure) {
            if (model_.results.study.order != order) return;
            model_.results.study.progress.conclusion = failure;
            model_.results.study.progress.failed = true;
        });
}

}  // namespace klens
