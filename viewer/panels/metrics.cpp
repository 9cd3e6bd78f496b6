#include <fmt/format.h>

#include "model/edits.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

void figure(Ui& ui, std::string_view name, const std::string& value, std::string_view help) {
    text(name, colour::dim);
    tooltip(ui, help);
    ImGui::SameLine();
    right_aligned(value);
}

void draw_figures(Ui& ui, const Frame& frame) {
    if (!frame.metrics) {
        const Size left = frame.shape(0).size;
        const Size right = frame.shape(1).size;
        wrapped(fmt::format("The sides differ in size: {}x{} and {}x{}.", left.width, left.height,
                            right.width, right.height),
                colour::warning);
        return;
    }
    const Metrics& metrics = *frame.metrics;
    figure(ui, "PSNR", format_score(metrics, Metric::Psnr), "Over R, G and B. Higher is better.");
    figure(ui, "SSIM", format_score(metrics, Metric::Ssim),
           "11x11 Gaussian window, sigma 1.5, mean over R, G and B. 1 is equal.");
    figure(ui, "FLIP", format_score(metrics, Metric::Flip),
           "The mean difference as people see it, from 0 for none to 1. Key 6 shows its map.");
    figure(ui, "Pixels that differ", std::to_string(metrics.differing_pixels), "In any channel, alpha too.");
    figure(ui, "Largest", metrics.max_diff_text(), "The largest difference in any channel.");
    ImGui::Spacing();
    draw_region_button(ui);
    ImGui::SameLine();
    if (metrics.max_diff == 0) {
        text("Identical", colour::good);
        return;
    }
    if (button(ui, "Worst pixel")) jump_to_worst_pixel(ui.model);
    tooltip(ui, fmt::format("Zoom in on it, at {}, {} (W)", metrics.worst_x, metrics.worst_y));
}

void draw_watched_figures(Ui& ui, const WatchedValues& values) {
    for (const auto& [name, levels] :
         {std::pair("Least", values.extremes.least), {"Most", values.extremes.most}}) {
        figure(ui, name,
               values.extremes.chroma == 0
                   ? fmt::format("{:.6g}", levels[0])
                   : fmt::format("{:.3g}, {:.3g}, {:.3g}", levels[0], levels[1], levels[2]),
               "Of the finite values. A pixel with no value counts as 0.");
    }
    figure(ui, "NaN or infinite", std::to_string(values.histogram.not_finite), "Pixels");
}

/// The scale that shows the bulk of both histograms. Clipped blacks and whites may tower over it.
double histogram_ceiling(const std::vector<Histogram>& histograms) {
    std::uint32_t tallest = 1;
    for (const Histogram& histogram : histograms) {
        for (const auto& levels : histogram.levels)
            tallest = std::max(tallest, *std::max_element(levels.begin() + 1, levels.end() - 1));
    }
    return tallest;
}

/// Levels along the foot, and the count at the top.
void draw_histogram_axes(const Ui& ui, ImVec2 corner, ImVec2 end, Depth depth, Range range, double ceiling) {
    ImDrawList& list = *ImGui::GetWindowDrawList();
    const FontScope small(ui.fonts.small);
    for (const float share : {0.0F, 0.5F, 1.0F}) {
        const double value = std::lerp(range.min, range.max, share);
        const std::string levels = format_pixel({value, 0, 0, 0}, depth);
        // Four digits would not tell 1000.01 from 1000.05.
        const bool is_narrow = depth == Depth::F32 && range.max - range.min < 0.01 * std::abs(range.max);
        const std::string label =
            is_narrow ? fmt::format("{:.7g}", value) : levels.substr(0, levels.find(' '));
        const float x = std::round(std::lerp(corner.x, end.x - 1, share));
        list.AddLine({x, corner.y}, {x, end.y}, colour::card);
        list.AddText({std::round(x - share * text_width(label)), end.y + ui.points(1)}, colour::dim,
                     label.c_str());
    }
    const std::string count = fmt::format("{:.0f} pixels", ceiling);
    if (end.y - corner.y > ui.points(50))
        list.AddText({corner.x + ui.points(3), corner.y + ui.points(1)}, colour::dim, count.c_str());
}

void draw_histogram(Ui& ui, std::string_view title, const Histogram& histogram, double ceiling, Depth depth,
                    ImVec2 size) {
    const float width = size.x;
    static constexpr std::array tints{IM_COL32(255, 100, 90, 255), IM_COL32(100, 220, 110, 255),
                                      IM_COL32(100, 150, 255, 255)};
    ImGui::BeginGroup();
    const bool clean = histogram.not_finite == 0;
    fitted(ui,
           clean ? std::string(title) : fmt::format("{} NaN or infinite: {}", histogram.not_finite, title),
           clean ? colour::dim : colour::warning, width);
    ImGui::Dummy({width, std::max(size.y - ImGui::GetTextLineHeightWithSpacing(), ui.points(20))});
    const ImVec2 corner = ImGui::GetItemRectMin();
    const ImVec2 end{ImGui::GetItemRectMax().x, ImGui::GetItemRectMax().y - ui.points(15)};
    ImDrawList& list = *ImGui::GetWindowDrawList();
    list.AddRectFilled(corner, end, colour::canvas);
    draw_histogram_axes(ui, corner, end, depth, histogram.range, ceiling);
    const Channel only = ui.model.view.display.channel;
    for (std::size_t c = 0; c < tints.size(); ++c) {
        if (only != Channel::All && only != Channel::Alpha && static_cast<std::size_t>(only) != c + 1)
            continue;
        const auto& levels = histogram.levels.at(c);
        for (std::size_t level = 0; level < levels.size(); ++level) {
            const auto share = static_cast<float>(std::sqrt(std::min(levels.at(level) / ceiling, 1.0)));
            list.PathLineTo({std::lerp(corner.x + 1, end.x - 1, static_cast<float>(level) / 255),
                             std::lerp(end.y - 1, corner.y + 2, share)});
        }
        list.PathStroke(tints.at(c), 0, ui.scale);
    }
    tooltip(ui, "Pixels at each level, in the whole picture. The height is the square root of the count.");
    ImGui::EndGroup();
}

}  // namespace

void draw_metrics(Ui& ui) {
    const std::shared_ptr<const Frame> frame = ui.model.results.frame;
    if (ui.model.view.mode == Mode::Grid) {
        wrapped("Metrics compare two sides. The grid's scores are on its tiles and under Ranking (Q).",
                colour::dim);
        return;
    }
    if (frame && !frame->pyramids.empty()) {
        wrapped("This picture is shown in tiles, and is too large to measure here.", colour::dim);
        return;
    }
    if (!frame || frame->histograms.empty()) {
        wrapped(frame && !frame->error.empty() ? "Nothing to measure." : "Measuring...", colour::dim);
        return;
    }
    ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {ImGui::GetStyle().ItemSpacing.x, ui.points(3)});
    if (ImGui::BeginChild("figures", {ui.points(180), 0}))
        frame->request.panes[0].watched ? draw_watched_figures(ui, *frame->request.panes[0].watched)
                                        : draw_figures(ui, *frame);
    ImGui::EndChild();
    const float gap = ui.points(10);
    ImGui::SameLine(0, gap);
    const ImVec2 room = ImGui::GetContentRegionAvail();
    const bool stacked = room.x < ui.points(280);
    const ImVec2 size{stacked ? room.x : std::floor((room.x - gap) / 2),
                      stacked ? std::floor((room.y - ui.points(3)) / 2) : room.y};
    ImGui::BeginGroup();
    for (const std::size_t side : {0, 1}) {
        if (side == 1 && !stacked) ImGui::SameLine(0, gap);
        const PaneRequest& pane = frame->request.panes[side];
        const Histogram& histogram = pane.watched ? pane.watched->histogram : frame->histograms[side];
        draw_histogram(ui, pane.label, histogram,
                       histogram_ceiling(pane.watched ? std::vector{histogram} : frame->histograms),
                       frame->shape(side).depth, size);
    }
    ImGui::EndGroup();
    ImGui::PopStyleVar();
}

}  // namespace klens
