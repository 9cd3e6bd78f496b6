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

/// Moves pixels between the host and a device. Nothing else does, so its count is complete.
/// Every call waits until the pixels have arrived.
class Transfers {
public:
    explicit Transfers(Context context);
    ~Transfers();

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
    class Mapping;
    std::byte* pinned(std::size_t bytes);

    Context context_;
    std::unique_ptr<Mapping> pinned_;
    std::size_t bytes_moved_ = 0;
};

}  // namespace klens
