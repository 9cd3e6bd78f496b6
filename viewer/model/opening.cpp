#include "model/opening.hpp"

#include "filter/library.hpp"
#include "graph/preset.hpp"
#include "model/bindings.hpp"
#include "model/edits.hpp"
#include "model/panes.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// Makes the selected stage take the next table, or else a new stage of the first filter that can.
void aim_at_table(Model& model) {
    const auto table_of = [](const Filter& filter) -> std::optional<std::size_t> {
        const auto found = std::ranges::find(filter.parameters, ParameterKind::Cube, &Parameter::kind);
        if (found == filter.parameters.end()) return std::nullopt;
        return found - filter.parameters.begin();
    };
    if (model.selected_stage() == nullptr || !table_of(*model.selected_stage()->filter)) {
        const auto able = std::ranges::find_if(
            model.document.library, [&](const auto& filter) { return table_of(*filter).has_value(); });
        if (able == model.document.library.end()) return;
        add_stage(model, *able);
    }
    model.view.setting_for_file = {model.view.selection.stage, table_of(*model.selected_stage()->filter)};
}

std::string suggested_name(const Model& model, FilePurpose purpose) {
    switch (purpose) {
        case FilePurpose::SavePicture: return result_file_name(model);
        case FilePurpose::ExportClip: return clip_file_name(model);
        case FilePurpose::SavePreset: return "preset.json";
        case FilePurpose::ExportCsv: return "timings.csv";
        case FilePurpose::ExportTrace: return "trace.json";
        case FilePurpose::SaveView: return "view.png";
        case FilePurpose::NewFilter: return "mine.cl";
        case FilePurpose::ExportScores: return "scores.csv";
        case FilePurpose::ExportReport: return "report.html";
        case FilePurpose::SaveDeviceReport: return "devices.json";
        case FilePurpose::SaveLaunch: return model.selected_stage()->filter->name + ".launch";
        case FilePurpose::SaveArray: return shown_arrays(model).at(model.view.shown_array)->name + ".npy";
        default: return "";
    }
}

}  // namespace

void open_dialog(Model& model, FilePurpose purpose) {
    std::error_code ignored;
    const bool usable = std::filesystem::is_directory(model.view.last_folder, ignored);
    model.view.dialog.emplace(purpose,
                              usable ? model.view.last_folder : std::filesystem::current_path(ignored),
                              suggested_name(model, purpose));
}

void open_dropped(Model& model, const std::vector<std::filesystem::path>& paths) {
    std::vector<std::filesystem::path> pictures;
    const auto use = [&](FilePurpose purpose, const std::filesystem::path& path) {
        model.view.intents.emplace_back(intent::UseFile{purpose, path});
    };
    for (const std::filesystem::path& path : paths) {
        if (is_filter_path(path.string())) {
            use(FilePurpose::AddFilter, path);
        } else if (lowercase(path.extension().string()) == ".cube") {
            aim_at_table(model);
            use(FilePurpose::SetTable, path);
        } else if (lowercase(path.extension().string()) == ".json") {
            use(FilePurpose::LoadPreset, path);
        } else {
            pictures.push_back(path);
        }
    }
    if (pictures.empty()) return;
    use(FilePurpose::OpenPicture, pictures[0]);
    model.view.side_for_file = 0;
    if (pictures.size() == 2) use(FilePurpose::ComparePicture, pictures[1]);
    model.document.playlist = pictures.size() > 2 ? pictures : std::vector<std::filesystem::path>{};
}

void ask_for_comparison_file(Model& model, std::size_t side) {
    model.view.side_for_file = side;
    open_dialog(model, FilePurpose::ComparePicture);
}

void ask_for_setting_file(Model& model, Selection setting) {
    model.view.setting_for_file = setting;
    const Parameter& parameter =
        model.chain().at(setting.stage).filter->parameters.at(setting.parameter.value());
    const FilePurpose table =
        parameter.kind == ParameterKind::Cube ? FilePurpose::SetTable : FilePurpose::SetNumbers;
    open_dialog(model, parameter.kind == ParameterKind::Picture ? FilePurpose::SetPicture : table);
}

void ask_to_save_view(Model& model, std::string part) {
    model.view.part_for_file = std::move(part);
    open_dialog(model, FilePurpose::SaveView);
}

void note_recent(std::vector<std::filesystem::path>& recent, const std::filesystem::path& path) {
    constexpr std::size_t most_kept = 10;
    std::erase(recent, path);
    recent.insert(recent.begin(), path);
    recent.resize(std::min(recent.size(), most_kept));
}

std::vector<std::filesystem::path> known_presets(const Model& model) {
    std::error_code ignored;
    std::vector<std::filesystem::path> presets = model.view.recent_presets;
    std::erase_if(presets,
                  [&](const std::filesystem::path& path) { return !std::filesystem::exists(path, ignored); });
    for (const std::string& name : built_in_preset_names()) presets.emplace_back(name);
    const std::optional<std::filesystem::path> settings = config_directory();
    try {
        for (const FolderEntry& entry :
             list_folder(settings.value_or("") / "presets", std::array<std::string_view, 1>{".json"})) {
            if (settings && !entry.is_folder && std::ranges::count(presets, entry.path) == 0)
                presets.push_back(entry.path);
        }
    } catch (const Error&) {
        return presets;  // Most users have no such folder.
    }
    return presets;
}

}  // namespace klens
