#pragma once

#include <set>

#include "model/model.hpp"

// Following the user's files as they are saved.
namespace klens {

/// The filter files in use, their headers, and the pictures and tables that settings name.
std::set<std::filesystem::path> watched_files(const Model& model);

/// Reads again whatever depends on `saved`, keeping the settings. A file that cannot be read leaves its last
/// good version in place, and its fault in Model::file_faults. Snapshots stay as they were.
void reload(Model& model, const std::set<std::filesystem::path>& saved);

/// Of a file with several kernels, the first that can run. A file that cannot be read gives a placeholder.
std::shared_ptr<const Filter> load_any_kernel(const std::filesystem::path& path, const HostSetup& given = {});

/// Makes the stage run another kernel of its file. A failure becomes a notice.
void choose_kernel(Model& model, std::size_t stage, const std::string& kernel);

}  // namespace klens
