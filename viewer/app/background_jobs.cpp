#include "app/background_jobs.hpp"

#include <fmt/format.h>

#include "app/clip_export.hpp"
#include "app/debug_jobs.hpp"
#include "filter/launch_file.hpp"
#include "filter/library.hpp"
#include "graph/preset.hpp"
#include "image/encode.hpp"
#include "image/pixels.hpp"
#include "model/bindings.hpp"
#include "model/capture_view.hpp"
#include "model/edits.hpp"
#include "model/opening.hpp"
#include "model/panes.hpp"
#include "model/reload.hpp"
#include "model/report.hpp"
#include "model/timing_export.hpp"
#include "process/tool.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {

namespace {

/// GLFW's clipboard holds only text. These programs stay behind to serve the picture, so they get no pipe of
/// ours.
void copy_picture(const Image& image) {
    const bool wayland = std::getenv("WAYLAND_DISPLAY") != nullptr;
    const std::string copier =
        wayland ? "wl-copy --type image/png" : "xclip -selection clipboard -target image/png";
    const ToolRun run = run_tool({"sh", "-c", "exec " + copier + R"( <"$0" >/dev/null 2>&1)"},
                                 {encode_image(image, "view.png")});
    if (!run.failure.empty())
        throw Error(fmt::format(
            "Not copied: that takes {}, which ended with {}. Install it, or save the view instead",
            wayland ? "wl-copy, from wl-clipboard" : "xclip", run.failure));
}

}  // namespace

BackgroundJobs::BackgroundJobs(Model& model, Window& window, Backend& backend, CallbackQueue& callbacks)
    : model_(model),
      window_(window),
      backend_(backend),
      callbacks_(callbacks),
      stepped_to_(model.document.picture.path) {}

void BackgroundJobs::poll() {
    if (!after_scoring_.empty() && window_.is_closing()) stop_fitting(model_);
    if (!after_scoring_.empty() && !awaits_scores(model_))
        std::ranges::move(std::exchange(after_scoring_, {}), std::back_inserter(model_.view.intents));
    for (const Intent& wanted : std::exchange(model_.view.intents, {})) {
        try {
            std::visit([this](const auto& what) { handle(what); }, wanted);
        } catch (const std::exception& error) {
            model_.view.notice = {describe(error), true};
        }
    }
    fetch_missing();
    threads_.remove_if([](const auto& thread) {
        return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
}

void BackgroundJobs::end_job() {
    if (--outstanding_ == 0) model_.results.inspection.checking_sharing = false;
}

void BackgroundJobs::report_failure(const OnFailure& on_failure, const std::string& cause) {
    if (on_failure) {
        on_failure(cause);
    } else {
        model_.view.notice = {cause, true};
    }
}

void BackgroundJobs::in_background(std::function<Callback()> work, OnFailure on_failure) {
    ++outstanding_;
    threads_.push_back(
        std::async(std::launch::async, [this, work = std::move(work), on_failure = std::move(on_failure)] {
            Callback outcome;
            try {
                outcome = work();
            } catch (const std::exception& error) {
                outcome = [this, on_failure, cause = describe(error)] { report_failure(on_failure, cause); };
            }
            callbacks_.post([this, outcome = std::move(outcome)] {
                end_job();
                outcome();
            });
        }));
}

template <typename Job>
void BackgroundJobs::in_worker(Job job, std::function<void(const typename Job::Reply&)> on_reply,
                               OnFailure on_failure) {
    ++outstanding_;
    backend_.submit(
        std::move(job), Backend::JobKind::Task,
        [this, on_reply = std::move(on_reply), on_failure = std::move(on_failure)](const Message& message) {
            end_job();
            if (const auto* reply = std::get_if<typename Job::Reply>(&message)) on_reply(*reply);
            if (const auto* failure = std::get_if<Failure>(&message))
                report_failure(on_failure, failure->message);
        });
}

void BackgroundJobs::handle(const intent::UseFile& file) {
    const std::filesystem::path& path = file.path;
    if (path.has_parent_path()) model_.view.last_folder = path.parent_path();
    model_.view.notice = {};
    switch (file.purpose) {
        case FilePurpose::OpenPicture:
        case FilePurpose::ComparePicture:
        case FilePurpose::SetReference: open_picture(path, file.purpose); return;
        case FilePurpose::AddFilter: add_stage(model_, load_any_kernel(path)); return;
        case FilePurpose::NewFilter:
            write_file(path, starter_filter(path.stem().string()));
            add_stage(model_, load_any_kernel(path));
            model_.view.notice = {.text = "Edit " + path.string() + "; each save shows here", .lasts = true};
            return;
        case FilePurpose::LoadPreset:
        case FilePurpose::AddPreset:
            (file.purpose == FilePurpose::AddPreset ? add_stages : replace_chain)(
                model_, load_preset(path, BrokenFiles::Keep));
            if (path.has_extension()) note_recent(model_.view.recent_presets, path);
            return;
        case FilePurpose::LoadDeviceReport: model_.results.inspection.add_saved(path); return;
        case FilePurpose::SaveView: model_.view.capture = {model_.view.part_for_file, path}; return;
        case FilePurpose::ExportScores:
        case FilePurpose::ExportReport:
            if (awaits_scores(model_)) {
                after_scoring_.emplace_back(file);
                model_.view.notice = {.text = path.filename().string() + " is written once all is scored",
                                      .lasts = true};
                return;
            }
            save_scores(path, file.purpose == FilePurpose::ExportScores);
            return;
        case FilePurpose::SaveDeviceReport:
            write_file(path, json_text(to_json(model_.results.inspection.platforms)));
            break;
        case FilePurpose::SaveLaunch:
            if (!is_launch_path(path.string()))
                throw Error("Not saved: a launch file's name ends in .launch");
            write_file(path,
                       launch_file_for(model_.chain().at(model_.view.selection.stage), path.parent_path()));
            break;
        case FilePurpose::SaveArray:
            if (!is_array_path(path)) throw Error("Not saved: an array's name ends in .npy or .csv");
            write_file(path, encode_array(*shown_arrays(model_).at(model_.view.shown_array), path));
            break;
        case FilePurpose::SetNumbers:
        case FilePurpose::SetPicture:
        case FilePurpose::SetTable: open_setting(path); return;
        case FilePurpose::SavePicture: save_result(path); return;
        case FilePurpose::ExportClip: save_clip(path); return;
        case FilePurpose::SavePreset:
            save_preset(model_.chain(), path);
            note_recent(model_.view.recent_presets, path);
            break;
        case FilePurpose::ExportCsv: write_file(path, timings_csv(model_.results.timings)); break;
        case FilePurpose::ExportTrace: write_file(path, timings_trace(model_.results.timings)); break;
    }
    model_.view.notice = {"Saved " + path.string()};
}

void BackgroundJobs::open_picture(const std::filesystem::path& path, FilePurpose purpose) {
    if (purpose == FilePurpose::OpenPicture) opening_ = path;
    model_.view.notice = {fmt::format("Opening {}...", path.filename().string())};
    in_background([this, path, purpose]() -> Callback {
        if (purpose == FilePurpose::OpenPicture && capture::is_capture(path))
            return [this, opened = std::make_shared<CaptureView>(path)] {
                model_.view.notice = {};
                model_.captured = opened;
            };
        return [this, path, purpose, picture = load_picture(path)] {
            if (!model_.view.notice.is_error) model_.view.notice = {};
            if (purpose == FilePurpose::ComparePicture) compare_with_file(model_, picture);
            if (purpose == FilePurpose::SetReference) use_as_reference(model_, picture);
            if (purpose != FilePurpose::OpenPicture || path != opening_) return;
            if (model_.captured) model_.captured->is_shown = false;
            show_picture(model_, picture);
            stepped_to_ = picture.path;
        };
    });
}

void BackgroundJobs::open_setting(const std::filesystem::path& path) {
    const Stage& chosen = model_.chain().at(model_.view.setting_for_file.stage);
    const std::size_t index = model_.view.setting_for_file.parameter.value();
    model_.view.notice = {fmt::format("Opening {}...", path.filename().string())};
    in_background(
        [=, this, edited = model_.view.edited, id = chosen.id, filter = chosen.filter]() -> Callback {
            return [=, this, value = filter->parameters.at(index).parse(path.string())] {
                if (!model_.view.notice.is_error) model_.view.notice = {};
                Chain& chain = model_.document.chains.at(edited);
                const std::optional<std::size_t> stage = find_stage(chain, id);
                if (stage && chain[*stage].filter == filter) chain[*stage].values[index] = value;
            };
        });
}

void BackgroundJobs::fail_save(const std::string& cause) {
    --saves_;
    model_.view.notice = {"Not saved: " + cause, true};
    window_.set_closing(false);
}

void BackgroundJobs::begin_save(const std::filesystem::path& path) {
    ++saves_;
    model_.view.notice = {.text = fmt::format("Saving {}...", path.string()), .lasts = true};
}

void BackgroundJobs::write_in_background(const std::filesystem::path& path, std::function<void()> write) {
    in_background(
        [this, path, write = std::move(write)]() -> Callback {
            write();
            return [this, path] {
                --saves_;
                model_.view.notice = {"Saved " + path.string()};
            };
        },
        [this](const std::string& cause) { fail_save(cause); });
}

void BackgroundJobs::save_result(const std::filesystem::path& path) {
    SaveChoice choice = model_.view.saving;
    if (std::ranges::count(depths_of_format(path), choice.depth) == 0) choice.depth.reset();
    const Snapshot content = content_to_save(model_);
    View view = view_of(content);
    // More bits are of use only if the filters fill them. Their history, though, is of the picture as it is.
    if (choice.depth > view.picture->depth() && !remembers(view.chain))
        view.picture = std::make_shared<const Image>(convert_depth(*view.picture, *choice.depth));
    begin_save(path);
    const bool is_inner = !view.chain.empty() && view.chain.back().shown;
    const auto encode = [this, path, choice, is_inner,
                         metadata = content.picture.metadata](const Filtered& result) {
        write_in_background(path, [path, choice, is_inner, metadata, image = result.picture] {
            if (is_inner && image.depth() > choice.depth.value_or(depths_of_format(path).back()) &&
                image.depth() == Depth::F32)
                return save_image(in_false_colour(image, false_colour_for(extremes_of(image))), path,
                                  choice.options);
            write_file(path, encode_image(choice.depth ? convert_depth(image, *choice.depth) : image, path,
                                          choice.options, metadata && !is_inner ? *metadata : Metadata{}));
        });
    };
    in_worker(request::Render{view}, encode, [this](const std::string& cause) { fail_save(cause); });
}

void BackgroundJobs::save_clip(const std::filesystem::path& path) {
    const Snapshot content = content_to_save(model_);
    if (!content.picture.video) throw Error("Not exported: the right side shows no video");
    if (path == content.picture.path)
        throw Error("Not exported: that is the video on show; choose another name");
    const ClipExport job{
        content.picture.path, content.chain,
        model_.is_linked() ? std::optional(model_.results.frame->link.device.index) : std::nullopt, path};
    ++saves_;
    stops_export_ = false;
    model_.results.exporting = {path};
    model_.view.playback.playing = false;
    const auto progress = [this](std::int64_t done, std::int64_t total) {
        callbacks_.post([=, this] {
            ExportProgress& shown = model_.results.exporting.value();
            shown = {shown.file, done, total, done == 0 ? Clock::now() : shown.since};
        });
    };
    in_background(
        [this, job, progress]() -> Callback {
            return [this, path = job.output, warnings = export_clip(job, stops_export_, progress)] {
                --saves_;
                model_.results.exporting.reset();
                const bool warns = warnings && !warnings->empty();
                model_.view.notice = {
                    .text = !warnings ? "The export is stopped, and nothing is written"
                                      : "Saved " + path.string() + (warns ? "; " + *warnings : ""),
                    .lasts = warns};
            };
        },
        [this](const std::string& cause) {
            model_.results.exporting.reset();
            fail_save(cause);
            model_.view.notice.text = "The export has failed: " + cause;
        });
}

void BackgroundJobs::handle(const intent::StopExport& /*stop*/) {
    stops_export_ = true;
}

void BackgroundJobs::save_scores(const std::filesystem::path& path, bool as_csv) {
    request::Report job = report_request(model_);
    job.as_csv = as_csv;
    begin_save(path);
    in_worker(
        std::move(job),
        [this, path](const reply::Text& page) {
            write_in_background(path, [path, page] { write_file(path, page.text); });
        },
        [this](const std::string& cause) { fail_save(cause); });
}

void BackgroundJobs::handle(const intent::SaveCapture& capture) {
    if (capture.file) {
        begin_save(*capture.file);
        write_in_background(*capture.file, [capture] { save_image(*capture.image, capture.file.value()); });
        return;
    }
    in_background([this, capture]() -> Callback {
        copy_picture(*capture.image);
        return [this] { model_.view.notice = {"Copied the view"}; };
    });
}

void BackgroundJobs::handle(const intent::StepFolder& step) {
    if (!stepped_to_.has_parent_path())
        throw Error("a sample has no folder to step through; open a picture first");
    const auto& list = model_.document.playlist;
    const auto place = static_cast<std::size_t>(std::ranges::find(list, stepped_to_) - list.begin());
    const std::optional<std::filesystem::path> next =
        place < list.size() ? list[(place + list.size() + step.direction) % list.size()]
                            : neighbouring_picture(stepped_to_, step.direction);
    model_.view.notice = {"This folder has no other picture"};
    if (next) open_picture(stepped_to_ = *next);
}

void BackgroundJobs::handle(const intent::CopyText& copy) {
    window_.copy_to_clipboard(copy.text);
}

void BackgroundJobs::handle(const intent::OpenEditor& editor) {
    in_background([place = editor.place]() -> Callback {
        start_editor(place);
        return [] {};
    });
}

void BackgroundJobs::handle(const intent::CheckSharing& /*check*/) {
    model_.view.inspector_open = true;
    model_.results.inspection.page = InspectorPage::Sharing;
    Inspection& inspection = model_.results.inspection;
    if (!model_.is_linked() || std::exchange(inspection.checking_sharing, true)) return;
    inspection.sharing.clear();
    for (const DeviceSummary& device : model_.results.frame->link.devices) {
        const auto add = [&inspection, index = inspection.sharing.size()](const RouteCheck& check) {
            inspection.sharing.at(index).routes.push_back(check);
        };
        inspection.sharing.push_back({device});
        for (const Route route : all_routes)
            in_worker(request::CheckRoute{device.index, route}, add, [add, route](const std::string& cause) {
                add({route, false, capitalised(cause)});
            });
    }
}

void BackgroundJobs::handle(const intent::RankDevices& /*rank*/) {
    model_.view.inspector_open = true;
    Inspection& inspection = model_.results.inspection;
    inspection.page = InspectorPage::Fastest;
    if (!model_.is_linked() || !inspection.unranked.empty()) return;
    const View view = view_of({model_.document.picture, model_.chain()});
    inspection.ranked = fmt::format("{} at {}x{}", chain_summary(view.chain), view.picture->size().width,
                                    view.picture->size().height);
    inspection.ranking.clear();
    inspection.unranked = model_.results.frame->link.devices;
    const auto add = [&inspection](const DeviceBenchmark& result) {
        inspection.unranked.erase(inspection.unranked.begin());
        inspection.ranking.push_back(result);
        rank_fastest_first(inspection.ranking);
    };
    for (const DeviceSummary& device : inspection.unranked)
        in_worker(request::TimeDevice{device.index, view}, add, [add, device](const std::string& cause) {
            add({device, std::nullopt, cause});
        });
}

void BackgroundJobs::handle(const intent::StopKernel& /*stop*/) {
    backend_.stop_kernel();
}

void BackgroundJobs::handle(const intent::RunAgain& /*again*/) {
    backend_.forget_failures();
    model_.view.wants_rerun = true;
    model_.results.scoreboard = {};
    if (!model_.results.study.tuning) forget_study(model_);
}

void BackgroundJobs::handle(const intent::Quit& /*quit*/) {
    window_.set_closing(true);
}

void BackgroundJobs::fetch_missing() {
    if (!model_.is_linked()) return;
    Results& results = model_.results;
    const int device = results.frame->link.device.index;
    if (model_.view.inspector_open && !std::exchange(inspected_, true)) {
        in_worker(request::Inspect{}, [&results, device](const reply::Platforms& found) {
            results.inspection.platforms = found.platforms;
            results.inspection.subjects = list_subjects(found.platforms, gl_properties());
            results.inspection.subject = static_cast<std::size_t>(device);
        });
    }
    if (model_.view.panels.shows(Drawer::Timings)) fetch_rates(device);
    const Inspection& inspection = results.inspection;
    if (!model_.view.inspector_open || inspection.page != InspectorPage::Summary ||
        inspection.subjects.empty())
        return;
    const Subject& subject = inspection.subjects[inspection.subject];
    if (subject.device && !subject.is_saved) fetch_rates(subject.device->index);
}

void BackgroundJobs::fetch_rates(int device) {
    if (!model_.results.rates.try_emplace(device).second) return;
    in_worker(request::Rates{device},
              [this, device](const DeviceRates& rates) { model_.results.rates[device] = rates; });
}

}  // namespace klens
