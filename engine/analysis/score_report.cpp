#include "analysis/score_report.hpp"

#include <fmt/format.h>

#include "image/display.hpp"
#include "image/encode.hpp"
#include "pipeline/tiles.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

void complete_row(ScoreRow& row, const View& view, const Surface& reference, const ScoreReport& report,
                  const std::shared_ptr<KernelCache>& kernels, bool with_wipes) {
    const Image result = render(kernels, view).picture;
    if (!row.scores)
        row.scores = Analyzer(kernels).compare(reference, Transfers(kernels->context()).upload(result),
                                               {report.region, true});
    if (with_wipes) row.picture_url = display_url(result);
    row.size = result.size();
    if (!row.time && !row.settings.empty() && !view.chain.empty())
        row.time = median_kernel_time(kernels, view);
}

}  // namespace

Milliseconds median_kernel_time(const std::shared_ptr<KernelCache>& kernels, const View& view) {
    Runner runner(kernels);
    runner.load(*view.picture);
    kernels->wait_until_idle();
    std::vector<Milliseconds> times(5);
    for (Milliseconds& time : times)
        time = runner.run(view.chain, {.recompute = true, .moment = view.moment}).kernel_time();
    return median(times);
}

std::string display_url(const Image& image) {
    return png_data_url(encoded_for_display(image, Depth::U8));
}

std::string scores_csv(std::span<const ScoreRow> rows) {
    const auto number = [](std::optional<double> value) {
        return value ? fmt::format("{:.6f}", *value) : "";
    };
    std::string csv = "name,settings,psnr_db,ssim,flip,max_diff,differing_pixels,kernel_ms,error\r\n";
    for (const ScoreRow& row : rows) {
        csv += fmt::format("{},{},", csv_text(row.label), csv_text(row.settings));
        for (const Metric metric : all_metrics)
            csv += number(row.scores ? score_of(*row.scores, metric) : std::nullopt) + ',';
        csv +=
            row.scores ? fmt::format("{:.6g},{},", row.scores->max_diff, row.scores->differing_pixels) : ",,";
        csv += fmt::format("{},{}\r\n", row.time ? number(row.time->count()) : "", csv_text(row.error));
    }
    return csv;
}

void complete_report(ScoreReport& report, const View& reference, std::span<const View> views,
                     const std::shared_ptr<KernelCache>& kernels, bool with_wipes,
                     const std::function<bool()>& cancelled) {
    const Image clean = render(kernels, reference).picture;
    const Surface surface = Transfers(kernels->context()).upload(clean);
    const std::string url = with_wipes ? display_url(clean) : "";
    report.device = kernels->context().device.name;
    for (std::size_t i = 0; i < views.size(); ++i) {
        if (cancelled && cancelled()) throw Cancelled();
        ScoreRow& row = report.rows.at(i);
        // What has failed before may have crashed.
        if (!row.error.empty()) continue;
        try {
            complete_row(row, views[i], surface, report, kernels, with_wipes);
            row.reference_url = url;
        } catch (const Error& error) {
            if (kernels->context().is_lost()) throw;
            row.error = error.what();
        }
    }
}

}  // namespace klens
