#include "device/opencl.hpp"

#include <fmt/format.h>

#include <map>
#include <new>
#include <string_view>

#include "support/text.hpp"

namespace klens {

std::string status_name(cl_int status) {
#define KLENS_NAMED(code) \
    { code, #code }
    static const std::map<cl_int, std::string_view> names{
        KLENS_NAMED(CL_DEVICE_NOT_FOUND),
        KLENS_NAMED(CL_DEVICE_NOT_AVAILABLE),
        KLENS_NAMED(CL_COMPILER_NOT_AVAILABLE),
        KLENS_NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE),
        KLENS_NAMED(CL_OUT_OF_RESOURCES),
        KLENS_NAMED(CL_OUT_OF_HOST_MEMORY),
        KLENS_NAMED(CL_PROFILING_INFO_NOT_AVAILABLE),
        KLENS_NAMED(CL_MEM_COPY_OVERLAP),
        KLENS_NAMED(CL_IMAGE_FORMAT_MISMATCH),
        KLENS_NAMED(CL_IMAGE_FORMAT_NOT_SUPPORTED),
        KLENS_NAMED(CL_BUILD_PROGRAM_FAILURE),
        KLENS_NAMED(CL_MAP_FAILURE),
        KLENS_NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
        KLENS_NAMED(CL_INVALID_VALUE),
        KLENS_NAMED(CL_INVALID_DEVICE_TYPE),
        KLENS_NAMED(CL_INVALID_PLATFORM),
        KLENS_NAMED(CL_INVALID_DEVICE),
        KLENS_NAMED(CL_INVALID_CONTEXT),
        KLENS_NAMED(CL_INVALID_QUEUE_PROPERTIES),
        KLENS_NAMED(CL_INVALID_COMMAND_QUEUE),
        KLENS_NAMED(CL_INVALID_HOST_PTR),
        KLENS_NAMED(CL_INVALID_MEM_OBJECT),
        KLENS_NAMED(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR),
        KLENS_NAMED(CL_INVALID_IMAGE_SIZE),
        KLENS_NAMED(CL_INVALID_SAMPLER),
        KLENS_NAMED(CL_INVALID_BINARY),
        KLENS_NAMED(CL_INVALID_BUILD_OPTIONS),
        KLENS_NAMED(CL_INVALID_PROGRAM),
        KLENS_NAMED(CL_INVALID_PROGRAM_EXECUTABLE),
        KLENS_NAMED(CL_INVALID_KERNEL_NAME),
        KLENS_NAMED(CL_INVALID_KERNEL_DEFINITION),
        KLENS_NAMED(CL_INVALID_KERNEL),
        KLENS_NAMED(CL_INVALID_ARG_INDEX),
        KLENS_NAMED(CL_INVALID_ARG_VALUE),
        KLENS_NAMED(CL_INVALID_ARG_SIZE),
        KLENS_NAMED(CL_INVALID_KERNEL_ARGS),
        KLENS_NAMED(CL_INVALID_WORK_DIMENSION),
        KLENS_NAMED(CL_INVALID_WORK_GROUP_SIZE),
        KLENS_NAMED(CL_INVALID_WORK_ITEM_SIZE),
        KLENS_NAMED(CL_INVALID_GLOBAL_OFFSET),
        KLENS_NAMED(CL_INVALID_EVENT_WAIT_LIST),
        KLENS_NAMED(CL_INVALID_EVENT),
        KLENS_NAMED(CL_INVALID_OPERATION),
        KLENS_NAMED(CL_INVALID_GL_OBJECT),
        KLENS_NAMED(CL_INVALID_BUFFER_SIZE),
        KLENS_NAMED(CL_INVALID_MIP_LEVEL),
        KLENS_NAMED(CL_INVALID_GLOBAL_WORK_SIZE),
        KLENS_NAMED(CL_INVALID_PROPERTY),
        KLENS_NAMED(CL_INVALID_IMAGE_DESCRIPTOR),
        KLENS_NAMED(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR),
        KLENS_NAMED(CL_PLATFORM_NOT_FOUND_KHR),
    };
#undef KLENS_NAMED
    const auto found = names.find(status);
    return found == names.end() ? fmt::format("error {}", status)
                                : fmt::format("{} ({})", found->second, status);
}

bool reports_stray_access(const cl::Error& error) {
    // Both are NVIDIA's. It also gives the first where it cannot share with GL.
    const std::string_view call = error.what();
    return (error.err() == -9999 && call.find("GL") == std::string_view::npos && call != "clCreateContext") ||
           error.err() == CL_INVALID_COMMAND_QUEUE;
}

bool reports_no_memory(const cl::Error& error) {
    return error.err() == CL_MEM_OBJECT_ALLOCATION_FAILURE || error.err() == CL_OUT_OF_HOST_MEMORY;
}

std::string describe(const std::exception& error) {
    if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return "out of memory; try a smaller picture";
    // fmt does not name the stream that it could not print to.
    if (const auto* failure = dynamic_cast<const std::system_error*>(&error);
        failure != nullptr && std::ferror(stdout) != 0)
        return "cannot write to standard output: " + failure->code().message();
    const auto* failed_call = dynamic_cast<const cl::Error*>(&error);
    if (failed_call == nullptr) {
        // A message may quote any amount of the user's text. Its ends name the place and the cause.
        std::vector<std::string> lines;
        for (const std::string_view line : lines_of(error.what())) lines.push_back(abridged(line, 1500));
        return join(lines, "\n");
    }
    const cl_int status = failed_call->err();
    const bool memory = reports_no_memory(*failed_call);
    if (reports_stray_access(*failed_call))
        return fmt::format(
            "the device has stopped, most likely because a kernel reached memory outside its arrays: {} "
            "failed with {}",
            error.what(), status_name(status));
    return fmt::format("{} failed with {}{}", error.what(), status_name(status),
                       memory ? ": the device is out of memory" : "");
}

}  // namespace klens
