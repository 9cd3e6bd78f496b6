#include "filter/calls.hpp"

#include <map>

namespace klens {
namespace {

/// By name, without those of klens.h.
std::multimap<std::string_view, std::span<const Token>> function_bodies(std::span<const Token> file) {
    std::multimap<std::string_view, std::span<const Token>> bodies;
    std::string_view name;
    std::size_t opened = 0;
    int depth = 0;
    for (std::size_t i = 1; i < file.size(); ++i) {
        if (depth == 0 && file[i].is("(")) name = file[i - 1].text;
        if (depth == 0) opened = i;
        depth += nesting_change(file[i]);
        if (depth == 0 && file[i].is("}") && !is_in_klens_h(file[i]))
            bodies.emplace(name, file.subspan(opened, i - opened));
    }
    return bodies;
}

}  // namespace

bool is_in_klens_h(const Token& token) {
    return token.file == "klens.h" || token.file == "klens_cpu.h" || token.file == "klens_gpu.h";
}

int nesting_change(const Token& token) {
    if (token.kind != TokenKind::Symbol) return 0;
    return static_cast<int>(token.is("(") || token.is("[") || token.is("{")) -
           static_cast<int>(token.is(")") || token.is("]") || token.is("}"));
}

bool reaches(std::span<const Token> code, std::span<const Token> file,
             const std::function<bool(const Token&)>& sought) {
    auto unvisited = function_bodies(file);
    for (std::vector pending{code}; !pending.empty();) {
        const std::span<const Token> body = pending.back();
        pending.pop_back();
        for (const Token& token : body) {
            if (sought(token)) return true;
            while (const auto called = unvisited.extract(token.text)) pending.push_back(called.mapped());
        }
    }
    return false;
}

}  // namespace klens
