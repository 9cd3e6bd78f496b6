#pragma once

#include <set>

#include "syntax/requests.hpp"
#include "unit.hpp"

namespace klens {

/// What the directives and comments of a source say, in all branches of its conditionals.
struct MacroSurvey {
    MacroSurvey(const OutlineRequest& request, std::span<const Token> tokens);

    std::set<std::string> defined;       ///< Outside klens.h, as is the rest.
    std::set<std::string> of_device;     ///< Those that it asks about, which a driver or the form may define.
    std::set<std::string> options;       ///< The others that it asks about, and nothing defines.
    std::set<std::string> of_arguments;  ///< KLENS_FIXED_ and KLENS_BITS_ names.
    std::set<std::string> mentioned;     ///< Words of comments and declarations, which may be macros.
    std::vector<CommentedMacro> tuned;
};

/// All that comes before the source. `opposite` is as in OutlineRequest.
std::string prelude_for(const OutlineRequest& request, const MacroSurvey& survey, bool opposite);

/// Lines to put after the source, so that macro_values() can read the macros that were mentioned.
std::string value_probes(const MacroSurvey& survey);
std::map<std::string, double> macro_values(const Unit& unit);

}  // namespace klens
