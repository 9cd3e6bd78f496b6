#pragma once

#include "syntax/requests.hpp"

namespace klens {

/// Throws Error; `result.sought` is filled in even then.
void resolve_includes(const SourceRequest& request, ResolvedSource& result);

}  // namespace klens
