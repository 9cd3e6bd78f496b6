#pragma once

#include "plan/plan.hpp"

namespace klens {

/// Whether a pass's image2d_t arguments become buffers, as kernels/include/klens_buffer_images.h reads them.
bool gets_buffers_for_images(const Plan& plan, const Variant& variant);

}  // namespace klens
