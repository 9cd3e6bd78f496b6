#include "filter/formula.hpp"

#include <fmt/format.h>
#include <muParser.h>

#include <cmath>
#include <mutex>

#include "klens/error.hpp"
#include "support/text.hpp"

namespace klens {

struct Formula::Compiled {
    std::string text;
    mu::Parser parser;
    Variables slots;  ///< The parser holds pointers to these values.
    std::mutex mutex;
};

Formula::Formula(const std::string& text) : compiled_(std::make_shared<Compiled>()) {
    using Unary = double (*)(double);
    using Binary = double (*)(double, double);
    compiled_->text = text;
    mu::Parser& parser = compiled_->parser;
    try {
        // Only the documented functions, so that the others' names stay free for parameters.
        parser.ClearFun();
        parser.ClearConst();
        parser.DefineNameChars("0123456789_.[]abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
        parser.DefineFun("abs", Unary{std::fabs});
        parser.DefineFun("ceil", Unary{std::ceil});
        parser.DefineFun("cos", Unary{std::cos});
        parser.DefineFun("exp", Unary{std::exp});
        parser.DefineFun("floor", Unary{std::floor});
        parser.DefineFun("log", Unary{std::log});
        parser.DefineFun("max", Binary{std::fmax});
        parser.DefineFun("min", Binary{std::fmin});
        parser.DefineFun("sin", Unary{std::sin});
        parser.DefineFun("sqrt", Unary{std::sqrt});
        parser.DefineInfixOprt("!", [](double x) { return x == 0 ? 1.0 : 0.0; });
        parser.SetExpr(text);
        for (const auto& used : parser.GetUsedVar()) compiled_->slots[used.first] = 1;
        for (auto& [name, slot] : compiled_->slots) parser.DefineVar(name, &slot);
        parser.Eval();
    } catch (const mu::ParserError& error) {
        throw Error(
            fmt::format("cannot read the formula '{}': {}", abridged(text), abridged(error.GetMsg())));
    }
}

std::vector<std::string> Formula::names() const {
    std::vector<std::string> names;
    for (const auto& slot : compiled_->slots) names.push_back(slot.first);
    return names;
}

const std::string& Formula::text() const {
    return compiled_->text;
}

double Formula::operator()(const Variables& variables) const {
    const std::lock_guard lock(compiled_->mutex);
    for (auto& [name, slot] : compiled_->slots) {
        const auto found = variables.find(name);
        if (found == variables.end())
            throw Error(fmt::format("the formula '{}' uses '{}', which is not known here", abridged(text()),
                                    abridged(name)));
        slot = found->second;
    }
    const double result = compiled_->parser.Eval();
    if (!std::isfinite(result)) {
        throw Error(fmt::format("the formula '{}' gives {} with these settings", abridged(text()), result));
    }
    return result;
}

}  // namespace klens
