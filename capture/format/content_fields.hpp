#pragma once

#include "format/records.hpp"
#include "support/fields.hpp"

namespace klens::capture {

KLENS_FIELDS(Content, bytes, pieces)

}  // namespace klens::capture
