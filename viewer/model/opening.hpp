#pragma once

#include "model/model.hpp"

// Asking for files, and deciding what each is for. Background jobs then read or write them.
namespace klens {

void open_dialog(Model& model, FilePurpose purpose);
void ask_for_comparison_file(Model& model, std::size_t side);
/// `part` is the landmark of the picture area or of a panel.
void ask_to_save_view(Model& model, std::string part);
/// For a parameter that names a file.
void ask_for_setting_file(Model& model, Selection setting);
/// Asks for a dropped file to be used as what it is: a filter, a preset, or a picture.
void open_dropped(Model& model, const std::vector<std::filesystem::path>& paths);

/// Puts it first in a list of recent files.
void note_recent(std::vector<std::filesystem::path>& recent, const std::filesystem::path& path);

/// The recent ones that still exist, then those in the `presets` folder of the user's settings.
std::vector<std::filesystem::path> known_presets(const Model& model);

}  // namespace klens
