#pragma once

#include <functional>

#include "device/context.hpp"

namespace klens::debug {

/// Where a picture's pixels lie in a buffer; or in an image, as it is read back.
struct Geometry {
    Size size;
    NumberType element;  ///< Of one channel.
    std::uint64_t offset = 0;
    std::uint64_t pitch = 0;
    std::uint64_t step = 0;
    std::uint64_t planes = 1;
    std::uint64_t plane_bytes = 0;
};

/// What one of a kernel's parameters gets. With no value, memory or sampler, it is local memory.
struct Parameter {
    std::string value;
    cl::Memory memory;
    cl::Sampler sampler;
    std::size_t local_bytes = 0;
    std::optional<Geometry> picture;
    std::string result;  ///< Of the plain kernel, if that has run and may write here.

    /// Returns the driver's status.
    [[nodiscard]] cl_int set(const cl::Kernel& kernel, cl_uint index) const;
};

using Extent = std::array<std::size_t, 3>;

/// One launch, of a filter or of a capture, that can be made again and again.
struct Subject {
    KernelName name;
    std::string pass;
    std::string source;  ///< With #line directives.
    std::string file;    ///< That the kernel is in.
    std::vector<std::string> options;
    std::vector<Parameter> parameters;
    std::optional<std::size_t> target;  ///< The picture that it is for.
    std::optional<Size> block;          ///< The pixels that a work-item is likely to write.
    std::size_t axes = 2;
    Extent items{1, 1, 1};
    Extent offset{};
    std::optional<Extent> group;
    /// Puts back what the kernel both reads and writes.
    std::function<void()> restore;
    /// If the source must be linked with others. Throws BuildError.
    std::function<cl::Program(const std::string& source, const std::string& options)> link;
};

bool is_image(const cl::Memory& memory);
/// Along each axis, as OpenCL's calls take it.
Extent region_of(const cl::Memory& image);
/// With no gaps between rows.
std::string contents_of(const Context& context, const cl::Memory& memory);

}  // namespace klens::debug
