#include <fmt/format.h>

#include "model/edits.hpp"
#include "panels/widgets.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// The button that starts a measurement, and what goes on meanwhile.
void draw_start_button(Ui& ui, const std::string& label, const Intent& start, bool running,
                       std::string_view explanation) {
    if (button(ui, label)) ui.model.view.intents.push_back(start);
    ImGui::SameLine();
    wrapped(running ? "Measuring each device..." : explanation, running ? colour::warning : colour::dim);
}

void draw_sharing(Ui& ui) {
    draw_start_button(ui, "Run the check", intent::CheckSharing{},
                      ui.model.results.inspection.checking_sharing,
                      "Sends each texture format through a kernel by each route, and times them.");
    if (ImGui::BeginChild("checks")) {
        for (const SharingCheck& check : ui.model.results.inspection.sharing) {
            if (check.routes.size() < all_routes.size()) continue;
            const std::string report = check.text();
            const std::size_t title_end = report.find('\n');
            ImGui::Separator();
            wrapped(report.substr(0, title_end), check.best() != nullptr ? colour::good : colour::warning);
            wrapped(trim(std::string_view(report).substr(title_end)));
        }
    }
    ImGui::EndChild();
}

void draw_ranking_row(Ui& ui, const DeviceBenchmark& entry, const Benchmark& result, bool fastest_overall,
                      bool fastest_kernels) {
    ImGui::TableNextColumn();
    ImGui::AlignTextToFramePadding();
    fitted(ui, entry.device.name);
    const std::array times{result.host, result.upload + result.download, result.with_transfers()};
    const std::array best{fastest_kernels, false, fastest_overall};
    for (std::size_t i = 0; i < times.size(); ++i) {
        number_cell(ui, format_time(times.at(i)), best.at(i) ? colour::good : colour::text);
    }
    ImGui::TableNextColumn();
    ImGui::PushID(entry.device.index);
    if (ui.model.results.frame && ui.model.results.frame->link.device.index == entry.device.index) {
        text("in use", colour::dim);
    } else if (button(ui, "Use")) {
        switch_device(ui.model, entry.device.index);
    }
    ImGui::PopID();
}

void draw_fastest(Ui& ui) {
    const Inspection& inspection = ui.model.results.inspection;
    if (inspection.unranked.empty()) {
        draw_start_button(ui, "Time the chain", intent::RankDevices{}, false,
                          "Runs this chain on each device. A CPU often wins once copies count.");
    } else {
        const std::size_t done = inspection.ranking.size();
        const std::size_t all = done + inspection.unranked.size();
        if (draw_progress(
                ui, static_cast<double>(done) / static_cast<double>(all),
                fmt::format("Timing {} of {}: {}", done + 1, all, inspection.unranked.front().name)))
            ui.model.view.intents.emplace_back(intent::StopKernel{});
    }
    if (inspection.ranking.empty()) return;
    wrapped(inspection.ranked + ", medians by the host's clock", colour::dim);
    Milliseconds least = Milliseconds::max();
    for (const DeviceBenchmark& entry : inspection.ranking) {
        if (entry.result) least = std::min(least, entry.result->host);
        if (!entry.result) wrapped(fmt::format("{}: {}", entry.device.name, entry.error), colour::error);
    }
    if (!begin_table(
            ui, "ranking",
            {{"Device"}, {"Kernels", 70, true}, {"Transfers", 70, true}, {"Together", 70, true}, {"", 44}}))
        return;
    for (const DeviceBenchmark& entry : inspection.ranking) {
        if (entry.result)
            draw_ranking_row(ui, entry, *entry.result, &entry == &inspection.ranking.front(),
                             entry.result->host == least);
    }
    ImGui::EndTable();
}

}  // namespace

void draw_inspector(Ui& ui) {
    static constexpr std::array page_names{"Summary", "Properties", "Formats", "Sharing check",
                                           "Fastest device"};
    InspectorPage& page = ui.model.results.inspection.page;
    for (std::size_t i = 0; i < page_names.size(); ++i) {
        if (i != 0) ImGui::SameLine(0, ui.points(2));
        if (button(ui, page_names.at(i), page == static_cast<InspectorPage>(i)))
            page = static_cast<InspectorPage>(i);
    }
    same_line_right(ImGui::GetFrameHeight());
    if (icon_button(ui, "close", Icon::Close, "Back to the picture (I)"))
        ui.model.view.inspector_open = false;
    switch (page) {
        case InspectorPage::Summary: draw_device_summary(ui); break;
        case InspectorPage::Table: draw_properties(ui); break;
        case InspectorPage::Formats: draw_format_matrix(ui); break;
        case InspectorPage::Sharing: draw_sharing(ui); break;
        case InspectorPage::Fastest: draw_fastest(ui); break;
    }
}

}  // namespace klens
