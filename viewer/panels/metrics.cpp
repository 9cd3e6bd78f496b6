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
        const Size left = frame.textures[0]->size();
        const Size right = frame.textures[1]->size();
        wrapped(fmt::format("The sides differ in size: {}x{} and {}x{}.", left.width, left.height,
                            right.width, right.height),
                colour::warning);
        return;
    }
    const Metrics& metrics = *frame.metrics;
    figure(ui, "PSNR", metrics.psnr ? fmt::format("{:.2f} dB", *metrics.psnr) : "equal", "Over R, G and B.");
    figure(ui, "SSIM", metrics.ssim ? fmt::format("{:.4f}", *metrics.ssim) : "too small",
           "11x11 Gaussian window, sigma 1.5, mean over R, G and B.");
    figure(ui, "Largest difference", metrics.max_diff_text(), "In any channel, alpha too.");
    if (metrics.max_diff == 0) {
        text("The pixels are identical", colour::good);
        return;
    }
    if (button(ui, "Go to it")) jump_to_worst_pixel(ui.model);
    tooltip(ui, "Zoom in on the worst pixel (W)");
    ImGui::SameLine();
    text(fmt::format("at {}, {}", metrics.worst_x, metrics.worst_y), colour::dim);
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

void draw_histogram(Ui& ui, std::string_view title, const Histogram& histogram, double ceiling, float width) {
    static constexpr std::array tints{IM_COL32(255, 100, 90, 255), IM_COL32(100, 220, 110, 255),
                                      IM_COL32(100, 150, 255, 255)};
    ImGui::BeginGroup();
    const bool clean = histogram.not_finite == 0;
    fitted(ui,
           clean ? std::string(title) : fmt::format("{} NaN or infinite: {}", histogram.not_finite, title),
           clean ? colour::dim : colour::warning, width);
    ImGui::Dummy({width, std::max(ImGui::GetContentRegionAvail().y, 1.0F)});
    const ImVec2 corner = ImGui::GetItemRectMin();
    const ImVec2 end = ImGui::GetItemRectMax();
    ImDrawList& list = *ImGui::GetWindowDrawList();
    list.AddRectFilled(corner, end, colour::canvas);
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
    tooltip(ui, "Levels from 0 to 1; the height is the square root of the count.");
    ImGui::EndGroup();
}

}  // namespace

void draw_metrics(Ui& ui) {
    const std::shared_ptr<const Frame> frame = ui.model.results.frame;
    if (ui.model.view.mode == Mode::Grid) {
        wrapped("Metrics compare two sides. Adopt a tile, or choose another mode.", colour::dim);
        return;
    }
    if (!frame || frame->histograms.empty()) {
        wrapped(frame && !frame->error.empty() ? "Nothing to measure." : "Measuring...", colour::dim);
        return;
    }
    if (ImGui::BeginChild("figures", {text_width("Largest difference 65535/655"), 0}))
        draw_figures(ui, *frame);
    ImGui::EndChild();
    const float gap = ui.points(10);
    ImGui::SameLine(0, gap);
    const float width = std::floor((ImGui::GetContentRegionAvail().x - gap) / 2);
    for (const std::size_t side : {0, 1}) {
        draw_histogram(ui, frame->request.panes[side].label, frame->histograms[side],
                       histogram_ceiling(frame->histograms), width);
        ImGui::SameLine(0, gap);
    }
}

}  // namespace klens
