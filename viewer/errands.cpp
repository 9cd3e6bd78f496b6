#include "errands.hpp"

#include <fmt/format.h>

#include "device/inspection.hpp"
#include "graph/preset.hpp"
#include "image/encode.hpp"
#include "model/edits.hpp"
#include "model/panes.hpp"
#include "model/reload.hpp"
#include "model/timing_export.hpp"
#include "support/os.hpp"

namespace klens {

Errands::Errands(Model& model, Window& window, Backend& backend, Mailbox& mailbox)
    : model_(model),
      window_(window),
      backend_(backend),
      mailbox_(mailbox),
      stepped_to_(model.document.picture.path) {}

void Errands::attend() {
    for (const Intent& wanted : std::exchange(model_.view.intents, {})) {
        try {
            std::visit([this](const auto& what) { carry_out(what); }, wanted);
        } catch (const std::exception& error) {
            model_.view.notice = {describe(error), true};
        }
    }
    fetch_missing();
    threads_.remove_if([](const auto& thread) {
        return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
}

void Errands::report(const std::function<Letter()>& work) {
    Letter outcome;
    try {
        outcome = work();
    } catch (const std::exception& error) {
        outcome = [this, message = describe(error)] { model_.view.notice = {message, true}; };
    }
    mailbox_.post([this, outcome = std::move(outcome)] {
        if (--outstanding_ == 0)
            model_.results.inspection.checking_sharing = model_.results.inspection.ranking_devices = false;
        outcome();
    });
}

void Errands::in_background(std::function<Letter()> work) {
    ++outstanding_;
    threads_.push_back(std::async(std::launch::async, [this, work = std::move(work)] { report(work); }));
}

void Errands::on_backend(std::function<Letter(Session&)> work) {
    ++outstanding_;
    backend_.post(
        [this, work = std::move(work)](Session& session) { report([&] { return work(session); }); });
}

void Errands::carry_out(const intent::UseFile& file) {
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

void Errands::open_picture(const std::filesystem::path& path, bool to_compare) {
    if (!to_compare) opening_ = path;
    model_.view.notice = {fmt::format("Opening {}...", path.filename().string())};
    in_background([this, path, to_compare]() -> Letter {
        return [this, path, to_compare, picture = load_picture(path)] {
            if (!model_.view.notice.is_error) model_.view.notice = {};
            if (to_compare) compare_with_file(model_, picture);
            if (to_compare || path != opening_) return;
            show_picture(model_, picture);
            stepped_to_ = picture.path;
        };
    });
}

void Errands::open_setting(const std::filesystem::path& path) {
    const std::size_t stage = model_.view.setting_for_file.stage;
    const std::size_t index = model_.view.setting_for_file.parameter.value();
    model_.view.notice = {fmt::format("Opening {}...", path.filename().string())};
    in_background(
        [=, this, edited = model_.view.edited, filter = model_.chain().at(stage).filter]() -> Letter {
            return [=, this, value = filter->parameters.at(index).parse(path.string())] {
                if (!model_.view.notice.is_error) model_.view.notice = {};
                Chain& chain = model_.document.chains.at(edited);
                if (stage < chain.size() && chain[stage].filter == filter) chain[stage].values[index] = value;
            };
        });
}

Errands::Letter Errands::save_step(const std::function<Letter()>& step) {
    try {
        return step();
    } catch (const std::exception& error) {
        return [this, message = "Not saved: " + describe(error)] {
            --saves_;
            model_.view.notice = {message, true};
            window_.set_closing(false);
        };
    }
}

void Errands::save_result(const std::filesystem::path& path) {
    ++saves_;
    model_.view.notice = {.text = fmt::format("Saving {}...", path.string()), .lasts = true};
    const auto encode = [this, path](const Image& result) -> Letter {
        save_image(result, path);
        return [this, path] {
            --saves_;
            model_.view.notice = {"Saved " + path.string()};
        };
    };
    // Encoding has a thread of its own, so that the preview goes on meanwhile.
    const auto render = [this, encode,
                         view = View{model_.document.picture.image, applied_stages(model_.chain())}](
                            Session& session) -> Letter {
        return [this, encode, result = std::make_shared<const Image>(session.presenter().render(view))] {
            in_background([this, encode, result] { return save_step([&] { return encode(*result); }); });
        };
    };
    on_backend([this, render](Session& session) { return save_step([&] { return render(session); }); });
}

void Errands::carry_out(const intent::StepFolder& step) {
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

void Errands::carry_out(const intent::CopyText& copy) {
    window_.copy_to_clipboard(copy.text);
}

void Errands::carry_out(const intent::CheckSharing& /*check*/) {
    model_.view.inspector_open = true;
    model_.results.inspection.page = InspectorPage::Sharing;
    if (std::exchange(model_.results.inspection.checking_sharing, true)) return;
    on_backend([this](Session& session) -> Letter {
        std::vector<SharingCheck> checks;
        for (const Device& device : session.devices())
            checks.push_back(check_sharing(device, session.options()));
        return [this, checks] { model_.results.inspection.sharing = checks; };
    });
}

void Errands::carry_out(const intent::RankDevices& /*rank*/) {
    model_.view.inspector_open = true;
    model_.results.inspection.page = InspectorPage::Fastest;
    if (std::exchange(model_.results.inspection.ranking_devices, true)) return;
    const View view{model_.document.picture.image, applied_stages(model_.chain())};
    const std::string subject = fmt::format("{} at {}x{}", chain_summary(view.chain),
                                            view.picture->size().width, view.picture->size().height);
    on_backend([this, view, subject](Session& session) -> Letter {
        return [this, subject,
                ranking = rank_devices(session.devices(), session.options(), *view.picture, view.chain)] {
            model_.results.inspection.ranking = ranking;
            model_.results.inspection.ranked = subject;
        };
    });
}

void Errands::carry_out(const intent::Quit& /*quit*/) {
    window_.set_closing(true);
}

void Errands::fetch_missing() {
    if (!model_.results.frame) return;
    if (model_.view.inspector_open && !std::exchange(inspected_, true)) {
        on_backend([this](Session& session) -> Letter {
            return [this, subjects = list_subjects(inspect(session.devices(), true), gl_properties())] {
                model_.results.inspection.subjects = subjects;
                if (model_.results.frame)
                    model_.results.inspection.subject =
                        static_cast<std::size_t>(model_.results.frame->link.device.index);
            };
        });
    }
    const int device = model_.results.frame->link.device.index;
    if (model_.view.drawer == Drawer::Timings && model_.results.copy_rates.emplace(device, 0).second) {
        on_backend([this, device](Session& session) -> Letter {
            const double rate = copy_rate(Context(session.devices().at(device), session.options()));
            return [this, device, rate] { model_.results.copy_rates[device] = rate; };
        });
    }
}

}  // namespace klens
