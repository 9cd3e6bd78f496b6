#pragma once

#include "model/model.hpp"

// What comes back at the next start. docs/presets.md has the format.
namespace klens {

Json state_to_json(const Model& model);

/// Restores as much as it can, and says in the model's notice what it could not. In that case the file is
/// kept under another name, since the next save replaces it. A picture already in the model stays.
/// Returns false if there was no usable state.
bool restore_state(Model& model, const std::filesystem::path& file);

/// Writes the state a moment after it has changed, so that a crash loses little and a drag costs nothing.
class StateKeeper {
public:
    /// Without a file it keeps nothing.
    explicit StateKeeper(std::optional<std::filesystem::path> file) : file_(std::move(file)) {}

    void note_activity();
    [[nodiscard]] std::optional<Clock::time_point> due() const { return due_; }
    void save_if_due(Model& model);
    /// A failure becomes the model's notice, once.
    void save(Model& model);

private:
    std::optional<std::filesystem::path> file_;
    std::string written_;
    std::optional<Clock::time_point> due_;
    bool failed_ = false;
};

}  // namespace klens
