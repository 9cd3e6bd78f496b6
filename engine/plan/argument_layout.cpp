#include "plan/argument_layout.hpp"

#include <fmt/format.h>

#include <cmath>

namespace klens {
namespace {

/// Sets the pitch and offset of an array.
void place_rows(const Argument& argument, Size size, Formula::Variables variables, Packing& packing) {
    const PixelFormat& format = argument.as<gets::Picture>()->format;
    variables[argument.name + ".width"] = size.width;
    variables[argument.name + ".height"] = size.height;
    const auto step = static_cast<double>(packing.pixel_step());
    double pitch = format.stride ? std::trunc((*format.stride)(variables)) * step : size.width * step;
    if (format.pitch) pitch = (*format.pitch)(variables);
    const double offset = format.offset ? (*format.offset)(variables) : 0;
    if (pitch < size.width * step || offset < 0 || std::max(pitch, offset) > 1e9 ||
        std::fmod(pitch, packing.element.bytes) != 0 || std::fmod(offset, packing.element.bytes) != 0)
        throw Error(
            fmt::format("'{}' cannot have a pitch of {} bytes and an offset of {}: a row takes {}, and both "
                        "must be multiples of {}",
                        argument.name, pitch, offset, size.width * step, packing.element.bytes));
    packing.pitch = static_cast<std::size_t>(pitch);
    packing.offset = static_cast<std::size_t>(offset);
}

void stand_in_for_image(Layout& layout) {
    Packing& packing = layout.packing;
    const bool is_float = layout.depth == Depth::F32;
    packing.as_image = true;
    packing.element = {is_float ? Scalar::Float : Scalar::Uint, 1, static_cast<int>(layout.channel_bytes())};
    packing.pitch = layout.size.width * packing.pixel_step();
    if (!is_float) packing.white = std::exp2(channel_bits(layout.depth)) - 1;
}

}  // namespace

/// Weighting by a faint alpha needs more relative precision than 16-bit integers have.
Depth depth_between_passes(const gets::Picture& output, const Variant& variant) {
    return output.compact && variant.opaque && variant.picture_depth == Depth::U8 ? Depth::U16 : Depth::F32;
}

Layout layout_for(const Argument& argument, const Variant& variant, Shape shape, Channels channels,
                  const Formula::Variables& variables) {
    const PixelFormat& format = argument.as<gets::Picture>()->format;
    Layout layout{shape.size,
                  shape.depth,
                  variant.form_of(argument),
                  {.order = format.order,
                   .planar = format.planar,
                   .black = format.range.min,
                   .white = format.range.max,
                   .image = argument.type.image,
                   .read_write = !format.element && argument.type.may_read && argument.type.may_write}};
    Packing& packing = layout.packing;
    if (argument.type.adapts) layout.channels = channels;
    if (!format.element) {
        if (packing.black != 0 || packing.white != 1) layout.depth = Depth::F32;
        if (layout.form == Form::Packed) stand_in_for_image(layout);
        return layout;
    }
    packing.element = *format.element;
    place_rows(argument, shape.size, variables, packing);
    const bool is_whole = packing.element.scalar != Scalar::Float && packing.black == 0;
    layout.depth = is_whole && packing.white == 255 && packing.element.bytes == 1 ? Depth::U8 : Depth::F32;
    return layout;
}

}  // namespace klens
