#pragma once

#include <cstddef>
#include <string>
#include <vector>

// An OpenCL layer for tests. It emulates cl_khr_gl_sharing on CPU devices, leaves it to the real driver on
// others, and on both watches for breaches of the sharing rules. To see the GL side too, the library must be
// linked or preloaded as well as named in OPENCL_LAYERS.
//
// It acts only while KLENS_LAYER is set: to "honest", or to the fault that it should play.
//
//   external          cl_khr_external_memory works too (on a CPU, with lavapipe)
//   external_wrong, external_crashes    it is listed, and writes nothing, or aborts
//   external_elsewhere    it is listed, by another GPU than the window's
//   unlisted          sharing works, but no extension string says so
//   aborts            no sharing, and any sharing call but the query is a breach
//   query_59, query_1000, query_9999    clGetGLContextInfoKHR fails with that code
//   context_fails     the query names the device, then clCreateContext fails
//   texture_fails     the context is made, then sharing any texture fails
//   deep_fails        only textures of more than 8 bits fail
//   deep_zeros        float textures read as zero (emulation only)
//   srgb              sRGB textures are decoded for kernels, and encoded after them (emulation only)
//   acquire_fails     acquiring fails
//   zeros             shared textures read as zero (emulation only)
//   bgra              RGBA8 textures arrive as CL_BGRA (emulation only)
//   end_before_start, zero_times, slow_clock, fast_clock    event times are wrong; the clocks by 42 times
//   late_status       a launch's event is not complete until that very event has been waited for
//   loses_device      a kernel called "fatal" leaves its queue refusing all work
//   little_memory     buffers and images of over 8 MiB cannot be made
//   build_throws      std::bad_alloc comes out of a build, and releasing a program then hangs
//   binary_throws     the same, out of a query for binaries
//   no_images         the device is a GPU without images, and making one is a breach
//   group_of_one      kernels report, and enforce, a work-group limit of 1
//   refuses_groups    work-groups of more than 8 are refused, whatever the reported limit
//
// If KLENS_LAYER_CENSUS is set, each glFinish and clFinish writes the number of live textures, memory objects
// and kernels to that path with the process's ID appended.
//
// If KLENS_LAYER_KILL names a file, the next import of external memory removes it and kills the process.
//
// A process that ends with breaches nobody has taken, or with shared objects alive, exits with status 70.
namespace klens::layer {

struct Counts {
    std::size_t acquires = 0;
    std::size_t launches = 0;
    std::size_t builds_from_source = 0;
    /// Read, written or mapped through OpenCL, and uploaded to or read from textures.
    std::size_t host_bytes = 0;
};

Counts counts();
std::vector<std::string> take_breaches();
std::string library_path();

}  // namespace klens::layer
