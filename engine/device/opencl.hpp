#pragma once

// The one place that includes OpenCL, so that every file sees the 1.2 API with exceptions.
// The C headers' newer version only names the properties that the inspector shows.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include <exception>
#include <string>

namespace klens {

/// For example "CL_OUT_OF_RESOURCES (-5)".
std::string status_name(cl_int status);

/// The context is of no more use after that.
bool reports_stray_access(const cl::Error& error);

bool reports_no_memory(const cl::Error& error);

/// A sentence for the user. OpenCL's exceptions carry only a function's name; this adds the status.
std::string describe(const std::exception& error);

}  // namespace klens
