// A file's lines, each with its values and messages under it.
#include <fmt/format.h>

#include "model/debugging.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

ImU32 tint_of_word(SourceWord::Kind kind) {
    constexpr std::array tints{IM_COL32(200, 202, 208, 255), colour::text,
                               IM_COL32(224, 214, 160, 255), IM_COL32(130, 180, 255, 255),
                               IM_COL32(236, 170, 130, 255), IM_COL32(128, 134, 144, 255),
                               IM_COL32(200, 156, 230, 255)};
    return tints.at(static_cast<std::size_t>(kind));
}

ImU32 faded(ImU32 tint, unsigned alpha = 100) {
    return (tint & ~IM_COL32_A_MASK) | alpha << IM_COL32_A_SHIFT;
}

class SourceLines {
public:
    SourceLines(Ui& ui, const SourceListing& listing)
        : ui_(ui),
          model_(ui.model),
          state_(ui.model.debugging),
          listing_(listing),
          trace_(debug_result(ui.model, DebugTask::Topic::Trace)),
          list_(*ImGui::GetWindowDrawList()),
          height_(ImGui::GetTextLineHeight() + ui.points(2)),
          unit_(text_width("0")),
          gutter_(unit_ * static_cast<float>(std::to_string(listing.lines.size()).size() + 2)) {
        if (trace_ != nullptr && trace_->steps.empty()) trace_ = nullptr;
        if (trace_ != nullptr) now_ = current_step(model_, *trace_);
    }

    void draw() {
        const std::multimap<int, LineMessage> messages = line_messages(model_);
        origin_ = ImGui::GetCursorScreenPos();
        y_ = origin_.y + ui_.points(3);
        bool is_lit = true;
        for (int line = 1; line <= std::ssize(listing_.lines); ++line) {
            const float top = y_;
            const std::vector<std::size_t>* runs = runs_of(line);
            const std::vector<SourceWord>& words = listing_.lines[line - 1];
            const auto is_code = [](const SourceWord& word) {
                return word.kind >= SourceWord::Kind::Name && word.kind <= SourceWord::Kind::Number &&
                       word.text != "else";
            };
            if (std::ranges::any_of(words, is_code)) is_lit = trace_ == nullptr || runs != nullptr;
            draw_code(line, is_lit);
            const float indent =
                gutter_ + (words.empty()
                               ? 0
                               : unit_ * static_cast<float>(std::min(words[0].text.find_first_not_of(' '),
                                                                     words[0].text.size())));
            if (runs != nullptr) draw_values(line, *runs, indent);
            for (auto [message, end] = messages.equal_range(line); message != end; ++message)
                draw_message(line, message->second);
            if (line == state_.line && std::exchange(state_.wants_scroll, false) &&
                !(is_in_view(top - height_) && is_in_view(y_ + height_)))
                ImGui::SetScrollY(top - origin_.y - ImGui::GetWindowHeight() / 2);
        }
        ImGui::Dummy({right_ - origin_.x + unit_, y_ - origin_.y});
        draw_line_menu();
    }

private:
    [[nodiscard]] const std::vector<std::size_t>* runs_of(int line) const {
        if (trace_ == nullptr) return nullptr;
        const auto found = trace_->runs.find({listing_.file, line});
        return found != trace_->runs.end() ? &found->second : nullptr;
    }
    [[nodiscard]] bool is_in_view(float y) const {
        return y + height_ > ImGui::GetWindowPos().y &&
               y < ImGui::GetWindowPos().y + ImGui::GetWindowHeight();
    }
    [[nodiscard]] bool is_under_pointer(float left, float right) const {
        const ImVec2 mouse = ImGui::GetIO().MousePos;
        return ImGui::IsWindowHovered() && !ImGui::IsAnyItemHovered() && mouse.x >= left && mouse.x < right &&
               mouse.y >= y_ && mouse.y < y_ + height_;
    }
    /// Returns whether it has been clicked.
    bool link(const std::string& landmark, float left, float right, std::string_view help) {
        ui_.landmarks.try_emplace(landmark, Rect{static_cast<int>(left), static_cast<int>(y_),
                                                 static_cast<int>(right - left), static_cast<int>(height_)});
        if (!is_under_pointer(left, right)) return false;
        ImGui::SetMouseCursor(ImGuiMouseCursor_Hand);
        list_.AddLine({left, y_ + height_ - 2}, {right, y_ + height_ - 2}, colour::dim);
        ImGui::SetCursorScreenPos({left, y_});
        ImGui::Dummy({right - left, height_});
        tooltip(ui_, help);
        ImGui::SetCursorScreenPos(origin_);
        return ImGui::IsMouseClicked(ImGuiMouseButton_Left);
    }
    /// Returns where it ends.
    float put(float x, std::string_view words, ImU32 tint) {
        list_.AddText({x, y_ + ui_.points(1)}, tint, words.data(), words.data() + words.size());
        right_ = std::max(right_, x + text_width(words));
        return x + text_width(words);
    }
    void shade_row(ImU32 tint) const {
        list_.AddRectFilled({ImGui::GetWindowPos().x, y_},
                            {ImGui::GetWindowPos().x + ImGui::GetWindowWidth(), y_ + height_}, tint);
    }

    void draw_code(int line, bool is_lit) {
        const SourceLine place{listing_.file, line};
        if (is_in_view(y_)) {
            if (line == state_.line) shade_row(colour::card);
            if (trace_ != nullptr && trace_->step(now_).place == place)
                shade_row(faded(colour::selected, 150));
            const std::string number = std::to_string(line);
            put(origin_.x + gutter_ - unit_ - text_width(number), number, faded(colour::dim, 150));
            if (link("line:" + number, origin_.x, origin_.x + gutter_ - unit_, "Open it in your editor"))
                open_in_editor(model_, place);
            if (is_under_pointer(origin_.x, FLT_MAX) && (ImGui::IsMouseClicked(ImGuiMouseButton_Left) ||
                                                         ImGui::IsMouseClicked(ImGuiMouseButton_Right)))
                state_.line = line;
            draw_words(place, is_lit);
            if (!is_lit) ui_.source_rows.push_back(number + ": dimmed");
        }
        y_ += height_;
    }

    void draw_words(const SourceLine& place, bool is_lit) {
        float x = origin_.x + gutter_;
        bool is_on_name = false;
        for (const SourceWord& word : listing_.lines[place.line - 1]) {
            const Instrumentation watch{Instrumentation::Purpose::Watch, place, word.expression};
            if (!word.expression.empty() && state_.picture == watch)
                list_.AddRectFilled({x - 2, y_}, {x + text_width(word.text) + 2, y_ + height_},
                                    colour::selected, ui_.points(3));
            const float left = std::exchange(
                x, put(x, word.text, is_lit ? tint_of_word(word.kind) : faded(tint_of_word(word.kind))));
            if (word.expression.empty()) continue;
            is_on_name = is_on_name || is_under_pointer(left, x);
            if (!link(fmt::format("name:{}:{}", place.line, word.expression), left, x,
                      "Show it for all pixels"))
                continue;
            state_.typed = word.expression;
            toggle_debug_picture(model_, watch);
        }
        if (!is_on_name && is_under_pointer(origin_.x + gutter_, FLT_MAX) &&
            ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left))
            open_in_editor(model_, place);
    }

    /// Each of the line's runs around that one, in full.
    [[nodiscard]] std::string turns_text(std::span<const std::size_t> runs, std::size_t shown) const {
        constexpr std::size_t most_listed = 16;
        const std::size_t first = std::min(shown - std::min(shown, most_listed / 2),
                                           runs.size() - std::min(runs.size(), most_listed));
        std::vector<std::string> lines;
        for (std::size_t i = first; i < std::min(first + most_listed, runs.size()); ++i) {
            std::vector<std::string> parts;
            for (const debug::Value& value : trace_->step(runs[i]).values)
                parts.push_back(value.name + " = " + value.text());
            lines.push_back((runs.size() > 1 ? fmt::format("{}.  ", i + 1) : "") + join(parts));
        }
        return join(lines, "\n") +
               (runs.size() > 1 ? "\nClick for the next; with Shift, the one before" : "");
    }

    struct ValueRow {
        int line = 0;
        std::span<const std::size_t> runs;
        std::size_t shown = 0;  ///< Of those.
        float left = 0;
        float x = 0;
        std::string text;
    };

    /// What does not fit goes on in a row below.
    void add_to_row(ValueRow& row, const std::string& words,
                    const std::optional<std::array<double, 3>>& swatch, ImU32 tint) {
        const float width = text_width(words) + (swatch ? 2 * unit_ : 0);
        if (row.x > row.left && row.x + width > origin_.x + ImGui::GetWindowWidth() - 3 * unit_) {
            row.x = row.left;
            y_ += height_;
        }
        const float x = std::exchange(row.x, row.x + width + 2 * unit_);
        row.text += ' ' + words;
        if (!is_in_view(y_)) return;
        if (swatch) draw_swatch(x + text_width(words) + unit_ / 2, *swatch);
        put(x, words, tint);
        if (!link(fmt::format("values:{}", row.line), x, x + width,
                  is_under_pointer(x, x + width) ? turns_text(row.runs, row.shown) : ""))
            return;
        const std::size_t count = row.runs.size();
        const std::size_t onwards =
            ImGui::GetIO().KeyShift ? count - 1 : static_cast<std::size_t>(row.runs[row.shown] == now_);
        go_to_step(model_, static_cast<std::ptrdiff_t>(row.runs[(row.shown + onwards) % count]));
    }

    /// As the line last left them; or faintly, as it will first.
    void draw_values(int line, const std::vector<std::size_t>& runs, float indent) {
        if (runs.empty()) return;
        const auto later = static_cast<std::size_t>(std::ranges::upper_bound(runs, now_) - runs.begin());
        const std::size_t shown = std::max<std::size_t>(later, 1) - 1;
        const auto tint = [&](ImU32 full) {
            return later == 0 || trace_->step(runs[shown]).other_pixel ? faded(full, 120) : full;
        };
        const float top = y_;
        ValueRow row{line, runs, shown, origin_.x + indent, origin_.x + indent};
        for (const debug::Value& value : trace_->step(runs[shown]).values) {
            const bool is_bad =
                !std::ranges::all_of(value.numbers, [](double number) { return std::isfinite(number); });
            const std::string outcome = value.numbers[0] != 0 ? "true" : "false";
            add_to_row(row, value.name == "if" ? outcome : value.name + " = " + value.text(true),
                       value.colour(), tint(is_bad ? colour::error : colour::good));
        }
        if (runs.size() > 1)
            add_to_row(row, fmt::format("{}/{}", shown + 1, runs.size()), {}, tint(colour::dim));
        if (row.text.empty()) return;
        if (is_in_view(top)) ui_.source_rows.push_back(fmt::format("{}:{}", line, row.text));
        y_ += height_;
    }

    void draw_swatch(float x, const std::array<double, 3>& levels) const {
        const ImVec2 start{x, y_ + ui_.points(3)};
        const ImVec2 end{x + height_ - ui_.points(6), y_ + height_ - ui_.points(3)};
        list_.AddRectFilled(
            start, end,
            ImGui::ColorConvertFloat4ToU32({static_cast<float>(levels[0]), static_cast<float>(levels[1]),
                                            static_cast<float>(levels[2]), 1}));
        list_.AddRect(start, end, colour::dim);
    }

    void draw_message(int line, const LineMessage& message) {
        const ImU32 tint = message.is_warning ? colour::warning : colour::error;
        const std::string text =
            wrap(message.text, 0,
                 static_cast<std::size_t>(std::max((ImGui::GetWindowWidth() - gutter_) / unit_ - 3, 16.0F)));
        for (const std::string_view part : words_of(text, "\n")) {
            shade_row(faded(tint, 34));
            const float end = put(origin_.x + gutter_, part, tint);
            if (is_in_view(y_) &&
                link(fmt::format("message:{}", line), origin_.x + gutter_, end, "Open it in your editor"))
                open_in_editor(model_, {listing_.file, line});
            y_ += height_;
        }
        ui_.source_rows.push_back(fmt::format("{}: {}", line, message.text));
    }

    void draw_line_menu() {
        const FontScope regular(ui_.fonts.regular);
        if (!begin_context_menu(ui_, "line menu", ImGui::IsWindowHovered() && state_.line > 0)) return;
        const SourceLine place{listing_.file, state_.line};
        if (menu_item(ui_, "Open in the editor")) open_in_editor(model_, place);
        for (const auto& [label, purpose] :
             {std::pair("Show how often it ran", Instrumentation::Purpose::Count),
              {"Show where its branches differ", Instrumentation::Purpose::Branches}}) {
            if (menu_item(ui_, label, "", state_.picture == Instrumentation{purpose, place}))
                toggle_debug_picture(model_, {purpose, place});
        }
        ImGui::EndPopup();
    }

    Ui& ui_;
    Model& model_;
    Debugging& state_;
    const SourceListing& listing_;
    const DebugResult* trace_;
    ImDrawList& list_;
    float height_;  ///< Of a row.
    float unit_;    ///< A character's width.
    float gutter_;
    std::size_t now_ = 0;
    ImVec2 origin_;
    float y_ = 0;
    float right_ = 0;
};

}  // namespace

void draw_source_lines(Ui& ui, const SourceListing& listing) {
    const FontScope font(ui.fonts.code);
    SourceLines(ui, listing).draw();
}

}  // namespace klens
