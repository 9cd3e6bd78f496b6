#include "replay/pixel_layout.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "device/opencl.hpp"
#include "image/allocation.hpp"

namespace klens::capture {
namespace {

/// For each of red, green, blue and alpha, the channel that gives it, or npos.
std::array<std::size_t, 4> channel_places(const std::string& order) {
    return {order.find_first_of("rl"), order.find_first_of("gl"), order.find_first_of("bl"), order.find('a')};
}

std::string_view row_of(std::string_view bytes, const PixelLayout& layout, int y) {
    return bytes.substr(layout.offset + layout.pitch * y, layout.pixel_bytes() * layout.size.width);
}

template <typename Channel, typename Number>
void fill_row(std::span<Channel> row, const Number* numbers, const PixelLayout& layout, int step,
              Channel opaque) {
    const std::array<std::size_t, 4> places = channel_places(layout.order);
    for (std::size_t x = 0; x < row.size() / 4; ++x, numbers += step * layout.order.size()) {
        for (std::size_t c = 0; c < 4; ++c) {
            const Channel missing = c == 3 ? opaque : Channel{};
            row[4 * x + c] =
                places[c] != std::string::npos ? static_cast<Channel>(numbers[places[c]]) : missing;
        }
    }
}

}  // namespace

bool PixelLayout::fits(std::uint64_t bytes) const {
    const std::uint64_t row = pixel_bytes() * static_cast<std::uint64_t>(size.width);
    return size.width > 0 && size.height > 0 && size.area() <= max_pixels && row != 0 && pitch >= row &&
           pitch <= bytes && offset <= bytes && offset + pitch * (size.height - 1) + row <= bytes;
}

std::string PixelLayout::text() const {
    return fmt::format("{}x{} {} {}", size.width, size.height, order == "l" ? "gray" : order, element.name());
}

std::vector<double> PixelLayout::pixel(std::string_view bytes, int x, int y) const {
    return decode_records(Record(element), row_of(bytes, *this, y).substr(x * pixel_bytes(), pixel_bytes()));
}

std::optional<PixelLayout> image_layout(const argument::Memory& memory) {
    static const std::map<cl_uint, const char*> orders{
        {CL_R, "l"},       {CL_A, "l"},        {CL_INTENSITY, "l"}, {CL_LUMINANCE, "l"}, {CL_DEPTH, "l"},
        {CL_RG, "rg"},     {CL_RA, "ra"},      {CL_RGBA, "rgba"},   {CL_BGRA, "bgra"},   {CL_ARGB, "argb"},
        {CL_ABGR, "abgr"}, {CL_sRGBA, "rgba"}, {CL_sBGRA, "bgra"}};
    static const std::map<cl_uint, const char*> types{
        {CL_UNORM_INT8, "uchar"},      {CL_UNSIGNED_INT8, "uchar"}, {CL_UNORM_INT16, "ushort"},
        {CL_UNSIGNED_INT16, "ushort"}, {CL_SNORM_INT8, "char"},     {CL_SIGNED_INT8, "char"},
        {CL_SNORM_INT16, "short"},     {CL_SIGNED_INT16, "short"},  {CL_UNSIGNED_INT32, "uint"},
        {CL_SIGNED_INT32, "int"},      {CL_HALF_FLOAT, "half"},     {CL_FLOAT, "float"}};
    const ImageFormat& format = memory.image.value();
    if (!orders.contains(format.order) || !types.contains(format.channel_type)) return std::nullopt;
    const PixelLayout layout{
        number_type(types.at(format.channel_type)).value(),
        orders.at(format.order),
        {static_cast<int>(format.width), static_cast<int>(memory.box.rows * memory.box.layers)},
        memory.box.row_bytes};
    return layout.fits(memory.box.bytes()) ? std::optional(layout) : std::nullopt;
}

Image picture_of(std::string_view bytes, const PixelLayout& layout, int step) {
    Depth depth = Depth::F32;
    if (layout.element.scalar == Scalar::Uint && layout.element.bytes <= 2)
        depth = layout.element.bytes == 1 ? Depth::U8 : Depth::U16;
    const Size size{(layout.size.width + step - 1) / step, (layout.size.height + step - 1) / step};
    Image picture(size, depth);
    with_channel_type(depth, [&]<typename Channel>(Channel) {
        const Channel opaque = depth == Depth::F32 ? 1 : std::numeric_limits<Channel>::max();
        for (int y = 0; y < size.height; ++y) {
            const std::span<Channel> row =
                channels<Channel>(picture).subspan(std::size_t{4} * size.width * y, 4 * size.width);
            const std::string_view stored = row_of(bytes, layout, y * step);
            if (depth == Depth::U8) {
                fill_row(row, reinterpret_cast<const std::uint8_t*>(stored.data()), layout, step, opaque);
            } else {
                fill_row(row, decode_records(Record(layout.element), stored).data(), layout, step, opaque);
            }
        }
    });
    return picture;
}

ShownPicture shown_picture(std::string_view bytes, const PixelLayout& layout, int step) {
    // What a program keeps in the fourth channel is often no alpha.
    PixelLayout colours = layout;
    std::ranges::replace(colours.order, 'a', 'x');
    Image picture = picture_of(bytes, colours, step);
    if (picture.depth() == Depth::U8) return {std::move(picture)};
    const Extremes values = extremes_of(picture);
    FalseColour map = false_colour_for(values);
    // Ten or twelve bits in sixteen would look black.
    if (const double most = *std::max_element(values.most.begin(), values.most.begin() + 3);
        picture.depth() == Depth::U16 && most > 0 && most < 0.25)
        return {in_false_colour(picture, {.high = most}), fmt::format("White is {:.0f}", most * 65535)};
    return {in_false_colour(picture, map), map.is_plain() ? "" : map.text()};
}

ShownPicture shown_difference(std::string_view a, std::string_view b, const PixelLayout& layout, int step) {
    Image distances({(layout.size.width + step - 1) / step, (layout.size.height + step - 1) / step},
                    Depth::F32);
    float largest = 0;
    for (int y = 0; y < layout.size.height; ++y) {
        float* const pixel =
            &channels<float>(distances)[std::size_t{4} * distances.size().width * (y / step)];
        if (row_of(a, layout, y) == row_of(b, layout, y)) continue;
        const std::vector<double> first = decode_records(Record(layout.element), row_of(a, layout, y));
        const std::vector<double> second = decode_records(Record(layout.element), row_of(b, layout, y));
        for (std::size_t i = 0; i < first.size(); ++i) {
            if (first[i] == second[i] || (std::isnan(first[i]) && std::isnan(second[i]))) continue;
            const auto distance = static_cast<float>(std::abs(first[i] - second[i]));
            float& worst = pixel[i / layout.order.size() / step * 4];
            if (!(distance <= worst)) worst = distance;
            if (std::isfinite(distance)) largest = std::max(largest, distance);
        }
    }
    const FalseColour heat{FalseColour::Kind::Heat, 0, largest > 0 ? largest : 1};
    return {in_false_colour(distances, heat),
            largest > 0 ? fmt::format("Black is no difference, and white {:.4g}", largest) : "No difference"};
}

}  // namespace klens::capture
