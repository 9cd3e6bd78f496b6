#include "layer/state.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <utility>

namespace klens::layer {

State::~State() {
    if (!images.empty() || !contexts.empty()) breach("a shared image or context was never released");
    if (breaches.empty()) return;
    std::fflush(nullptr);
    _exit(70);
}

void State::breach(const std::string& what) {
    std::fprintf(stderr, "breach of the sharing rules: %s\n", what.c_str());
    breaches.push_back(what);
}

SharedImage* State::image_of(unsigned texture) {
    const auto found =
        std::ranges::find_if(images, [&](const auto& entry) { return entry.second.texture == texture; });
    return found == images.end() ? nullptr : &found->second;
}

State& state() {
    static State instance;
    return instance;
}

bool is_active() {
    return std::getenv("KLENS_LAYER") != nullptr;
}

bool plays(std::string_view fault) {
    const char* playing = std::getenv("KLENS_LAYER");
    return playing != nullptr && playing == fault;
}

cl_int answer(const void* value, std::size_t size, std::size_t room, void* out, std::size_t* size_out) {
    if (out != nullptr && room < size) return CL_INVALID_VALUE;
    if (out != nullptr && size != 0) std::memcpy(out, value, size);
    if (size_out != nullptr) *size_out = size;
    return CL_SUCCESS;
}

void write_census() {
    if (const char* census = std::getenv("KLENS_LAYER_CENSUS"))
        std::ofstream(census + std::to_string(getpid()))
            << state().textures.size() << ' ' << state().memory_objects << ' ' << state().kernel_references
            << '\n';
}

Counts counts() {
    const std::lock_guard lock(state().mutex);
    return state().counts;
}

std::vector<std::string> take_breaches() {
    const std::lock_guard lock(state().mutex);
    return std::exchange(state().breaches, {});
}

std::string library_path() {
    Dl_info info{};
    dladdr(reinterpret_cast<void*>(&answer), &info);
    return info.dli_fname;
}

}  // namespace klens::layer

// The parameters have the names of the declarations in cl_layer.h.
extern "C" {

cl_int clGetLayerInfo(cl_layer_info param_name, std::size_t param_value_size, void* param_value,
                      std::size_t* param_value_size_ret) {
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
    return klens::layer::answer(&version, sizeof version, param_value_size, param_value,
                                param_value_size_ret);
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
                   const cl_icd_dispatch** layer_dispatch_ret) {
    static cl_icd_dispatch table{};  // The loader fills null entries with the driver's.
    *num_entries_ret = std::min<cl_uint>(num_entries, sizeof table / sizeof(void*));
    std::memcpy(&klens::layer::state().driver, target_dispatch, *num_entries_ret * sizeof(void*));
    klens::layer::install_sharing(table);
    klens::layer::install_external_memory(table);
    klens::layer::install_driver_faults(table);
    *layer_dispatch_ret = &table;
    return CL_SUCCESS;
}
}
