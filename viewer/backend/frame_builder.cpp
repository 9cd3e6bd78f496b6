#include "backend/frame_builder.hpp"

#include <fmt/format.h>

#include "image/display.hpp"

namespace klens {
namespace {

bool runs_users_code(const request::Present& job) {
    return std::ranges::any_of(job.panes, [](const request::PaneJob& pane) {
        return std::ranges::any_of(pane.view.chain,
                                   [](const Stage& stage) { return !stage.filter->is_built_in(); });
    });
}

bool has_work(const request::Present& job) {
    return job.analyze || std::ranges::any_of(job.panes, [](const request::PaneJob& pane) {
               return !pane.view.chain.empty();
           });
}

bool is_same_run(const View& a, const View& b) {
    return a.picture == b.picture && a.moment == b.moment && a.chain == b.chain &&
           std::ranges::equal(a.chain, b.chain, {}, &Stage::id, &Stage::id);
}

std::map<StageId, StageResult> results_by_stage(const Chain& chain, const Pane& pane) {
    std::map<StageId, StageResult> results;
    for (const auto& [stage, thumbnail] : pane.thumbnails) results[chain.at(stage).id].thumbnail = thumbnail;
    for (const PassTiming& pass : pane.passes) {
        if (pass.stages == 1) results[chain.at(pass.stage).id].passes.push_back(pass);
    }
    return results;
}

std::shared_ptr<const Pyramid> pyramid_of(std::shared_ptr<const Image> picture) {
    Pyramid levels{std::move(picture)};
    while (std::max(levels.back()->size().width, levels.back()->size().height) > 512)
        levels.push_back(std::make_shared<const Image>(halved(*levels.back())));
    return std::make_shared<const Pyramid>(std::move(levels));
}

/// One for each kernel, with the time and the pixels of all its tiles.
std::vector<PassTiming> summed_over_tiles(const std::vector<PassTiming>& passes) {
    std::vector<PassTiming> sums;
    for (const PassTiming& pass : passes) {
        const auto sum = std::ranges::find_if(sums, [&](const PassTiming& other) {
            return other.stage == pass.stage && other.name == pass.name;
        });
        if (sum == sums.end()) {
            sums.push_back(pass);
            continue;
        }
        sum->ended += pass.ended - pass.started;
        sum->pixels += pass.pixels;
        sum->bytes += pass.bytes;
    }
    return sums;
}

}  // namespace

bool FrameBuilder::adds_whole_chain(const Request& request) const {
    return request.whole_chain && !request.whole_chain->chain.empty() && !record_.has_failures() &&
           !whole_chain_failure_ && std::ranges::none_of(request.panes, [&](const PaneRequest& pane) {
               return !pane.other_device && is_same_run(pane.view, *request.whole_chain);
           });
}

request::Present FrameBuilder::job_for(const Request& request, const FrameOptions& options) const {
    request::Present job{.interactive = options.interactive,
                         .recompute = options.recompute,
                         .apart = request.apart,
                         .analyze = request.analyze,
                         .visible = options.visible,
                         .analysis = request.analysis,
                         .thumbnails = request.thumbnails};
    for (const PaneRequest& pane : request.panes) {
        job.panes.push_back(
            {{pane.view.picture, record_.chain_to_run(pane), pane.view.moment, pane.view.measured},
             pane.other_device});
        // The worker does not have the picture that is kept.
        if (const PaneFailure* failure = record_.failure_of(pane); failure != nullptr && failure->kept)
            job.analyze = false;
    }
    if (adds_whole_chain(request)) job.panes.push_back({*request.whole_chain});
    return job;
}

/// Unset if it succeeds.
std::optional<FailureCause> FrameBuilder::attempt(const std::function<void()>& work) {
    try {
        work();
        return std::nullopt;
    } catch (const Cancelled&) {
        if (!stopped_by_user_()) throw;
        return FailureCause{FailureCause::Kind::Stop, "the kernel was stopped"};
    } catch (const WorkerLost& loss) {
        if (loss.cause != WorkerLost::Cause::Stopped)
            return FailureCause{FailureCause::Kind::Crash, loss.what()};
        if (!stopped_by_user_()) throw Cancelled();
        return FailureCause{FailureCause::Kind::Stop, loss.what()};
    } catch (const std::exception& error) {
        return FailureCause{FailureCause::Kind::Error, describe(error)};
    }
}

Frame FrameBuilder::compute(const Request& request, const FrameOptions& options) {
    Frame frame{.request = request};
    record_.keep_failures_of(request.panes);
    if (whole_chain_failure_ && whole_chain_failure_->first != request.whole_chain)
        whole_chain_failure_.reset();
    while (link_.choice() != frame.request.link) {
        const std::optional<FailureCause> cause = attempt([&] {
            const request::Present job = job_for(request, options);
            try {
                link_.choose(request.link, runs_users_code(job) ? std::optional(job) : std::nullopt);
            } catch (const std::exception&) {
                frame.link_failure = std::current_exception();
                throw;
            }
        });
        // Stop can only have hit the driver's start-up here, which must be tried again.
        if (!cause || cause->kind == FailureCause::Kind::Stop) {
            frame.link_failure = nullptr;
            continue;
        }
        if (!link_.choice()) return frame;
        frame.request.link = *link_.choice();
    }
    while (const std::optional<FailureCause> cause = attempt([&] { present(frame, options); })) {
        if (adds_whole_chain(request)) {
            // The panes may do without the stage at fault. A crash or a stop is not risked twice, though.
            whole_chain_failure_ = {*request.whole_chain, cause->text};
            if (cause->kind == FailureCause::Kind::Error) continue;
        }
        if (find_failed_panes(request, options, *cause)) continue;
        frame.presentation = {};
        frame.textures.clear();
        frame.pyramids.clear();
        frame.error = cause->text;
        break;
    }
    record_.remember_good_panes(frame);
    for (const auto& filter : frame.ran) tried_code_.insert(filter->source_digest);
    record_.report_failures(frame, options.interactive);
    if (frame.error.empty() && whole_chain_failure_)
        frame.error = "A stage that is not on show fails. " + whole_chain_failure_->second;
    if (options.interactive) look_for_invisible(frame);
    frame.link = link_.summary();
    frame.unfinished = unfinished_;
    return frame;
}

std::optional<Request> FrameBuilder::next_part(Request request) {
    if (!request.grid) return std::nullopt;
    request.whole_chain.reset();
    bool has_new = false;
    bool is_whole = true;
    for (PaneRequest& pane : request.panes) {
        const auto is_new = [&](const Stage& stage) {
            return !tried_code_.contains(stage.filter->source_digest);
        };
        if (std::ranges::none_of(pane.view.chain, is_new)) continue;
        if (std::exchange(has_new, true)) {
            pane.view.chain.clear();
            is_whole = false;
        }
        for (const Stage& stage : pane.view.chain) tried_code_.insert(stage.filter->source_digest);
    }
    return is_whole ? std::nullopt : std::optional(std::move(request));
}

Frame FrameBuilder::unfiltered(Request request) {
    request.analyze = false;
    request.whole_chain.reset();
    for (PaneRequest& pane : request.panes) pane.view.chain.clear();
    Frame frame{std::move(request)};
    // The frame that follows has the same fault, and reports it.
    if (attempt([&] { present(frame, {}); })) frame = {frame.request};
    return frame;
}

reply::Presented FrameBuilder::call_worker(const request::Present& job) {
    const auto is_in_job = [&](const Stage& stage) {
        return std::ranges::any_of(job.panes, [&](const request::PaneJob& pane) {
            return std::ranges::count(pane.view.chain, stage) != 0;
        });
    };
    try {
        auto result = reply_from<reply::Presented>(link_.call(job));
        std::erase_if(unfinished_, is_in_job);
        return result;
    } catch (const WorkerLost&) {
        constexpr std::ptrdiff_t most_remembered = 32;
        std::erase_if(unfinished_, is_in_job);
        for (const request::PaneJob& pane : job.panes)
            std::ranges::copy(pane.view.chain, std::back_inserter(unfinished_));
        unfinished_.erase(unfinished_.begin(),
                          unfinished_.end() - std::min(std::ssize(unfinished_), most_remembered));
        throw;
    }
}

void FrameBuilder::present(Frame& frame, const FrameOptions& options) {
    request::Present job = job_for(frame.request, options);
    frame.pyramids.clear();
    frame.flip_map.reset();
    try {
        for (const request::PaneJob& pane : job.panes) check_texture_size(pane.view.picture->size());
        auto result =
            has_work(job) ? call_worker(job) : reply::Presented{{std::vector<Pane>(job.panes.size())}};
        if (result.presentation.panes.size() != job.panes.size())
            throw DamagedMessage("it has other panes than were asked for");
        for (std::size_t i = 0; i < job.panes.size(); ++i) {
            if (frame.request.whole_chain && !job.panes[i].other_device &&
                is_same_run(job.panes[i].view, *frame.request.whole_chain))
                frame.stages = results_by_stage(job.panes[i].view.chain, result.presentation.panes[i]);
        }
        result.presentation.panes.resize(frame.request.panes.size());
        frame.presentation = std::move(result.presentation);
        frame.metrics = result.metrics;
        frame.histograms = std::move(result.histograms);
        attach_textures(frame);
        if (result.flip_map) frame.flip_map = fresh_texture(*result.flip_map, true, frame.presentation);
        tiled_.clear();
    } catch (const TooLarge&) {
        job.panes.resize(frame.request.panes.size());
        present_in_tiles(frame, job);
    }
}

void FrameBuilder::present_in_tiles(Frame& frame, const request::Present& job) {
    frame.textures.clear();
    frame.presentation = {.enqueued = Clock::now()};
    originals_.clear();
    std::erase_if(tiled_, [&](const TiledPane& pane) {
        return (job.recompute && !pane.view.chain.empty()) ||
               std::ranges::count(job.panes, pane.view, &request::PaneJob::view) == 0;
    });
    for (const request::PaneJob& pane : job.panes) {
        if (pane.other_device && !pane.view.chain.empty())
            throw Error("A picture in tiles runs only on the device in use.");
        auto done = std::ranges::find(tiled_, pane.view, &TiledPane::view);
        if (done == tiled_.end() && pane.view.chain.empty()) {
            done = tiled_.insert(done, {pane.view, pyramid_of(pane.view.picture)});
        } else if (done == tiled_.end()) {
            auto result = reply_from<Filtered>(link_.call(request::Render{pane.view}));
            frame.presentation.host_copy_bytes +=
                pane.view.picture->bytes().size() + result.picture.bytes().size();
            done = tiled_.insert(
                done, {pane.view, pyramid_of(std::make_shared<const Image>(std::move(result.picture))),
                       summed_over_tiles(result.report.passes)});
        }
        frame.pyramids.push_back(done->pyramid);
        frame.presentation.panes.push_back({.passes = done->passes});
        for (PassTiming& pass : done->passes) pass.cached = true;
    }
}

std::shared_ptr<const Texture> FrameBuilder::fresh_texture(TextureId id, bool fresh, Presentation& costs) {
    if (fresh && !link_.summary().is_shared())
        costs.times.texture_upload +=
            host_time([&] { costs.host_copy_bytes += link_.textures().upload(id); });
    return link_.textures().texture(id);
}

void FrameBuilder::attach_textures(Frame& frame) {
    const std::vector<PaneRequest>& panes = frame.request.panes;
    std::erase_if(originals_, [&](const auto& entry) {
        return std::ranges::none_of(
            panes, [&](const PaneRequest& pane) { return pane.view.picture == entry.first; });
    });
    Presentation& shown = frame.presentation;
    frame.textures.clear();
    for (std::size_t i = 0; i < panes.size(); ++i) {
        Pane& pane = shown.panes[i];
        const PaneFailure* failure = record_.failure_of(panes[i]);
        if (failure != nullptr && failure->kept) {
            frame.textures.push_back(failure->kept->texture);
        } else if (!pane.texture) {
            frame.textures.push_back(original_texture(panes[i].view.picture, shown));
        } else {
            frame.textures.push_back(fresh_texture(*pane.texture, pane.fresh, shown));
        }
    }
}

std::shared_ptr<const Texture> FrameBuilder::original_texture(const std::shared_ptr<const Image>& picture,
                                                              Presentation& costs) {
    std::shared_ptr<const Texture>& texture = originals_[picture];
    if (texture) return texture;
    costs.times.upload += host_time([&] {
        texture = std::make_shared<const Texture>(picture->size(), picture->depth());
        costs.host_copy_bytes += texture->write(picture->bytes().data());
        glFinish();
    });
    return texture;
}

/// Returns false if no chain is left to blame.
bool FrameBuilder::find_failed_panes(const Request& request, const FrameOptions& options,
                                     const FailureCause& cause) {
    const std::vector<PaneRequest> suspects = record_.suspects_among(request.panes);
    // One by one, so that a bad filter does not take the others with it.
    bool found = false;
    bool stopped = cause.kind == FailureCause::Kind::Stop;
    for (std::size_t i = 0; suspects.size() > 1 && !stopped && i < suspects.size(); ++i) {
        const std::optional<FailureCause> own = attempt([&] {
            Frame alone{{.panes = {suspects[i]}, .apart = request.apart}};
            present(alone, options);
        });
        if (!own) continue;
        record_.record_failure(suspects[i], *own);
        found = true;
        stopped = own->kind == FailureCause::Kind::Stop;
    }
    for (std::size_t i = 0; !found && i < suspects.size(); ++i) record_.record_failure(suspects[i], cause);
    return !suspects.empty();
}

/// Kernels written for programs that ignore alpha often leave it at 0.
void FrameBuilder::look_for_invisible(Frame& frame) {
    for (std::size_t i = 0; i < frame.textures.size(); ++i) {
        const View& view = frame.request.panes[i].view;
        if (view.chain.empty() || view.chain.back().filter->is_built_in() || view.chain.back().shown ||
            frame.presentation.panes[i].passes.empty())
            continue;
        const Filter& filter = *view.chain.back().filter;
        if (seen_visible_.contains(filter.source_digest)) continue;
        const Texture& texture = *frame.textures[i];
        const bool invisible = is_invisible(texture.read_row(texture.size().height / 2));
        glFinish();
        if (invisible && is_opaque(*view.picture)) {
            frame.hint = fmt::format(
                "{} writes an alpha of 0, which is transparent. Write 1, or 255, for opaque pixels.",
                filter.name);
        } else {
            seen_visible_.insert(filter.source_digest);
        }
    }
}

}  // namespace klens
