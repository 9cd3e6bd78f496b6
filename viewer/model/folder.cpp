#include "model/folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "image/decode.hpp"
#include "klens/error.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// Sorts naturally: case is folded, and each run of digits is padded to one length.
std::string natural_key(const std::filesystem::path& path) {
    constexpr std::string_view digits = "0123456789";
    const std::string name = lowercase(path.filename().string());
    std::string key;
    for (std::size_t i = 0; i < name.size();) {
        const std::size_t end = std::min(name.find_first_not_of(digits, i), name.size());
        key += end == i ? name.substr(i, 1) : fmt::format("{:0>20}", name.substr(i, end - i));
        i = std::max(end, i + 1);
    }
    return key + '\0' + path.filename().string();
}

}  // namespace

std::vector<FolderEntry> list_folder(const std::filesystem::path& folder,
                                     std::span<const std::string_view> extensions) {
    std::vector<std::pair<std::string, FolderEntry>> keyed;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
        const std::filesystem::path& path = entry->path();
        std::error_code broken_link;
        const bool is_folder = entry->is_directory(broken_link);
        const bool wanted =
            is_folder || std::ranges::count(extensions, lowercase(path.extension().string())) != 0;
        if (wanted && !path.filename().string().starts_with('.') && !is_special_file(path)) {
            keyed.emplace_back((is_folder ? "0" : "1") + natural_key(path), FolderEntry{path, is_folder});
        }
    }
    if (error) throw Error(fmt::format("cannot list {}: {}", folder.string(), error.message()));
    std::ranges::sort(keyed, [](const auto& a, const auto& b) { return a.first < b.first; });
    std::vector<FolderEntry> entries;
    entries.reserve(keyed.size());
    for (auto& [key, entry] : keyed) entries.push_back(std::move(entry));
    return entries;
}

std::optional<std::filesystem::path> neighbouring_picture(const std::filesystem::path& current,
                                                          int direction) {
    std::vector<FolderEntry> others = list_folder(current.parent_path(), picture_extensions());
    std::erase_if(others, [&](const FolderEntry& entry) { return entry.is_folder || entry.path == current; });
    if (others.empty()) return std::nullopt;
    const std::string key = natural_key(current);
    const auto before = static_cast<std::size_t>(std::ranges::count_if(
        others, [&](const FolderEntry& entry) { return natural_key(entry.path) < key; }));
    return others[(direction > 0 ? before : before + others.size() - 1) % others.size()].path;
}

}  // namespace klens
