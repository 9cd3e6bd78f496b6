#include "image/profile.hpp"

#include <lcms2.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "image/pixels.hpp"

namespace klens {
namespace {

using Profile = std::unique_ptr<void, decltype(&cmsCloseProfile)>;
using Transform = std::unique_ptr<void, decltype(&cmsDeleteTransform)>;

/// Null unless it describes that space.
Profile open_profile(std::string_view icc, cmsColorSpaceSignature space) {
    Profile profile(
        icc.empty() ? nullptr : cmsOpenProfileFromMem(icc.data(), static_cast<cmsUInt32Number>(icc.size())),
        cmsCloseProfile);
    if (profile && cmsGetColorSpace(profile.get()) != space) profile.reset();
    return profile;
}

Profile srgb_with_curve(const void* curve) {
    Profile profile(cmsCreate_sRGBProfile(), cmsCloseProfile);
    for (const cmsTagSignature tag : {cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag}) {
        if (curve != nullptr) cmsWriteTag(profile.get(), tag, curve);
    }
    return profile;
}

Transform to_srgb(const Profile& from, cmsUInt32Number in, cmsUInt32Number out, bool linear = false) {
    const std::unique_ptr<cmsToneCurve, decltype(&cmsFreeToneCurve)> line(
        linear ? cmsBuildGamma(nullptr, 1) : nullptr, cmsFreeToneCurve);
    const Profile srgb = srgb_with_curve(line.get());
    return {from ? cmsCreateTransform(from.get(), in, srgb.get(), out, INTENT_RELATIVE_COLORIMETRIC,
                                      cmsFLAGS_BLACKPOINTCOMPENSATION)
                 : nullptr,
            cmsDeleteTransform};
}

void transform_in_place(const Transform& transform, Image& image) {
    cmsDoTransform(transform.get(), image.bytes().data(), image.bytes().data(),
                   static_cast<cmsUInt32Number>(image.size().area()));
}

}  // namespace

void adopt_profile(Image& image, std::string_view icc) {
    if (open_profile(icc, cmsSigRgbData)) image.set_profile(std::string(icc));
    const Profile gray = open_profile(icc, cmsSigGrayData);
    const void* curve = gray ? cmsReadTag(gray.get(), cmsSigGrayTRCTag) : nullptr;
    if (curve == nullptr) return;
    const Profile rgb = srgb_with_curve(curve);
    const std::unique_ptr<cmsMLU, decltype(&cmsMLUfree)> name(cmsMLUalloc(nullptr, 1), cmsMLUfree);
    cmsMLUsetASCII(name.get(), "en", "US", "sRGB primaries with a gray profile's curve");
    cmsWriteTag(rgb.get(), cmsSigProfileDescriptionTag, name.get());
    cmsUInt32Number length = 0;
    cmsSaveProfileToMem(rgb.get(), nullptr, &length);
    std::string bytes(length, '\0');
    if (cmsSaveProfileToMem(rgb.get(), bytes.data(), &length) != 0) image.set_profile(std::move(bytes));
}

void inks_to_srgb(Image& image, std::string_view icc) {
    const Transform transform = to_srgb(open_profile(icc, cmsSigCmykData), TYPE_CMYK_8, TYPE_RGBA_8);
    if (transform) transform_in_place(transform, image);
    const std::span<std::uint8_t> all = channels<std::uint8_t>(image);
    for (std::size_t i = 0; i < all.size(); i += 4) {
        for (std::size_t c = 0; !transform && c < 3; ++c)
            all[i + c] = static_cast<std::uint8_t>(((255 - all[i + c]) * (255 - all[i + 3]) + 127) / 255);
        all[i + 3] = 255;
    }
}

Image without_profile(const Image& image) {
    constexpr std::array<cmsUInt32Number, 3> types{TYPE_RGBA_8, TYPE_RGBA_16, TYPE_RGBA_FLT};
    const cmsUInt32Number type = types.at(static_cast<std::size_t>(image.depth()));
    Image result = image;
    result.set_profile("");
    if (const Transform transform =
            to_srgb(open_profile(image.profile(), cmsSigRgbData), type, type, image.depth() == Depth::F32))
        transform_in_place(transform, result);
    return result;
}

std::vector<std::uint16_t> display_table(std::string_view icc, bool floats) {
    const Transform transform = to_srgb(open_profile(icc, cmsSigRgbData), TYPE_RGB_FLT, TYPE_RGB_16);
    if (!transform) return {};
    constexpr std::size_t side = display_table_side;
    const auto step_of = [](std::size_t i) {
        const std::size_t step = i / 3 / std::array<std::size_t, 3>{1, side, side * side}.at(i % 3) % side;
        return static_cast<float>(step) / (side - 1);
    };
    std::vector<float> own(3 * side * side * side);
    for (std::size_t i = 0; i < own.size(); ++i) {
        const float v = own[i] = step_of(i);
        if (floats) own[i] = v <= 0.04045F ? v / 12.92F : std::pow((v + 0.055F) / 1.055F, 2.4F);
    }
    std::vector<std::uint16_t> table(own.size());
    cmsDoTransform(transform.get(), own.data(), table.data(), side * side * side);
    // Published sRGB profiles differ by this much in the darkest saturated colours.
    for (std::size_t i = 0; i < table.size(); ++i) {
        if (std::abs(static_cast<float>(table[i]) / 65535 - step_of(i)) > 2.5F / 255) return table;
    }
    return {};
}

}  // namespace klens
