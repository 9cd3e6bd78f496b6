#include "app/viewer.hpp"

#include <fmt/format.h>

#include "app/background_jobs.hpp"
#include "app/capture_jobs.hpp"
#include "app/debug_jobs.hpp"
#include "app/display_guard.hpp"
#include "app/landmark_log.hpp"
#include "app/measurer.hpp"
#include "app/player.hpp"
#include "app/startup.hpp"
#include "gui/gui.hpp"
#include "image/encode.hpp"
#include "image/pixels.hpp"
#include "model/commands.hpp"
#include "model/edits.hpp"
#include "model/opening.hpp"
#include "model/panes.hpp"
#include "model/reload.hpp"
#include "model/saved_state.hpp"
#include "support/file_watch.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// ImGui lays a new window out in one frame and shows it in the next; a click's effects take one more.
constexpr int frames_to_settle = 3;

/// A window too small for the controls at the wanted scale gets them smaller, in steps, instead of cut off.
float scale_that_fits(float wanted, Size pixels) {
    constexpr Size least_points{850, 480};
    const int eighths =
        std::min(8 * pixels.width / least_points.width, 8 * pixels.height / least_points.height);
    return std::min(wanted, static_cast<float>(std::max(eighths, 5)) / 8);
}

class Viewer {
public:
    Viewer(const ViewerOptions& options, Model model, PrintCapture& prints,
           std::unique_ptr<WorkerClient> worker)
        : options_(options),
          window_(options.window),
          model_(std::move(model)),
          state_(state_file(options)),
          ui_{model_, renderer_},
          prints_(prints),
          backend_(window_, configuration(options.context, options.window.egl), std::move(worker), prints,
                   callbacks_, listener()),
          jobs_(model_, window_, backend_, callbacks_),
          measurer_(model_, backend_),
          diagnoser_(model_, callbacks_, configuration(options.context)),
          player_(model_, callbacks_) {
        prints_.listen([this] { callbacks_.post([this] { show_printed(); }); });
    }

    Viewer(const Viewer&) = delete;
    Viewer& operator=(const Viewer&) = delete;
    ~Viewer() { close(); }

    /// False as for Backend::shut_down().
    bool close() {
        prints_.listen({});
        window_.hide();
        glFinish();
        return backend_.shut_down();
    }

    ViewerReport run() {
        if (options_.frames) {
            run_script(*options_.frames);
        } else {
            run_interactively();
        }
        return report();
    }

private:
    Backend::Listener listener() {
        return {[this](const auto& frame, std::optional<std::uint64_t> number) { receive(frame, number); },
                [this](const std::optional<Progress>& progress) { model_.results.progress = progress; },
                [this](const std::string& text) {
                    model_.view.notice = {capitalised(text), true};
                },
                [this](const std::string& cause) { display_guard_.note_device_fault(cause); }};
    }

    /// As Window::wait().
    bool wait(std::optional<Milliseconds> limit) {
        return display_guard_.while_waiting([&] { return window_.wait(limit); });
    }

    void show_printed() {
        if (model_.results.printed.lines.empty() && model_.view.panels.open.size() < PanelLayout::most_open)
            model_.view.panels.show(Drawer::Output);
        model_.results.printed = prints_.take();
    }

    void run_interactively() {
        // The window stays until a save has ended, and for good if that fails.
        while (!window_.is_closing() || jobs_.is_saving() || model_.view.capture) {
            const bool due = frames_due_ > 0 || !window_.events.empty();
            std::optional<Clock::time_point> wake_at = due ? Clock::now() : ui_.redraw_at;
            if (const auto save_at = state_.due()) wake_at = std::min(wake_at.value_or(*save_at), *save_at);
            if (window_.is_closing())
                model_.view.notice = {.text = "Saving the picture before quitting. Stop gives that up.",
                                      .lasts = true};
            const bool input =
                wait(wake_at ? std::optional<Milliseconds>(*wake_at - Clock::now()) : std::nullopt);
            if (input) ui_.still_since = Clock::now();
            const bool timer = ui_.redraw_at && Clock::now() >= *ui_.redraw_at;
            if (input) frames_due_ = frames_to_settle;
            if (timer) frames_due_ = std::max(frames_due_, 2);
            if (callbacks_.run_all()) frames_due_ = std::max(frames_due_, 2);
            if (frames_due_ > 0) draw_interactive_frame();
            state_.save_if_due(model_);
        }
        state_.save(model_);
    }

    void draw_interactive_frame() {
        const std::string looks = build_frame();
        const std::int64_t frame_before = model_.document.picture.frame;
        if (const auto due = player_.poll()) ui_.redraw_by(*due);
        if (model_.document.picture.frame != frame_before) frames_due_ = std::max(frames_due_, 2);
        if (!model_.shows_capture()) poll_filters();
        diagnoser_.poll();
        take_capture();
        const bool changed = std::exchange(painted_, looks) != looks;
        if (window_.take_damage() || changed) {
            paint();
            window_.swap();
        }
        if ((model_.is_linked() || model_.shows_capture()) && !has_jobs() && press_start_key())
            frames_due_ = frames_to_settle;
        state_.note_activity();
        frames_due_ = std::max(frames_due_ - 1, 0);
        const bool quiet = frames_due_ == 0 && window_.events.empty() && !renderer_.refine_at();
        landmarks_.record(ui_,
                          quiet && !model_.results.busy_since && !has_jobs() && !awaits_specialized() &&
                              !model_.view.playback.sought && model_.view.playback.steps == 0 &&
                              !measurer_.is_completing_view(),
                          gui_->inputs());
    }

    void poll_filters() {
        const bool rerun = std::exchange(model_.view.wants_rerun, false);
        const bool interrupted = model_.results.frame && model_.results.frame->interrupted;
        ask_for_frame({.interactive = true, .recompute = model_.view.continuous || rerun},
                      rerun || (model_.view.continuous && !model_.results.busy_since && !interrupted));
        measurer_.poll();
    }

    void poll_capture() {
        if (!model_.captured) return;
        if (!capture_jobs_ || !capture_jobs_->serves(model_.captured))
            capture_jobs_.emplace(model_, callbacks_, configuration(options_.context));
        capture_jobs_->poll();
    }

    [[nodiscard]] bool has_jobs() const { return jobs_.busy() || (capture_jobs_ && capture_jobs_->busy()); }

    /// Once menus and dialogs have gone, and the picture is exact.
    void take_capture() {
        if (!model_.view.capture) return;
        frames_due_ = frames_to_settle;
        const bool is_refining =
            renderer_.refine_at() && !model_.view.playback.playing && !model_.view.continuous;
        if (++frames_before_capture_ < frames_to_settle || is_refining) return;
        frames_before_capture_ = 0;
        const Capture capture = std::exchange(model_.view.capture, std::nullopt).value();
        const auto pixels = [&](int units) {
            return static_cast<int>(static_cast<float>(units) * window_.pixel_ratio());
        };
        const Rect units = ui_.landmarks[capture.part];
        const Rect part =
            Rect{pixels(units.x), pixels(units.y), pixels(units.width), pixels(units.height)}.within(
                window_.framebuffer_size());
        if (part.size().area() == 0) {
            model_.view.notice = {"That view is no longer on show", true};
            return;
        }
        paint();
        model_.view.intents.emplace_back(intent::SaveCapture{
            std::make_shared<const Image>(cropped(window_.capture(), part)), capture.file});
        jobs_.poll();
    }

    /// Requests and frames take turns, so that drawing never competes with the kernels being timed.
    void run_script(int frames) {
        // Builds and uploads stay out of the figures.
        do {
            if (!model_.document.picture.video) take_step(model_);
            compute_and_wait();
            build_frame();
            while (jobs_.busy()) await_callbacks();
            measure_and_wait();
        } while (press_start_key());
        samples_.clear();
        model_.results.timings.forget_updates();
        for (int i = 0; i < frames && !window_.is_closing(); ++i) {
            compute_and_wait();
            wait(Milliseconds{});
            build_frame();
            paint();
            window_.swap();
            glFinish();
        }
        if (options_.screenshot.empty()) return;
        ui_.still_since = Clock::now() + std::chrono::hours(1);  // No tooltip where the pointer rests.
        for (int i = 0; i < frames_to_settle || renderer_.refine_at(); ++i) build_frame();
        paint();
        save_image(window_.capture(), options_.screenshot);
    }

    void compute_and_wait() {
        for (int quiet = 0; model_.shows_capture();) {
            build_frame();
            quiet = has_jobs() ? 0 : quiet + 1;
            if (quiet == frames_to_settle && !model_.fault().empty()) throw Error(model_.fault());
            if (quiet == frames_to_settle) return;
            if (has_jobs()) await_callbacks();
        }
        ask_for_frame({.recompute = true}, true);
        while (model_.results.busy_since) await_callbacks();
        if (!model_.results.frame->error.empty()) throw Error(model_.results.frame->error);
    }

    void measure_and_wait() {
        if (model_.shows_capture()) return;
        for (measurer_.poll(); measurer_.is_waiting(); measurer_.poll()) await_callbacks();
    }

    void await_callbacks() {
        wait(Milliseconds(100));
        callbacks_.run_all();
    }

    /// One a frame, since a key may depend on the layout that the one before it led to. False if none is
    /// left.
    bool press_start_key() {
        if (start_keys_pressed_ == options_.keys.size()) return false;
        const std::string& key = options_.keys[start_keys_pressed_++];
        if (!press_key(model_, key))
            throw UsageError(fmt::format("the viewer has no key '{}'; press H in it for the list", key));
        return true;
    }

    void paint() {
        gui_->draw([&] { renderer_.copy_to_window(window_.framebuffer_size().height); });
    }

    /// Handles input and lays the window out. Returns a digest of how it would look.
    std::string build_frame() {
        const float scale =
            scale_that_fits(options_.scale.value_or(window_.content_scale()), window_.framebuffer_size());
        if (!gui_ || gui_->content_scale() != scale) {
            gui_.reset();
            gui_ = std::make_unique<Gui>(window_, scale);
        }
        const bool keyboard_taken = gui_->wants_keyboard();
        const std::optional<KeyStroke> key = gui_->begin_frame();
        ui_.start_frame(gui_->fonts(), scale, window_.pixel_ratio());
        if (key) handle_key(*key, keyboard_taken);
        open_dropped(model_, std::exchange(window_.dropped, {}));

        renderer_.begin_frame();
        draw_layout(ui_);
        model_.view.wants_typing = false;
        pin_moving_reference(model_);
        if (!ImGui::IsAnyItemActive() && !key_held_) model_.document.history.commit(model_.document.chains);
        if (!model_.view.intents.empty()) frames_due_ = frames_to_settle;
        jobs_.poll();
        poll_capture();
        if (!options_.frames) watch_.watch(watched_files(model_));
        window_.set_title((model_.shows_capture() ? model_.captured->path.filename().string()
                                                  : model_.document.picture.name()) +
                          " - klens");
        return fmt::format("{} {} {}", gui_->end_frame(), renderer_.version(), ui_.textures_made);
    }

    void handle_key(const KeyStroke& key, bool keyboard_taken) {
        key_held_ = key.kind != KeyStroke::Kind::Release;
        if (key.name.ends_with(flip_key)) model_.view.display.flipped = key_held_ && !keyboard_taken;
        if (!key_held_ || (key.kind == KeyStroke::Kind::Repeat && !key_repeats(key.name))) return;
        if (keyboard_taken) {
            ui_.key = key.name;
        } else if (press_key(model_, key.name)) {
            Gui::discard_typing();
        }
    }

    void ask_for_frame(FrameOptions options, bool even_if_unchanged) {
        Request request = request_for(model_);
        if (request == requested_ && !even_if_unchanged) return;
        // Without isolation new code may end this process, and the next start must find all that led up to
        // it.
        if (!requested_ || code_in(request) != code_in(*requested_)) state_.save(model_);
        requested_ = request;
        options.visible = visible_region(model_);
        awaited_ = backend_.request(std::move(request), options);
        if (!model_.results.busy_since) model_.results.busy_since = Clock::now();
        ui_.redraw_by(Clock::now() + std::chrono::milliseconds(450));
    }

    void receive(const std::shared_ptr<const Frame>& frame, std::optional<std::uint64_t> number) {
        if (frame->link_failure && (!model_.is_linked() || options_.frames))
            std::rethrow_exception(frame->link_failure);
        model_.results.busy_since = number == awaited_ ? std::nullopt : std::optional(Clock::now());
        accept_frame(model_, frame);
        if (frame->link_failure && requested_) requested_->link = frame->request.link;
        if (const Update* update = model_.results.timings.last(); update != nullptr && options_.frames)
            samples_.push_back(*update);
    }

    [[nodiscard]] bool awaits_specialized() const {
        return model_.results.frame && model_.results.frame->presentation.has_pass(&PassTiming::provisional);
    }

    [[nodiscard]] ViewerReport report() const {
        if (!model_.results.frame) return {};
        ViewerReport result{model_.results.frame->link};
        std::vector<Milliseconds> kernels;
        std::vector<Milliseconds> totals;
        std::vector<double> bytes;
        for (const Update& update : options_.frames ? samples_ : model_.results.timings.updates()) {
            kernels.push_back(update.kernels);
            totals.push_back(update.total);
            bytes.push_back(static_cast<double>(update.host_copy_bytes));
            result.times_suspect = result.times_suspect || update.times_suspect;
        }
        result.frames = kernels.size();
        result.kernels = median(kernels);
        result.update = median(totals);
        result.host_copy_bytes = median(bytes);
        return result;
    }

    // In the order of their dependence: textures and threads go before the window that they need.
    const ViewerOptions& options_;
    DisplayGuard display_guard_;
    Window window_;
    CallbackQueue callbacks_{Window::wake};
    Model model_;
    StateKeeper state_;
    SceneRenderer renderer_;
    std::unique_ptr<Gui> gui_;
    Ui ui_;
    LandmarkLog landmarks_;
    PrintCapture& prints_;
    Backend backend_;
    BackgroundJobs jobs_;
    Measurer measurer_;
    Diagnoser diagnoser_;
    Player player_;
    std::optional<CaptureJobs> capture_jobs_;
    FileWatch watch_{
        [this](const FileWatch::Paths& saved) { callbacks_.post([this, saved] { reload(model_, saved); }); }};

    std::optional<Request> requested_;
    std::uint64_t awaited_ = 0;
    int frames_due_ = frames_to_settle;
    std::string painted_;
    bool key_held_ = false;
    int frames_before_capture_ = 0;
    std::size_t start_keys_pressed_ = 0;
    std::deque<Update> samples_;
};

}  // namespace

ViewerReport run_viewer(const ViewerOptions& options) {
    survive_broken_pipes();
    PrintCapture prints;
    // Its drivers take as long to load as all the rest.
    auto worker = std::make_unique<WorkerClient>(SpawnOptions{});
    // Bad arguments are reported before a window flashes up.
    Model model = initial_model(options);
    auto viewer = std::make_unique<Viewer>(options, std::move(model), prints, std::move(worker));
    ViewerReport report = viewer->run();
    report.kernel_stuck = !viewer->close();
    if (report.kernel_stuck) static_cast<void>(viewer.release());
    return report;
}

}  // namespace klens
