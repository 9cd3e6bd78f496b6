#include <algorithm>
#include <cmath>

#include "reference/reference.hpp"

namespace klens::reference {

Picture bilateral(const Picture& picture, const Settings& settings, bool per_channel) {
    const int radius = settings.whole("radius");
    const double sigma_space = settings["sigma_space"];
    const double sigma_range = settings["sigma_range"];
    return picture.with_colour([&](int x, int y, int c) {
        const Rgba& centre = picture(x, y);
        if (centre[3] == 0) return centre[c];
        double sum = 0;
        double total = 0;
        for (int dy = -radius; dy <= radius; ++dy) {
            for (int dx = -radius; dx <= radius; ++dx) {
                const double distance = std::sqrt(dx * dx + dy * dy);
                if (!per_channel && distance > radius) continue;
                const Rgba& p = picture(x + dx, y + dy);
                const double joint =
                    std::abs(p[0] - centre[0]) + std::abs(p[1] - centre[1]) + std::abs(p[2] - centre[2]);
                const double weight = p[3] * bell(distance, sigma_space) *
                                      bell(per_channel ? p[c] - centre[c] : joint, sigma_range);
                sum += weight * p[c];
                total += weight;
            }
        }
        return sum / total;
    });
}

namespace {

Picture any_bilateral(const Picture& picture, const Settings& settings) {
    return bilateral(picture, settings, settings.text("mode") == "channel");
}

Picture gaussian(const Picture& picture, const Settings& settings) {
    return blurred(picture, bell_profile(settings["sigma"], 3));
}

Picture box(const Picture& picture, const Settings& settings) {
    return blurred(picture, std::vector<double>(settings.whole("radius") + 1, 1));
}

Picture median(const Picture& picture, const Settings& settings) {
    const int radius = settings.whole("radius");
    return picture.with([&](int x, int y) {
        Rgba middle{};
        for (int c = 0; c < 4; ++c) {
            std::vector<double> values;
            for (int dy = -radius; dy <= radius; ++dy) {
                for (int dx = -radius; dx <= radius; ++dx)
                    values.push_back(premultiplied(picture(x + dx, y + dy))[c]);
            }
            std::ranges::sort(values);
            middle[c] = values[values.size() / 2];
        }
        for (int c = 0; c < 3; ++c) middle[c] = middle[3] == 0 ? picture(x, y)[c] : middle[c] / middle[3];
        return middle;
    });
}

Picture guided(const Picture& picture, const Settings& settings) {
    const std::vector<double> window(settings.whole("radius") + 1, 1);
    const double epsilon = std::pow(settings["strength"], 2);
    const Picture mean = blurred(picture, window);
    const Picture mean_square = blurred(
        picture.with_colour([&](int x, int y, int c) { return std::pow(picture(x, y)[c], 2); }), window);
    const Picture opaque = picture.with([](int, int) { return Rgba{0, 0, 0, 1}; });
    const Picture slope = opaque.with_colour([&](int x, int y, int c) {
        const double variance = mean_square(x, y)[c] - std::pow(mean(x, y)[c], 2);
        return variance / (variance + epsilon);
    });
    const Picture offset =
        opaque.with_colour([&](int x, int y, int c) { return (1 - slope(x, y)[c]) * mean(x, y)[c]; });
    const Picture a = blurred(slope, window);
    const Picture b = blurred(offset, window);
    return picture.with_colour([&](int x, int y, int c) {
        return picture(x, y)[3] == 0 ? picture(x, y)[c] : a(x, y)[c] * picture(x, y)[c] + b(x, y)[c];
    });
}

/// The mean colour of a square, with the sum of the channels' variances in place of alpha.
Rgba square_statistics(const Picture& picture, int left, int top, int side) {
    Rgba sum{};
    double squares = 0;
    for (int i = 0; i < side * side; ++i) {
        const Rgba& p = picture(left + i % side, top + i / side);
        for (int c = 0; c < 4; ++c) sum[c] += premultiplied(p)[c];
        squares += p[3] * (p[0] * p[0] + p[1] * p[1] + p[2] * p[2]);
    }
    const Rgba mean{sum[0] / sum[3], sum[1] / sum[3], sum[2] / sum[3]};
    return {mean[0], mean[1], mean[2],
            squares / sum[3] - mean[0] * mean[0] - mean[1] * mean[1] - mean[2] * mean[2]};
}

Picture kuwahara(const Picture& picture, const Settings& settings) {
    const int radius = settings.whole("radius");
    const double hardness = settings["hardness"];
    return picture.with([&](int x, int y) {
        if (picture(x, y)[3] == 0) return picture(x, y);
        Rgba sum{};
        for (int quadrant = 0; quadrant < 4; ++quadrant) {
            const Rgba square =
                square_statistics(picture, x - quadrant % 2 * radius, y - quadrant / 2 * radius, radius + 1);
            const double weight = std::pow(square[3] + 0.0001, -hardness);
            for (int c = 0; c < 4; ++c) sum[c] += weight * (c < 3 ? square[c] : 1);
        }
        return Rgba{sum[0] / sum[3], sum[1] / sum[3], sum[2] / sum[3], picture(x, y)[3]};
    });
}

double patch_distance(const Picture& picture, int x, int y, int dx, int dy, int patch) {
    double sum = 0;
    for (int v = y - patch; v <= y + patch; ++v) {
        for (int u = x - patch; u <= x + patch; ++u) {
            const Rgba& p = picture(u, v);
            const Rgba& q = picture(u + dx, v + dy);
            for (int c = 0; c < 3; ++c) sum += (p[c] * p[3] - q[c] * q[3]) * (p[c] * p[3] - q[c] * q[3]);
        }
    }
    return sum / (3 * (2 * patch + 1) * (2 * patch + 1));
}

Picture nlmeans(const Picture& picture, const Settings& settings) {
    const int patch = settings.whole("patch");
    const int search = settings.whole("search");
    const double strength = settings["strength"];
    return picture.with([&](int x, int y) {
        if (picture(x, y)[3] == 0) return picture(x, y);
        Rgba sum{};
        for (int dy = -search; dy <= search; ++dy) {
            for (int dx = -search; dx <= search; ++dx) {
                const double weight =
                    std::exp(-patch_distance(picture, x, y, dx, dy, patch) / (strength * strength));
                for (int c = 0; c < 4; ++c) sum[c] += weight * premultiplied(picture(x + dx, y + dy))[c];
            }
        }
        return Rgba{sum[0] / sum[3], sum[1] / sum[3], sum[2] / sum[3], picture(x, y)[3]};
    });
}

/// One channel's bilateral grid. Each node is worked out from the pixels directly, with no passes.
class Grid {
public:
    Grid(const Picture& picture, int channel, double sigma_space, double sigma_range)
        : picture_(picture),
          channel_(channel),
          cell_(std::min(static_cast<int>(sigma_space), 24)),
          steps_(static_cast<int>(std::ceil(1 / sigma_range))),
          cells_{(picture.size.width + cell_ - 1) / cell_, (picture.size.height + cell_ - 1) / cell_},
          reach_(static_cast<int>(std::ceil(2.5 * sigma_space / cell_))),
          cell_sigma_(std::sqrt(std::pow(sigma_space / cell_, 2) - 0.25)),
          level_sigma_(std::sqrt(std::pow(sigma_range * steps_, 2) - 0.25)) {}

    double read(int x, int y, double value) {
        const std::array position{std::clamp((x + 0.5) / cell_ - 0.5, 0.0, cells_.width - 1.0),
                                  std::clamp((y + 0.5) / cell_ - 0.5, 0.0, cells_.height - 1.0),
                                  value * steps_};
        double sum = 0;
        for (int corner = 0; corner < 8; ++corner) {
            std::array<int, 3> at{};
            double share = 1;
            for (int axis = 0; axis < 3; ++axis) {
                at.at(axis) = static_cast<int>(position.at(axis)) + (corner >> axis & 1);
                share *= 1 - std::abs(position.at(axis) - at.at(axis));
            }
            if (share <= 0) continue;
            if (!nodes_.contains(at)) nodes_[at] = node(at[0], at[1], at[2]);
            sum += share * nodes_[at];
        }
        return sum;
    }

private:
    [[nodiscard]] double nearness(double value, int level) const {
        double weight = 0;
        for (int other = std::max(level - 3, 0); other <= std::min(level + 3, steps_); ++other)
            weight += std::max(1 - std::abs(value * steps_ - other), 0.0) * bell(other - level, level_sigma_);
        return weight;
    }

    [[nodiscard]] double node(int column, int row, int level) const {
        std::map<std::pair<int, int>, double> cells;
        for (int dy = -reach_; dy <= reach_; ++dy) {
            for (int dx = -reach_; dx <= reach_; ++dx) {
                cells[{std::clamp(column + dx, 0, cells_.width - 1),
                       std::clamp(row + dy, 0, cells_.height - 1)}] += bell(std::hypot(dx, dy), cell_sigma_);
            }
        }
        double sum = 0;
        double total = 0;
        for (const auto& [cell, cell_weight] : cells) {
            for (int i = 0; i < cell_ * cell_; ++i) {
                const Rgba& p = picture_(cell.first * cell_ + i % cell_, cell.second * cell_ + i / cell_);
                const double value = std::clamp(p[channel_], 0.0, 1.0);
                if (std::abs(value * steps_ - level) >= 4) continue;
                const double weight = cell_weight * p[3] * nearness(value, level);
                sum += weight * value;
                total += weight;
            }
        }
        return sum / total;
    }

    const Picture& picture_;
    int channel_;
    int cell_;
    int steps_;
    Size cells_;
    int reach_;
    double cell_sigma_;
    double level_sigma_;
    std::map<std::array<int, 3>, double> nodes_;
};

Picture bilateral_fast(const Picture& picture, const Settings& settings) {
    const auto grid_of = [&](int c) {
        return Grid(picture, c, settings["sigma_space"], settings["sigma_range"]);
    };
    std::array grids{grid_of(0), grid_of(1), grid_of(2)};
    return picture.with_colour([&](int x, int y, int c) {
        const double value = picture(x, y)[c];
        const double inside = std::clamp(value, 0.0, 1.0);
        return picture(x, y)[3] == 0 ? value : value - inside + grids.at(c).read(x, y, inside);
    });
}

}  // namespace

Definitions smoothing_definitions() {
    return {{"bilateral", any_bilateral},
            {"bilateral_fast", bilateral_fast},
            {"box", box},
            {"gaussian", gaussian},
            {"guided", guided},
            {"kuwahara", kuwahara},
            {"median", median},
            {"nlmeans", nlmeans}};
}

}  // namespace klens::reference
