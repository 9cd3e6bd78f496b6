#include "model/file_dialog.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdlib>

#include "image/decode.hpp"
#include "image/encode.hpp"
#include "klens/error.hpp"

namespace klens {
namespace {

struct PurposeDetails {
    std::string_view title;
    std::string_view extension;  ///< Empty for pictures, which have many.
};

const PurposeDetails& details_of(FilePurpose purpose) {
    static constexpr std::array<PurposeDetails, 22> details{{
        {"Open a picture or capture", ""},
        {"Compare with a picture", ""},
        {"Add a filter file", ".cl"},
        {"Load a preset", ".json"},
        {"Add a preset's stages", ".json"},
        {"Choose the filter's picture", ""},
        {"Choose a look-up table", ".cube"},
        {"Choose a table of numbers", ".npy"},
        {"Choose the reference picture", ""},
        {"Compare with a saved device report", ".json"},
        {"Save the result", ""},
        {"Save the chain as a preset", ".json"},
        {"Export timings as CSV", ".csv"},
        {"Export timings as a Chrome trace", ".json"},
        {"Save the view with its labels", ""},
        {"Write a new filter to start from", ".cl"},
        {"Export the scores as CSV", ".csv"},
        {"Write a report with scores and wipes", ".html"},
        {"Save the stage as a launch file", ".launch"},
        {"Save the array as .npy or .csv", ".npy"},
        {"Save a report of the devices", ".json"},
        {"Export the whole video", ".mp4"},
    }};
    return details.at(static_cast<std::size_t>(purpose));
}

}  // namespace

FileDialog::FileDialog(FilePurpose purpose, const std::filesystem::path& folder, std::string suggested_name)
    : name(std::move(suggested_name)), purpose_(purpose), folder_(folder) {
    enter(folder);
}

std::string_view FileDialog::title() const {
    return details_of(purpose_).title;
}

std::span<const std::string_view> FileDialog::extensions() const {
    const std::string_view& only = details_of(purpose_).extension;
    static const std::vector<std::string_view> pictures_and_videos = [] {
        std::vector all(picture_extensions().begin(), picture_extensions().end());
        all.insert(all.end(), video_extensions().begin(), video_extensions().end());
        all.emplace_back(".klcap");
        return all;
    }();
    static constexpr std::array<std::string_view, 2> filters{".cl", ".launch"};
    static constexpr std::array<std::string_view, 4> tables{".npy", ".csv", ".txt", ".cube"};
    if (purpose_ == FilePurpose::AddFilter) return filters;
    if (purpose_ == FilePurpose::SetNumbers) return tables;
    if (purpose_ == FilePurpose::ExportClip) return video_extensions();
    if (purpose_ == FilePurpose::OpenPicture) return pictures_and_videos;
    return only.empty() ? picture_extensions() : std::span(&only, 1);
}

void FileDialog::enter(const std::filesystem::path& folder) {
    std::filesystem::path tidy = folder.lexically_normal();
    if (!tidy.has_filename()) tidy = tidy.parent_path();
    try {
        entries_ = list_folder(tidy, extensions());
        folder_ = tidy;
        error.clear();
    } catch (const Error& failure) {
        error = failure.what();
    }
}

std::optional<std::filesystem::path> FileDialog::submit() {
    if (name.empty()) return std::nullopt;
    const char* home = std::getenv("HOME");
    const bool from_home = home != nullptr && (name == "~" || name.starts_with("~/"));
    std::filesystem::path path = folder_ / (from_home ? home + name.substr(1) : name);
    std::error_code ignored;
    if (std::filesystem::is_directory(path, ignored)) {
        enter(path);
        name.clear();
        return std::nullopt;
    }
    try {
        if (!saves()) {
            if (!std::filesystem::exists(path, ignored))
                throw Error(fmt::format("there is no file {}", path.string()));
            return path;
        }
        if (!path.has_extension()) path += extensions().front();
        if (details_of(purpose_).extension.empty()) check_output_format(path);
        if (!std::filesystem::is_directory(path.parent_path(), ignored)) {
            throw Error(fmt::format("there is no folder {}", path.parent_path().string()));
        }
    } catch (const Error& failure) {
        error = failure.what();
        return std::nullopt;
    }
    if (!std::filesystem::exists(path, ignored)) return path;
    to_replace = path;
    return std::nullopt;
}

}  // namespace klens
