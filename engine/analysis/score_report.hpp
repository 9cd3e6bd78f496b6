#pragma once

#include "analysis/metric.hpp"
#include "analysis/trial.hpp"

// Scores to take away, as CSV or as a web page.
namespace klens {

struct ScoreRow {
    std::string label;
    std::string settings;  ///< As SPECs. A row without any is not timed.
    std::optional<Metrics> scores;
    std::optional<Milliseconds> time;
    std::string error;
    /// `data:` URLs of the two sides of its wipe; empty for a row without one.
    std::string reference_url;
    std::string picture_url;
    Size size;  ///< Of those.
};

/// Of a picture as it looks on screen, at 8 bits.
std::string display_url(const Image& image);

/// Of five runs.
Milliseconds median_kernel_time(const std::shared_ptr<KernelCache>& kernels, const View& view);

/// A header, and a line for each row.
std::string scores_csv(std::span<const ScoreRow> rows);

struct ScoreReport {
    std::string title;
    std::string reference;  ///< Its name.
    std::string device;
    std::optional<Rect> region;
    Metric metric = Metric::Psnr;  ///< That the rows are ranked by.
    std::vector<ScoreRow> rows;
    std::vector<Trial> candidates;  ///< Further points for the plot.
};

/// One page that needs no other file: the ranking, quality against time, and a wipe for each row.
std::string report_html(ScoreReport report);

/// Renders `views`, one for each row of `report`, and gives each row its scores and time where it lacks them,
/// and if `with_wipes` its pictures. A failure goes into its row. Throws Cancelled.
void complete_report(ScoreReport& report, const View& reference, std::span<const View> views,
                     const std::shared_ptr<KernelCache>& kernels, bool with_wipes = true,
                     const std::function<bool()>& cancelled = {});

}  // namespace klens
