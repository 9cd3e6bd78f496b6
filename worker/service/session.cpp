#include "service/session.hpp"

#include "analysis/device_choice.hpp"
#include "device/inspection.hpp"
#include "plan/lowering.hpp"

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
    return (presenter_ && presenter_->context().is_lost()) ||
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
    study_.reset();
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
    if (!other.runner) other.runner = std::make_unique<Runner>(Context(devices().at(device), options_));
    // Cleared meanwhile, so that a failure leaves nothing that looks current.
    if (std::exchange(other.view, {}).picture != view.picture) other.runner->load(*view.picture);
    other.passes =
        other.runner->run(view.chain, {.recompute = options.recompute, .apart = options.apart}).passes;
    other.result = std::make_shared<const Image>(other.runner->result());
    other.view = view;
    return other;
}

reply::Presented Session::handle(const request::Present& request) {
    const RunControl control{cancelled(),
                             [this](const std::string& kernel, double share) {
                                 connection_.send(notice::Progress{kernel, share});
                             },
                             request.visible};
    const RunOptions options{
        request.interactive, request.recompute, request.apart, {}, request.interactive ? &control : nullptr};
    std::erase_if(other_devices_, [&](const auto& entry) {
        return std::ranges::count(request.panes, std::optional(entry.first),
                                  &request::PaneJob::other_device) == 0;
    });
    std::vector<View> views;
    std::map<std::size_t, std::vector<PassTiming>> foreign_passes;
    for (const request::PaneJob& pane : request.panes) {
        views.push_back(pane.view);
        if (!pane.other_device || pane.view.chain.empty()) continue;
        const OtherDevice& other = compute_elsewhere(*pane.other_device, pane.view, options);
        views.back() = {other.result, {helper_stage("copy")}};
        foreign_passes[views.size() - 1] = other.passes;
    }

    reply::Presented result;
    Presenter::Analysis analysis;
    if (request.analyze && views.size() >= 2) {
        if (!analyzer_) analyzer_ = std::make_unique<Analyzer>(presenter().context());
        analysis = [&](std::span<const Surface> sides) {
            if (sides[0].layout.size == sides[1].layout.size)
                result.metrics = analyzer_->compare(sides[0], sides[1]);
            result.histograms = {analyzer_->histogram(sides[0]), analyzer_->histogram(sides[1])};
        };
    }
    result.presentation = presenter().present(views, request.held, options, analysis);
    for (auto& [pane, passes] : foreign_passes) result.presentation.panes[pane].passes = std::move(passes);
    return result;
}

Image Session::handle(const request::Render& request) {
    const View& view = request.view;
    return view.chain.empty() ? *view.picture
                              : Runner(presenter().kernels()).apply(*view.picture, view.chain);
}

Verdict Session::handle(const request::Compare& request) {
    const ComparisonJob& job = request.job;
    StageBenchmark benchmark(presenter().kernels(), *job.picture, job.before, cancelled());
    return compare_versions(benchmark, job.baseline, job.candidate);
}

StudyProgress Session::handle(const request::Study& request) {
    if (!study_ || study_->spec() != request.spec)
        study_ =
            std::make_unique<StudyRunner>(request.spec, request.so_far, presenter().kernels(), cancelled());
    StudyProgress progress = study_->step(request.stopping);
    if (progress.conclusion) study_.reset();
    return progress;
}

reply::Platforms Session::handle(const request::Inspect& /*request*/) {
    return {inspect(devices(), true)};
}

RouteCheck Session::handle(const request::CheckRoute& request) {
    LinkSetting setting = link_setting();
    setting.on_built = {};
    return check_route(devices().at(request.device), request.route, setting);
}

reply::Ranking Session::handle(const request::RankDevices& request) {
    return {rank_devices(devices(), options_, *request.view.picture, request.view.chain)};
}

reply::Number Session::handle(const request::CopyRate& request) {
    return {copy_rate(Context(devices().at(request.device), options_))};
}

Done Session::handle(const request::CheckStage& request) {
    const CheckListener listener{
        [this](const std::string& where) { connection_.send(notice::Checking{where}); },
        [this](const Finding& finding) { connection_.send(finding); }};
    if (request.simulated) {
        exercise_stage(request.stage, devices().front(), listener);
    } else {
        const int first = fastest_device(match_devices(devices(), request.device), options_).index;
        std::vector<Device> ordered = devices();
        std::stable_partition(ordered.begin(), ordered.end(),
                              [&](const Device& device) { return device.index == first; });
        // With no caches: a tuning is not the file's fault, and filling PoCL's cache compiles everything
        // again.
        check_stage(request.stage, ordered, {.form = options_.form, .activity = options_.activity}, listener);
    }
    listener.running("after its last run, as memory was freed");
    return {};
}

}  // namespace klens
