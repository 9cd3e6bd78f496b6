#pragma once

#include <algorithm>

#include "klens/image.hpp"

namespace klens {

/// The most pixels that a file may have. Larger ones are refused before anything is allocated.
inline constexpr std::size_t max_pixels = 500'000'000;

/// Throws Error with a bare cause, beyond that limit.
Size checked_size(std::int64_t width, std::int64_t height);
/// For formats in which a few bytes may stand for a canvas of any size: the most pixels that a file of that
/// length is believed to have. LZW's best ratio is less.
inline std::size_t credible_pixels(std::size_t file_bytes, std::size_t always) {
    return std::clamp(4096 * file_bytes, always, max_pixels);
}
/// Likewise bare.
Error damaged(std::string_view detail);

/// A picture that takes memory only as its rows arrive, since a damaged file's header may claim any size.
class GrowingImage {
public:
    GrowingImage(Size size, Depth depth);

    /// Adds the rows up to that one, as transparent black. Earlier rows stay where they are.
    std::byte* row(int y);
    [[nodiscard]] Image finish() &&;

private:
    Image image_;
};

}  // namespace klens
