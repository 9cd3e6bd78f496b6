#include "debugger/subject.hpp"

namespace klens::debug {

cl_int Parameter::set(const cl::Kernel& kernel, cl_uint index) const {
    if (memory() != nullptr) return clSetKernelArg(kernel(), index, sizeof(void*), &memory());
    if (sampler() != nullptr) return clSetKernelArg(kernel(), index, sizeof(void*), &sampler());
    return clSetKernelArg(kernel(), index, local_bytes + value.size(),
                          value.empty() ? nullptr : value.data());
}

bool is_image(const cl::Memory& memory) {
    return memory.getInfo<CL_MEM_TYPE>() != CL_MEM_OBJECT_BUFFER;
}

Extent region_of(const cl::Memory& image) {
    const cl::Image2D any(image(), true);
    Extent region{any.getImageInfo<CL_IMAGE_WIDTH>(), any.getImageInfo<CL_IMAGE_HEIGHT>(),
                  any.getImageInfo<CL_IMAGE_DEPTH>()};
    const cl_mem_object_type kind = image.getInfo<CL_MEM_TYPE>();
    if (kind == CL_MEM_OBJECT_IMAGE1D_ARRAY) region[1] = any.getImageInfo<CL_IMAGE_ARRAY_SIZE>();
    if (kind == CL_MEM_OBJECT_IMAGE2D_ARRAY) region[2] = any.getImageInfo<CL_IMAGE_ARRAY_SIZE>();
    for (std::size_t& side : region) side = std::max<std::size_t>(side, 1);
    return region;
}

std::string contents_of(const Context& context, const cl::Memory& memory) {
    if (!is_image(memory)) {
        std::string bytes(memory.getInfo<CL_MEM_SIZE>(), '\0');
        context.queue.enqueueReadBuffer(cl::Buffer(memory(), true), CL_TRUE, 0, bytes.size(), bytes.data());
        return bytes;
    }
    const cl::Image2D image(memory(), true);
    const Extent region = region_of(memory);
    std::string bytes(region[0] * region[1] * region[2] * image.getImageInfo<CL_IMAGE_ELEMENT_SIZE>(), '\0');
    context.queue.enqueueReadImage(image, CL_TRUE, {}, region, 0, 0, bytes.data());
    return bytes;
}

}  // namespace klens::debug
