#include "device/context.hpp"

#include "support/os.hpp"

namespace klens {

ContextOptions user_context_options() {
    ContextOptions options{.cache_directory = cache_directory()};
    if (!config_directory().empty()) options.tuning_directory = config_directory() / "tuning";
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

Context::Context(Device chosen, const ContextOptions& options,
                 std::span<const cl_context_properties> gl_properties)
    : device(std::move(chosen)),
      handle(device.handle, context_properties(device.platform, gl_properties).data()),
      queue(handle, device.handle, CL_QUEUE_PROFILING_ENABLE),
      form(options.form.value_or(device.is_cpu() || !device.has_images ? Form::Cpu : Form::Gpu)),
      cache_directory(options.cache_directory),
      tuning_directory(options.tuning_directory),
      strict(options.strict),
      kept_result_bytes(options.kept_result_bytes) {}

bool Context::is_lost() const {
    return clFinish(queue()) != CL_SUCCESS &&
           clFinish(queue()) != CL_SUCCESS;  // The first may report one command's failure.
}

}  // namespace klens
