#include "app/measurer.hpp"

namespace klens {

void Measurer::poll() {
    const Results& results = model_.results;
    if (waiting_ || !results.frame || (results.busy_since && !model_.view.continuous)) return;
    if (const std::optional<PendingVerdict> pending = next_pending_verdict(model_)) {
        measure_verdict(*pending);
    } else if (results.study.is_running()) {
        advance_study();
    }
}

void Measurer::submit(Message job, std::function<void(const Message&)> on_reply) {
    waiting_ = true;
    backend_.submit(std::move(job), Backend::JobKind::Measurement,
                    [this, on_reply = std::move(on_reply)](const Message& reply) {
                        waiting_ = false;
                        const auto* failure = std::get_if<Failure>(&reply);
                        if (failure == nullptr || failure->kind != Failure::Kind::Cancelled) on_reply(reply);
                    });
}

void Measurer::measure_verdict(const PendingVerdict& pending) {
    const auto record = [this, pending](const Message& reply) {
        Build& build = model_.results.builds.at(pending.build);
        build.against = pending.against;
        build.conditions = pending.conditions;
        build.verdict.reset();
        if (const auto* verdict = std::get_if<Verdict>(&reply)) build.verdict = *verdict;
        if (const auto* failure = std::get_if<Failure>(&reply)) build.failure = failure->message;
    };
    if (pending.baseline_failed) {
        record(Failure{Failure::Kind::Error,
                       "not measured, since that build did not finish with these settings"});
    } else {
        submit(request::Compare{pending.job}, record);
    }
}

void Measurer::advance_study() {
    Study& study = model_.results.study;
    // Trials on one device say nothing of another.
    const int device = model_.results.frame->link.device.index;
    if (!study.progress.trials.empty() && study.device != device) {
        study.progress.conclusion = "the device was changed before the end";
        study.progress.failed = true;
        return;
    }
    study.device = device;
    submit(request::Study{study.spec, study.progress, study.stopping},
           [this, &study, spec = study.spec](const Message& reply) {
               if (study.spec != spec) return;
               if (const auto* progress = std::get_if<StudyProgress>(&reply)) {
                   study.progress = *progress;
                   // The timings on show should be the winner's.
                   model_.view.wants_rerun = spec->sweep.empty() && progress->conclusion;
               } else if (const auto* failure = std::get_if<Failure>(&reply)) {
                   study.progress.conclusion = failure->message;
                   study.progress.failed = true;
               }
           });
}

}  // namespace klens
