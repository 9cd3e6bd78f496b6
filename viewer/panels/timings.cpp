#include <fmt/format.h>

#include "model/edits.hpp"
#include "model/opening.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

void draw_history(Ui& ui, const PassStatistics& statistics) {
    constexpr std::size_t shown = 120;
    ImGui::Dummy({std::max(ImGui::GetContentRegionAvail().x, 1.0F), ImGui::GetTextLineHeight()});
    const std::span<const float> times =
        std::span(statistics.history_ms).last(std::min(statistics.history_ms.size(), shown));
    if (times.empty()) return;
    const float tallest = std::max(std::ranges::max(times), 1e-6F);
    const ImVec2 size = ImGui::GetItemRectSize();
    const ImVec2 end = ImGui::GetItemRectMax();
    const float step = std::min(size.x / static_cast<float>(times.size()), ui.points(8));
    for (std::size_t i = 0; i < times.size(); ++i) {
        const float x = end.x - step * static_cast<float>(times.size() - i);
        ImGui::GetWindowDrawList()->AddRectFilled({x, end.y - std::max(size.y * times[i] / tallest, 1.0F)},
                                                  {x + step, end.y}, colour::accent);
    }
    tooltip(ui, fmt::format("The last {} runs, from 0 to {}. The median and 95th percentile cover the {} "
                            "with the present settings.",
                            times.size(), format_time(Milliseconds(tallest)), statistics.runs));
}

/// At least two significant digits, without an exponent.
std::string rounded(double value) {
    return fmt::format(
        "{:.{}f}", value,
        value > 0 ? static_cast<int>(std::clamp(1 - std::floor(std::log10(value)), 0.0, 4.0)) : 0);
}

void number_cell(const std::string& content, ImU32 tint) {
    ImGui::TableNextColumn();
    right_aligned(content, tint);
}

void draw_pass_row(Ui& ui, const Update::Pass& pass, bool suspect, bool wide) {
    const Model& model = ui.model;
    const PassStatistics statistics = model.results.timings.statistics(pass);
    const ImU32 fresh_tint = suspect || pass.timing.provisional ? colour::warning : colour::text;
    const ImU32 tint = pass.timing.cached ? colour::dim : fresh_tint;
    ImGui::TableNextColumn();
    fitted(ui, pass.label, tint);
    number_cell(pass.timing.cached ? "cached" : format_time(pass.timing.duration()) + (suspect ? "?" : ""),
                tint);
    number_cell(format_time(statistics.median), tint);
    number_cell(format_time(statistics.p95), tint);

    const double seconds = std::chrono::duration<double>(statistics.median).count();
    const bool has_rate = seconds > 0 && !suspect && pass.timing.pixels != 0;
    const double bytes_a_second = has_rate ? static_cast<double>(pass.timing.bytes) / seconds : 0;
    if (wide)
        number_cell(has_rate ? rounded(static_cast<double>(pass.timing.pixels) / seconds / 1e6) : "", tint);
    const auto measured = model.results.copy_rates.find(model.results.frame->link.device.index);
    const double copy_rate =
        measured == model.results.copy_rates.end() || pass.other_device ? 0 : measured->second;
    std::string rate = rounded(bytes_a_second / 1e9);
    if (copy_rate > 0) rate += fmt::format(" ({}%)", rounded(100 * bytes_a_second / copy_rate));
    number_cell(has_rate ? rate : "", tint);
    if (copy_rate > 0)
        tooltip(
            ui,
            fmt::format(
                "Its pictures' bytes over its median time. A plain copy on this device moves {:.1f} GB/s.",
                copy_rate / 1e9));
    ImGui::TableNextColumn();
    draw_history(ui, statistics);
}

/// Everything that is not kernel time.
std::string host_summary(const TimingLog& log, const Update& update) {
    std::string summary = "Upload " + format_time(log.last_upload()) + " a picture";
    const auto add = [&](std::string_view name, Milliseconds time) {
        if (time != Milliseconds{}) summary += fmt::format("  \u00b7  {} {}", name, format_time(time));
    };
    add("sharing", update.transport.sharing);
    add("read-back", update.transport.read_back);
    add("to texture", update.transport.texture_upload);
    add("metrics", update.transport.analysis);
    add("building", update.transport.building);
    return summary;
}

void draw_timing_controls(Ui& ui) {
    Model& model = ui.model;
    ImGui::Checkbox("Rerun continuously", &model.view.continuous);
    mark(ui, "continuous");
    tooltip(ui, "Run every pass again and again, to gather statistics (Shift+R)");
    const Update* last = model.results.timings.last();
    const auto is_fused = [](const Update::Pass& pass) { return pass.timing.stages > 1; };
    if (model.view.apart || (last != nullptr && std::ranges::any_of(last->passes, is_fused))) {
        ImGui::SameLine(0, ui.points(16));
        ImGui::Checkbox("Unfused", &model.view.apart);
        mark(ui, "apart");
        tooltip(ui,
                "Neighbouring per-pixel filters are fused into one kernel. This runs and times each alone "
                "(Shift+T)");
    }
    const float exports = button_width("CSV") + button_width("Trace") + ImGui::GetStyle().ItemSpacing.x;
    const auto shared = model.results.timings.transport_cost(true);
    const auto copied = model.results.timings.transport_cost(false);
    if (shared && copied) {
        ImGui::SameLine(0, ui.points(16));
        fitted(ui,
               fmt::format("To the screen: shared {}, copied {}", format_time(*shared), format_time(*copied)),
               colour::good, ImGui::GetContentRegionAvail().x - exports - ui.points(8));
    }
    same_line_right(exports);
    if (button(ui, "CSV")) open_dialog(model, FilePurpose::ExportCsv);
    tooltip(ui, "Export the recent updates as CSV (Ctrl+E)");
    ImGui::SameLine();
    if (button(ui, "Trace")) open_dialog(model, FilePurpose::ExportTrace);
    tooltip(ui, "Export them as a Chrome trace, for Perfetto (Ctrl+T)");
}

}  // namespace

void draw_timings(Ui& ui) {
    draw_timing_controls(ui);
    const Update* update = ui.model.results.timings.last();
    if (update == nullptr) return;
    const bool wide = ImGui::GetContentRegionAvail().x > ui.points(600);
    std::vector<Column> columns{{"Pass"},           {"Last", 62, true},     {"Median", 62, true},
                                {"95th", 62, true}, {"Mpixel/s", 58, true}, {"GB/s (of copy)", 100, true},
                                {"History"}};
    if (ImGui::GetContentRegionAvail().x > ui.points(900)) columns.front().width_points = 240;
    if (!wide) columns.erase(columns.begin() + 4);
    if (begin_table(ui, fmt::format("passes {} {}", wide, columns.front().width_points).c_str(), columns,
                    -ImGui::GetTextLineHeightWithSpacing())) {
        for (const Update::Pass& pass : update->passes) draw_pass_row(ui, pass, update->times_suspect, wide);
        ImGui::EndTable();
    }
    fitted(ui, host_summary(ui.model.results.timings, *update), colour::dim);
}

}  // namespace klens
