#pragma once

#include "model/model.hpp"
#include "protocol/messages.hpp"

namespace klens {

/// Whether there are two things to compare.
bool can_report(const Model& model);

/// Of the grid's tiles against the reference, or of the two sides. Throws Error unless can_report().
request::Report report_request(const Model& model);

}  // namespace klens
