#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>
#include <CL/cl_layer.h>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string_view>
#include <thread>

#include "layer/layer.hpp"

namespace klens::layer {

struct SharedImage {
    enum class Owner { Gl, Cl, Returning };  ///< Returning: released, but nobody has waited for that.

    unsigned texture = 0;
    bool emulated = false;
    Owner owner = Owner::Gl;
    int references = 1;
    cl_command_queue queue = nullptr;  ///< That it was last acquired on.
    std::shared_ptr<std::byte>
        exported;  ///< In place of a texture: the emulation's mapping of Vulkan's memory.
};

struct SharedContext {
    cl_context_properties gl_context = 0;
    bool emulated = false;
    int references = 1;
};

/// What the OpenCL and GL halves of the layer both know. Hold `mutex` to use it.
struct State {
    State() = default;
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State();

    std::recursive_mutex mutex;
    cl_icd_dispatch driver{};
    Counts counts;
    std::set<unsigned> textures;
    std::atomic<long> memory_objects = 0;
    std::atomic<long> kernel_references = 0;
    std::vector<std::string> breaches;
    std::map<cl_context, SharedContext> contexts;
    std::map<cl_mem, SharedImage> images;
    /// For each texture, the threads that have used it since their last glFinish.
    std::map<unsigned, std::set<std::thread::id>> unfinished;

    void breach(const std::string& what);
    /// Null unless the texture is shared.
    SharedImage* image_of(unsigned texture);
};

State& state();
bool is_active();
bool plays(std::string_view fault);

/// The answer to a clGet...Info call.
cl_int answer(const void* value, std::size_t size, std::size_t room, void* out, std::size_t* size_out);

// Each replaces its entries in the table.
void install_sharing(cl_icd_dispatch& table);
void install_external_memory(cl_icd_dispatch& table);
void install_driver_faults(cl_icd_dispatch& table);

bool plays_external_memory();
/// Null for a name that is not that extension's.
void* external_memory_function(cl_platform_id platform, std::string_view name);
void write_exported(cl_command_queue queue, cl_mem image, std::byte* file);

/// See KLENS_LAYER_CENSUS.
void write_census();

/// clFinish, after which released images are GL's again.
cl_int finish_queue(cl_command_queue queue);

/// Called before each launch, with the values of the kernel's pointer-sized arguments.
void check_arguments_acquired(const std::map<cl_uint, cl_mem>& arguments);

// The GL side, for the emulation: these bypass the watch.
struct TextureShape {
    int width = 0;
    int height = 0;
    int internal_format = 0;
    bool complete = false;
    bool has_mipmaps = false;
};
TextureShape texture_shape(unsigned texture);
void read_texture(unsigned texture, unsigned order, unsigned type, void* pixels);
void write_texture(unsigned texture, unsigned order, unsigned type, const void* pixels);
/// Zero if there is none.
cl_context_properties current_gl_context();

}  // namespace klens::layer
