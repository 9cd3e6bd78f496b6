#pragma once

#include "support/fields.hpp"
#include "syntax/instrumentation.hpp"

namespace klens {

KLENS_FIELDS(NumberType, scalar, components, bytes)
KLENS_FIELDS(Member, path, type, offset)
KLENS_FIELDS(Record, members, bytes)
KLENS_FIELDS(SourceLine, file, line)
KLENS_FIELDS(Instrumentation, purpose, line, expression)

}  // namespace klens
