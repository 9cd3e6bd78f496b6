#include "model/recovery.hpp"

#include <fmt/format.h>

#include <random>

#include "model/panes.hpp"

namespace klens {
namespace {

constexpr std::string_view mark_prefix = "running-";

std::string spec_name(const Filter& filter) {
    return filter.is_built_in() ? filter.name : filter.spec_name();
}

/// Returns the filter's name if the model had it.
std::string bypass_blamed(Model& model, std::string_view mark, bool named_chain_a) {
    const std::string_view digest = mark.substr(0, mark.find(' '));
    const auto blamed = [&](const Stage& stage) {
        return spec_name(*stage.filter) == mark.substr(digest.size() + 1);
    };
    std::string name;
    for (Chain& chain : model.document.chains) {
        for (Stage& stage : chain) {
            const bool excused = named_chain_a && &chain == model.document.chains.data() &&
                                 stage.filter->source_digest != digest;
            if (blamed(stage) && !excused && !std::exchange(stage.bypassed, true)) name = stage.filter->name;
        }
    }
    // These two would run it regardless.
    if (model.view.mode == Mode::Grid) model.view.mode = Mode::Wipe;
    for (std::size_t i = 0; i < model.view.sides.size(); ++i) {
        Side& side = model.view.sides.at(i);
        if (side.kind == Side::Kind::Snapshot && std::ranges::any_of(side_content(model, side).chain, blamed))
            side = default_sides.at(i);
    }
    return name;
}

}  // namespace

CrashMark::CrashMark(const std::filesystem::path& folder) {
    try {
        if (folder.empty()) return;
        std::filesystem::create_directories(folder);
        file_.emplace(folder / fmt::format("{}{:08x}", mark_prefix, std::random_device()()));
    } catch (const std::exception&) {
        file_.reset();  // Saving the state reports such a folder.
    }
}

void CrashMark::set(const Filter& filter) const {
    if (file_) file_->overwrite(fmt::format("{} {}{}", filter.source_digest, spec_name(filter), '\0'));
}

void CrashMark::clear() const {
    if (file_) file_->overwrite({"\0", 1});
}

void recover_from_crashes(Model& model, const std::filesystem::path& folder, bool named_chain_a) {
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
        if (!entry.path().filename().string().starts_with(mark_prefix)) continue;
        const std::string content = HeldFile::take_if_abandoned(entry.path());
        const std::string mark = content.substr(0, content.find('\0'));
        const std::string name =
            mark.find(' ') == std::string::npos ? "" : bypass_blamed(model, mark, named_chain_a);
        if (name.empty()) continue;
        model.view.notice.text = fmt::format(
            "klens ended abruptly while {} was running, so that is bypassed. Tick it to run it "
            "again; 'klens check' may find the cause.",
            name);
    }
}

}  // namespace klens
