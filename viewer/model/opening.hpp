#pragma once

#include "model/model.hpp"

// Asking for files, and deciding what each is for. Background jobs then read or write them.
namespace klens {

void open_dialog(Model& model, FilePurpose purpose);
void ask_for_comparison_file(Model& model, std::size_t side);
/// For a parameter that names a file.
void ask_for_setting_file(Model& model, Selection setting);
/// Asks for a dropped file to be used as what it is: a filter, a preset, or a picture.
void open_dropped(Model& model, const std::vector<std::filesystem::path>& paths);

}  // namespace klens
