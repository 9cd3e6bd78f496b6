#pragma once

#include "image/raw_format.hpp"
#include "pipeline/kernel_cache.hpp"
#include "pipeline/pipeline.hpp"

namespace klens {

/// Converts between raw video frames and pictures, on the device. Each call waits for its work.
class FrameConverter {
public:
    explicit FrameConverter(KernelCache& kernels) : context_(kernels.context()), kernels_(kernels) {}

    /// `frame` must be RawLayout::frame_bytes() long. Adds the pass to `report`. The next call reuses the
    /// result's memory.
    Source unpack(std::string_view frame, Size size, const RawFormat& format, RunReport& report);

    /// Leaves the frame on the device. Adds the pass to `report`.
    void pack(const Surface& picture, const RawFormat& format, RunReport& report);
    [[nodiscard]] std::size_t packed_bytes() const { return packed_.getInfo<CL_MEM_SIZE>(); }
    /// Downloads what the last pack() left, which takes packed_bytes().
    void download(std::span<std::byte> into) const;

private:
    void launch(std::string_view verb, const Surface& picture, const cl::Buffer& frame,
                const RawFormat& format, RunReport& report);

    Context context_;
    KernelCache& kernels_;
    std::map<std::string, std::shared_ptr<const Filter>> filters_;
    cl::Buffer uploaded_;
    std::optional<Surface> unpacked_;
    cl::Buffer packed_;
};

}  // namespace klens
