#include "session.hpp"

#include <fmt/format.h>

#include "analysis/device_choice.hpp"
#include "image/pixels.hpp"

namespace klens {

Session::Session(ContextOptions options, Pacing pacing, std::function<void()> on_specialized,
                 std::function<void(const std::string&)> on_lost)
    : options_(std::move(options)),
      pacing_(std::move(pacing)),
      on_specialized_(std::move(on_specialized)),
      on_lost_(std::move(on_lost)) {}

Presenter& Session::presenter() {
    if (!presenter_ || !lost_.empty()) throw Error("no OpenCL device is ready");
    return *presenter_;
}

/// The old link stays if the new one cannot be made.
void Session::link(const Request& request) {
    if (devices_.empty()) devices_ = list_devices();
    const std::vector<Device> candidates = match_devices(devices_, request.device);
    Link made = link_to_gl(candidates, request.transport, options_,
                           [&] { return fastest_device(candidates, options_); });
    presenter_ = std::make_unique<Presenter>(std::move(made), request.transport == TransportChoice::Shared,
                                             on_specialized_);
    analyzer_.reset();
    if (experiment_) interrupted_ = std::exchange(experiment_, nullptr)->order();
    broken_.clear();
    lost_.clear();
    linked_device_ = request.device;
    linked_transport_ = request.transport;
}

/// Links anew if the driver allows that. Either way, the panes that were at work are not run again.
void Session::outlive_device(const Request& request, const std::string& cause) {
    std::string_view remedy = "It has been restarted; 'klens check' may find the cause.";
    lost_ = cause;
    try {
        link(request);
    } catch (const std::exception&) {
        remedy =
            "Its driver cannot restart it: mend or bypass the filter, then restart klens, which keeps your "
            "settings.";
    }
    broken_.clear();
    for (const PaneRequest& pane : request.panes) {
        if (!pane.view.chain.empty())
            broken_.push_back(
                {pane, fmt::format("{} is shown unfiltered: {}. {}", pane.label, cause, remedy)});
    }
}

/// Kernels written for programs that ignore alpha often leave it at 0.
void Session::look_for_invisible(Frame& frame) {
    for (std::size_t i = 0; i < frame.presentation.panes.size(); ++i) {
        const Chain& chain = frame.request.panes[i].view.chain;
        if (chain.empty() || chain.back().filter->is_built_in() || frame.presentation.panes[i].passes.empty())
            continue;
        const Filter& filter = *chain.back().filter;
        if (seen_visible_.contains(filter.source_digest)) continue;
        const Texture& texture = *frame.presentation.panes[i].texture;
        if (is_invisible(texture.read_row(texture.size().height / 2)) &&
            is_opaque(*frame.request.panes[i].view.picture)) {
            frame.hint = fmt::format(
                "{} writes an alpha of 0, which is transparent. Write 1, or 255, for opaque pixels.",
                filter.name);
        } else {
            seen_visible_.insert(filter.source_digest);
        }
    }
}

const Session::Foreign& Session::compute_elsewhere(int device, const View& view, RunOptions options) {
    Foreign& foreign = foreign_[device];
    if (foreign.view == view && !options.recompute) {
        for (PassTiming& pass : foreign.passes) pass.cached = true;
        return foreign;
    }
    if (!foreign.runner) foreign.runner = std::make_unique<Runner>(Context(devices_.at(device), options_));
    // Cleared meanwhile, so that a failure leaves nothing that looks current.
    if (std::exchange(foreign.view, {}).picture != view.picture) foreign.runner->load(*view.picture);
    foreign.passes = foreign.runner
                         ->run(view.chain, {.recompute = options.recompute,
                                            .apart = options.apart,
                                            .pacing = options.pacing != nullptr ? &pacing_ : nullptr})
                         .passes;
    foreign.result = std::make_shared<const Image>(foreign.runner->result());
    foreign.view = view;
    return foreign;
}

void Session::present(Frame& frame, RunOptions options) {
    const Request& request = frame.request;
    std::erase_if(foreign_, [&](const auto& entry) {
        return std::ranges::count(request.panes, std::optional(entry.first), &PaneRequest::other_device) == 0;
    });
    std::vector<View> views;
    std::map<std::size_t, std::vector<PassTiming>> foreign_passes;
    for (const PaneRequest& pane : request.panes) {
        views.push_back(pane.view);
        const auto broken = std::ranges::find(broken_, pane, &Broken::pane);
        if (broken != broken_.end()) views.back().chain = broken->stand_in;
        if (!pane.other_device || views.back().chain.empty()) continue;
        const Foreign& foreign = compute_elsewhere(*pane.other_device, views.back(), options);
        views.back() = {foreign.result};
        foreign_passes[views.size() - 1] = foreign.passes;
    }
    Presenter::Analysis analysis;
    if (request.analyze && lost_.empty()) {
        if (!analyzer_) analyzer_ = std::make_unique<Analyzer>(presenter_->link().context);
        analysis = [&](std::span<const Surface> sides) {
            if (sides[0].layout.size == sides[1].layout.size)
                frame.metrics = analyzer_->compare(sides[0], sides[1]);
            frame.histograms = {analyzer_->histogram(sides[0]), analyzer_->histogram(sides[1])};
        };
    }
    frame.presentation = presenter_->present(views, options, analysis);
    for (auto& [pane, passes] : foreign_passes) frame.presentation.panes[pane].passes = std::move(passes);
    for (const PaneRequest& pane : request.panes) {
        if (std::ranges::count(broken_, pane, &Broken::pane) != 0) continue;
        for (const Stage& stage : pane.view.chain)
            frame.ran.push_back(good_[{stage.filter->spec_name(), stage.filter->kernel}] = stage.filter);
    }
}

Chain Session::with_good_builds(Chain chain) const {
    for (Stage& stage : chain) {
        const auto good = good_.find({stage.filter->spec_name(), stage.filter->kernel});
        if (!stage.filter->is_built_in() && good != good_.end()) stage = stage.with_filter(good->second);
    }
    return chain;
}

/// Tries the panes one by one, so that one bad filter does not take the others with it.
void Session::find_broken(const Request& request, RunOptions options, const std::string& error_of_all) {
    const auto filtered = std::ranges::count_if(
        request.panes, [](const PaneRequest& pane) { return !pane.view.chain.empty(); });
    for (const PaneRequest& pane : request.panes) {
        if (pane.view.chain.empty() || std::ranges::count(broken_, pane, &Broken::pane) != 0) continue;
        const auto fault_of = [&](const Chain& chain) -> std::string {
            try {
                Frame alone{
                    .request = {.panes = {{pane.label, {pane.view.picture, chain}, pane.other_device}}}};
                present(alone, options);
                return "";
            } catch (const Abandoned&) {
                throw;
            } catch (const std::exception& error) {
                return describe(error);
            }
        };
        const std::string fault = filtered == 1 ? error_of_all : fault_of(pane.view.chain);
        if (fault.empty()) continue;
        Chain stand_in = with_good_builds(pane.view.chain);
        if (stand_in == pane.view.chain || !fault_of(stand_in).empty()) stand_in.clear();
        const std::string_view shown = stand_in.empty() ? "unfiltered" : "with the last good build";
        broken_.push_back({pane, fmt::format("{} is shown {}. {}", pane.label, shown, fault), stand_in});
    }
}

Verdict Session::hear(const Hearing& hearing) {
    Rig rig(presenter().kernels(), *hearing.picture, hearing.before, &pacing_);
    return judge(rig, hearing.baseline, hearing.candidate);
}

StudyProgress Session::advance(const std::shared_ptr<const StudyOrder>& order, bool stopping) {
    if (std::exchange(interrupted_, nullptr) == order) throw Error("the device was changed before the end");
    if (!experiment_ || experiment_->order() != order)
        experiment_ = std::make_unique<Experiment>(order, presenter().kernels(), pacing_);
    StudyProgress progress = experiment_->step(stopping);
    if (!progress.conclusion.empty()) experiment_.reset();
    return progress;
}

Frame Session::compute(const Request& request, RunOptions options) {
    Frame frame{.request = request};
    options.apart = request.apart;
    try {
        if (!presenter_ || request.device != linked_device_ || request.transport != linked_transport_)
            link(request);
    } catch (const std::exception&) {
        frame.link_failure = std::current_exception();
        if (!presenter_) return frame;
        frame.request.device = linked_device_;
        frame.request.transport = linked_transport_;
    }
    std::erase_if(broken_,
                  [&](const Broken& known) { return std::ranges::count(request.panes, known.pane) == 0; });
    if (!lost_.empty()) outlive_device(frame.request, std::string(lost_));
    for (const bool last_try : {false, true}) {
        try {
            present(frame, options);
            frame.error.clear();
            if (options.interactive) look_for_invisible(frame);
            break;
        } catch (const Abandoned&) {
            throw;
        } catch (const std::exception& error) {
            frame.error = describe(error);
            if (presenter_->link().context.is_lost()) {
                frame.device_lost = true;
                on_lost_(frame.error);
                outlive_device(frame.request, frame.error);
            } else if (!last_try) {
                find_broken(request, options, frame.error);
            }
        }
    }
    if (!broken_.empty()) frame.error = broken_.front().error;
    const Link& linked = presenter_->link();
    frame.link = {.device = {linked.context.device.index, linked.context.device.name},
                  .shared = linked.shared,
                  .reason = linked.reason};
    for (const Device& device : devices_) frame.link.devices.push_back({device.index, device.name});
    return frame;
}

}  // namespace klens
