#include "image/colour_tags.hpp"

#include <algorithm>
#include <cmath>

namespace klens {
namespace {

constexpr double diffuse_white = 203;  // cd/m2
constexpr double display_peak = 1000;

// SMPTE ST 2084.
constexpr double pq_m1 = 2610.0 / 16384;
constexpr double pq_m2 = 2523.0 / 32;
constexpr double pq_c1 = 3424.0 / 4096;
constexpr double pq_c2 = 2413.0 / 128;
constexpr double pq_c3 = 2392.0 / 128;

double pq_to_light(double value) {
    const double root = std::pow(value, 1 / pq_m2);
    return 10000 / diffuse_white * std::pow(std::max(root - pq_c1, 0.0) / (pq_c2 - pq_c3 * root), 1 / pq_m1);
}

double light_to_pq(double light) {
    const double power = std::pow(light * diffuse_white / 10000, pq_m1);
    return std::pow((pq_c1 + pq_c2 * power) / (1 + pq_c3 * power), pq_m2);
}

/// With the system gamma applied to each channel, as note 5e of BT.2100 allows.
double hlg_to_light(double value) {
    const double scene =
        value <= 0.5 ? value * value / 3 : (std::exp((value - 0.55991073) / 0.17883277) + 0.28466892) / 12;
    return display_peak / diffuse_white * std::pow(scene, 1.2);
}

}  // namespace

Chromaticities chromaticities_of(const ColourTags& tags) {
    switch (tags.primaries) {
        case 4: return {0.310, 0.316, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08};    // NTSC of 1953
        case 5: return {0.3127, 0.3290, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06};  // BT.601, 625 lines
        case 6:
        case 7: return {0.3127, 0.3290, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070};   // BT.601, 525 lines
        case 8: return {0.310, 0.316, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049};     // Film
        case 9: return {0.3127, 0.3290, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046};   // BT.2020
        case 11: return {0.314, 0.351, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060};    // DCI-P3
        case 12: return {0.3127, 0.3290, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060};  // Display P3
        case 22: return {0.3127, 0.3290, 0.630, 0.340, 0.295, 0.605, 0.155, 0.077};  // EBU 3213
        default: return srgb_chromaticities;
    }
}

double Transfer::to_light(double value) const {
    if (curve == Curve::Power) return std::pow(value, gamma);
    if (curve == Curve::Pq) return pq_to_light(value);
    if (curve == Curve::Hlg) return hlg_to_light(value);
    return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
}

Transfer transfer_of(const ColourTags& tags) {
    switch (tags.transfer) {
        case 4: return {Transfer::Curve::Power, 2.2};
        case 5: return {Transfer::Curve::Power, 2.8};
        case 8: return {Transfer::Curve::Power, 1};
        case 16: return {Transfer::Curve::Pq};
        case 17: return {Transfer::Curve::Power, 2.6};
        case 18: return {Transfer::Curve::Hlg};
        default: return {};
    }
}

double tone_mapped(double light) {
    const double peak = light_to_pq(display_peak / diffuse_white);
    const double white = light_to_pq(1) / peak;
    const double knee = 1.5 * white - 0.5;
    const double t = (std::min(light_to_pq(light) / peak, 1.0) - knee) / (1 - knee);
    if (t <= 0) return light;
    const double spline = (2 * t * t * t - 3 * t * t + 1) * knee + t * (t - 1) * (t - 1) * (1 - knee) +
                          t * t * (3 - 2 * t) * white;
    return std::min(pq_to_light(spline * peak), 1.0);
}

}  // namespace klens
