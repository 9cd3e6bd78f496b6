#pragma once

#include "analysis/metric.hpp"
#include "analysis/trial.hpp"

namespace klens {

/// One axis of a plot, in the viewer or in a report.
class PlotAxis {
public:
    struct Tick {
        double place = 0;
        std::string label;
    };

    /// Covers the finite ones of `values`, with a margin. A logarithmic axis ignores those that are not
    /// positive.
    PlotAxis(std::vector<double> values, bool logarithmic);

    /// From 0 to 1. Values outside lie at the ends.
    [[nodiscard]] double place(double value) const;
    /// At round values; at most about `count`.
    [[nodiscard]] std::vector<Tick> ticks(double count) const;

private:
    bool logarithmic_;
    double least_ = 0;  ///< These two are logarithms on such an axis.
    double most_ = 1;
};

using TrialFigure = std::function<double(const Trial&)>;

/// In milliseconds, logarithmic. Both leave out trials that failed.
PlotAxis time_axis(std::span<const Trial> trials);
/// Covers the `score` of the first `shown` trials. Of the others it leaves out the worst quarter, and any
/// that are worse than all of several shown: a search's bad guesses would squeeze what matters into a line.
PlotAxis quality_axis(std::span<const Trial> trials, std::size_t shown, const TrialFigure& merit,
                      const TrialFigure& score);

/// For example "PSNR, dB (higher is better)".
std::string axis_title(Metric metric);

}  // namespace klens
