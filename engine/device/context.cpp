#include "device/context.hpp"

#include "support/os.hpp"

namespace klens {

namespace {

void describe_images(const cl::Context& context, DeviceDescription& description) {
    std::vector<cl::ImageFormat> formats;
    context.getSupportedImageFormats(CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D, &formats);
    const auto has_all_depths = [&](cl_channel_order order) {
        return std::ranges::all_of(
            std::array<cl_channel_type, 3>{CL_UNORM_INT8, CL_UNORM_INT16, CL_FLOAT},
            [&](cl_channel_type type) {
                return std::ranges::any_of(formats, [&](const cl::ImageFormat& format) {
                    return format.image_channel_order == order && format.image_channel_data_type == type;
                });
            });
    };
    description.has_gray_images = has_all_depths(CL_R);
    description.has_gray_alpha_images = has_all_depths(CL_RA);
}

DeviceDescription describe_device(const Device& device, const cl::Context& context,
                                  const ContextOptions& options) {
    const auto size_of = [](std::size_t width, std::size_t height, std::size_t most) {
        return Size{static_cast<int>(std::min(width, most)), static_cast<int>(std::min(height, most))};
    };
    const cl::Device& handle = device.handle;
    const std::vector<std::size_t> sides = handle.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>();
    DeviceDescription description{
        .name = device.name,
        .form = options.form.value_or(device.is_cpu() && device.is_pocl() ? Form::Cpu : gpu_form_for(device)),
        .is_cpu = device.is_cpu(),
        .largest_image = std::nullopt,
        .largest_buffer_bytes = handle.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(),
        .memory_bytes = handle.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>(),
        .most_group_items = handle.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(),
        .largest_group = size_of(sides.at(0), sides.at(1), 4096),
        .compute_units = handle.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(),
        .local_memory_bytes = handle.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>(),
        .strict = options.strict};
    if (!device.has_images) return description;
    description.largest_image = size_of(handle.getInfo<CL_DEVICE_IMAGE2D_MAX_WIDTH>(),
                                        handle.getInfo<CL_DEVICE_IMAGE2D_MAX_HEIGHT>(), 1U << 30U);
    describe_images(context, description);
    // With Mesa 22.3, a kernel that reads both gray and colour images takes some for the other kind.
    if (device.platform_name == "rusticl")
        description.has_gray_images = description.has_gray_alpha_images = false;
    // kernels/include/klens_buffer_images.h knows how PoCL encodes a sampler.
    description.images_as_buffers =
        description.is_cpu && description.form == Form::Cpu && !options.native_images && device.is_pocl();
    return description;
}

}  // namespace

Form gpu_form_for(const Device& device) {
    return device.has_images ? Form::Gpu : Form::GpuBuffers;
}

ContextOptions user_context_options() {
    ContextOptions options{.cache_directory = cache_directory()};
    if (const auto config = config_directory()) options.tuning_directory = *config / "tuning";
    return options;
}

std::vector<cl_context_properties> context_properties(const cl::Platform& platform,
                                                      std::span<const cl_context_properties> gl_properties) {
    std::vector<cl_context_properties> properties(gl_properties.begin(), gl_properties.end());
    properties.push_back(CL_CONTEXT_PLATFORM);
    properties.push_back(reinterpret_cast<cl_context_properties>(platform()));
    properties.push_back(0);
    return properties;
}

Context::Context(Device chosen, ContextOptions settings, std::span<const cl_context_properties> gl_properties)
    : device(std::move(chosen)),
      options(std::move(settings)),
      handle(device.handle, context_properties(device.platform, gl_properties).data()),
      description(describe_device(device, handle, options)),
      queue(handle, device.handle, CL_QUEUE_PROFILING_ENABLE) {}

bool Context::is_lost() const {
    return clFinish(queue()) != CL_SUCCESS &&
           clFinish(queue()) != CL_SUCCESS;  // The first may report one command's failure.
}

}  // namespace klens
