#include "filter/macros.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "filter/formula.hpp"
#include "klens/error.hpp"

namespace klens {
namespace {

using Tokens = std::vector<Token>;
using TokenSpan = std::span<const Token>;

struct Macro {
    std::optional<std::vector<std::string_view>> parameters;
    Tokens body;
};

/// The arguments in the parentheses that `rest` starts with, which it loses. Nothing if they are not closed.
std::optional<std::vector<Tokens>> take_arguments(TokenSpan& rest) {
    std::vector<Tokens> arguments(1);
    int depth = 0;
    for (std::size_t i = 0; i < rest.size(); ++i) {
        if (rest[i].is("(") && depth++ == 0) continue;
        if (depth == 0) break;
        if (rest[i].is(")") && --depth == 0) {
            rest = rest.subspan(i + 1);
            return arguments;
        }
        if (rest[i].is(",") && depth == 1) {
            arguments.emplace_back();
        } else {
            arguments.back().push_back(rest[i]);
        }
    }
    return std::nullopt;
}

class Expander {
public:
    Expander() {
        for (const char* definition :
             {"__OPENCL_VERSION__ 120", "__OPENCL_C_VERSION__ 120", "CL_VERSION_1_1 110",
              "CL_VERSION_1_2 120", "CL_VERSION_2_0 200", "__IMAGE_SUPPORT__ 1"})
            define(tokenize(definition));
    }

    Expansion run(TokenSpan tokens) {
        // Code is gathered across conditionals, which may stand in the middle of a macro's arguments.
        Tokens pending;
        for (const Token& token : tokens) {
            if (token.kind != TokenKind::Directive) {
                if (is_active()) pending.push_back(token);
                if (is_active() && token.is(";") && read_typedef(pending)) pending.clear();
                continue;
            }
            Tokens words = tokenize(token.text, true);
            std::erase_if(words, [](const Token& word) { return word.is("\\") || word.is_comment(); });
            if (words.empty()) continue;
            const bool changes_macros =
                is_active() && words.size() > 1 && (words[0].is("define") || words[0].is("undef"));
            if (changes_macros) expand(std::exchange(pending, {}), result_.tokens);
            // These two say that an argument follows the context's form, so they stay as they are.
            const bool ours = token.file == "klens_gpu.h" && words.size() > 1 &&
                              (words[1].is("Input") || words[1].is("Output"));
            if (changes_macros) macros_.erase(words[1].text);
            if (changes_macros && words[0].is("define") && !ours) define(TokenSpan(words).subspan(1));
            branch(words[0].text, TokenSpan(words).subspan(1));
        }
        expand(pending, result_.tokens);
        return std::move(result_);
    }

private:
    struct Conditional {
        bool active;
        bool settled;  ///< No later branch of it can be taken.
    };

    [[nodiscard]] bool is_active() const { return conditionals_.empty() || conditionals_.back().active; }
    [[nodiscard]] bool is_defined(std::string_view name) const {
        return macros_.contains(name) || name.starts_with("cl_khr_");
    }

    void branch(std::string_view directive, TokenSpan rest) {
        if (directive.starts_with("if")) conditionals_.push_back({false, !is_active()});
        if (conditionals_.empty()) return;
        if (directive == "endif") conditionals_.pop_back();
        if (!directive.starts_with("if") && !directive.starts_with("el")) return;
        Conditional& open = conditionals_.back();
        if (open.settled) {
            open.active = false;
        } else if (directive.ends_with("def")) {
            open.active = !rest.empty() && is_defined(rest[0].text) != directive.ends_with("ndef");
        } else {
            open.active = directive == "else" || holds(rest);
        }
        open.settled = open.settled || open.active;
    }

    bool holds(TokenSpan condition) {
        Tokens answered;
        for (std::size_t i = 0; i < condition.size(); ++i) {
            answered.push_back(condition[i]);
            if (!condition[i].is("defined") || i + 1 == condition.size()) continue;
            const bool bracketed = condition[i + 1].is("(") && i + 2 < condition.size();
            answered.back().text = is_defined(condition[i + (bracketed ? 2 : 1)].text) ? "1" : "0";
            i += bracketed ? 3 : 1;
        }
        Tokens expanded;
        expand(answered, expanded);
        std::string text;
        for (const Token& token : expanded) {
            const bool name = token.kind == TokenKind::Word && (token.text[0] < '0' || token.text[0] > '9');
            text += name ? "0" : token.text;
        }
        try {
            return Formula(text)({}) != 0;
        } catch (const std::exception&) {
            return true;
        }
    }

    void define(TokenSpan words) {
        Macro& macro = macros_[words[0].text] = {};
        TokenSpan rest = words.subspan(1);
        if (!rest.empty() && rest[0].is("(") && rest[0].begin == words[0].end) {
            macro.parameters.emplace();
            for (const Tokens& name : take_arguments(rest).value_or(std::vector<Tokens>{})) {
                if (!name.empty()) macro.parameters->push_back(name[0].text);
            }
        }
        macro.body.assign(rest.begin(), rest.end());
    }

    /// If `code` ends in `typedef WORDS NAME;`, expands it, and makes NAME stand for the words from then on.
    bool read_typedef(const Tokens& code) {
        const auto start = std::find_if(code.rbegin() + 1, code.rend(), [](const Token& token) {
            return token.is("typedef") || (token.kind != TokenKind::Word && !token.is("*"));
        });
        if (start == code.rend() || !start->is("typedef") || start - code.rbegin() < 3) return false;
        expand(code, result_.tokens);
        macros_[(code.end() - 2)->text] = {.body = {start.base(), code.end() - 2}};
        return true;
    }

    Tokens substituted(const Macro& macro, const std::vector<Tokens>& arguments) {
        const std::vector<std::string_view> names =
            macro.parameters.value_or(std::vector<std::string_view>{});
        const Tokens& body = macro.body;
        const auto pastes_at = [&](std::size_t i) {
            return i + 1 < body.size() && body[i].is("#") && body[i + 1].is("#");
        };
        Tokens result;
        for (std::size_t i = 0; i < body.size(); ++i) {
            const bool joins = pastes_at(i) && i + 2 < body.size();
            if (joins) i += 2;
            const std::size_t before = result.size();
            const auto index =
                static_cast<std::size_t>(std::ranges::find(names, body[i].text) - names.begin());
            if (index >= std::min(names.size(), arguments.size())) {
                result.push_back(body[i]);
            } else if (joins || pastes_at(i + 1)) {
                result.insert(result.end(), arguments[index].begin(), arguments[index].end());
            } else {
                expand(arguments[index], result);
            }
            if (!joins || before == 0 || before == result.size()) continue;
            result[before - 1].text = result_.pasted.emplace_back(
                fmt::format("{}{}", result[before - 1].text, result[before].text));
            result.erase(result.begin() + static_cast<std::ptrdiff_t>(before));
        }
        return result;
    }

    void expand(TokenSpan rest, Tokens& out) {
        constexpr int deepest = 200;
        constexpr std::size_t most_work = 2'000'000;
        work_ += rest.size();
        if (!rest.empty() && (depth_ > deepest || work_ > most_work))
            throw Error("its macros expand to too much");
        ++depth_;
        while (!rest.empty()) {
            const Token& use = rest.front();
            rest = rest.subspan(1);
            const auto found = use.kind == TokenKind::Word && !in_use_.contains(use.text)
                                   ? macros_.find(use.text)
                                   : macros_.end();
            const bool called = found != macros_.end() && found->second.parameters;
            const auto arguments = called ? take_arguments(rest) : std::vector<Tokens>{};
            if (found == macros_.end() || !arguments) {
                out.push_back(use);
                continue;
            }
            const Tokens replacement = substituted(found->second, *arguments);
            const std::size_t first = out.size();
            in_use_.insert(use.text);
            expand(replacement, out);
            in_use_.erase(use.text);
            for (Token& made : std::span(out).subspan(first))
                made = {made.kind, made.text, use.begin, std::prev(rest.data())->end, use.file, use.line};
        }
        --depth_;
    }

    Expansion result_;
    std::map<std::string_view, Macro> macros_;
    std::set<std::string_view> in_use_;
    std::vector<Conditional> conditionals_;
    std::size_t work_ = 0;
    int depth_ = 0;
};

}  // namespace

Expansion expand_macros(std::span<const Token> tokens) {
    return Expander().run(tokens);
}

}  // namespace klens
