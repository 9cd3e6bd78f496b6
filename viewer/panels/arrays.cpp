#include <fmt/format.h>

#include "model/bindings.hpp"
#include "model/opening.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

constexpr std::size_t most_columns = 16;
constexpr std::array column_tints{colour::accent, colour::good, colour::warning, colour::error};

std::size_t row_count(const OutputArray& array) {
    return array.numbers.size() / array.record.number_count();
}

/// The finite numbers of those columns lie within it. It holds 0, and is never empty.
Range extent_of(const OutputArray& array, std::size_t first, std::size_t count) {
    const std::size_t columns = array.record.number_count();
    Range extent;
    for (std::size_t row = 0; row < array.numbers.size(); row += columns) {
        for (const double number : std::span(array.numbers).subspan(row + first, count)) {
            if (std::isfinite(number)) extent = {std::min(extent.min, number), std::max(extent.max, number)};
        }
    }
    return {extent.min, extent.max > extent.min ? extent.max : 1};
}

float share_in(Range extent, double number) {
    return std::isfinite(number) ? static_cast<float>((number - extent.min) / (extent.max - extent.min)) : 0;
}

void draw_array_table(Ui& ui, const OutputArray& array) {
    const std::vector<std::string> names = column_names(array);
    std::vector<Column> columns{{"Entry", 56, true}};
    for (std::size_t c = 0; c < std::min(names.size(), most_columns); ++c)
        columns.push_back({names[c].c_str(), 84, true, static_cast<int>(c)});
    if (!begin_table(ui, "numbers", columns)) return;
    ImGuiListClipper clipper;
    clipper.Begin(static_cast<int>(row_count(array)));
    while (clipper.Step()) {
        for (int row = clipper.DisplayStart; row < clipper.DisplayEnd; ++row) {
            ImGui::TableNextRow();
            number_cell(ui, std::to_string(row), colour::dim);
            for (std::size_t c = 0; c + 1 < columns.size(); ++c)
                number_cell(ui, number_text(array, row * names.size() + c),
                            names.size() > 1 && c < 4 ? column_tints.at(c) : colour::text);
        }
    }
    ImGui::EndTable();
}

/// Each column of the screen shows the range of the entries that it covers.
void plot_entries(const OutputArray& array, Range extent, ImVec2 corner, ImVec2 size) {
    const std::size_t columns = array.record.number_count();
    const std::size_t rows = row_count(array);
    const std::size_t bars = std::min(rows, static_cast<std::size_t>(size.x));
    const auto y_of = [&](double number) { return corner.y + size.y * (1 - share_in(extent, number)); };
    const auto x_of = [&](std::size_t bar) {
        return corner.x + size.x * static_cast<float>(bar) / static_cast<float>(bars);
    };
    for (std::size_t c = 0; c < std::min(columns, column_tints.size()); ++c) {
        for (std::size_t bar = 0; bar < bars; ++bar) {
            // One column is drawn as bars from 0, and several as lines.
            const std::size_t first = bar * rows / bars;
            float top = y_of(columns == 1 ? 0 : array.numbers[(first - (first > 0 ? 1 : 0)) * columns + c]);
            float bottom = top;
            for (std::size_t row = first; row < (bar + 1) * rows / bars; ++row) {
                top = std::min(top, y_of(array.numbers[row * columns + c]));
                bottom = std::max(bottom, y_of(array.numbers[row * columns + c]));
            }
            ImGui::GetWindowDrawList()->AddRectFilled({x_of(bar), top - 1}, {x_of(bar + 1), bottom},
                                                      column_tints.at(c));
        }
    }
}

/// Y runs down, as in the picture.
void plot_points(const Ui& ui, const OutputArray& array, Range across, Range down, ImVec2 corner,
                 ImVec2 size) {
    constexpr std::size_t most_points = 8192;
    const std::size_t columns = array.record.number_count();
    const float radius = ui.points(1.5F);
    for (std::size_t row = 0; row < row_count(array); row += divide_up(row_count(array), most_points)) {
        const ImVec2 at{corner.x + size.x * share_in(across, array.numbers[row * columns]),
                        corner.y + size.y * share_in(down, array.numbers[row * columns + 1])};
        ImGui::GetWindowDrawList()->AddRectFilled({at.x - radius, at.y - radius},
                                                  {at.x + radius, at.y + radius}, colour::accent);
    }
}

void draw_array_plot(Ui& ui, const OutputArray& array, bool as_points) {
    const std::size_t columns = array.record.number_count();
    const Range across =
        as_points ? extent_of(array, 0, 1) : Range{0, static_cast<double>(row_count(array) - 1)};
    const Range values =
        as_points ? extent_of(array, 1, 1) : extent_of(array, 0, std::min(columns, column_tints.size()));
    const std::string top = fmt::format("{:.6g}", as_points ? values.min : values.max);
    const std::string bottom = fmt::format("{:.6g}", as_points ? values.max : values.min);
    const float line = ImGui::GetTextLineHeight();
    const float margin = std::max(text_width(top), text_width(bottom)) + ui.points(8);
    const ImVec2 origin = ImGui::GetCursorScreenPos();
    const ImVec2 room = ImGui::GetContentRegionAvail();
    const ImVec2 corner{origin.x + margin, origin.y + ui.points(2)};
    const ImVec2 size{room.x - margin - ui.points(2), room.y - line - ui.points(6)};
    if (size.x < 8 || size.y < 8) return;
    ImGui::InvisibleButton("plot", room);
    mark(ui, "array plot");

    ImDrawList& draw = *ImGui::GetWindowDrawList();
    draw.AddRectFilled(corner, {corner.x + size.x, corner.y + size.y}, colour::canvas);
    as_points ? plot_points(ui, array, across, values, corner, size)
              : plot_entries(array, values, corner, size);
    const std::string left = fmt::format("{:.6g}", across.min);
    const std::string right = fmt::format("{:.6g}", across.max);
    draw.AddText({corner.x - text_width(top) - ui.points(6), corner.y}, colour::dim, top.c_str());
    draw.AddText({corner.x - text_width(bottom) - ui.points(6), corner.y + size.y - line}, colour::dim,
                 bottom.c_str());
    draw.AddText({corner.x, corner.y + size.y + ui.points(2)}, colour::dim, left.c_str());
    draw.AddText({corner.x + size.x - text_width(right), corner.y + size.y + ui.points(2)}, colour::dim,
                 right.c_str());
    if (as_points || !ImGui::IsItemHovered()) return;
    const double share = std::clamp((ImGui::GetIO().MousePos.x - corner.x) / size.x, 0.0F, 1.0F);
    const std::size_t row = std::min(static_cast<std::size_t>(share * static_cast<double>(row_count(array))),
                                     row_count(array) - 1);
    std::vector<std::string> numbers;
    for (std::size_t c = 0; c < std::min(columns, most_columns); ++c)
        numbers.push_back(number_text(array, row * columns + c));
    badge(ui, {corner.x + size.x, corner.y}, {1, 0}, fmt::format("{}: {}", row, join(numbers)), size.x);
}

}  // namespace

void draw_arrays(Ui& ui) {
    UiState& view = ui.model.view;
    const OutputArrays arrays = shown_arrays(ui.model);
    if (arrays.empty()) {
        wrapped(
            "An output that is no picture, such as a histogram, appears here. Declare one as [256] @zeroed "
            "@output.",
            colour::dim);
        return;
    }
    const OutputArray& array = *arrays[view.shown_array = std::min(view.shown_array, arrays.size() - 1)];
    const auto title = [](const OutputArray& one) {
        return fmt::format("{}: {}", one.name, array_summary(one));
    };
    if (begin_dropdown(ui, "array", title(array), ui.points(220))) {
        for (std::size_t i = 0; i < arrays.size(); ++i) {
            if (list_row(ui, title(*arrays[i]), i == view.shown_array)) view.shown_array = i;
        }
        ImGui::EndPopup();
    }
    const std::size_t columns = array.record.number_count();
    if (columns > 1) {
        ImGui::SameLine();
        if (button(ui, "As points", view.plots_points)) view.plots_points = !view.plots_points;
        tooltip(ui, "Plot each entry's first two numbers as a place");
    }
    same_line_right(button_width("Save array"));
    if (button(ui, "Save array")) open_dialog(ui.model, FilePurpose::SaveArray);

    const float wanted = ui.points(96 + 100 * static_cast<float>(std::min(columns, most_columns)));
    if (ImGui::BeginChild("table", {std::min(wanted, ImGui::GetContentRegionAvail().x / 2), 0}))
        draw_array_table(ui, array);
    ImGui::EndChild();
    ImGui::SameLine();
    if (ImGui::BeginChild("plot")) draw_array_plot(ui, array, view.plots_points && columns > 1);
    ImGui::EndChild();
}

}  // namespace klens
