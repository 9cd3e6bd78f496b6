#include "reference/reference.hpp"

#include <algorithm>
#include <cmath>

#include "klens/error.hpp"

namespace klens::reference {

Picture::Picture(const Image& image)
    : Picture(image.size(), [&](int x, int y) { return get_pixel(image, x, y); }) {
    depth = image.depth();
}

Picture::Picture(Size shape, const std::function<Rgba(int, int)>& compute) : size(shape) {
    for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x) pixels_.push_back(compute(x, y));
    }
}

const Rgba& Picture::operator()(int x, int y) const {
    return pixels_[std::clamp(y, 0, size.height - 1) * size.width + std::clamp(x, 0, size.width - 1)];
}

Picture Picture::with_colour(const std::function<double(int, int, int)>& compute) const {
    return with([&](int x, int y) {
        return Rgba{compute(x, y, 0), compute(x, y, 1), compute(x, y, 2), (*this)(x, y)[3]};
    });
}

const Value& Settings::value(std::string_view name) const {
    return stage_.values.at(stage_.filter->find_parameter(name).value());
}

std::string Settings::text(std::string_view name) const {
    return stage_.filter->parameters.at(stage_.filter->find_parameter(name).value()).format(value(name));
}

Picture apply(const Image& image, const Stage& stage) {
    for (const Definitions& group :
         {smoothing_definitions(), detail_definitions(), tone_definitions(), mixing_definitions(),
          skin_definitions(), video_definitions(), pyramid_definitions(), motion_definitions()}) {
        if (group.contains(stage.filter->name))
            return group.at(stage.filter->name)(Picture(image), Settings(stage));
    }
    throw Error(stage.filter->name + " has no definition in tests/reference/");
}

Image apply(const Image& image, std::string_view spec) {
    const Picture picture = apply(image, parse_spec(spec));
    Image result(picture.size, Depth::F32);
    for (int y = 0; y < picture.size.height; ++y) {
        for (int x = 0; x < picture.size.width; ++x) set_pixel(result, x, y, picture(x, y));
    }
    return result;
}

double luma(const Rgba& p) {
    return 0.299 * p[0] + 0.587 * p[1] + 0.114 * p[2];
}

double bell(double distance, double sigma) {
    return distance == 0 ? 1 : std::exp(-distance * distance / (2 * sigma * sigma));
}

Rgba premultiplied(const Rgba& p) {
    return {p[0] * p[3], p[1] * p[3], p[2] * p[3], p[3]};
}

std::vector<double> bell_profile(double sigma, double sigmas) {
    std::vector<double> profile;
    for (int i = 0; i <= std::ceil(sigmas * sigma); ++i) profile.push_back(bell(i, sigma));
    return profile;
}

// In two dimensions at once, so that it does not rest on the kernels' separation.
Picture blurred(const Picture& picture, const std::vector<double>& profile) {
    const int radius = static_cast<int>(profile.size()) - 1;
    // What each source pixel along an axis weighs; the edge pixel stands for all beyond it.
    const auto weights_around = [&](int centre, int length) {
        std::map<int, double> weights;
        for (int d = -radius; d <= radius; ++d)
            weights[std::clamp(centre + d, 0, length - 1)] += profile[std::abs(d)];
        return std::vector<std::pair<int, double>>(weights.begin(), weights.end());
    };
    return picture.with([&](int x, int y) {
        Rgba sum{};
        double total = 0;
        const auto columns = weights_around(x, picture.size.width);
        for (const auto& [row, row_weight] : weights_around(y, picture.size.height)) {
            for (const auto& [column, column_weight] : columns) {
                const Rgba p = premultiplied(picture(column, row));
                for (int c = 0; c < 4; ++c) sum[c] += row_weight * column_weight * p[c];
                total += row_weight * column_weight;
            }
        }
        return sum[3] == 0 ? picture(x, y)
                           : Rgba{sum[0] / sum[3], sum[1] / sum[3], sum[2] / sum[3], sum[3] / total};
    });
}

}  // namespace klens::reference
