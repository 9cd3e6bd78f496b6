#pragma once

#include <optional>
#include <string>

#include "image/pixels.hpp"
#include "klens/error.hpp"
#include "plan/layout.hpp"

namespace klens {

/// All that planning knows of a device. The defaults are those of a small GPU.
struct DeviceDescription {
    std::string name;
    Form form = Form::Gpu;
    bool is_cpu = false;
    std::optional<Size> largest_image = Size{16384, 16384};  ///< Unset if it has no image2d_t.
    std::size_t largest_buffer_bytes = std::size_t{1} << 30U;
    std::size_t memory_bytes = std::size_t{4} << 30U;
    std::size_t most_group_items = 256;
    Size largest_group{256, 256};
    std::size_t compute_units = 1;
    std::size_t local_memory_bytes = std::size_t{32} << 10U;
    /// For Oclgrind: arrays have no spare room, and a stray place in an image is reported.
    bool strict = false;
    bool has_gray_images = true;        ///< CL_R, at every depth.
    bool has_gray_alpha_images = true;  ///< CL_RA.
    /// Kernels that take an image2d_t get a buffer instead, where their source allows.
    bool images_as_buffers = false;

    /// Less than OpenCL 1.2 promises.
    [[nodiscard]] bool has_little_local_memory() const { return local_memory_bytes < 32U << 10U; }
    /// The fewest that it can hold such a picture in.
    [[nodiscard]] Channels channels_for(Traits picture) const;
    [[nodiscard]] Layout layout_for(Shape shape, Traits picture) const {
        return {shape.size, shape.depth, form, {}, channels_for(picture)};
    }
};

/// Something is beyond one of the device's limits.
class TooLarge : public Error {
public:
    using Error::Error;
};

/// These throw TooLarge, naming the limit, if the device cannot hold such a picture or buffer.
void check_fits(const DeviceDescription& device, const Layout& layout);
void check_fits(const DeviceDescription& device, std::size_t buffer_bytes);

/// Divides `group` until it fits, its height first. Work that filled whole groups still does.
Size shrink_group(Size group, std::size_t most_items, Size largest = {4096, 4096});

}  // namespace klens
