#include "app/background_jobs.hpp"

#include <fmt/format.h>

#include "graph/preset.hpp"
#include "image/encode.hpp"
#include "model/edits.hpp"
#include "model/panes.hpp"
#include "model/reload.hpp"
#include "model/timing_export.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {

BackgroundJobs::BackgroundJobs(Model& model, Window& window, Backend& backend, CallbackQueue& callbacks)
    : model_(model),
      window_(window),
      backend_(backend),
      callbacks_(callbacks),
      stepped_to_(model.document.picture.path) {}

void BackgroundJobs::poll() {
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
    if (--outstanding_ == 0)
        model_.results.inspection.checking_sharing = model_.results.inspection.ranking_devices = false;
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
    model_.view.last_folder = path.parent_path();
    model_.view.notice = {};
    switch (file.purpose) {
        case FilePurpose::OpenPicture: open_picture(path, false); return;
        case FilePurpose::ComparePicture: open_picture(path, true); return;
        case FilePurpose::AddFilter: add_stage(model_, load_any_kernel(path)); return;
        case FilePurpose::LoadPreset: replace_chain(model_, load_preset(path, BrokenFiles::Keep)); return;
        case FilePurpose::SetPicture:
        case FilePurpose::SetTable: open_setting(path); return;
        case FilePurpose::SavePicture: save_result(path); return;
        case FilePurpose::SavePreset: save_preset(model_.chain(), path); break;
        case FilePurpose::ExportCsv: write_file(path, timings_csv(model_.results.timings)); break;
        case FilePurpose::ExportTrace: write_file(path, timings_trace(model_.results.timings)); break;
    }
    model_.view.notice = {"Saved " + path.string()};
}

void BackgroundJobs::open_picture(const std::filesystem::path& path, bool to_compare) {
    if (!to_compare) opening_ = path;
    model_.view.notice = {fmt::format("Opening {}...", path.filename().string())};
    in_background([this, path, to_compare]() -> Callback {
        return [this, path, to_compare, picture = load_picture(path)] {
            if (!model_.view.notice.is_error) model_.view.notice = {};
            if (to_compare) compare_with_file(model_, picture);
            if (to_compare || path != opening_) return;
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

void BackgroundJobs::save_result(const std::filesystem::path& path) {
    ++saves_;
    model_.view.notice = {.text = fmt::format("Saving {}...", path.string()), .lasts = true};
    const auto fail = [this](const std::string& cause) { fail_save(cause); };
    // Encoding has a thread of its own, so that the preview goes on meanwhile.
    const auto encode = [this, path, fail](const Image& result) {
        in_background(
            [this, path, result]() -> Callback {
                save_image(result, path);
                return [this, path] {
                    --saves_;
                    model_.view.notice = {"Saved " + path.string()};
                };
            },
            fail);
    };
    in_worker(request::Render{view_of(model_.document.picture, model_.chain())}, encode, fail);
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
    if (next) open_picture(stepped_to_ = *next, false);
}

void BackgroundJobs::handle(const intent::CopyText& copy) {
    window_.copy_to_clipboard(copy.text);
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
    model_.results.inspection.page = InspectorPage::Fastest;
    if (std::exchange(model_.results.inspection.ranking_devices, true)) return;
    const View view = view_of(model_.document.picture, model_.chain());
    const std::string subject = fmt::format("{} at {}x{}", chain_summary(view.chain),
                                            view.picture->size().width, view.picture->size().height);
    in_worker(request::RankDevices{view}, [this, subject](const reply::Ranking& ranking) {
        model_.results.inspection.ranking = ranking.devices;
        model_.results.inspection.ranked = subject;
    });
}

void BackgroundJobs::handle(const intent::StopKernel& /*stop*/) {
    backend_.stop_kernel();
}

void BackgroundJobs::handle(const intent::RunAgain& /*again*/) {
    backend_.forget_failures();
    model_.view.wants_rerun = true;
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
            results.inspection.subjects = list_subjects(found.platforms, gl_properties());
            results.inspection.subject = static_cast<std::size_t>(device);
        });
    }
    if (model_.view.drawer == Drawer::Timings && results.copy_rates.emplace(device, 0).second) {
        in_worker(request::CopyRate{device},
                  [&results, device](const reply::Number& rate) { results.copy_rates[device] = rate.value; });
    }
}

}  // namespace klens
