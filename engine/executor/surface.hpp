#pragma once

#include "device/context.hpp"
#include "plan/plan.hpp"

namespace klens {

/// A picture in device memory. Copies refer to the same memory.
struct Surface {
    Layout layout;
    cl::Memory memory;
};

cl::ImageFormat image_format(Depth depth);

/// Their content is undefined. They throw TooLarge, naming the limit, if the device cannot hold so much.
Surface make_surface(const Context& context, const Layout& layout);
cl::Buffer make_buffer(const Context& context, std::size_t bytes);
cl::Memory make_memory(const Context& context, const ResourceShape& shape);

void enqueue_fill(const Context& context, const ResourceShape& shape, const cl::Memory& memory,
                  const Fill& fill);

/// A copy of `numbers` that kernels can read, as floats or rounded to ints.
cl::Buffer make_table(const Context& context, std::vector<float> numbers, bool as_integers);

}  // namespace klens
