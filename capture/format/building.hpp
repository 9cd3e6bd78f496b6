#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include <span>

#include "format/messages.hpp"

// Building a recorded or edited program, for the recorder and for replays alike.
namespace klens::capture {

/// The recorder must call the next layer, and not the loader.
struct BuildCalls {
    decltype(&clCreateProgramWithSource) create;
    decltype(&clBuildProgram) build;
    decltype(&clCompileProgram) compile;
    decltype(&clLinkProgram) link;
    decltype(&clGetProgramBuildInfo) build_info;
    decltype(&clReleaseProgram) release;
};

struct BuildOutcome {
    cl_program program = nullptr;  ///< The caller's to release. Null on failure,
    std::string log;               ///< and then this is the compiler's.
};

BuildOutcome build_sources(const BuildCalls& calls, cl_context context, std::span<const cl_device_id> devices,
                           const ProgramSources& sources);

}  // namespace klens::capture
