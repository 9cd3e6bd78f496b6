// Memory objects and samplers, as they are made.
#include "recorder/recorder.hpp"

namespace klens::capture::recorder {
namespace {

void describe_image(MemoryObject& object, cl_mem_object_type kind, bool has_parent) {
    const auto size = [&](cl_image_info name) {
        return info<std::size_t>(driver().clGetImageInfo, object.handle, name);
    };
    const auto format = info<cl_image_format>(driver().clGetImageInfo, object.handle, CL_IMAGE_FORMAT);
    object.image = {kind, format.image_channel_order, format.image_channel_data_type, size(CL_IMAGE_WIDTH)};
    Box& box = object.box;
    box.row_bytes = object.image->width * size(CL_IMAGE_ELEMENT_SIZE);
    if (kind == CL_MEM_OBJECT_IMAGE2D || kind == CL_MEM_OBJECT_IMAGE2D_ARRAY || kind == CL_MEM_OBJECT_IMAGE3D)
        box.rows = size(CL_IMAGE_HEIGHT);
    if (kind == CL_MEM_OBJECT_IMAGE1D_ARRAY) box.rows = size(CL_IMAGE_ARRAY_SIZE);
    if (kind == CL_MEM_OBJECT_IMAGE2D_ARRAY) box.layers = size(CL_IMAGE_ARRAY_SIZE);
    if (kind == CL_MEM_OBJECT_IMAGE3D) box.layers = size(CL_IMAGE_DEPTH);
    box.row_pitch = std::max<std::uint64_t>(has_parent ? size(CL_IMAGE_ROW_PITCH) : 0, box.row_bytes);
    box.layer_pitch = box.row_pitch * box.rows;
}

/// `parent` is the buffer or image that it was made from, if any.
void note_memory(cl_mem handle, cl_mem parent = nullptr) {
    if (handle == nullptr) return;
    const auto number = [&](cl_mem_info name) {
        return info<cl_ulong>(driver().clGetMemObjectInfo, handle, name);
    };
    const auto kind = info<cl_mem_object_type>(driver().clGetMemObjectInfo, handle, CL_MEM_TYPE);
    MemoryObject object{
        .handle = handle,
        .box = {.row_bytes = number(CL_MEM_SIZE)},
        .host_may_read = (number(CL_MEM_FLAGS) & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) == 0};
    if (kind != CL_MEM_OBJECT_BUFFER) describe_image(object, kind, parent != nullptr);

    const Locked recorder;
    const auto* whole = parent != nullptr ? std::get_if<MemoryObject>(&recorder->handles[parent]) : nullptr;
    object.box.allocation = whole != nullptr ? whole->box.allocation : recorder->new_id();
    if (whole != nullptr) {
        object.box.offset = whole->box.offset + (object.image ? 0 : number(CL_MEM_OFFSET));
        object.host_may_read = object.host_may_read && whole->host_may_read;
    }
    recorder->handles[handle] = object;
    if (object.box.bytes() == 0)
        recorder->handles[handle] = Unrecorded{"is memory whose size the driver hides"};
}

void note_sampler(cl_sampler handle) {
    if (handle == nullptr) return;
    const auto mode = [&](cl_sampler_info name) {
        return info<cl_uint>(driver().clGetSamplerInfo, handle, name);
    };
    const argument::Sampler sampler{mode(CL_SAMPLER_NORMALIZED_COORDS) != 0, mode(CL_SAMPLER_ADDRESSING_MODE),
                                    mode(CL_SAMPLER_FILTER_MODE)};
    Locked()->handles[handle] = sampler;
}

}  // namespace

void watch_memory(cl_icd_dispatch& table) {
    using Table = cl_icd_dispatch;
    constexpr auto plain = [](cl_mem made, auto...) { note_memory(made); };
    follow<&Table::clCreateBuffer, plain>(table);
    follow<&Table::clCreateBufferWithProperties, plain>(table);
    follow<&Table::clCreateImage2D, plain>(table);
    follow<&Table::clCreateImage3D, plain>(table);
    follow<&Table::clCreateFromGLBuffer, plain>(table);
    follow<&Table::clCreateFromGLTexture, plain>(table);
    follow<&Table::clCreateFromGLTexture2D, plain>(table);
    follow<&Table::clCreateFromGLTexture3D, plain>(table);
    follow<&Table::clCreateFromGLRenderbuffer, plain>(table);
    follow<&Table::clCreateSubBuffer, [](cl_mem made, cl_mem parent, auto...) { note_memory(made, parent); }>(
        table);
    follow<&Table::clCreateImage, [](cl_mem made, auto, auto, auto, const cl_image_desc* shape, auto...) {
        if (made != nullptr) note_memory(made, shape->buffer);
    }>(table);
    follow<&Table::clCreateImageWithProperties,
           [](cl_mem made, auto, auto, auto, auto, const cl_image_desc* shape, auto...) {
               if (made != nullptr) note_memory(made, shape->buffer);
           }>(table);
    follow<&Table::clCreatePipe, [](cl_mem made, auto...) {
        if (made != nullptr) Locked()->handles[made] = Unrecorded{"is a pipe"};
    }>(table);
    constexpr auto sampler = [](cl_sampler made, auto...) { note_sampler(made); };
    follow<&Table::clCreateSampler, sampler>(table);
    follow<&Table::clCreateSamplerWithProperties, sampler>(table);
}

}  // namespace klens::capture::recorder
