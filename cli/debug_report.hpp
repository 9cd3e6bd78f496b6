#pragma once

#include "debugger/answer.hpp"
#include "support/json.hpp"

// What `klens debug` prints.
namespace klens {

Json debug_json(const debug::Answer& answer);
/// `source` has the #line directives that name the steps' files.
std::string debug_text(const debug::Answer& answer, std::string_view source);

}  // namespace klens
