#include <fmt/format.h>

#include "analysis/plot_axis.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

struct PlotArea {
    ImVec2 origin;
    ImVec2 far;  ///< The top right corner.

    [[nodiscard]] ImVec2 at(double across, double up) const {
        return {std::round(std::lerp(origin.x, far.x, static_cast<float>(across))),
                std::round(std::lerp(origin.y, far.y, static_cast<float>(up)))};
    }
};

void write_at(ImVec2 at, float pivot, const std::string& words, ImU32 tint = colour::dim) {
    ImGui::GetWindowDrawList()->AddText({std::round(at.x - pivot * text_width(words)), std::round(at.y)},
                                        tint, words.c_str());
}

void draw_axes(Ui& ui, const PlotArea& area, const PlotAxis& across, const PlotAxis& up,
               const std::string& title) {
    ImDrawList& list = *ImGui::GetWindowDrawList();
    const float line = ImGui::GetTextLineHeight();
    list.AddRectFilled({area.origin.x, area.far.y}, {area.far.x, area.origin.y}, colour::canvas);
    const std::string unit = "time, ms";
    const float below = area.origin.y + ui.points(3);
    write_at({area.far.x, below}, 1, unit);
    for (const PlotAxis::Tick& tick : across.ticks((area.far.x - area.origin.x) / ui.points(60))) {
        const ImVec2 foot = area.at(tick.place, 0);
        list.AddLine(foot, {foot.x, area.far.y}, colour::card);
        if (foot.x + text_width(tick.label) / 2 + ui.points(6) < area.far.x - text_width(unit))
            write_at({foot.x, below}, 0.5, tick.label);
    }
    for (const PlotAxis::Tick& tick : up.ticks((area.origin.y - area.far.y) / (2 * line))) {
        const ImVec2 foot = area.at(0, tick.place);
        list.AddLine(foot, {area.far.x, foot.y}, colour::card);
        write_at({foot.x - ui.points(5), foot.y - line / 2}, 1, tick.label);
    }
    write_at({area.origin.x, area.far.y - line - ui.points(2)}, 0, title);
    write_at({area.far.x, area.far.y - line - ui.points(2)}, 1, "front", colour::good);
    ui.captions.push_back(title);
}

/// Each goes to the first side of its point that is free, or is left out.
void draw_labels(Ui& ui, const PlotArea& area, const TrialPlot& plot,
                 const std::function<ImVec2(std::size_t)>& place) {
    const float line = ImGui::GetTextLineHeight();
    const float gap = ui.points(7);
    std::vector<std::array<ImVec2, 2>> taken;
    for (const auto& [index, label] : plot.labels) {
        const ImVec2 at = place(index);
        const std::string words = elided(label, ui.points(130));
        const float width = text_width(words);
        for (const ImVec2 corner :
             {ImVec2(at.x + gap, at.y - line / 2), ImVec2(at.x - gap - width, at.y - line / 2),
              ImVec2(at.x - width / 2, at.y - gap / 2 - line), ImVec2(at.x - width / 2, at.y + gap / 2)}) {
            const ImVec2 end{corner.x + width, corner.y + line};
            const bool collides = std::ranges::any_of(taken, [&](const auto& box) {
                return corner.x < box[1].x && end.x > box[0].x && corner.y < box[1].y && end.y > box[0].y;
            });
            if (collides || corner.x < area.origin.x || end.x > area.far.x ||
                corner.y < area.far.y - gap / 2 || end.y > area.origin.y + gap / 2)
                continue;
            taken.push_back({corner, end});
            ImGui::GetWindowDrawList()->AddRectFilled(corner, end, colour::shade);
            write_at(corner, 0, words, plot.tint(index));
            break;
        }
    }
}

}  // namespace

std::optional<std::size_t> draw_trial_plot(Ui& ui, ImVec2 size, const TrialPlot& plot) {
    const bool clicked = ImGui::InvisibleButton("plot", {std::max(size.x, 1.0F), size.y});
    const FontScope small(ui.fonts.small);
    const ImVec2 corner = ImGui::GetItemRectMin();
    const ImVec2 end = ImGui::GetItemRectMax();
    const float line = ImGui::GetTextLineHeight();
    const PlotArea area{{corner.x + ui.points(42), end.y - line - ui.points(4)},
                        {end.x - ui.points(2), corner.y + line + ui.points(2)}};

    const TrialFigure score = [&](const Trial& trial) {
        if (!plot.metric) return 255 * trial.difference.rms;
        return trial.scores ? score_of(*trial.scores, *plot.metric).value_or(NAN) : NAN;
    };
    const TrialFigure merit = [&](const Trial& trial) {
        return plot.metric ? merit_of(trial.scores, *plot.metric) : -score(trial);
    };
    const PlotAxis across = time_axis(plot.trials);
    const PlotAxis up = quality_axis(plot.trials, plot.labels.size(), merit, score);
    draw_axes(ui, area, across, up, plot.metric ? axis_title(*plot.metric) : "RMS error, of 255");
    const auto place = [&](std::size_t i) {
        return area.at(across.place(plot.trials[i].time.count()), up.place(score(plot.trials[i])));
    };

    ImDrawList& list = *ImGui::GetWindowDrawList();
    for (const std::size_t i : pareto_front(plot.trials, merit)) list.PathLineTo(place(i));
    list.PathStroke(colour::good, 0, ui.points(2));
    const ImVec2 mouse = ImGui::GetIO().MousePos;
    std::optional<std::size_t> nearest;
    float reach = ImGui::IsItemHovered() ? ui.points(12) : 0;
    for (std::size_t i = plot.trials.size(); i-- > 0;) {
        if (!plot.trials[i].error.empty()) continue;
        const ImVec2 at = place(i);
        const bool is_major = i < plot.labels.size() || plot.trials.size() < 50;
        list.AddCircleFilled(at, (is_major ? 4 : 1.6F) * ui.scale, plot.tint(i), is_major ? 16 : 6);
        if (is_major)
            ui.landmarks[fmt::format("trial:{}", i)] = {static_cast<int>(at.x), static_cast<int>(at.y), 1, 1};
        if (const float distance = std::hypot(mouse.x - at.x, mouse.y - at.y);
            distance <= reach && reach > 0) {
            reach = std::max(distance, 0.1F);
            nearest = i;
        }
    }
    draw_labels(ui, area, plot, place);
    for (const std::optional<std::size_t> ringed : {plot.ringed, nearest}) {
        if (ringed) list.AddCircle(place(*ringed), ui.points(7), colour::text, 0, ui.scale);
    }
    if (!nearest) return std::nullopt;
    const Trial& trial = plot.trials[*nearest];
    tooltip(ui, fmt::format("{}\n{}, {}", trial.label, format_time(trial.time),
                            plot.metric && trial.scores ? format_score(*trial.scores, *plot.metric)
                                                        : trial.difference.text()));
    return clicked ? nearest : std::nullopt;
}

}  // namespace klens
