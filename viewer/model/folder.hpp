#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace klens {

struct FolderEntry {
    std::filesystem::path path;
    bool is_folder = false;
};

/// Folders, then the files with one of `extensions`, each in natural order ("2" before "10").
/// Hidden entries are left out. Throws Error if the folder cannot be read.
std::vector<FolderEntry> list_folder(const std::filesystem::path& folder,
                                     std::span<const std::string_view> extensions);

/// The next (`direction` 1) or previous (-1) picture in the folder of `current`, wrapping round.
/// Unset if there is no other.
std::optional<std::filesystem::path> neighbouring_picture(const std::filesystem::path& current,
                                                          int direction);

}  // namespace klens
