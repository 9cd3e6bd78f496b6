#include "api/frame_rows.hpp"

#include <fmt/format.h>

#include "api/boundary.hpp"
#include "image/allocation.hpp"

namespace klens {

void check_size(Size size) {
    if (size.width > 0 && size.height > 0 && size.area() <= max_pixels) return;
    throw UsageError(fmt::format("a picture cannot be {}x{}: it has from 1 pixel to {} megapixels",
                                 size.width, size.height, max_pixels / 1'000'000));
}

FrameRows::FrameRows(const FrameFormat& format)
    : raw_{raw_layout(format.layout), format.matrix, format.range}, size_(format.size) {
    check_size(size_);
    constexpr std::size_t widest = 1U << 30U;
    const std::size_t row = raw_.layout.plane_size(0, size_).width;
    if (format.pitch != 0 && (format.pitch < row || format.pitch > widest))
        throw UsageError(fmt::format("the pitch cannot be {}: a row of {} pixels of {} takes {} bytes",
                                     format.pitch, size_.width, format.layout, row));
    // Where there are further planes, a byte of the first is a pixel.
    pitches_[0] = std::max(format.pitch, row);
    for (std::size_t i = 1; i < pitches_.size(); ++i)
        pitches_.at(i) = raw_.layout.plane_size(i, {static_cast<int>(pitches_[0]), 1}).width;
}

std::size_t FrameRows::padded_bytes() const {
    std::size_t bytes = 0;
    for (std::size_t i = 0; i < pitches_.size(); ++i)
        bytes += pitches_.at(i) * raw_.layout.plane_size(i, size_).height;
    return bytes;
}

void FrameRows::for_each(const std::function<void(std::size_t, std::size_t, std::size_t)>& visit) const {
    std::size_t padded = 0;
    std::size_t tight = 0;
    for (std::size_t i = 0; i < pitches_.size(); ++i) {
        const Size plane = raw_.layout.plane_size(i, size_);
        for (int y = 0; y < plane.height && plane.width != 0;
             ++y, padded += pitches_.at(i), tight += plane.width)
            visit(padded, tight, plane.width);
    }
}

std::size_t FrameFormat::bytes() const {
    return FrameRows(*this).padded_bytes();
}

}  // namespace klens
