#include "format/building.hpp"

namespace klens::capture {

BuildOutcome build_sources(const BuildCalls& calls, cl_context context, std::span<const cl_device_id> devices,
                           const ProgramSources& sources) {
    const auto count = static_cast<cl_uint>(devices.size());
    std::vector<cl_program> made;
    cl_int status = sources.units.empty() ? CL_INVALID_VALUE : CL_SUCCESS;
    for (auto unit = sources.units.begin(); unit != sources.units.end() && status == CL_SUCCESS; ++unit) {
        const char* text = unit->text.c_str();
        const char* options = unit->options.c_str();
        made.push_back(calls.create(context, 1, &text, nullptr, nullptr));
        status = sources.linked ? calls.compile(made.back(), count, devices.data(), options, 0, nullptr,
                                                nullptr, nullptr, nullptr)
                                : calls.build(made.back(), count, devices.data(), options, nullptr, nullptr);
    }
    if (sources.linked && status == CL_SUCCESS)
        made.push_back(calls.link(context, count, devices.data(), sources.link_options.c_str(), made.size(),
                                  made.data(), nullptr, nullptr, &status));
    BuildOutcome outcome;
    if (status == CL_SUCCESS) {
        outcome.program = made.back();
        made.pop_back();
    } else if (!made.empty() && made.back() != nullptr) {
        std::size_t size = 0;
        calls.build_info(made.back(), devices[0], CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
        outcome.log.resize(size);
        calls.build_info(made.back(), devices[0], CL_PROGRAM_BUILD_LOG, size, outcome.log.data(), nullptr);
        std::erase(outcome.log, '\0');
    }
    if (outcome.program == nullptr && outcome.log.empty())
        outcome.log = "The driver gives only the status " + std::to_string(status) + ".";
    for (cl_program program : made) {
        if (program != nullptr) calls.release(program);
    }
    return outcome;
}

}  // namespace klens::capture
