#pragma once

#include "device/context.hpp"
#include "plan/plan.hpp"

namespace klens {

/// A picture in device memory. Copies refer to the same memory.
struct Surface {
    Layout layout;
    cl::Memory memory;
};

cl::ImageFormat image_format(Depth depth, Channels channels = Channels::Colour);

/// Their content is undefined. They throw TooLarge, naming the limit, if the device cannot hold so much.
Surface make_surface(const Context& context, const Layout& layout);
cl::Buffer make_buffer(const Context& context, std::size_t bytes);
cl::Memory make_memory(const Context& context, const ResourceShape& shape);

void enqueue_fill(const Context& context, const ResourceShape& shape, const cl::Memory& memory,
                  const Fill& fill);

/// A buffer or an image of that shape, with the upload's numbers for kernels to read.
cl::Memory make_table(const Context& context, const origin::Upload& upload, const ResourceShape& shape);

/// All that a buffer or an image that is no picture holds.
std::string read_bytes(const Context& context, const ResourceShape& shape, const cl::Memory& memory);

}  // namespace klens
