#include "backend/pane_record.hpp"

#include <fmt/format.h>

#include "model/panes.hpp"
#include "support/text.hpp"

namespace klens {

std::string PaneFailure::message(bool interactive) const {
    if (cause.kind == FailureCause::Kind::Error)
        return fmt::format("{} is shown {}. {}", pane.label,
                           stand_in.empty() ? "unfiltered" : "with the last good build", cause.text);
    if (!interactive) return cause.text;
    return fmt::format("{}.\n{} {}. Save the file or change a setting to go on, or press F5 to run it again.",
                       capitalised(cause.text), pane.label,
                       kept ? "shows its last good picture" : "is shown unfiltered");
}

const PaneFailure* PaneRecord::failure_of(const PaneRequest& pane) const {
    const auto found = std::ranges::find(failures_, pane, &PaneFailure::pane);
    return found == failures_.end() ? nullptr : &*found;
}

Chain PaneRecord::chain_to_run(const PaneRequest& pane) const {
    const PaneFailure* failure = failure_of(pane);
    return applied_stages(runnable(failure != nullptr ? failure->stand_in : pane.view.chain));
}

void PaneRecord::keep_failures_of(const std::vector<PaneRequest>& panes) {
    std::erase_if(failures_,
                  [&](const PaneFailure& known) { return std::ranges::count(panes, known.pane) == 0; });
}

std::vector<PaneRequest> PaneRecord::suspects_among(std::vector<PaneRequest> suspects) const {
    std::erase_if(suspects, [&](const PaneRequest& pane) { return chain_to_run(pane).empty(); });
    const auto ran_before = [&](const PaneRequest& pane) {
        return std::ranges::count(good_panes_, pane, &GoodPane::pane) != 0;
    };
    if (!std::ranges::all_of(suspects, ran_before)) std::erase_if(suspects, ran_before);
    return suspects;
}

void PaneRecord::record_failure(const PaneRequest& pane, const FailureCause& cause) {
    if (const auto known = std::ranges::find(failures_, pane, &PaneFailure::pane); known != failures_.end()) {
        // The last good build has failed in its turn.
        known->stand_in.clear();
        if (cause.kind != FailureCause::Kind::Error) known->cause = cause;
        return;
    }
    PaneFailure& failure = failures_.emplace_back(PaneFailure{pane, cause});
    if (cause.kind != FailureCause::Kind::Error) {
        const auto earlier = std::ranges::find_if(good_panes_, [&](const GoodPane& good) {
            return good.texture && good.pane.label == pane.label && good.pane.source == pane.source &&
                   good.pane.view.picture->size() == pane.view.picture->size();
        });
        if (earlier != good_panes_.end()) failure.kept = *earlier;
        return;
    }
    failure.stand_in = pane.view.chain;
    for (Stage& stage : failure.stand_in) {
        const auto good = good_builds_.find({stage.filter->spec_name(), stage.filter->kernel});
        if (good != good_builds_.end()) stage = stage.with_filter(good->second);
    }
    if (failure.stand_in == pane.view.chain) failure.stand_in.clear();
}

void PaneRecord::blame_background_builds(const std::string& cause) {
    for (const GoodPane& good : good_panes_) {
        if (std::ranges::any_of(good.passes, &PassTiming::provisional))
            record_failure(good.pane, {FailureCause::Kind::Crash, cause});
    }
}

void PaneRecord::remember_good_panes(Frame& frame) {
    if (frame.pane_count() == 0 || frame.presentation.has_pass(&PassTiming::partial)) return;
    std::vector<GoodPane> good;
    for (std::size_t i = 0; i < frame.pane_count(); ++i) {
        const PaneRequest& pane = frame.request.panes[i];
        const Chain chain = chain_to_run(pane);
        const PaneFailure* failure = failure_of(pane);
        if (failure != nullptr && failure->kept) good.push_back(*failure->kept);
        if (chain.empty()) continue;
        good.push_back(
            {pane, frame.textures.empty() ? nullptr : frame.textures[i], frame.presentation.panes[i].passes});
        if (failure != nullptr) {
            good.back().pane.view.chain = chain;
            continue;
        }
        for (const Stage& stage : chain) {
            frame.ran.push_back(stage.filter);
            good_code_.insert(stage.filter->source_digest);
            if (stage.filter->file)
                good_builds_[{stage.filter->spec_name(), stage.filter->kernel}] = stage.filter;
        }
        // Timings count the stages that ran.
        frame.request.panes[i].view.chain = chain;
    }
    good_panes_ = std::move(good);
}

/// Its users' filters that have never run, or else those that the cause names.
std::set<std::string> PaneRecord::code_to_blame(const PaneFailure& failure) const {
    const Chain& chain = failure.pane.view.chain;
    const auto code_of = [&](const auto& is_suspect) {
        std::set<std::string> digests;
        for (const Stage& stage : chain) {
            if (is_suspect(*stage.filter)) digests.insert(stage.filter->source_digest);
        }
        return digests;
    };
    std::set<std::string> suspects = code_of(
        [&](const Filter& filter) { return filter.file && !good_code_.contains(filter.source_digest); });
    if (suspects.empty())
        suspects = code_of(
            [&](const Filter& filter) { return failure.cause.text.find(filter.name) != std::string::npos; });
    return suspects;
}

void PaneRecord::report_failures(Frame& frame, bool interactive) const {
    if (failures_.empty()) return;
    frame.error = failures_.front().message(interactive);
    frame.interrupted = failures_.front().cause.kind != FailureCause::Kind::Error;
    for (const PaneFailure& failure : failures_) frame.failed_code.merge(code_to_blame(failure));
}

}  // namespace klens
