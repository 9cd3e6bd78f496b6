#include "app/measurer.hpp"

#include "app/debug_jobs.hpp"
#include "image/pixels.hpp"
#include "model/bindings.hpp"
#include "model/panes.hpp"
#include "support/text.hpp"

namespace klens {

void Measurer::poll() {
    const Results& results = model_.results;
    if (waiting_ || !results.frame || (results.busy_since && !model_.view.continuous)) return;
    // A tuning that is on show stays until the user asks for a sweep.
    if (model_.view.panels.shows(Drawer::Tune) && !results.study.tuning && !model_.view.playback.playing)
        start_sweep(model_);
    completes_view_ = ask_debugger();
    if (completes_view_) return;
    if (const std::optional<PendingVerdict> pending = next_pending_verdict(model_)) {
        measure_verdict(*pending);
    } else if (fetch_code() || score_tile() || audit_view()) {
        completes_view_ = true;
    } else if (results.fitting.running() != nullptr) {
        advance_fit();
    } else if (results.study.is_running()) {
        advance_study();
    }
}

void Measurer::score(const std::shared_ptr<const ScoringSetup>& setup, const Candidate& candidate,
                     std::function<void(Trial)> on_trial) {
    Candidate sent = candidate;
    sent.stage = at_frame({candidate.stage}, model_.document.picture.time()).at(0);
    submit(request::Score{setup, sent}, [candidate, on_trial = std::move(on_trial)](const Message& reply) {
        Trial trial;
        if (const auto* measured = std::get_if<Trial>(&reply)) trial = *measured;
        if (const auto* failure = std::get_if<Failure>(&reply))
            trial = {.label = candidate.label, .error = failure->message, .rejected = true};
        trial.stage = candidate.stage;  // The reply's has its frame counters set.
        on_trial(std::move(trial));
    });
}

bool Measurer::ask_debugger() {
    const std::optional<DebugTask> task =
        model_.view.playback.playing ? std::nullopt : next_debug_task(model_);
    model_.debugging.is_waiting = task.has_value();
    if (task)
        submit(debug_request(model_, *task), [this, task = *task](const Message& reply) {
            accept_debug_result(model_, debug_result_from(task, reply));
        });
    return task.has_value();
}

bool Measurer::audit_view() {
    const std::optional<View> view = view_to_audit(model_);
    if (!view) return false;
    submit(request::Audit{*view}, [this, view = *view](const Message& reply) {
        const auto* found = std::get_if<reply::Text>(&reply);
        model_.results.audit = {view, found != nullptr ? found->text : ""};
    });
    return true;
}

bool Measurer::fetch_code() {
    const std::optional<CodeSubject> subject =
        model_.view.panels.shows(Drawer::Code) ? code_subject(model_) : std::nullopt;
    std::optional<CodeListing>& code = model_.results.code;
    if (!subject || (code && code->subject == subject)) return false;
    submit(request::Code{subject->stage, subject->earlier, subject->input,
                         is_opaque(*model_.document.picture.image)},
           [&code, subject = *subject](const Message& reply) {
               const auto split_lines = [](std::string_view text) {
                   const std::vector<std::string_view> lines =
                       text.empty() ? std::vector<std::string_view>() : lines_of(text);
                   return std::vector<std::string>(lines.begin(), lines.end());
               };
               CodeListing listing{subject};
               if (const auto* failure = std::get_if<Failure>(&reply)) listing.error = failure->message;
               if (const auto* found = std::get_if<reply::Code>(&reply)) {
                   listing.lines = split_lines(found->listing);
                   if (found->difference) listing.changes = split_lines(*found->difference);
               }
               code = std::move(listing);
           });
    return true;
}

bool Measurer::score_tile() {
    if (!model_.results.frame->request.grid || !can_score_tiles(model_)) return false;
    const std::optional<Candidate> candidate = next_tile_to_score(model_);
    if (!candidate) return false;
    const std::shared_ptr<const ScoringSetup> setup = model_.results.scoreboard.setup;
    score(setup, *candidate, [this, setup](Trial trial) {
        if (model_.results.scoreboard.setup == setup) record_tile_score(model_, std::move(trial));
    });
    return true;
}

void Measurer::advance_fit() {
    Fitting& fitting = model_.results.fitting;
    // Times on one device say nothing of another.
    if (fitting.device != model_.results.frame->link.device.index) {
        fitting = {};
        model_.view.notice = {"The fit has ended, since the device was changed", true};
        return;
    }
    score(fitting.setup, fitting.running()->wanted().value(),
          [this, setup = fitting.setup, start = Clock::now()](Trial trial) {
              if (model_.results.fitting.setup == setup)
                  record_fit_trial(model_, std::move(trial), Clock::now() - start);
          });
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
        study.failed = true;
        return;
    }
    study.device = device;
    if (!study.tuning) {
        score(study.setup, study.sweep.at(study.progress.trials.size()),
              [this, setup = study.setup](Trial trial) {
                  if (model_.results.study.setup == setup) record_sweep_trial(model_, std::move(trial));
              });
        return;
    }
    submit(request::Tune{study.tuning, study.progress, study.stopping},
           [this, &study, spec = study.tuning](const Message& reply) {
               if (study.tuning != spec) return;
               if (const auto* progress = std::get_if<TuningProgress>(&reply)) {
                   study.progress = *progress;
                   if (!progress->conclusion) return;
                   // The timings on show should be the winner's.
                   model_.view.wants_rerun = true;
                   model_.results.scoreboard = {};
               } else if (const auto* failure = std::get_if<Failure>(&reply)) {
                   study.progress.conclusion = failure->message;
                   study.failed = true;
               }
           });
}

}  // namespace klens
