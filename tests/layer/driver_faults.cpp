// The faults that have nothing to do with sharing, and the counting of launches, builds and transfers.
#include <array>
#include <cstring>

#include "layer/state.hpp"

namespace klens::layer {
namespace {

/// The pointer-sized arguments of each kernel, any of which may be a shared image.
std::map<cl_kernel, std::map<cl_uint, cl_mem>>& kernel_arguments() {
    static std::map<cl_kernel, std::map<cl_uint, cl_mem>> arguments;
    return arguments;
}

void add_count(std::size_t Counts::*counter, std::size_t amount) {
    const std::lock_guard lock(state().mutex);
    state().counts.*counter += amount;
}

cl_int set_argument(cl_kernel kernel, cl_uint index, std::size_t size, const void* value) {
    const std::lock_guard lock(state().mutex);
    if (index == 0) kernel_arguments().erase(kernel);  // The handle may have belonged to an earlier kernel.
    if (size == sizeof(cl_mem) && value != nullptr)
        std::memcpy(&kernel_arguments()[kernel][index], value, size);
    return state().driver.clSetKernelArg(kernel, index, size, value);
}

std::set<cl_command_queue>& lost_queues() {
    static std::set<cl_command_queue> queues;
    return queues;
}

bool is_lost(cl_command_queue queue, cl_kernel launched = nullptr) {
    if (!plays("loses_device")) return false;
    const std::lock_guard lock(state().mutex);
    std::array<char, 256> name{};
    if (launched != nullptr)
        state().driver.clGetKernelInfo(launched, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
    // Held for good, so that no later queue gets its address.
    if (std::string_view(name.data()) == "fatal" && lost_queues().insert(queue).second)
        state().driver.clRetainCommandQueue(queue);
    return lost_queues().contains(queue);
}

cl_int finish_unless_lost(cl_command_queue queue) {
    const cl_int status = finish_queue(queue);
    return is_lost(queue) ? CL_INVALID_COMMAND_QUEUE : status;
}

bool refuses_memory(std::size_t bytes, cl_int* status) {
    if (!plays("little_memory") || bytes <= 8U << 20U) return false;
    if (status != nullptr) *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return true;
}

cl_mem counted(cl_mem memory) {
    if (memory == nullptr || std::getenv("KLENS_LAYER_CENSUS") == nullptr) return memory;
    ++state().memory_objects;
    state().driver.clSetMemObjectDestructorCallback(
        memory, [](cl_mem, void*) { --state().memory_objects; }, nullptr);
    return memory;
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, std::size_t size, void* host, cl_int* status) {
    return refuses_memory(size, status)
               ? nullptr
               : counted(state().driver.clCreateBuffer(context, flags, size, host, status));
}

cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                    const cl_image_desc* shape, void* host, cl_int* status) {
    if (plays("no_images")) {
        const std::lock_guard lock(state().mutex);
        state().breach("an image was made on a device that has none");
    }
    cl_mem image = state().driver.clCreateImage(context, flags, format, shape, host, status);
    if (image == nullptr) return nullptr;
    std::size_t pixel_bytes = 0;
    state().driver.clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof pixel_bytes, &pixel_bytes, nullptr);
    if (!refuses_memory(pixel_bytes * shape->image_width * shape->image_height, status))
        return counted(image);
    state().driver.clReleaseMemObject(image);
    return nullptr;
}

cl_kernel create_kernel(cl_program program, const char* name, cl_int* status) {
    cl_kernel kernel = state().driver.clCreateKernel(program, name, status);
    if (kernel != nullptr) ++state().kernel_references;
    return kernel;
}

template <auto Entry, int Change>
cl_int count_reference(cl_kernel kernel) {
    state().kernel_references += Change;
    return (state().driver.*Entry)(kernel);
}

std::set<cl_event>& late_events() {
    static std::set<cl_event> events;
    return events;
}

cl_int wait_for_events(cl_uint count, const cl_event* events) {
    const cl_int status = state().driver.clWaitForEvents(count, events);
    const std::lock_guard lock(state().mutex);
    for (cl_uint i = 0; i < count; ++i) late_events().erase(events[i]);
    return status;
}

cl_int event_info(cl_event event, cl_event_info name, std::size_t room, void* out, std::size_t* size_out) {
    const cl_int submitted = CL_SUBMITTED;
    if (const std::lock_guard lock(state().mutex);
        name == CL_EVENT_COMMAND_EXECUTION_STATUS && late_events().contains(event))
        return answer(&submitted, sizeof submitted, room, out, size_out);
    return state().driver.clGetEventInfo(event, name, room, out, size_out);
}

cl_int launch_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const std::size_t* offset,
                     const std::size_t* global, const std::size_t* local, cl_uint waits,
                     const cl_event* wait_list, cl_event* event) {
    if (is_lost(queue, kernel)) return CL_INVALID_COMMAND_QUEUE;
    std::size_t group = 1;
    for (cl_uint i = 0; local != nullptr && i < dimensions; ++i) group *= local[i];
    if (plays("refuses_groups") && group > 8) return CL_INVALID_WORK_GROUP_SIZE;
    {
        const std::lock_guard lock(state().mutex);
        if (plays("group_of_one") && group > 1) state().breach("a kernel's work-group limit was ignored");
        check_arguments_acquired(kernel_arguments()[kernel]);
        ++state().counts.launches;
    }
    const cl_int status = state().driver.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global,
                                                                local, waits, wait_list, event);
    const std::lock_guard lock(state().mutex);
    if (plays("late_status") && event != nullptr) late_events().insert(*event);
    return status;
}

cl_int work_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
                       std::size_t room, void* out, std::size_t* size_out) {
    const std::size_t one = 1;
    if (name == CL_KERNEL_WORK_GROUP_SIZE && plays("group_of_one"))
        return answer(&one, sizeof one, room, out, size_out);
    return state().driver.clGetKernelWorkGroupInfo(kernel, device, name, room, out, size_out);
}

cl_int profiling_info(cl_event event, cl_profiling_info name, std::size_t room, void* out,
                      std::size_t* size_out) {
    if (plays("end_before_start") && name >= CL_PROFILING_COMMAND_START)
        name = CL_PROFILING_COMMAND_START + CL_PROFILING_COMMAND_END - name;
    cl_ulong time = 0;
    const cl_int status = state().driver.clGetEventProfilingInfo(event, name, sizeof time, &time, nullptr);
    static const cl_ulong epoch = time - 1'000'000'000;
    if (plays("zero_times")) time = 0;
    if (plays("slow_clock")) time /= 42;
    if (plays("fast_clock")) time = (time - epoch) * 42;
    return status != CL_SUCCESS ? status : answer(&time, sizeof time, room, out, size_out);
}

cl_program program_from_source(cl_context context, cl_uint count, const char** strings,
                               const std::size_t* lengths, cl_int* status) {
    add_count(&Counts::builds_from_source, 1);
    return state().driver.clCreateProgramWithSource(context, count, strings, lengths, status);
}

std::atomic<bool>& is_left_locked() {
    static std::atomic<bool> locked = false;
    return locked;
}

void throw_if_playing(std::string_view fault) {
    if (!plays(fault)) return;
    is_left_locked() = true;
    throw std::bad_alloc();
}

cl_int release_program(cl_program program) {
    is_left_locked().wait(true);
    return state().driver.clReleaseProgram(program);
}

cl_int program_info(cl_program program, cl_program_info name, std::size_t room, void* out,
                    std::size_t* size_out) {
    if (name == CL_PROGRAM_BINARY_SIZES) throw_if_playing("binary_throws");
    return state().driver.clGetProgramInfo(program, name, room, out, size_out);
}

/// Drivers disagree on quoting in -I, and a locale can put a comma into a -D's number. PyOpenCL always passes
/// one.
cl_int build_program(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                     void (*notify)(cl_program, void*), void* data) {
    throw_if_playing("build_throws");
    const std::string_view text = options != nullptr ? options : "";
    if (is_active() && !plays("late_status") &&
        (text.find("-I") != std::string_view::npos || text.find(',') != std::string_view::npos))
        return CL_INVALID_BUILD_OPTIONS;
    return state().driver.clBuildProgram(program, count, devices, options, notify, data);
}

template <auto Entry, typename Pixels>
cl_int move_image(cl_command_queue queue, cl_mem image, cl_bool blocking, const std::size_t* origin,
                  const std::size_t* region, std::size_t row_pitch, std::size_t slice_pitch, Pixels pixels,
                  cl_uint waits, const cl_event* wait_list, cl_event* event) {
    std::size_t element = 0;
    state().driver.clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof element, &element, nullptr);
    add_count(&Counts::host_bytes, element * region[0] * region[1]);
    return (state().driver.*Entry)(queue, image, blocking, origin, region, row_pitch, slice_pitch, pixels,
                                   waits, wait_list, event);
}

template <auto Entry, typename Bytes>
cl_int move_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, std::size_t offset,
                   std::size_t size, Bytes bytes, cl_uint waits, const cl_event* wait_list, cl_event* event) {
    add_count(&Counts::host_bytes, size);
    return (state().driver.*Entry)(queue, buffer, blocking, offset, size, bytes, waits, wait_list, event);
}

void* map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                 std::size_t offset, std::size_t size, cl_uint waits, const cl_event* wait_list,
                 cl_event* event, cl_int* status) {
    add_count(&Counts::host_bytes, size);
    return state().driver.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, waits, wait_list,
                                             event, status);
}

}  // namespace

void install_driver_faults(cl_icd_dispatch& table) {
    table.clFinish = finish_unless_lost;
    if (plays("late_status")) {
        table.clWaitForEvents = wait_for_events;
        table.clGetEventInfo = event_info;
    }
    table.clCreateBuffer = create_buffer;
    table.clCreateImage = create_image;
    table.clCreateKernel = create_kernel;
    table.clRetainKernel = count_reference<&cl_icd_dispatch::clRetainKernel, 1>;
    table.clReleaseKernel = count_reference<&cl_icd_dispatch::clReleaseKernel, -1>;
    table.clSetKernelArg = set_argument;
    table.clEnqueueNDRangeKernel = launch_kernel;
    table.clGetKernelWorkGroupInfo = work_group_info;
    table.clGetEventProfilingInfo = profiling_info;
    table.clCreateProgramWithSource = program_from_source;
    table.clBuildProgram = build_program;
    table.clGetProgramInfo = program_info;
    table.clReleaseProgram = release_program;
    table.clEnqueueReadImage = move_image<&cl_icd_dispatch::clEnqueueReadImage, void*>;
    table.clEnqueueWriteImage = move_image<&cl_icd_dispatch::clEnqueueWriteImage, const void*>;
    table.clEnqueueReadBuffer = move_buffer<&cl_icd_dispatch::clEnqueueReadBuffer, void*>;
    table.clEnqueueWriteBuffer = move_buffer<&cl_icd_dispatch::clEnqueueWriteBuffer, const void*>;
    table.clEnqueueMapBuffer = map_buffer;
}

}  // namespace klens::layer
