#include "plan/planes.hpp"

#include "plan/lowering.hpp"

namespace klens {
namespace {

/// A plane's value is `weights` times R, G, B and A, plus `offset`.
struct Mix {
    Value weights;
    double offset = 0;
};

double luma_scale(const Plane& plane) {
    return plane.limited ? 219.0 / 255 : 1;
}

double chroma_scale(const Plane& plane) {
    return plane.limited ? 224.0 / 255 : 1;
}

constexpr double neutral_chroma = 128.0 / 255;

Mix mix_of(const Plane& plane, char channel) {
    const double red = plane.red_share;
    const double blue = plane.blue_share;
    const double green = 1 - red - blue;
    const auto scaled = [](double factor, double r, double g, double b) {
        return Value(factor * r, factor * g, factor * b);
    };
    if (channel == 'y') return {scaled(luma_scale(plane), red, green, blue), plane.limited ? 16.0 / 255 : 0};
    if (channel == 'u')
        return {scaled(chroma_scale(plane) / (2 - 2 * blue), -red, -green, 1 - blue), neutral_chroma};
    if (channel == 'v')
        return {scaled(chroma_scale(plane) / (2 - 2 * red), 1 - red, -green, -blue), neutral_chroma};
    Mix own;
    own.weights[std::string_view("rgba").find(channel)] = 1;
    return own;
}

/// For each of R, G and B, the weights of Y, U and V once their offsets are taken away.
std::array<std::array<double, 3>, 3> yuv_to_rgb(const Plane& plane) {
    const double y = 1 / luma_scale(plane);
    const double u = (2 - 2 * plane.blue_share) / chroma_scale(plane);
    const double v = (2 - 2 * plane.red_share) / chroma_scale(plane);
    const double green = 1 - plane.red_share - plane.blue_share;
    return {{{y, 0, v}, {y, -u * plane.blue_share / green, -v * plane.red_share / green}, {y, u, 0}}};
}

}  // namespace

Size plane_size(const Plane& plane, Size picture) {
    return {static_cast<int>(divide_up(picture.width, plane.subsampling.width)),
            static_cast<int>(divide_up(picture.height, plane.subsampling.height))};
}

ResourceId split_plane(Plan& plan, ResourceId picture, const Plane& plane, Depth depth,
                       std::vector<QueueCommand>& commands) {
    const Mix first = mix_of(plane, plane.channels[0]);
    const Mix second = plane.channels.size() > 1 ? mix_of(plane, plane.channels[1]) : Mix{};
    return lower_helper(plan, helper_stage("planes", "to_plane", Dialect::Engine),
                        {{"across", plane.subsampling.width},
                         {"down", plane.subsampling.height},
                         {"first", first.weights},
                         {"second", second.weights},
                         {"offsets", {first.offset, second.offset}}},
                        {plan.resources[picture].layout().size, depth}, {picture}, depth, commands);
}

ResourceId merge_planes(Plan& plan, std::span<const WrittenPlane> planes, Shape result, Depth stored,
                        std::vector<QueueCommand>& commands) {
    const bool is_alone = planes.size() == 1 && planes[0].plane.channels.size() == 1;
    const bool is_yuv = planes.back().plane.channels.find_first_of("yuv") == 0 ||
                        planes.front().plane.channels.find_first_of("yuv") == 0;
    const std::string slots = is_alone ? planes[0].plane.channels : is_yuv ? "yuva" : "rgba";
    const auto weights = is_yuv ? yuv_to_rgb(planes.front().plane)
                                : std::array<std::array<double, 3>, 3>{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    constexpr std::array names{"first", "second", "third", "fourth"};

    StageInputs inputs{planes[0].resource};
    std::map<std::string, Value> settings{{"third_is_green", 0}, {"offsets", {0, 0, 0, 1}}};
    settings["steps"].numbers.fill(1);
    Value& rows = settings["rows"];
    for (std::size_t slot = 0; slot < slots.size(); ++slot) {
        const auto found = std::ranges::find_if(planes, [&](const WrittenPlane& p) {
            return p.plane.channels.find(slots[slot]) != std::string::npos;
        });
        if (found == planes.end()) {
            for (std::size_t c = 0; c < 3 && slots[slot] == 'y'; ++c) settings["offsets"][c] += 0.5;
            continue;
        }
        inputs.named[names.at(slot)] = found->resource;
        settings["steps"][2 * slot] = found->plane.subsampling.width;
        settings["steps"][2 * slot + 1] = found->plane.subsampling.height;
        if (found->plane.channels == "uv") settings["third_is_green"] = 1;
        if (slot == 3) std::swap(rows[15], settings["offsets"][3]);
        for (std::size_t c = 0; c < 3 && slot < 3; ++c) {
            rows[4 * c + slot] = is_alone ? 1 : weights.at(c).at(slot);
            if (!is_alone)
                settings["offsets"][c] -=
                    rows[4 * c + slot] * mix_of(planes.front().plane, slots[slot]).offset;
        }
    }
    return lower_helper(plan, helper_stage("planes", "from_planes", Dialect::Engine), settings, result,
                        inputs, stored, commands);
}

}  // namespace klens
