#pragma once

#include <functional>
#include <span>

#include "model/model.hpp"

namespace klens {

/// Something that a key does. The menus and the help overlay are made from the same table.
struct Command {
    std::string_view group;
    std::string_view label;
    std::string_view key;  ///< As in "Ctrl+Shift+Z".
    std::function<void(Model&)> run;
    std::function<bool(const Model&)> is_on;    ///< For those that a menu shows with a tick.
    std::function<bool(const Model&)> applies;  ///< For those that a menu dims at times.
};

inline constexpr std::array<std::string_view, 5> command_groups{"File", "Edit", "Compare", "View", "Measure"};

std::span<const Command> commands();
std::span<const Command> capture_commands();
/// Those for what is shown.
inline std::span<const Command> commands(const Model& model) {
    return model.shows_capture() ? capture_commands() : commands();
}

/// `key` must be in commands().
const Command& command_for(std::string_view key);

/// Does what `key` stands for. False if it stands for nothing.
bool press_key(Model& model, std::string_view key);

/// The key that shows the left side while it is held.
inline constexpr std::string_view flip_key = "Space";

/// Whether holding the key down should repeat it. Toggles and files must not.
bool key_repeats(std::string_view key);

}  // namespace klens
