#include <fmt/format.h>

#include "analysis/fit.hpp"
#include "analysis/plot_axis.hpp"
#include "analysis/score_report.hpp"
#include "support/embedded.hpp"

#include "support/text.hpp"

namespace klens {
namespace {

std::string html_text(std::string_view text) {
    std::string escaped;
    for (const char c : text) {
        const bool is_markup = std::string_view("&<>\"'").find(c) != std::string_view::npos;
        escaped += is_markup ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
    }
    return escaped;
}

std::string time_text(const ScoreRow& row) {
    return row.time ? format_time(*row.time) : "";
}

std::string ranking_table(const ScoreReport& report, bool timed) {
    std::string html = fmt::format(
        "<table>\n<tr><th>#</th><th class=name>Name</th><th>PSNR</th><th>SSIM</th><th>FLIP</th><th>Differing "
        "pixels</th>{}</tr>\n",
        timed ? "<th>Kernel time</th>" : "");
    for (const ScoreRow& row : report.rows) {
        const std::ptrdiff_t rank = &row - report.rows.data() + 1;
        const std::string name = row.picture_url.empty()
                                     ? html_text(row.label)
                                     : fmt::format("<a href=\"#row{}\">{}</a>", rank, html_text(row.label));
        html += fmt::format("<tr><td>{}</td><td class=name>{} <code>{}</code></td>",
                            row.scores ? std::to_string(rank) : "", name,
                            row.settings == row.label ? "" : html_text(row.settings));
        if (!row.scores) {
            html += fmt::format("<td class=\"name error\" colspan=5>{}</td></tr>\n", html_text(row.error));
            continue;
        }
        for (const Metric metric : all_metrics) {
            const bool best =
                report.rows.size() > 1 && std::ranges::none_of(report.rows, [&](const ScoreRow& other) {
                    return merit_of(other.scores, metric) > merit_of(row.scores, metric);
                });
            html +=
                fmt::format("<td{}>{}</td>", best ? " class=best" : "", format_score(*row.scores, metric));
        }
        html += fmt::format("<td>{}</td>{}</tr>\n", row.scores->differing_pixels,
                            timed ? "<td>" + time_text(row) + "</td>" : "");
    }
    return html + "</table>\n";
}

/// Rows are numbered points. Candidates too far below the worst row to matter are left out.
std::string quality_plot(const ScoreReport& report) {
    const Metric metric = report.metric;
    const auto merit = [metric](const Trial& trial) { return merit_of(trial.scores, metric); };
    std::vector<Trial> points;
    std::vector<std::ptrdiff_t> ranks;
    for (const ScoreRow& row : report.rows) {
        if (!row.time || !row.scores || !score_of(*row.scores, metric)) continue;
        points.push_back({.label = row.label, .time = *row.time, .scores = row.scores});
        ranks.push_back(&row - report.rows.data() + 1);
    }
    std::ranges::copy_if(report.candidates, std::back_inserter(points), [&](const Trial& trial) {
        return trial.error.empty() && trial.scores && score_of(*trial.scores, metric);
    });
    if (points.size() < 2) return "";
    const std::vector<std::size_t> front = pareto_front(points, merit);
    const auto score = [metric](const Trial& trial) {
        return score_of(trial.scores.value(), metric).value();
    };
    const PlotAxis across = time_axis(points);
    const PlotAxis up = quality_axis(points, ranks.size(), merit, score);
    const auto x = [](double place) { return 70 + 710 * place; };
    const auto y = [](double place) { return 310 - 300 * place; };
    const auto at = [&](const Trial& trial) {
        return Point{x(across.place(trial.time.count())), y(up.place(score(trial)))};
    };

    std::string svg = "<h2>Quality against time</h2>\n<svg viewBox=\"0 0 800 360\" role=img>\n";
    for (const PlotAxis::Tick& tick : across.ticks(9))
        svg += fmt::format("<path class=rule d=\"M{0:.1f} 10V310\"/><text x={0:.1f} y=328>{1}</text>\n",
                           x(tick.place), tick.label);
    for (const PlotAxis::Tick& tick : up.ticks(7))
        svg +=
            fmt::format("<path class=rule d=\"M70 {0:.1f}H780\"/><text class=end x=62 y={1:.1f}>{2}</text>\n",
                        y(tick.place), y(tick.place) + 4, tick.label);
    svg += fmt::format(
        "<text x=425 y=352>Kernel time, ms</text><text transform=\"translate(14 160) "
        "rotate(-90)\">{}</text>\n",
        axis_title(metric));
    svg += "<polyline class=front points=\"";
    for (const std::size_t i : front) svg += fmt::format("{:.1f},{:.1f} ", at(points[i]).x, at(points[i]).y);
    svg += "\"/>\n";
    for (std::size_t i = points.size(); i-- > 0;) {
        const Trial& trial = points[i];
        const bool is_row = i < ranks.size();
        svg += fmt::format(
            "<circle class=\"{}\" cx={:.1f} cy={:.1f} r={}><title>{}: {}, {}</title></circle>\n",
            std::ranges::count(front, i) != 0 ? "on-front" : "", at(trial).x, at(trial).y, is_row ? 9 : 2.5,
            html_text(trial.label), format_score(trial.scores.value(), metric), format_time(trial.time));
        if (is_row)
            svg += fmt::format("<text class=rank x={:.1f} y={:.1f}>{}</text>\n", at(trial).x, at(trial).y + 4,
                               ranks[i]);
    }
    return svg +
           "</svg>\n<p>Numbers are ranks, and dots other settings that were tried; the worst of those lie on "
           "the edge. "
           "The green line is the front: nothing is both faster and better.</p>\n";
}

/// Pictures are styles, so that a reference is stored once however many wipes show it.
std::string wipes(const ScoreReport& report) {
    std::map<std::string_view, std::size_t> classes;
    std::string html;
    const auto class_of = [&](const std::string& url) {
        const auto [entry, is_new] = classes.try_emplace(url, classes.size());
        if (is_new)
            html += fmt::format("<style>.p{}{{background-image:url({})}}</style>\n", entry->second, url);
        return entry->second;
    };
    for (const ScoreRow& row : report.rows) {
        if (row.picture_url.empty() || !row.scores) continue;
        const std::size_t reference = class_of(row.reference_url);
        const std::size_t picture = class_of(row.picture_url);
        std::vector<std::string> figures;
        figures.reserve(all_metrics.size() + 1);
        for (const Metric metric : all_metrics)
            figures.push_back(fmt::format("{} {}", metric_name(metric), format_score(*row.scores, metric)));
        if (row.time) figures.push_back(time_text(row));
        html += fmt::format(
            "<figure id=row{0} style=\"--width:{1};--height:{2}\"><figcaption><b>{0}. {3}</b> "
            "{4}</figcaption>\n"
            "<div class=wipe><div class=p{5}></div><div class=\"left "
            "p{6}\"></div><span>{7}</span><span>{3}</span>"
            "<input type=range step=any aria-label=Wipe></div></figure>\n",
            &row - report.rows.data() + 1, row.size.width, row.size.height, html_text(row.label),
            join(figures, " &middot; "), picture, reference, html_text(report.reference));
    }
    return html.empty()
               ? ""
               : "<h2>Wipes</h2>\n<label>Zoom <select id=zoom><option value=0>Fit<option value=1>1:1<option "
                 "value=2>2:1<option value=4>4:1</select></label>\n<div class=wipes>\n" +
                     html + "</div>\n";
}

}  // namespace

std::string report_html(ScoreReport report) {
    std::ranges::stable_sort(report.rows, std::greater(),
                             [&](const ScoreRow& row) { return merit_of(row.scores, report.metric); });
    const bool timed =
        std::ranges::any_of(report.rows, [](const ScoreRow& row) { return row.time.has_value(); });
    std::string method =
        fmt::format("Scored against {}, and ranked by {}.", report.reference, metric_name(report.metric));
    if (const auto& part = report.region)
        method += fmt::format(" Only the {}x{} pixels from ({}, {}) count.", part->width, part->height,
                              part->x, part->y);
    method += " Higher PSNR and SSIM are better, and lower FLIP.";
    if (timed) method += fmt::format(" Times are medians of warm runs on {}.", report.device);
    const auto asset = [](std::string_view name) { return find_embedded(embedded_assets(), name).value(); };
    return fmt::format(
        "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n<meta name=viewport "
        "content=\"width=device-width\">\n"
        "<title>{0}</title>\n<style>\n{1}</style>\n<h1>{0}</h1>\n<p>{2}</p>\n{3}{4}{5}<script>\n{6}</"
        "script>\n</html>\n",
        html_text(report.title), asset("report.css"), html_text(method), ranking_table(report, timed),
        quality_plot(report), wipes(report), asset("report.js"));
}

}  // namespace klens
