// The program as a whole. Each function stays as it is, and is followed by its copy.
#include <fmt/format.h>

#include <algorithm>

#include "instrument/instrumenter.hpp"
#include "klens/error.hpp"
#include "support/text.hpp"
#include "types.hpp"

namespace klens::instrument {
namespace {

/// `front` is a function's text up to its name.
bool is_kernel(std::string_view front) {
    return std::ranges::any_of(words_of(front, " \n"),
                               [](std::string_view word) { return word == "kernel" || word == "__kernel"; });
}

}  // namespace

std::optional<NumberType> number_of(const Syntax& node) {
    return plain_type(node.type);
}

bool is_float(const Syntax& node) {
    const std::optional<NumberType> type = number_of(node);
    return type && type->scalar == Scalar::Float;
}

std::string or_unknown(const std::string& span) {
    return span.empty() ? "KDB_UNKNOWN" : span;
}

InstrumentedSource instrumented_copy(const InstrumentRequest& request) {
    auto tree = std::make_unique<Tree>(expand_macros(request), request);
    if (const auto error = tree->error_in(tree->unit().span_of(tree->kernel().cursor)))
        throw Error(fmt::format("the debugger cannot read {}: {}",
                                tree->source().line_at(error->offset).text(), error->text));
    if (request.wanted.purpose == Instrumentation::Purpose::Watch) tree = with_watch(*tree, request);
    return tree ? Instrumenter(*tree, request).run() : InstrumentedSource{};
}

Instrumenter::Instrumenter(const Tree& tree, const InstrumentRequest& request)
    : tree_(tree), wanted_(request.wanted), shared_(tree) {
    result_.has_lanes = tree.source().text.find("typedef float16 lane ;") != std::string::npos;
    has_buffer_pictures_ = tree.source().text.find("int2 size ; int bits ; } Input ;") != std::string::npos;
}

InstrumentedSource Instrumenter::run() {
    for (const Syntax& parameter : tree_.kernel().parameters) {
        const std::string name = has_buffer_pictures_ && parameter.word.starts_with("klens_")
                                     ? parameter.word.substr(6)
                                     : parameter.word;
        NamedArray& array = result_.arrays.emplace_back(NamedArray{name});
        if (!points(parameter.type)) continue;
        array.entry_bytes = size_of(pointee_of(parameter));
        array.is_global =
            space_of(is_array(parameter.type) ? parameter.type : pointee_of(parameter)) == Space::Global;
    }
    std::string text;
    std::size_t done = 0;
    for (const CXCursor& cursor : tree_.unit().declarations()) {
        TextSpan span = tree_.unit().span_of(cursor);
        if (cursor.kind != CXCursor_FunctionDecl || span.begin < done) continue;
        const bool defines = clang_isCursorDefinition(cursor) != 0;
        const Routine* routine = tree_.routine(id_of(clang_getCursorDefinition(cursor)));
        if (!defines) span.end = tree_.source().text.find(';', span.end) + 1;
        // No other kernel need be built.
        text +=
            tree_.text({done, is_kernel(tree_.text({span.begin, id_of(cursor)})) ? span.begin : span.end});
        done = span.end;
        if (routine != nullptr && defines) text += '\n' + function(*routine);
        if (routine != nullptr && !defines && routine != &tree_.kernel())
            text += '\n' + signature(cursor, *routine) + ';';
    }
    text += tree_.text({done, tree_.source().text.size()});

    const bool is_idle = wanted_.purpose == Purpose::Barriers
                             ? result_.barriers.empty() || !has_branch_around_barrier_
                             : wanted_.makes_picture() && wanted_.line.line != 0 && !has_found_line_;
    if (!is_idle) result_.text = join({helpers_.begin(), helpers_.end()}, "\n") + '\n' + text + '\n';
    return std::move(result_);
}

bool Instrumenter::has_span(const Syntax& variable) const {
    const std::string type = " " + text_from(clang_getTypeSpelling(variable.type));
    const bool is_buffer_picture =
        has_buffer_pictures_ && (type.ends_with(" Input") || type.ends_with(" Output"));
    return points(variable.type) || variable.type.kind == CXType_OCLSampler || is_buffer_picture ||
           (type.find(" image") != std::string::npos && type.ends_with("_t"));
}

std::string Instrumenter::signature(CXCursor declaration, const Routine& routine) const {
    const Id name = id_of(declaration);
    const std::string& source = tree_.source().text;
    const std::size_t open = source.find('(', name);
    std::size_t close = open;
    for (int depth = 1; depth > 0;
         depth += static_cast<int>(source[close] == '(') - static_cast<int>(source[close] == ')'))
        ++close;
    std::string front(tree_.text({tree_.unit().span_of(declaration).begin, name}));
    std::vector<std::string> parameters;
    if (!routine.parameters.empty()) parameters.emplace_back(tree_.text({open + 1, close}));
    if (&routine == &tree_.kernel()) {
        parameters.emplace_back("KDB_BUFFERS");
        return fmt::format("{}{}({})", front, routine.name, join(parameters));
    }
    parameters.emplace_back("kdb_State* kdb");
    if (routine.is_quiet) parameters.emplace_back("uint kdb_site");
    for (const Syntax& parameter : routine.parameters) {
        if (has_span(parameter)) parameters.push_back(fmt::format("kdb_Span kdb_span_{}", parameter.id));
    }
    const CXType result = clang_getCursorResultType(declaration);
    if (points(clang_getCanonicalType(result))) parameters.emplace_back("kdb_Span* kdb_returned");
    // Some drivers fail on a barrier or an image in a function that is not inlined.
    return fmt::format("KDB_INLINE {} kdb_{}_{}({})", text_from(clang_getTypeSpelling(result)), routine.name,
                       id_of(routine.cursor), join(parameters));
}

std::string Instrumenter::function(const Routine& routine) {
    current_ = &routine;
    temporaries_.clear();
    const std::string start = prologue(routine);
    const std::string body = inner_statements(routine.body);
    // A pragma must stay the first thing in its block.
    const std::size_t first =
        routine.body.children.empty() ? 1 : routine.body.children[0].span.begin - routine.body.span.begin;
    const std::string head = signature(routine.cursor, routine);
    const std::size_t after_parameters = tree_.text({0, routine.body.span.begin}).find_last_of(')');
    const std::string_view attributes = tree_.text({id_of(routine.cursor), after_parameters + 1});
    const std::size_t trailing =
        &routine == &tree_.kernel() ? attributes.find(") __attribute__") : std::string_view::npos;
    return fmt::format("{} {} {}{} {}\n{}", head,
                       trailing != std::string_view::npos ? attributes.substr(trailing + 1) : "",
                       body.substr(0, first), join(temporaries_, " "), start, body.substr(first));
}

std::string Instrumenter::prologue(const Routine& routine) {
    const bool is_entry = &routine == &tree_.kernel();
    std::string text = is_entry ? "KDB_BEGIN; " : "";
    if (reports(Purpose::Trace)) {
        const Syntax head{.span = {id_of(routine.cursor), routine.body.span.begin + 1}};
        text += fmt::format("kdb_step(kdb, {}); ", site(head, {}));
    }
    for (std::size_t i = 0; i < routine.parameters.size(); ++i) {
        const Syntax& parameter = routine.parameters[i];
        if (parameter.word.empty()) continue;
        const std::string span = has_span(parameter) ? fmt::format("kdb_span_{}", parameter.id) : "";
        if (is_entry && !span.empty())
            text += fmt::format("kdb_Span {} = kdb_argument(kdb, {}, {}); ", span, i,
                                points(parameter.type) ? "(size_t)" + parameter.word : "0");
        if (!span.empty() && !(points(parameter.type) && tree_.pointed_at.contains(parameter.id)))
            spans_[parameter.id] = span;
        const bool is_shown = !parameter.word.starts_with("klens_") && !(is_entry && !span.empty());
        if (const std::string log = is_shown ? logged_variable(parameter, parameter.word, span) : "";
            !log.empty())
            text += log + "; ";
    }
    return routine.is_quiet ? text + pixel_hook(routine) : text;
}

/// Pictures in buffers are read and written only through these functions of klens.h.
std::string Instrumenter::pixel_hook(const Routine& routine) {
    const std::string& name = routine.name;
    const std::string span = routine.parameters.empty() ? "" : spans_[routine.parameters[0].id];
    const bool traces = wanted_.purpose == Purpose::Trace;
    std::string stored = traces ? "kdb_bytes(kdb, kdb_site, KDB_STORED, &p, sizeof p); " : "";
    if (has_buffer_pictures_ && name == "klens_write")
        return fmt::format("kdb_write(kdb, kdb_site, {}, (int2)(x, y), dst.size, 1); ", span);
    if (has_buffer_pictures_ && name == "klens_read" && traces)
        return fmt::format(
            "kdb_read(kdb, kdb_site, {}, (kdb_Span)(ULONG_MAX), false, true, (int2)(x, y), src.size); ",
            span);
    if (!result_.has_lanes) return name == "klens_store_inside" ? stored : "";
    if (name == "klens_store")
        return fmt::format("{}kdb_write(kdb, kdb_site, {}, (int2)(x, y), dst.size, 16); ", stored, span);
    if (!traces) return "";
    if (name == "load_rgba8" || name == "load_raw")
        return fmt::format(
            "if ({}) kdb_read_lanes(kdb, kdb_site, {}, x + KDB_COLUMNS, (int16)(y), src.size); ",
            name == "load_raw" ? "src.bits != 8 || src.channels != 4" : "true", span);
    if (name != "load_at" && name != "load_each") return "";
    return fmt::format("kdb_read_lanes(kdb, kdb_site, {}, x, (int16)(y), src.size); ", span);
}

std::string Instrumenter::site(const Syntax& at, Site described) {
    if (current_->is_quiet) return "kdb_site";
    described.place = tree_.source().line_at(at.span.begin);
    described.last_line = tree_.source().line_at(std::max(at.span.end, at.span.begin + 1) - 1).line;
    described.function = current_->name;
    result_.sites.push_back(std::move(described));
    return std::to_string(result_.sites.size() - 1);
}

std::string Instrumenter::temporary(const std::string& type) {
    std::string name = fmt::format("kdb_{}", temporaries_.size());
    temporaries_.push_back(fmt::format("{} {}{};", type, name, type == "kdb_Span" ? " = KDB_UNKNOWN" : ""));
    return name;
}

std::string Instrumenter::typed(std::string_view helper, NumberType type) {
    if (type.scalar == Scalar::Float && type.bytes != 4)
        helpers_.insert(fmt::format("#pragma OPENCL EXTENSION cl_khr_fp{} : enable", 8 * type.bytes));
    const NumberType bits{Scalar::Int, type.components, type.bytes};
    helpers_.insert(helper == "value" ? fmt::format("KDB_FOR_VALUES({})", type.name())
                                      : fmt::format("KDB_FOR_FLOATS({}, {}, {}, {})", type.name(),
                                                    bits.name(), bits.component().name(), type.components));
    return fmt::format("kdb_{}_{}", helper, type.name());
}

std::string Instrumenter::name_for(const Syntax& node) const {
    constexpr std::size_t longest = 80;
    const std::string text = compact(tree_.text(node.bare().span));
    return text.size() > longest ? text.substr(0, longest) + "..." : text;
}

}  // namespace klens::instrument
