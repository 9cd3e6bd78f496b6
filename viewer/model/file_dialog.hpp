#pragma once

#include <cstdint>
#include <string>

#include "model/folder.hpp"

namespace klens {

enum class FilePurpose : std::uint8_t {
    OpenPicture,
    ComparePicture,
    AddFilter,
    LoadPreset,
    AddPreset,
    SetPicture,
    SetTable,
    SetNumbers,
    SetReference,
    LoadDeviceReport,
    SavePicture,  ///< This and all that follow write the file.
    SavePreset,
    ExportCsv,
    ExportTrace,
    SaveView,
    NewFilter,
    ExportScores,
    ExportReport,
    SaveLaunch,
    SaveArray,
    SaveDeviceReport,
    ExportClip
};

/// Choosing a file: the state behind the dialog.
class FileDialog {
public:
    FileDialog(FilePurpose purpose, const std::filesystem::path& folder, std::string suggested_name);

    [[nodiscard]] FilePurpose purpose() const { return purpose_; }
    [[nodiscard]] std::string_view title() const;
    [[nodiscard]] bool saves() const { return purpose_ >= FilePurpose::SavePicture; }
    [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
    [[nodiscard]] const std::vector<FolderEntry>& entries() const { return entries_; }

    void enter(const std::filesystem::path& folder);

    /// Acts on `name`, and returns the file once it is settled. A folder is entered instead, and an
    /// existing file that would be overwritten goes to `to_replace` until the user agrees.
    std::optional<std::filesystem::path> submit();

    std::string name;  ///< What is typed: a name in the folder, or any path.
    std::string error;
    std::optional<std::filesystem::path> to_replace;

private:
    [[nodiscard]] std::span<const std::string_view> extensions() const;

    FilePurpose purpose_;
    std::filesystem::path folder_;
    std::vector<FolderEntry> entries_;
};

}  // namespace klens
