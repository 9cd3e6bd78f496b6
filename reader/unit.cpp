#include "unit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "klens/error.hpp"
#include "support/embedded.hpp"

namespace klens {
namespace {

// None of these is on disk.
constexpr const char* main_file = "/klens/source.cl";
constexpr const char* prelude_file = "/klens/prelude.h";
constexpr const char* base_file = "/klens/opencl-c-base.h";

CXUnsavedFile unsaved(const char* name, std::string_view text) {
    return {name, text.data(), static_cast<unsigned long>(text.size())};
}

auto compile(std::vector<CXUnsavedFile> files, std::vector<const char*> options, unsigned flags,
             const std::vector<const char*>& more_options = {}) {
    options.insert(options.end(), more_options.begin(), more_options.end());
    static CXIndex index = clang_createIndex(0, 0);
    options.insert(options.end(), {"--target=spir64", "-nostdinc", "-Wno-everything", "-Wundef",
                                   "-ferror-limit=0", "-fno-spell-checking"});
    CXTranslationUnit unit = nullptr;
    clang_parseTranslationUnit2(index, main_file, options.data(), static_cast<int>(options.size()),
                                files.data(), static_cast<unsigned>(files.size()),
                                flags | CXTranslationUnit_KeepGoing, &unit);
    if (unit == nullptr) throw Error("the compiler gives up on it");
    return std::unique_ptr<CXTranslationUnitImpl, void (*)(CXTranslationUnit)>(unit,
                                                                               clang_disposeTranslationUnit);
}

TextSpan span_from(CXSourceRange range) {
    return {offset_of(clang_getRangeStart(range)), offset_of(clang_getRangeEnd(range))};
}

/// Compare these by address: clang_File_isEqual() cannot tell files apart that are not on disk.
CXFile file_of(CXSourceLocation location) {
    CXFile file = nullptr;
    clang_getFileLocation(location, &file, nullptr, nullptr, nullptr);
    return file;
}

/// The one of `spans`, which are in order, that starts last before `offset` and ends after it.
const TextSpan* span_around(const std::vector<TextSpan>& spans, std::size_t offset) {
    const auto after = std::ranges::upper_bound(spans, offset, {}, &TextSpan::begin);
    return after != spans.begin() && offset < std::prev(after)->end ? &*std::prev(after) : nullptr;
}

/// The first that no backslash continues, or `gap.end`.
std::size_t line_break_in(std::string_view text, TextSpan gap) {
    for (std::size_t i = gap.begin; i < gap.end; ++i) {
        if (text[i] == '\n' && (i == 0 || text[i - 1] != '\\')) return i;
    }
    return gap.end;
}

}  // namespace

Unit::Unit(std::string source, const std::string& prelude, const std::string& standard, Bodies bodies,
           const std::vector<const char*>& options)
    : source_(std::move(source)),
      handle_(compile({unsaved(main_file, source_), unsaved(prelude_file, prelude),
                       unsaved(base_file, embedded_include().front().content)},
                      {"-x", "cl", ("-cl-std=" + standard).c_str(), "-cl-no-stdinc", "-Xclang",
                       "-fdeclare-opencl-builtins", "-include", base_file, "-include", prelude_file},
                      CXTranslationUnit_DetailedPreprocessingRecord |
                          (bodies == Bodies::Skipped ? CXTranslationUnit_SkipFunctionBodies : 0),
                      options)),
      file_(clang_getFile(handle(), main_file)) {
    for (const CXCursor& cursor : children_of(clang_getTranslationUnitCursor(handle()))) {
        const bool is_use = cursor.kind == CXCursor_MacroExpansion;
        if ((!is_use && clang_isDeclaration(cursor.kind) == 0) ||
            file_of(clang_getCursorLocation(cursor)) != file_)
            continue;
        // clang declares a built-in function where it is first called.
        if (cursor.kind == CXCursor_FunctionDecl &&
            clang_equalLocations(clang_getCursorLocation(cursor),
                                 clang_getRangeStart(clang_getCursorExtent(cursor))) != 0)
            continue;
        if (!is_use) {
            declarations_.push_back(cursor);
        } else if (const TextSpan use = span_from(clang_getCursorExtent(cursor));
                   macro_uses_.empty() || use.begin >= macro_uses_.back().end) {
            macro_uses_.push_back(use);
        }
    }
    CXSourceRangeList* skipped = clang_getSkippedRanges(handle(), file_);
    for (const CXSourceRange& range : std::span(skipped->ranges, skipped->count))
        skipped_.push_back(span_from(range));
    clang_disposeSourceRangeList(skipped);
}

TextSpan Unit::span_of(CXCursor cursor) const {
    TextSpan span = span_from(clang_getCursorExtent(cursor));
    if (const TextSpan* use = span_around(macro_uses_, span.begin)) span.begin = use->begin;
    if (const TextSpan* use = span_around(macro_uses_, span.end - 1)) span.end = use->end;
    span.end = std::min(std::max(span.begin, span.end), source_.size());
    return span;
}

std::optional<std::size_t> Unit::spelled_at(CXSourceLocation location) const {
    CXToken* tokens = nullptr;
    unsigned count = 0;
    clang_tokenize(handle(), clang_getRange(location, location), &tokens, &count);
    if (count != 0) location = clang_getTokenLocation(handle(), tokens[0]);
    clang_disposeTokens(handle(), tokens, count);
    if (count == 0 || file_of(location) != file_) return std::nullopt;
    return offset_of(location);
}

std::string Unit::place_of(std::size_t offset) const {
    CXString file;
    unsigned line = 0;
    clang_getPresumedLocation(clang_getLocationForOffset(handle(), file_, offset), &file, &line, nullptr);
    return fmt::format("{}:{}", text_from(file), line);
}

bool Unit::is_skipped(std::size_t offset) const {
    return span_around(skipped_, offset) != nullptr;
}

std::vector<Token> tokenize(std::string_view text) {
    // libclang splits only what it has compiled, and this gives it nothing to compile.
    constexpr std::string_view hide = "#if 0\n";
    const std::string hidden = std::string(hide).append(text);
    const auto unit =
        compile({unsaved(main_file, hidden)}, {"-x", "c", "-undef"}, CXTranslationUnit_SingleFileParse);
    CXFile file = clang_getFile(unit.get(), main_file);
    CXToken* found = nullptr;
    unsigned count = 0;
    clang_tokenize(unit.get(),
                   clang_getRange(clang_getLocationForOffset(unit.get(), file, hide.size()),
                                  clang_getLocationForOffset(unit.get(), file, hidden.size())),
                   &found, &count);
    std::vector<Token> tokens;
    tokens.reserve(count);
    for (const CXToken& token : std::span(found, count)) {
        TextSpan span = span_from(clang_getTokenExtent(unit.get(), token));
        span = {span.begin - hide.size(), span.end - hide.size()};
        tokens.push_back({clang_getTokenKind(token), text.substr(span.begin, span.end - span.begin), span});
    }
    clang_disposeTokens(unit.get(), found, count);
    return tokens;
}

std::string string_constants_in(std::string_view source) {
    const auto unit = compile({unsaved(main_file, source)}, {"-x", "c", "-undef"}, 0);
    for (const CompileError& error : errors_in(unit.get())) throw Error(error.text);
    std::string text;
    for (const CXCursor& cursor : children_of(clang_getTranslationUnitCursor(unit.get()))) {
        CXEvalResult result = cursor.kind == CXCursor_VarDecl ? clang_Cursor_Evaluate(cursor) : nullptr;
        if (result != nullptr && clang_EvalResult_getKind(result) == CXEval_StrLiteral)
            text.append(clang_EvalResult_getAsStr(result)).append(" ");
        clang_EvalResult_dispose(result);
    }
    return text;
}

std::vector<CompileError> errors_in(CXTranslationUnit unit) {
    std::vector<CompileError> errors;
    for (unsigned i = 0; i < clang_getNumDiagnostics(unit); ++i) {
        CXDiagnostic diagnostic = clang_getDiagnostic(unit, i);
        if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error)
            errors.push_back({offset_of(clang_getDiagnosticLocation(diagnostic)),
                              text_from(clang_getDiagnosticSpelling(diagnostic))});
        clang_disposeDiagnostic(diagnostic);
    }
    return errors;
}

std::vector<Directive> directives_in(std::span<const Token> tokens, std::string_view text) {
    std::vector<Directive> directives;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        if (tokens[i].text != "#") continue;
        Directive& directive = directives.emplace_back(Directive{.span = tokens[i].span});
        for (;; ++i) {
            const std::size_t next = i + 1 < tokens.size() ? tokens[i + 1].span.begin : text.size();
            directive.span.end = line_break_in(text, {tokens[i].span.end, next});
            if (directive.span.end != next || next == text.size() || tokens[i + 1].text.starts_with("//"))
                break;
            if (tokens[i + 1].kind != CXToken_Comment) directive.words.push_back(tokens[i + 1]);
        }
    }
    return directives;
}

std::span<const Token> tokens_within(std::span<const Token> tokens, TextSpan span) {
    const auto start = [](const Token& token) { return token.span.begin; };
    return {std::ranges::lower_bound(tokens, span.begin, {}, start),
            std::ranges::lower_bound(tokens, std::max(span.begin, span.end), {}, start)};
}

std::string text_from(CXString string) {
    const char* characters = clang_getCString(string);
    std::string text = characters != nullptr ? characters : "";
    clang_disposeString(string);
    return text;
}

std::string name_of(CXCursor cursor) {
    return text_from(clang_getCursorSpelling(cursor));
}

std::vector<CXCursor> children_of(CXCursor cursor) {
    std::vector<CXCursor> children;
    clang_visitChildren(
        cursor,
        [](CXCursor child, CXCursor /*parent*/, CXClientData list) {
            static_cast<std::vector<CXCursor>*>(list)->push_back(child);
            return CXChildVisit_Continue;
        },
        &children);
    return children;
}

std::size_t offset_of(CXSourceLocation location) {
    unsigned offset = 0;
    clang_getFileLocation(location, nullptr, nullptr, nullptr, &offset);
    return offset;
}

std::string printed(CXCursor declaration, Unit::Bodies bodies) {
    CXPrintingPolicy policy = clang_getCursorPrintingPolicy(declaration);
    clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_TerseOutput,
                                     bodies == Unit::Bodies::Skipped ? 1 : 0);
    std::string text = text_from(clang_getCursorPrettyPrinted(declaration, policy));
    clang_PrintingPolicy_dispose(policy);
    return text;
}

bool is_in_klens_header(CXCursor cursor) {
    CXString file;
    clang_getPresumedLocation(clang_getCursorLocation(cursor), &file, nullptr, nullptr);
    return is_klens_header(text_from(file));
}

}  // namespace klens
