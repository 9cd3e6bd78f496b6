#include "analysis/metric.hpp"

#include <fmt/format.h>

#include <cmath>

namespace klens {

std::string_view metric_name(Metric metric) {
    constexpr std::array names{"PSNR", "SSIM", "FLIP"};
    return names.at(static_cast<std::size_t>(metric));
}

std::optional<double> score_of(const Metrics& metrics, Metric metric) {
    if (metric == Metric::Psnr) return metrics.psnr.value_or(HUGE_VAL);
    return metric == Metric::Ssim ? metrics.ssim : metrics.flip;
}

double merit_of(const std::optional<Metrics>& metrics, Metric metric) {
    const std::optional<double> score = metrics ? score_of(*metrics, metric) : std::nullopt;
    if (!score || std::isnan(*score)) return -HUGE_VAL;
    return metric == Metric::Flip ? -*score : *score;
}

std::string format_score(const Metrics& metrics, Metric metric) {
    const std::optional<double> score = score_of(metrics, metric);
    if (!score) return "none";
    if (metric != Metric::Psnr) return fmt::format("{:.4f}", *score);
    return std::isinf(*score) ? "equal" : fmt::format("{:.2f} dB", *score);
}

}  // namespace klens
