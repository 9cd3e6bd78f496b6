#include "model/capture_view.hpp"

#include <fmt/format.h>

#include "replay/extraction.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {

CaptureView::CaptureView(const std::filesystem::path& file,
                         const std::vector<capture::Replacement>& replacements)
    : path(std::filesystem::absolute(file)),
      recording(std::make_shared<const capture::Recording>(file)),
      producers(capture::find_producers(*recording)),
      kernels(capture::summary_by_kernel(*recording)),
      by_kernel(recording->opening.times_only) {
    set_search("");
    if (std::error_code ignored; std::filesystem::exists(work_folder(), ignored)) {
        std::set<capture::Id> builds;
        for (const capture::RecordedLaunch& each : recording->launches) {
            if (builds.insert(each.build).second) follow_sources(each, true);
        }
    }
    for (const capture::Replacement& replacement : replacements) {
        EditedFile& edited = files[replacement.file] = {{replacement.kernel},
                                                        capture::folders_of(*recording, replacement.kernel)};
        read_edit(replacement.file, edited);
    }
    const capture::Edits known = edits();
    const auto first = std::ranges::find_if(recording->launches, [&](const capture::RecordedLaunch& each) {
        return known.change_source_of(*recording, each) || (each.gap.empty() && !each.has_result());
    });
    if (first != recording->launches.end()) select(first - recording->launches.begin());
}

std::shared_ptr<const Replayed> CaptureView::replay_of(std::size_t index) const {
    const auto found = replayed.find(index);
    return found != replayed.end() ? found->second : nullptr;
}

const LaunchCard* CaptureView::card_of(std::size_t index) const {
    const auto found = cards.find(index);
    return found != cards.end() ? &found->second : nullptr;
}

capture::Edits CaptureView::edits() const {
    capture::Edits all{{}, values};
    for (const auto& [file, edited] : files) {
        if (!edited.edit.text.empty()) all.sources.push_back(edited.edit);
    }
    return all;
}

std::set<std::filesystem::path> CaptureView::watched_files() const {
    std::set watched{path};
    for (const auto& [file, edited] : files) {
        watched.insert(file);
        watched.insert(edited.headers.begin(), edited.headers.end());
    }
    return watched;
}

std::vector<std::filesystem::path> CaptureView::files_of_launch() const {
    std::vector<std::filesystem::path> found;
    for (const auto& [file, edited] : files) {
        if (capture::Edits{{edited.edit}}.change_source_of(*recording, launch())) found.push_back(file);
    }
    return found;
}

std::string CaptureView::trouble() const {
    for (const auto& [file, edited] : files) {
        if (!edited.fault.empty()) return edited.fault;
    }
    if (!fault.empty()) return fault;
    const std::shared_ptr<const Replayed> own = replay_of(selected);
    return own && own->outcome.status == capture::Outcome::Status::Failed ? failure_text(own->outcome) : "";
}

std::string CaptureView::failure_text(const capture::Outcome& outcome) const {
    return fmt::format("Launch {}, {}: {}", outcome.launch + 1, recording->launches[outcome.launch].kernel,
                       outcome.text);
}

std::string CaptureView::summary() const {
    std::string words = fmt::format("{}    {}", path.filename().string(),
                                    counted(recording->launches.size(), "launch", "launches"));
    if (!recording->early_end().empty()) words += "    " + recording->early_end();
    if (!recording->exit_status.empty()) words += "    The program ended with: " + recording->exit_status;
    return words + "    " + join(recording->opening.command, " ");
}

std::string CaptureView::command_with_edit() const {
    const capture::Build& build = recording->build_of(launch());
    std::filesystem::path file = files_of_launch().at(0);
    for (const auto& [name, edited] : files) {
        if (!build.linked) break;
        const std::size_t unit =
            capture::defining_unit(capture::sources_of(*recording, build), launch().kernel);
        if (edited.edit.original == build.units.at(unit).source) file = name;
    }
    std::string command =
        fmt::format("klens capture --replace {} --", shell_word(launch().kernel + '=' + file.string()));
    for (const std::string& word : recording->opening.command) command += ' ' + shell_word(word);
    return command;
}

void CaptureView::take_choices_of(const CaptureView& earlier) {
    is_shown = earlier.is_shown;
    device = earlier.device;
    viewport = earlier.viewport;
    contents = earlier.contents;
    set_search(earlier.search);
    if (earlier.selected < recording->launches.size()) select(earlier.selected);
    for (const auto& [file, edited] : earlier.files) {
        if (!edited.edit.original) files[file] = edited;
    }
}

void CaptureView::select(std::size_t index) {
    const capture::RecordedLaunch& next = recording->launches.at(index);
    if (next.kernel != launch().kernel || next.arguments.size() != launch().arguments.size()) {
        argument.reset();
        first_entry = 0;
    }
    selected = index;
    wants_scroll = true;
}

void CaptureView::step(std::ptrdiff_t by) {
    if (listed.empty()) return;
    const auto place = std::ranges::lower_bound(listed, selected);
    const bool is_past = by > 0 && (place == listed.end() || *place != selected);
    select(listed[std::clamp<std::ptrdiff_t>(place - listed.begin() + by - (is_past ? 1 : 0), 0,
                                             std::ssize(listed) - 1)]);
}

bool CaptureView::go_to_difference() {
    const auto is_wrong = [](const auto& entry) { return entry.second->outcome.has_gone_wrong(); };
    auto next = std::find_if(replayed.upper_bound(selected), replayed.end(), is_wrong);
    if (next == replayed.end()) next = std::ranges::find_if(replayed, is_wrong);
    if (next != replayed.end()) select(next->first);
    return next != replayed.end();
}

void CaptureView::step_argument(int direction) {
    const LaunchCard* card = card_of(selected);
    if (card == nullptr || !card->main_argument) return;
    const std::size_t count = launch().arguments.size();
    std::size_t index = argument.value_or(*card->main_argument);
    do {
        index = (index + count + direction) % count;
    } while (launch().memory(index) == nullptr);
    argument = index;
    first_entry = 0;
}

void CaptureView::set_search(std::string text) {
    search = std::move(text);
    listed.clear();
    // A kernel's whole name finds no other's.
    const bool is_whole = std::ranges::count(kernels, search, &capture::KernelSummary::kernel) != 0;
    for (std::size_t i = 0; i < recording->launches.size(); ++i) {
        const std::string& kernel = recording->launches[i].kernel;
        if (is_whole
                ? kernel == search
                : search.empty() || contains_ignoring_case(kernel, search) || search == std::to_string(i + 1))
            listed.push_back(i);
    }
    wants_scroll = true;
}

void CaptureView::read_edit(const std::filesystem::path& file, EditedFile& edited) const {
    edited.fault.clear();
    std::error_code ignored;
    const std::optional<capture::Content>& original = edited.edit.original;
    try {
        const std::string text =
            original && !std::filesystem::exists(file, ignored) ? "" : read_file(file, max_text_bytes);
        const bool is_unedited =
            original && (text.empty() || text == capture::editable_source(recording->read(*original)));
        edited.edit.text =
            is_unedited ? ""
                        : capture::Replacement{"", file, text}.resolved(edited.folders, {}, &edited.headers);
    } catch (const Error& error) {
        edited.fault = error.what();
    }
}

std::vector<std::filesystem::path> CaptureView::follow_sources(const capture::Launch& of,
                                                               bool only_existing) {
    std::vector<std::filesystem::path> followed;
    for (const capture::Unit& unit : recording->build_of(of).units) {
        // With the digest in its name, an edit never applies to a later capture of another source.
        const std::string text = recording->read(unit.source);
        const auto first = std::ranges::find_if(recording->launches, [&](const capture::Launch& each) {
            return std::ranges::count(recording->build_of(each).units, unit.source, &capture::Unit::source) !=
                   0;
        });
        const std::filesystem::path file =
            work_folder() / fmt::format("{}-{}.cl", first->kernel, digest(text).substr(0, 6));
        std::error_code ignored;
        const bool exists = std::filesystem::exists(file, ignored);
        if (!exists && only_existing) continue;
        if (!exists) capture::write_unless_other(file, capture::editable_source(text));
        read_edit(file, files[file] = {{"", unit.source}, unit.folders});
        followed.push_back(file);
    }
    return followed;
}

void CaptureView::extract_sources() {
    if (recording->build_of(launch()).units.empty()) throw Error("The capture has no source of this kernel");
    const bool is_replaced = std::ranges::any_of(
        files, [&](const auto& entry) { return entry.second.edit.kernel == launch().kernel; });
    if (!is_replaced) follow_sources(launch(), false);
}

void CaptureView::reload(const std::set<std::filesystem::path>& saved) {
    for (auto& [file, edited] : files) {
        const auto is_saved = [&](const std::string& header) { return saved.contains(header); };
        if (saved.contains(file) || std::ranges::any_of(edited.headers, is_saved)) read_edit(file, edited);
    }
}

void CaptureView::set_value(std::size_t index, std::size_t offset, const std::string& bytes) {
    const capture::ValueEdit edit{selected, edits_whole_kernel, index, offset, bytes};
    std::erase_if(values, [&](const capture::ValueEdit& old) {
        return old.argument == index && old.offset == offset && edit.applies_to(*recording, old.launch) &&
               (edits_whole_kernel || !old.whole_kernel);
    });
    values.push_back(edit);
}

void CaptureView::reset_values() {
    std::erase_if(values,
                  [&](const capture::ValueEdit& edit) { return edit.applies_to(*recording, selected); });
}

void CaptureView::set_layout(std::size_t index, const std::optional<capture::PixelLayout>& layout) {
    LayoutMap changed = *layouts;
    changed[{launch().build, launch().kernel, index}] = layout;
    layouts = std::make_shared<const LayoutMap>(std::move(changed));
}

void CaptureView::forget_layout(std::size_t index) {
    LayoutMap changed = *layouts;
    changed.erase({launch().build, launch().kernel, index});
    layouts = std::make_shared<const LayoutMap>(std::move(changed));
}

}  // namespace klens
