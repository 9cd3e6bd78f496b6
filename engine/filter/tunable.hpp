#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "klens/image.hpp"

namespace klens {

/// A `#define NAME VALUE  //: @tune(...)`: a constant that changes a filter's speed, and not its pixels.
struct Tunable {
    std::string name;
    int value = 0;
    std::vector<int> choices;  ///< `value` is among them.
};

/// How a filter departs from its file.
struct Tuning {
    std::map<std::string, int> constants;
    std::map<std::string, Size> groups;  ///< Work-group shapes, by kernel.

    [[nodiscard]] std::optional<Size> group_of(const std::string& kernel) const {
        return groups.contains(kernel) ? std::optional(groups.at(kernel)) : std::nullopt;
    }
    /// For example "ROWS=4, blur 32x8".
    [[nodiscard]] std::string text() const;
    bool operator==(const Tuning&) const = default;
};

/// Adds the macro, whose `comment` starts with @tune, unless it is there. Throws Error.
void add_tunable(std::vector<Tunable>& tunables, const std::string& name, std::string_view value,
                 std::string_view comment);

}  // namespace klens
