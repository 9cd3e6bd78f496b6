#include "image/profile.hpp"

#include <lcms2.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>

#include "image/pixels.hpp"

namespace klens {
namespace {

using Profile = std::unique_ptr<void, decltype(&cmsCloseProfile)>;
using Curve = std::unique_ptr<cmsToneCurve, decltype(&cmsFreeToneCurve)>;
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
    const Curve line(linear ? cmsBuildGamma(nullptr, 1) : nullptr, cmsFreeToneCurve);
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

std::string saved(const Profile& profile, const char* description) {
    const std::unique_ptr<cmsMLU, decltype(&cmsMLUfree)> name(cmsMLUalloc(nullptr, 1), cmsMLUfree);
    cmsMLUsetASCII(name.get(), "en", "US", description);
    cmsWriteTag(profile.get(), cmsSigProfileDescriptionTag, name.get());
    cmsUInt32Number length = 0;
    cmsSaveProfileToMem(profile.get(), nullptr, &length);
    std::string bytes(length, '\0');
    if (cmsSaveProfileToMem(profile.get(), bytes.data(), &length) == 0) return "";
    // With the time of day in its header, no two runs would give the same file.
    constexpr std::string_view new_year_2000("\x07\xd0\0\1\0\1\0\0\0\0\0\0", 12);
    return bytes.replace(24, new_year_2000.size(), new_year_2000);
}

Curve curve_for(const Transfer& transfer) {
    if (transfer.curve == Transfer::Curve::Power)
        return {cmsBuildGamma(nullptr, transfer.gamma), cmsFreeToneCurve};
    constexpr std::array srgb{2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    if (!transfer.is_hdr()) return {cmsBuildParametricToneCurve(nullptr, 4, srgb.data()), cmsFreeToneCurve};
    std::array<cmsUInt16Number, 1024> table{};
    for (std::size_t i = 0; i < table.size(); ++i)
        table[i] =
            std::lround(65535 * tone_mapped(transfer.to_light(static_cast<double>(i) / (table.size() - 1))));
    return {cmsBuildTabulatedToneCurve16(nullptr, table.size(), table.data()), cmsFreeToneCurve};
}

/// Null for nonsense.
Profile rgb_profile(const Chromaticities& xy, const Transfer& transfer) {
    const Curve curve = curve_for(transfer);
    const std::array curves{curve.get(), curve.get(), curve.get()};
    const cmsCIExyY white{xy[0], xy[1], 1};
    const cmsCIExyYTRIPLE primaries{{xy[2], xy[3], 1}, {xy[4], xy[5], 1}, {xy[6], xy[7], 1}};
    const bool makes_sense = curve && xy[1] > 0 && transfer.gamma > 0.01 && transfer.gamma < 100;
    return {makes_sense ? cmsCreateRGBProfile(&white, &primaries, curves.data()) : nullptr, cmsCloseProfile};
}

bool is_srgb(const Chromaticities& chromaticities, const Transfer& transfer) {
    return transfer == Transfer{} &&
           std::ranges::equal(chromaticities, srgb_chromaticities,
                              [](double a, double b) { return std::abs(a - b) < 0.001; });
}

}  // namespace

void adopt_profile(Image& image, std::string_view icc) {
    if (open_profile(icc, cmsSigRgbData)) image.set_profile(std::string(icc));
    const Profile gray = open_profile(icc, cmsSigGrayData);
    const void* curve = gray ? cmsReadTag(gray.get(), cmsSigGrayTRCTag) : nullptr;
    if (curve == nullptr) return;
    image.set_profile(saved(srgb_with_curve(curve), "sRGB primaries with a gray profile's curve"));
}

bool is_gray_profile(std::string_view icc) {
    return open_profile(icc, cmsSigGrayData) != nullptr;
}

std::string profile_for(const ColourTags& tags) {
    if (is_srgb(chromaticities_of(tags), transfer_of(tags))) return "";
    const Profile profile = rgb_profile(chromaticities_of(tags), transfer_of(tags));
    const cmsVideoSignalType signal{static_cast<cmsUInt8Number>(tags.primaries),
                                    static_cast<cmsUInt8Number>(tags.transfer), 0, 1};
    cmsWriteTag(profile.get(), cmsSigcicpTag, &signal);
    return saved(profile, "From H.273 colour tags");
}

std::string profile_for(const Chromaticities& chromaticities, const Transfer& transfer) {
    if (is_srgb(chromaticities, transfer)) return "";
    const Profile profile = rgb_profile(chromaticities, transfer);
    return profile ? saved(profile, "From a file's gamma and chromaticities") : "";
}

std::optional<ColourTags> tags_in(std::string_view icc) {
    const Profile profile = open_profile(icc, cmsSigRgbData);
    const auto* signal =
        static_cast<const cmsVideoSignalType*>(profile ? cmsReadTag(profile.get(), cmsSigcicpTag) : nullptr);
    if (signal == nullptr) return std::nullopt;
    return ColourTags{signal->ColourPrimaries, signal->TransferCharacteristics};
}

Transfer transfer_of(std::string_view icc) {
    if (const std::optional<ColourTags> tags = tags_in(icc)) return transfer_of(*tags);
    const Profile profile = open_profile(icc, cmsSigRgbData);
    const auto* curve =
        static_cast<const cmsToneCurve*>(profile ? cmsReadTag(profile.get(), cmsSigGreenTRCTag) : nullptr);
    const auto follows_srgb = [&](float value) {
        return std::abs(cmsEvalToneCurveFloat(curve, value) / Transfer().to_light(value) - 1) < 0.02;
    };
    if (curve == nullptr || std::ranges::all_of(std::array{0.1F, 0.5F, 0.9F}, follows_srgb)) return {};
    const double gamma = cmsEstimateGamma(curve, 1);
    return gamma > 0.01 ? Transfer{Transfer::Curve::Power, gamma} : Transfer{};
}

void inks_to_srgb(Image& image, std::string_view icc) {
    const bool deep = image.depth() == Depth::U16;
    const Transform transform = to_srgb(open_profile(icc, cmsSigCmykData), deep ? TYPE_CMYK_16 : TYPE_CMYK_8,
                                        deep ? TYPE_RGBA_16 : TYPE_RGBA_8);
    if (transform) transform_in_place(transform, image);
    const auto finish = [&]<typename T>(std::span<T> all) {
        constexpr unsigned full = std::numeric_limits<T>::max();
        for (std::size_t i = 0; i < all.size(); i += 4) {
            for (std::size_t c = 0; !transform && c < 3; ++c)
                all[i + c] = static_cast<T>(((full - all[i + c]) * (full - all[i + 3]) + full / 2) / full);
            all[i + 3] = full;
        }
    };
    deep ? finish(channels<std::uint16_t>(image)) : finish(channels<std::uint8_t>(image));
}

void lab_to_srgb(Image& image) {
    const bool deep = image.depth() == Depth::U16;
    const Profile lab(cmsCreateLab4Profile(nullptr), cmsCloseProfile);
    // Its shortcut, a coarse table, is several levels off near the edge of the gamut.
    transform_in_place(
        Transform(cmsCreateTransform(lab.get(), (deep ? TYPE_Lab_16 : TYPE_Lab_8) | EXTRA_SH(1),
                                     srgb_with_curve(nullptr).get(), deep ? TYPE_RGBA_16 : TYPE_RGBA_8,
                                     INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_NOOPTIMIZE),
                  cmsDeleteTransform),
        image);
}

Image as_linear_light(const Image& image) {
    const ColourTags tags = tags_in(image.profile()).value();
    const Transfer transfer = transfer_of(tags);
    Image light = convert_depth(image, Depth::F32);
    const std::span<float> all = channels<float>(light);
    for (std::size_t i = 0; i < all.size(); ++i) {
        if (i % 4 != 3) all[i] = static_cast<float>(transfer.to_light(all[i]));
    }
    light.set_profile(profile_for(chromaticities_of(tags), {Transfer::Curve::Power, 1}));
    return without_profile(light);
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
