#include "outliner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernels.hpp"
#include "macros.hpp"
#include "support/text.hpp"
#include "types.hpp"

namespace klens {
namespace {

/// With klens.h's picture types under names of their own, and every offset as it was.
std::string with_typed_pictures(std::string source) {
    const auto rename = [&](std::string_view macro, std::string_view type, std::string_view name) {
        const std::string old = fmt::format("#define {} {}\n", macro, type);
        for (std::size_t at = source.find(old); at != std::string::npos; at = source.find(old, at))
            source.replace(at, old.size(), fmt::format("#define {} {:<{}}\n", macro, name, type.size()));
    };
    rename("Input", "read_only image2d_t", input_type);
    rename("Output", "write_only image2d_t", output_type);
    return source;
}

/// The CPU form's Input and Output are structs, but the engine rewrites those arguments.
std::string with_images_in_cpu_form(std::string source) {
    for (const auto& [macro, type] : {std::pair("Input", input_type), {"Output", output_type}}) {
        const std::string end = fmt::format("int2 size; int bits; }} {};\n", macro);
        for (std::size_t at = source.find(end); at != std::string::npos; at = source.find(end, at)) {
            const std::size_t start = source.rfind('\n', at) + 1;
            const std::size_t length = at + end.size() - 1 - start;
            source.replace(start, length,
                           fmt::format("{:<{}}", fmt::format("typedef {} {};", type, macro), length));
        }
    }
    return source;
}

struct Complaints {
    std::vector<std::size_t> offsets;
    std::vector<std::string> messages;
    std::vector<std::string> undefined;
    std::multimap<std::string, std::size_t> taken_as_zero;  ///< With their offsets.

    Complaints(const Unit& unit, std::size_t source_length) {
        for (unsigned i = 0; i < clang_getNumDiagnostics(unit.handle()); ++i) {
            CXDiagnostic diagnostic = clang_getDiagnostic(unit.handle(), i);
            if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error) {
                add(diagnostic, source_length);
            } else if (const std::string text = text_from(clang_getDiagnosticSpelling(diagnostic));
                       text.ends_with("evaluates to 0")) {
                taken_as_zero.emplace(words_of(text, "'").front(),
                                      offset_of(clang_getDiagnosticLocation(diagnostic)));
            }
            clang_disposeDiagnostic(diagnostic);
        }
    }

    void add(CXDiagnostic diagnostic, std::size_t source_length) {
        const CXSourceLocation location = clang_getDiagnosticLocation(diagnostic);
        const std::string text = text_from(clang_getDiagnosticSpelling(diagnostic));
        CXString presumed;
        unsigned line = 0;
        clang_getPresumedLocation(location, &presumed, &line, nullptr);
        const std::string file = text_from(presumed);
        const bool in_source = !file.starts_with("/klens/");
        // Past the end come the probes of macros, most of which are no numbers.
        if (is_klens_header(file) || (in_source && offset_of(location) > source_length)) return;
        if (in_source) offsets.push_back(offset_of(location));
        messages.push_back(in_source ? fmt::format("{}:{}: {}", file, line, text) : text);
        for (const std::string_view start : {"use of undeclared identifier '", "unknown type name '"}) {
            if (!text.starts_with(start)) continue;
            const std::string name = text.substr(start.size(), text.find('\'', start.size()) - start.size());
            if (std::ranges::count(undefined, name) == 0) undefined.push_back(name);
        }
    }
};

void add_declared_names(CXCursor cursor, std::set<std::string>& names) {
    const std::string name = name_of(cursor);
    if (!name.empty() && name.find(' ') == std::string::npos && !name.starts_with("klens_value_"))
        names.insert(name);
    if (cursor.kind != CXCursor_EnumDecl) return;
    for (const CXCursor& enumerator : children_of(cursor)) names.insert(name_of(enumerator));
}

bool have_same_signatures(const std::vector<FoundKernel>& a, const std::vector<FoundKernel>& b) {
    const auto same_argument = [](const ArgumentOutline& x, const ArgumentOutline& y) {
        return x.name == y.name && x.type == y.type && x.comment == y.comment && x.text.begin == y.text.begin;
    };
    return std::ranges::equal(a, b, [&](const FoundKernel& one, const FoundKernel& other) {
        const KernelOutline& x = one.outline;
        const KernelOutline& y = other.outline;
        return x.name == y.name && x.required_group == y.required_group &&
               std::ranges::equal(x.comments, y.comments, {}, &Comment::text, &Comment::text) &&
               std::ranges::equal(x.arguments, y.arguments, same_argument);
    });
}

class Outliner {
public:
    explicit Outliner(const OutlineRequest& request)
        : request_(request),
          tokens_(tokenize(request.source)),
          survey_(request, tokens_),
          standard_(request.standard.empty() ? "CL1.2" : request.standard) {}

    Outline run() {
        Unit unit = compile(request_.opposite, Unit::Bodies::Read);
        Complaints complaints(unit, request_.source.size());
        if (request_.standard.empty() && !complaints.messages.empty()) try_later_standard(unit, complaints);
        std::vector<FoundKernel> kernels = find_kernels(unit, tokens_, complaints.offsets);
        outline_.macro_values = macro_values(unit);
        note_names(unit);
        if (!survey_.of_device.empty() && request_.device.empty() && !request_.opposite)
            compare_with_opposite(kernels);

        std::vector<FoundKernel*> wanted;
        for (FoundKernel& kernel : kernels) {
            if (request_.kernels.empty() || std::ranges::count(request_.kernels, kernel.outline.name) != 0)
                wanted.push_back(&kernel);
        }
        read_bodies(wanted, unit, tokens_);
        for (const auto& [name, offset] : complaints.taken_as_zero) {
            const auto is_another_around = [&, offset = offset](FoundKernel& kernel) {
                return std::ranges::count(wanted, &kernel) == 0 && offset >= kernel.outline.text.begin &&
                       offset < kernel.outline.text.end;
            };
            if (survey_.options.contains(name) && std::ranges::count(outline_.taken_as_zero, name) == 0 &&
                std::ranges::none_of(kernels, is_another_around))
                outline_.taken_as_zero.push_back(name);
        }
        for (FoundKernel& kernel : kernels) outline_.kernels.push_back(std::move(kernel.outline));

        constexpr std::size_t most_errors = 5;
        complaints.messages.resize(std::min(complaints.messages.size(), most_errors));
        outline_.errors = std::move(complaints.messages);
        outline_.undefined = std::move(complaints.undefined);
        outline_.options = {survey_.options.begin(), survey_.options.end()};

        outline_.tuned_macros = survey_.tuned;
        for (CommentedMacro& macro : outline_.tuned_macros)
            macro.comment.place = unit.place_of(macro.text.begin);
        outline_.integer_images = std::ranges::any_of(tokens_, [&](const Token& token) {
            const bool is_access =
                token.text.starts_with("read_image") || token.text.starts_with("write_image");
            return is_access && token.text.ends_with('i') && !unit.is_skipped(token.span.begin);
        });
        outline_.declared_names = {names_.begin(), names_.end()};
        outline_.macro_names = {survey_.defined.begin(), survey_.defined.end()};
        outline_.names_its_arguments = !survey_.of_arguments.empty();
        return std::move(outline_);
    }

private:
    [[nodiscard]] Unit compile(bool opposite, Unit::Bodies bodies) const {
        return {with_images_in_cpu_form(with_typed_pictures(request_.source)) + value_probes(survey_),
                prelude_for(request_, survey_, opposite), standard_, bodies};
    }

    void try_later_standard(Unit& unit, Complaints& complaints) {
        standard_ = "CL3.0";
        Unit later = compile(request_.opposite, Unit::Bodies::Read);
        Complaints left(later, request_.source.size());
        outline_.needs_version_2 = left.messages.size() < complaints.messages.size();
        if (outline_.needs_version_2) {
            unit = std::move(later);
            complaints = std::move(left);
        } else {
            standard_ = "CL1.2";
        }
    }

    void note_names(const Unit& unit) {
        for (const CXCursor& cursor : unit.declarations()) {
            if (!is_in_klens_header(cursor)) add_declared_names(cursor, names_);
        }
    }

    void compare_with_opposite(const std::vector<FoundKernel>& kernels) {
        const Unit opposite = compile(true, Unit::Bodies::Skipped);
        note_names(opposite);
        if (!have_same_signatures(kernels, find_kernels(opposite, tokens_, {})) ||
            macro_values(opposite) != outline_.macro_values)
            outline_.device_macros = {survey_.of_device.begin(), survey_.of_device.end()};
    }

    const OutlineRequest& request_;
    std::vector<Token> tokens_;
    MacroSurvey survey_;
    std::string standard_;
    std::set<std::string> names_;
    Outline outline_;
};

}  // namespace

Outline make_outline(const OutlineRequest& request) {
    return Outliner(request).run();
}

}  // namespace klens
