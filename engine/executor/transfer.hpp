#pragma once

#include <functional>
#include <memory>

#include "executor/surface.hpp"

namespace klens {

/// Rows of RGBA pixels in host memory, `pitch` bytes apart.
struct PixelRows {
    const std::byte* first = nullptr;
    std::size_t pitch = 0;
};

/// A buffer's content in host memory, for as long as this lives.
class Mapping {
public:
    Mapping(cl::CommandQueue queue, const cl::Memory& memory, cl_map_flags flags, std::size_t size);
    /// Of a new buffer. Drivers back it with page-locked memory, which a GPU reads and writes five times as
    /// fast.
    Mapping(const Context& context, std::size_t size);
    Mapping(const Mapping&) = delete;
    Mapping& operator=(const Mapping&) = delete;
    ~Mapping();

    [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

private:
    cl::CommandQueue queue_;
    cl::Buffer buffer_;
    std::span<std::byte> bytes_;
};

/// Moves pixels between the host and a device. Nothing else does, so its count is complete.
/// Every call waits until the pixels have arrived.
class Transfers {
public:
    explicit Transfers(Context context);

    /// A new surface in the context's form. The picture must fit in those channels.
    Surface upload(const Image& image, Channels channels = Channels::Colour);
    Image download(const Surface& surface);

    /// In tight RGBA rows.
    void read_into(const Surface& surface, std::byte* out);
    /// Lends the pixels to `use` by the quickest route: in place on a CPU, else through pinned memory.
    void read(const Surface& surface, const std::function<void(PixelRows)>& use);

    /// Pixel bytes moved so far, in either direction.
    [[nodiscard]] std::size_t bytes_moved() const { return bytes_moved_; }

private:
    std::byte* pinned(std::size_t bytes);

    Context context_;
    std::unique_ptr<Mapping> pinned_;
    std::size_t bytes_moved_ = 0;
};

}  // namespace klens
