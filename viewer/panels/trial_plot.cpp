#include <fmt/format.h>

#include "panels/widgets.hpp"

namespace klens {
namespace {

/// In steps of an 8-bit picture.
double error_of(const Trial& trial) {
    return 255 * trial.difference.rms;
}

/// 1, 2 or 5 times a power of ten, such that up to `count` of them reach `most`.
double tick_step(double most, double count) {
    const double power = std::pow(10, std::floor(std::log10(most / count)));
    for (const double factor : {1, 2, 5}) {
        if (factor * power * count >= most) return factor * power;
    }
    return 10 * power;
}

struct Axes {
    ImVec2 origin;
    ImVec2 far;  ///< The top right corner.
    double most_ms = 1e-6;
    double most_error = 0;

    [[nodiscard]] ImVec2 at(double ms, double error) const {
        return {std::round(std::lerp(origin.x, far.x, static_cast<float>(ms / most_ms))),
                std::round(std::lerp(origin.y, far.y, static_cast<float>(error / most_error)))};
    }
};

void draw_axes(const Ui& ui, const Axes& axes) {
    ImDrawList& list = *ImGui::GetWindowDrawList();
    const float line = ImGui::GetTextLineHeight();
    const auto write = [&](ImVec2 at, float pivot, const std::string& words) {
        list.AddText({std::round(at.x - pivot * text_width(words)), std::round(at.y)}, colour::dim,
                     words.c_str());
    };
    const double across =
        tick_step(axes.most_ms, std::max((axes.far.x - axes.origin.x) / ui.points(80), 1.0F));
    for (int i = 0; i * across <= axes.most_ms; ++i) {
        const ImVec2 foot = axes.at(i * across, 0);
        list.AddLine(foot, {foot.x, axes.far.y}, i == 0 ? colour::hovered : colour::card);
        write({foot.x, foot.y + ui.points(5)}, 0.5, fmt::format("{:.4g}{}", i * across, i == 0 ? "" : " ms"));
    }
    const double up =
        tick_step(axes.most_error, std::max((axes.origin.y - axes.far.y) / (1.5F * line), 1.0F));
    for (int i = 0; i * up <= axes.most_error; ++i) {
        const ImVec2 foot = axes.at(0, i * up);
        list.AddLine(foot, {axes.far.x, foot.y}, i == 0 ? colour::hovered : colour::card);
        write({foot.x - ui.points(7), foot.y - line / 2}, 1, fmt::format("{:.3g}", i * up));
    }
    write({axes.origin.x + ui.points(6), axes.far.y}, 0, "RMS error, of 255");
}

}  // namespace

ImU32 trial_tint(const StudyProgress& progress, std::size_t index) {
    if (progress.trials[index].rejected) return colour::error;
    if (index == 0) return colour::text;
    return index == progress.best ? colour::good : colour::accent;
}

void draw_trial_plot(Ui& ui, ImVec2 size) {
    const StudyProgress& progress = ui.model.results.study.progress;
    const bool clicked = ImGui::InvisibleButton("plot", size);
    const ImVec2 corner = ImGui::GetItemRectMin();
    const ImVec2 end = ImGui::GetItemRectMax();
    Axes axes{{corner.x + ui.points(40), end.y - ImGui::GetTextLineHeight() - ui.points(6)},
              {end.x - ui.points(24), corner.y + ui.points(6)}};
    for (const Trial& trial : progress.trials) {
        axes.most_ms = std::max(axes.most_ms, 1.08 * trial.time.count());
        axes.most_error = std::max(axes.most_error, 1.15 * error_of(trial));
    }
    if (axes.most_error == 0) axes.most_error = 1;
    draw_axes(ui, axes);

    ImDrawList& list = *ImGui::GetWindowDrawList();
    const ImVec2 mouse = ImGui::GetIO().MousePos;
    std::optional<std::size_t> nearest;
    float reach = ImGui::IsItemHovered() ? ui.points(12) : 0;
    const auto place = [&](std::size_t i) {
        return axes.at(progress.trials[i].time.count(), error_of(progress.trials[i]));
    };
    for (std::size_t i = 0; i < progress.trials.size(); ++i) {
        if (!progress.trials[i].error.empty()) continue;
        const ImVec2 at = place(i);
        list.AddCircleFilled(at, ui.points(4), trial_tint(progress, i));
        ui.landmarks[fmt::format("trial:{}", i)] = {static_cast<int>(at.x), static_cast<int>(at.y), 1, 1};
        if (const float distance = std::hypot(mouse.x - at.x, mouse.y - at.y); distance < reach) {
            reach = distance;
            nearest = i;
        }
    }
    for (const std::size_t on_top : {std::size_t{0}, progress.best})
        list.AddCircleFilled(place(on_top), ui.points(4), trial_tint(progress, on_top));
    for (const std::optional<std::size_t> ringed : {viewed_trial(ui.model), nearest}) {
        if (ringed) list.AddCircle(place(*ringed), ui.points(7), colour::text, 0, ui.scale);
    }
    if (!nearest) return;
    const Trial& trial = progress.trials[*nearest];
    tooltip(ui, fmt::format("{}\n{}, {}", trial.label, format_time(trial.time), trial.difference.text()));
    if (clicked) toggle_trial_view(ui.model, *nearest);
}

}  // namespace klens
