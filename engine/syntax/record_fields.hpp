#pragma once

#include "support/fields.hpp"
#include "syntax/record.hpp"

namespace klens {

KLENS_FIELDS(NumberType, scalar, components, bytes)
KLENS_FIELDS(Member, path, type, offset)
KLENS_FIELDS(Record, members, bytes)

}  // namespace klens
