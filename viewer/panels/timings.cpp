#include <fmt/format.h>

#include "model/edits.hpp"
#include "model/graph_view.hpp"
#include "model/opening.hpp"
#include "model/panes.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

/// A line between the least and the most of its own runs, which are written beside it.
void draw_history(Ui& ui, const PassStatistics& statistics) {
    constexpr std::size_t shown = 60;
    const std::span<const float> times =
        std::span(statistics.history_ms).last(std::min(statistics.history_ms.size(), shown));
    if (times.size() < 2) {
        text(times.empty() ? "" : "one run", colour::dim);
        return;
    }
    const auto [least, most] = std::ranges::minmax(times);
    ImGui::Dummy({ImGui::GetContentRegionAvail().x, ImGui::GetTextLineHeight()});
    tooltip(ui,
            fmt::format(
                "The last {} runs. The median and 95th percentile cover the {} with the present settings.",
                times.size(), statistics.runs));
    const ImVec2 corner = ImGui::GetItemRectMin();
    const ImVec2 end = ImGui::GetItemRectMax();
    const FontScope small(ui.fonts.small);
    const std::string range = fmt::format("{:.3g}-{:.3g}", least, most);
    ImDrawList& list = *ImGui::GetWindowDrawList();
    list.AddText({std::round(end.x - text_width(range)), corner.y + ui.points(2)}, colour::dim,
                 range.c_str());
    for (std::size_t i = 0; i < times.size(); ++i) {
        const float height = most > least ? (times[i] - least) / (most - least) : 0.5F;
        list.PathLineTo({std::lerp(corner.x, end.x - ui.points(92),
                                   static_cast<float>(i) / static_cast<float>(times.size() - 1)),
                         std::lerp(end.y - 2, corner.y + 2, height)});
    }
    list.PathStroke(colour::accent, 0, ui.scale);
}

/// Behind the next line of text.
void draw_share(double share) {
    const ImVec2 corner = ImGui::GetCursorScreenPos();
    ImGui::GetWindowDrawList()->AddRectFilled(
        corner,
        {corner.x + ImGui::GetContentRegionAvail().x * static_cast<float>(share),
         corner.y + ImGui::GetTextLineHeight()},
        colour::selected);
}

/// Behind the pass's name: a click shows what it writes. Returns whether that is on show.
bool offer_output(Ui& ui, const Update::Pass& pass) {
    Model& model = ui.model;
    const std::optional<std::size_t> stage =
        pass.stage ? find_stage(model.chain(), *pass.stage) : std::nullopt;
    if (!stage || pass.timing.converts) return false;
    const std::string tap = pass.timing.stages == 1 ? pass.timing.name : "";
    const ImVec2 start = ImGui::GetCursorScreenPos();
    ImGui::PushID(fmt::format("{} {}", *stage, pass.key).c_str());
    const bool is_shown = model.view.sides[1] == Side{Side::Kind::Result, model.view.edited, pass.stage, tap};
    if (ImGui::Selectable("##row")) toggle_stage_view(model, *stage, tap);

    mark(ui, "pass:" + pass.timing.name);
    if (begin_context_menu(ui, "outputs", ImGui::IsItemHovered())) {
        draw_tap_list(ui, *stage, taps_of(model.chain()[*stage], {&pass.timing, 1}));
        ImGui::EndPopup();
    }
    ImGui::PopID();
    ImGui::SetCursorScreenPos(start);
    return is_shown;
}

void draw_pass_row(Ui& ui, const Update::Pass& pass, const PassStatistics& statistics, Milliseconds slowest,
                   bool suspect) {
    const Results& results = ui.model.results;
    const ImU32 tint = suspect || pass.timing.provisional ? colour::warning : colour::text;
    const bool has_rate = statistics.median > Milliseconds{} && !suspect && pass.timing.pixels != 0;
    ImGui::TableNextColumn();
    const bool is_shown = offer_output(ui, pass);
    if (has_rate) draw_share(statistics.median / slowest);
    fitted(ui, pass.caption, is_shown ? colour::good : tint);
    number_cell(ui, format_time(statistics.median) + (suspect ? "?" : ""), tint);

    ImGui::TableNextColumn();
    const auto rates = results.rates.find(results.frame->link.device.index);
    if (has_rate && !pass.other_device && rates != results.rates.end() && rates->second) {
        const Bottleneck limit = find_bottleneck(pass.timing, statistics.median, *rates->second);
        const float room = ImGui::GetContentRegionAvail().x;
        text(elided(text_width(limit.summary) <= room ? limit.summary
                                                      : limit.summary.substr(0, limit.summary.find(':')),
                    room),
             limit.kind == Bottleneck::Kind::Spills ? colour::warning : tint);
        mark(ui, "limit:" + limit.summary);
        const std::optional<std::size_t>& registers = pass.timing.kernel->registers;
        tooltip(ui, limit.detail +
                        (registers ? fmt::format(" Each work-item has {} registers.", *registers) : ""));
    }
    number_cell(
        ui,
        has_rate
            ? format_rate(static_cast<double>(pass.timing.pixels) * 1000 / statistics.median.count(), "px/s")
            : "",
        tint);
    number_cell(ui, pass.timing.cached ? "cached" : format_time(pass.timing.duration()),
                pass.timing.cached ? colour::dim : tint);
    number_cell(ui, format_time(statistics.p95), tint);
    if (ImGui::TableNextColumn()) draw_history(ui, statistics);
}

/// A pass that the picture on show does without.
void draw_idle_row(Ui& ui, const Update::Pass& pass) {
    ImGui::TableNextRow();
    ImGui::TableNextColumn();
    offer_output(ui, pass);
    fitted(ui, pass.caption, colour::dim);
    number_cell(ui, "not run", colour::dim);
    while (ImGui::TableGetColumnIndex() + 1 < ImGui::TableGetColumnCount()) ImGui::TableNextColumn();
}

/// What is not kernel time, as far as it fits on a line.
std::string host_summary(const TimingLog& log, const Update& update) {
    std::string summary = "Upload " + format_time(log.last_upload()) + " a picture";
    const auto add = [&](std::string_view name, Milliseconds time) {
        const std::string longer = fmt::format("{}  \u00b7  {} {}", summary, name, format_time(time));
        if (time != Milliseconds{} && text_width(longer) <= ImGui::GetContentRegionAvail().x)
            summary = longer;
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
    const bool roomy = ImGui::GetContentRegionAvail().x > ui.points(420);
    ImGui::Checkbox(roomy ? "Rerun continuously" : "Rerun", &model.view.continuous);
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
    if (shared && copied && roomy) {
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
    std::vector<PassStatistics> statistics;
    Milliseconds slowest{};
    for (const Update::Pass& pass : update->passes)
        slowest =
            std::max(slowest, statistics.emplace_back(ui.model.results.timings.statistics(pass)).median);
    const bool narrow = ImGui::GetContentRegionAvail().x < ui.points(400);
    const std::vector<Column> columns{
        {"Kernel", 0, false, 0,
         "The bar is its time against the slowest one's. Click one to see what it writes; the right button "
         "lists all of that."},
        {"Median", 66, true, 0, "Of its runs with the present settings"},
        {"Limited by", narrow ? 0.0F : 190.0F, false, 0,
         "From its time, its pictures' bytes and the device's measured rates. Point at one for the figures."},
        {"Speed", 82, true, 2, "Pixels a second"},
        {"Last", 66, true, 3},
        {"95th", 66, true, 4, "One run in twenty is slower"},
        {"History, ms", 160, false, 1}};
    if (begin_table(ui, narrow ? "narrow passes" : "passes", columns,
                    -ImGui::GetTextLineHeightWithSpacing())) {
        const Chain& chain = ui.model.chain();
        const std::vector<Update::Pass> left_out = stage_shown(ui.model, ui.model.view.sides[1])
                                                       ? ui.model.results.timings.passes_left_out(chain)
                                                       : std::vector<Update::Pass>();
        const auto place_of = [&](const Update::Pass& pass) {
            return pass.stage ? find_stage(chain, *pass.stage) : std::nullopt;
        };
        auto idle = left_out.begin();
        for (std::size_t i = 0; i < statistics.size(); ++i) {
            while (idle != left_out.end() && place_of(*idle) < place_of(update->passes[i]))
                draw_idle_row(ui, *idle++);
            draw_pass_row(ui, update->passes[i], statistics[i], slowest, update->times_suspect);
        }
        while (idle != left_out.end()) draw_idle_row(ui, *idle++);
        ImGui::EndTable();
    }
    fitted(ui, host_summary(ui.model.results.timings, *update), colour::dim);
}

}  // namespace klens
