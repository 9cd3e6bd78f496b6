#include "service/session.hpp"

#include "analysis/device_choice.hpp"
#include "analysis/result_audit.hpp"
#include "debugger/stage_debugger.hpp"
#include "device/inspection.hpp"

#include "plan/lowering.hpp"
#include "replay/replayer.hpp"
#include "service/compiled_code.hpp"

namespace klens {
namespace {

/// The parent's textures, reached by messages.
class RemoteTextures final : public TextureHost {
public:
    explicit RemoteTextures(Connection& connection) : connection_(connection) {}

    TextureHandle allocate(const TextureSpec& spec) override { return ask(call::AllocateTexture{spec}); }
    void release(TextureId id) override { connection_.send(notice::ReleaseTexture{id}); }
    std::size_t upload(TextureId id) override {
        return static_cast<std::size_t>(ask(call::UploadTexture{id}).value);
    }
    Image read(TextureId id) override { return ask(call::ReadTexture{id}); }

private:
    template <typename Call>
    typename Call::Reply ask(const Call& question) {
        connection_.send(question);
        return reply_from<typename Call::Reply>(connection_.receive());
    }

    Connection& connection_;
};

}  // namespace

Session::Session(Connection& connection, WorkerKind kind)
    : connection_(connection), kind_(kind), parent_textures_(std::make_unique<RemoteTextures>(connection)) {}

const std::vector<Device>& Session::devices() {
    if (devices_.empty()) devices_ = list_devices();
    return devices_;
}

Presenter& Session::presenter() {
    if (!presenter_) throw Error("no OpenCL device is ready");
    return *presenter_;
}

std::function<bool()> Session::cancelled() const {
    return [this] { return connection_.board().cancelled.load(); };
}

bool Session::has_lost_device() const {
    return (presenter_ && presenter_->context().is_lost()) || (replayer_ && replayer_->context().is_lost()) ||
           std::ranges::any_of(other_devices_, [](const auto& entry) {
               return entry.second.runner && entry.second.runner->context().is_lost();
           });
}

void Session::need_gl() {
    if (kind_ == WorkerKind::Thread || gl_) return;
    if (!glfw_) glfw_.emplace();
    hint_gl_context(egl_);
    gl_.emplace(nullptr).make_current();
}

LinkSetting Session::link_setting() {
    const auto host = [this](Route route) -> TextureHost& {
        if (route != Route::InProcess || kind_ == WorkerKind::Thread) return *parent_textures_;
        // A process can only find out whether that route would work, on textures of its own.
        return own_textures_ ? *own_textures_ : own_textures_.emplace();
    };
    const auto on_built = [this] {
        try {
            connection_.send(notice::BuildsReady{});
        } catch (const ConnectionClosed&) {
            return;  // The worker's own thread finds that out too.
        }
    };
    return {options_,
            host,
            [this] { need_gl(); },
            [this](const Device& device, Route route) {
                connection_.send(notice::Trying{device.summary(), route});
            },
            on_built,
            kind_ == WorkerKind::Thread || gl_};
}

Done Session::handle(const request::Configure& request) {
    options_ = {request.form, request.cache_directory, request.tuning_directory};
    options_.activity = &connection_.board();
    options_.native_images = request.native_images;
    egl_ = request.egl;
    return {};
}

LinkSummary Session::handle(const request::Open& request) {
    Link link;
    if (const std::optional<LinkSummary>& known = request.known) {
        link = {open_route(devices().at(known->device.index), known->route, link_setting(),
                           kind_ == WorkerKind::Thread),
                *known};
    } else {
        link = open_link(match_devices(devices(), request.device), request.routes, request.refused,
                         link_setting());
    }
    debuggers_ = {};
    tuning_.reset();
    scorer_.reset();
    analyzer_.reset();
    presenter_ = std::move(link.presenter);
    if (link.summary.route == Route::InProcess && kind_ == WorkerKind::Process) presenter_.reset();
    link.summary.devices.clear();
    for (const Device& device : devices()) link.summary.devices.push_back(device.summary());
    return link.summary;
}

const Session::OtherDevice& Session::compute_elsewhere(int device, const View& view,
                                                       const RunOptions& options) {
    OtherDevice& other = other_devices_[device];
    if (other.view == view && !options.recompute) {
        for (PassTiming& pass : other.passes) pass.cached = true;
        return other;
    }
    if (!other.runner) other.runner = std::make_unique<Runner>(open_device(devices().at(device), options_));
    // Cleared meanwhile, so that a failure leaves nothing that looks current.
    if (std::exchange(other.view, {}).picture != view.picture) other.runner->load(*view.picture);
    other.passes = other.runner
                       ->run(view.chain, {.recompute = options.recompute,
                                          .apart = options.apart,
                                          .moment = view.moment,
                                          .keeps_history = true})
                       .passes;
    other.result = std::make_shared<const Image>(other.runner->result());
    other.view = view;
    return other;
}

std::optional<Surface> Session::analyze(std::span<const Surface> sides, const AnalysisOptions& options,
                                        reply::Presented& result) {
    // With kernels of its own: a run drops the background builds that the one before it has asked for.
    if (!analyzer_) analyzer_ = std::make_unique<Analyzer>(presenter().context());
    result.histograms = {analyzer_->histogram(sides[0]), analyzer_->histogram(sides[1])};
    const Layout& layout = sides[0].layout;
    if (layout.size != sides[1].layout.size) return std::nullopt;
    std::optional<Surface> map;
    if (options.flip_map) map = make_surface(presenter().context(), {layout.size, Depth::U16, layout.form});
    const std::size_t reference = options.reference == 0 ? 0 : 1;
    const bool has_region = options.region && options.region->within(layout.size).size().area() != 0;
    result.metrics =
        analyzer_->compare(sides[reference], sides[1 - reference],
                           {has_region ? options.region : std::nullopt, true, map ? &*map : nullptr});
    return map;
}

reply::Presented Session::handle(const request::Present& request) {
    const RunControl control{cancelled(),
                             [this](const std::string& kernel, double share) {
                                 connection_.send(notice::Progress{kernel, share});
                             },
                             request.visible};
    const RunOptions options{.interactive = request.interactive,
                             .recompute = request.recompute,
                             .apart = request.apart,
                             .control = request.interactive ? &control : nullptr,
                             .thumbnails = request.thumbnails,
                             .keeps_history = true};
    std::erase_if(other_devices_, [&](const auto& entry) {
        return std::ranges::count(request.panes, std::optional(entry.first),
                                  &request::PaneJob::other_device) == 0;
    });
    // It holds copies of the picture and the reference.
    if (scorer_ && std::ranges::none_of(request.panes, [&](const request::PaneJob& pane) {
            return pane.view.picture == scorer_->setup()->picture;
        }))
        scorer_.reset();
    for (const auto& entry : debuggers_) {
        if (entry.second) entry.second->forget();
    }
    std::vector<View> views;
    std::map<std::size_t, std::vector<PassTiming>> foreign_passes;
    for (const request::PaneJob& pane : request.panes) {
        views.push_back(pane.view);
        if (!pane.other_device || pane.view.chain.empty()) continue;
        const OtherDevice& other = compute_elsewhere(*pane.other_device, pane.view, options);
        views.back() = {other.result, {helper_stage("copy")}, {}, pane.view.measured};
        foreign_passes[views.size() - 1] = other.passes;
    }

    reply::Presented result;
    Presenter::Analysis analysis;
    std::optional<Surface> map;
    if (request.analyze && views.size() >= 2)
        analysis = [&](std::span<const Surface> sides) { map = analyze(sides, request.analysis, result); };
    result.presentation = presenter().present(views, request.held, options, analysis);
    if (map) result.flip_map = presenter().present_map(*map, request.held, result.presentation);
    for (auto& [pane, passes] : foreign_passes) result.presentation.panes[pane].passes = std::move(passes);
    return result;
}

Filtered Session::handle(const request::Render& request) {
    return render(presenter().kernels(), request.view);
}

reply::Text Session::handle(const request::Audit& request) {
    Runner runner(presenter().kernels());
    runner.load(*request.view.picture);
    return {join(audit_results(runner, request.view.chain, request.view.picture->depth()), "\n")};
}

Verdict Session::handle(const request::Compare& request) {
    const ComparisonJob& job = request.job;
    StageBenchmark benchmark(presenter().kernels(), *job.picture, job.before, cancelled(), job.moment);
    return compare_versions(benchmark, job.baseline, job.candidate);
}

TuningProgress Session::handle(const request::Tune& request) {
    if (!tuning_ || tuning_->spec() != request.spec)
        tuning_ =
            std::make_unique<TuningJob>(request.spec, request.so_far, presenter().kernels(), cancelled());
    TuningProgress progress = tuning_->step(request.stopping);
    if (progress.conclusion) tuning_.reset();
    return progress;
}

Trial Session::handle(const request::Score& request) {
    if (!scorer_ || *scorer_->setup() != *request.setup) {
        scorer_.reset();
        scorer_ = std::make_unique<Scorer>(request.setup, presenter().kernels(), cancelled());
    }
    return scorer_->score(request.candidate);
}

reply::Text Session::handle(const request::Report& request) {
    ScoreReport report = request.report;
    const auto local_view = [&](const request::PaneJob& job) {
        if (!job.other_device || job.view.chain.empty()) return job.view;
        return View{compute_elsewhere(*job.other_device, job.view, {}).result};
    };
    std::vector<View> views;
    std::ranges::transform(request.views, std::back_inserter(views), local_view);
    complete_report(report, local_view(request.reference), views, presenter().kernels(), !request.as_csv,
                    cancelled());
    return {request.as_csv ? scores_csv(report.rows) : report_html(std::move(report))};
}

reply::Code Session::handle(const request::Code& request) {
    const auto code_of = [&](const Stage& stage) {
        Task task =
            new_task({request.input.size, request.input.depth, presenter().context().form()}, request.opaque);
        task.chain = {stage};
        return compiled_code(presenter().kernels(), std::move(task));
    };
    reply::Code code{code_of(request.stage)};
    if (request.earlier) code.difference = code_difference(code_of(*request.earlier), code.listing);
    return code;
}

reply::Platforms Session::handle(const request::Inspect& /*request*/) {
    return {inspect(devices(), true)};
}

RouteCheck Session::handle(const request::CheckRoute& request) {
    LinkSetting setting = link_setting();
    setting.on_built = {};
    return check_route(devices().at(request.device), request.route, setting);
}

DeviceBenchmark Session::handle(const request::TimeDevice& request) {
    return benchmark_device(devices().at(request.device), options_, *request.view.picture,
                            request.view.chain);
}

DeviceRates Session::handle(const request::Rates& request) {
    if (presenter_) presenter_->kernels()->wait_until_idle();
    return device_rates(open_device(devices().at(request.device), options_));
}

}  // namespace klens
