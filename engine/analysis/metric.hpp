#pragma once

#include "analysis/analyzer.hpp"

namespace klens {

/// What results are ranked by.
enum class Metric : std::uint8_t { Psnr, Ssim, Flip };

inline constexpr std::array all_metrics{Metric::Psnr, Metric::Ssim, Metric::Flip};

/// As in "PSNR". Flags and JSON have it in lower case.
std::string_view metric_name(Metric metric);

/// Unset if it was not measured. Equal pictures have an infinite PSNR.
std::optional<double> score_of(const Metrics& metrics, Metric metric);

/// The score, signed so that more is better. One that was not measured is worst.
double merit_of(const std::optional<Metrics>& metrics, Metric metric);

/// For example "31.52 dB" or "0.8731".
std::string format_score(const Metrics& metrics, Metric metric);

}  // namespace klens
