// Where a watched expression goes.
#include <fmt/format.h>

#include <algorithm>

#include "instrument/tree.hpp"
#include "klens/error.hpp"

namespace klens::instrument {
namespace {

struct WatchPoint {
    std::size_t offset = 0;
    std::optional<TextSpan> braced;  ///< The statement there, if it needs braces to take another.
};

class WatchPoints {
public:
    WatchPoints(const Tree& tree, const SourceLine& line) : tree_(tree), line_(line) {}

    /// The best first: after the whole line, and else further in, where more names are known.
    void collect(const Syntax& node, bool in_block) {
        if (!tree_.is_on_line(node.span) || clang_isExpression(node.kind) != 0) return;
        const auto add = [&](const Syntax& beside, std::size_t offset, bool is_in_block) {
            points.push_back({offset, is_in_block ? std::nullopt : std::optional(beside.span)});
        };
        const bool is_block = node.kind == CXCursor_CompoundStmt;
        const bool is_simple = node.kind == expression_statement || node.kind == CXCursor_DeclStmt;
        const bool only_jumps = node.effects.jumps && !is_simple && !is_block && node.condition() == nullptr;
        const bool ends_here =
            line_at(node.span.end - 1) == line_.line && line_at(node.span.begin) == line_.line;
        if (only_jumps && node.kind != CXCursor_ForStmt && node.children.size() < 2 &&
            node.kind != CXCursor_LabelStmt) {
            add(node, node.span.begin, in_block);
        } else if (is_simple || (ends_here && !is_block)) {
            add(node, node.span.end, in_block);
        }
        const std::size_t known = points.size();
        for (auto child = node.children.rbegin(); child != node.children.rend() && !is_simple; ++child) {
            if (node.kind != CXCursor_ForStmt || child == node.children.rbegin()) collect(*child, is_block);
        }
        if (points.size() != known || is_simple || ends_here) return;
        if (is_block) {
            const auto next = std::ranges::find_if(
                node.children, [&](const Syntax& s) { return line_at(s.span.begin) > line_.line; });
            add(node, next != node.children.end() ? next->span.begin : node.span.end - 1, true);
        } else if (node.is_loop() && node.kind != CXCursor_DoStmt) {
            add(node.children.back(), node.children.back().span.begin, false);
        } else {
            add(node, node.span.begin, in_block);
        }
    }

    std::vector<WatchPoint> points;

private:
    [[nodiscard]] int line_at(std::size_t offset) const { return tree_.source().line_at(offset).line; }

    const Tree& tree_;
    const SourceLine& line_;
};

}  // namespace

std::unique_ptr<Tree> with_watch(const Tree& tree, const InstrumentRequest& request) {
    constexpr std::size_t most_tries = 24;
    WatchPoints found(tree, request.wanted.line);
    for (const auto& [id, routine] : tree.routines) {
        const std::size_t known = found.points.size();
        found.collect(routine.body, true);
        if (found.points.size() == known && tree.is_on_line(tree.unit().span_of(routine.cursor)))
            found.points.push_back({routine.body.span.begin + 1});
    }
    found.points.resize(std::min(found.points.size(), most_tries));
    const std::string statement = fmt::format(" {} ( {}) ; ", watch_function, tree.source().expression);
    std::string complaint;
    for (auto [offset, braced] : found.points) {
        Expanded source = tree.source();
        if (braced) source.insert(braced->end, " } ");
        source.insert(offset, statement);
        if (braced) source.insert(braced->begin, " { ");
        offset += braced ? 3 : 0;
        auto watching = std::make_unique<Tree>(std::move(source), request);
        const std::optional<CompileError> error = watching->error_in({offset, offset + statement.size()});
        if (!error) return watching;
        if (complaint.empty()) complaint = error->text;
    }
    if (complaint.empty()) return nullptr;
    throw Error(fmt::format("cannot watch '{}' at {}: {}", request.wanted.expression,
                            request.wanted.line.text(), complaint));
}

}  // namespace klens::instrument
