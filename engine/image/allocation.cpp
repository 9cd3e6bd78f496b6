#include "image/allocation.hpp"

#include <fmt/format.h>

#include "support/memory.hpp"

namespace klens {

Image::Image(Size size, Depth depth) {
    *this = GrowingImage(size, depth).finish();
}

Size checked_size(std::int64_t width, std::int64_t height) {
    if (width < 1 || height < 1) throw damaged(fmt::format("its size is {}x{}", width, height));
    if (static_cast<double>(width) * static_cast<double>(height) > max_pixels)
        throw Error(
            fmt::format("{}x{} is over the limit of {} megapixels", width, height, max_pixels / 1'000'000));
    return {static_cast<int>(width), static_cast<int>(height)};
}

Error damaged(std::string_view detail) {
    return Error{fmt::format("it is damaged, cut short or an unsupported variant ({})", detail)};
}

GrowingImage::GrowingImage(Size size, Depth depth) {
    if (size.width <= 0 || size.height <= 0)
        throw Error(fmt::format("a picture cannot be {}x{} pixels", size.width, size.height));
    image_.size_ = size;
    image_.depth_ = depth;
    image_.bytes_.reserve(size.area() * pixel_bytes(depth));
    prefer_huge_pages({image_.bytes_.data(), image_.bytes_.capacity()});
}

std::byte* GrowingImage::row(int y) {
    const std::size_t pitch = image_.size_.width * pixel_bytes(image_.depth_);
    if (image_.bytes_.size() <= y * pitch) image_.bytes_.resize((y + 1) * pitch);
    return &image_.bytes_[y * pitch];
}

Image GrowingImage::finish() && {
    row(image_.size_.height - 1);
    return std::move(image_);
}

}  // namespace klens
