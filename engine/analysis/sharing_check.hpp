#pragma once

#include <optional>

#include "device/context.hpp"
#include "support/json.hpp"
#include "support/time.hpp"

namespace klens {

struct SharingCheck {
    struct Format {
        std::string name;
        std::string error;  ///< Empty if the round trip gave the right pixels.
    };

    std::string device;
    bool works = false;
    std::string reason;
    std::vector<Format> formats;  ///< Empty unless it works.
    /// Medians by the host's clock, for a light filter at 1920x1080 until the texture is ready.
    std::optional<Milliseconds> shared;
    std::optional<Milliseconds> copied;

    [[nodiscard]] std::string text() const;
    [[nodiscard]] Json json() const;
};

/// Tries sharing between `device` and the current GL context in each texture format, and times it against
/// copying.
SharingCheck check_sharing(const Device& device, const ContextOptions& options);

}  // namespace klens
