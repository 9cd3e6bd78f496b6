// NVIDIA Performance Primitives. They are found at run time, so that the benchmark builds without CUDA; the
// types here follow nppdefs.h.
#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <numeric>

#include "entrant.hpp"
#include "klens/error.hpp"

namespace klens::bench {
namespace {

struct StreamContext {
    void* stream = nullptr;
    int device = 0;
    int multiprocessors = 0;
    int threads_a_multiprocessor = 0;
    int threads_a_block = 0;
    std::size_t shared_bytes_a_block = 0;
    int major = 0;
    int minor = 0;
    unsigned stream_flags = 0;
    int reserved = 0;
};

struct Offset {
    int x = 0;
    int y = 0;
};

constexpr int replicate_border = 2;

bool load_npp() {
    return std::ranges::all_of(
        std::array{"libcudart.so", "libnppif.so", "libnppicc.so"}, [](const std::string& name) {
            return dlopen(name.c_str(), RTLD_NOW | RTLD_GLOBAL) != nullptr ||
                   dlopen(("/usr/local/cuda/lib64/" + name).c_str(), RTLD_NOW | RTLD_GLOBAL) != nullptr;
        });
}

/// The arguments must have exactly the function's types.
template <typename... Arguments>
void call(const std::string& name, Arguments... arguments) {
    static std::map<std::string, void*> found;
    void*& function = found[name];
    if (function == nullptr) function = dlsym(RTLD_DEFAULT, name.c_str());
    const int status =
        function == nullptr ? -1 : reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
    if (status != 0) throw Error(fmt::format("{} failed with {}", name, status));
}

StreamContext stream_context() {
    const auto attribute = [](int number) {
        int value = 0;
        call("cudaDeviceGetAttribute", &value, number, 0);
        return value;
    };
    return {nullptr,       0,
            attribute(16), attribute(39),
            attribute(1),  static_cast<std::size_t>(attribute(8)),
            attribute(75), attribute(76)};
}

void copy_bytes(void* to, const void* from, std::size_t bytes) {
    constexpr int any_direction = 4;
    call("cudaMemcpy", to, from, bytes, any_direction);
}

std::shared_ptr<std::uint8_t> device_memory(std::size_t bytes, const void* content = nullptr) {
    void* memory = nullptr;
    call("cudaMalloc", &memory, std::max<std::size_t>(bytes, 1));
    if (content != nullptr) copy_bytes(memory, content, bytes);
    return {static_cast<std::uint8_t*>(memory), [](std::uint8_t* used) { call("cudaFree", used); }};
}

/// A picture and a place for the result.
struct Job {
    Job(const Image& picture, int in_channels, int out_channels)
        : size(picture.size()),
          in_pitch(size.width * in_channels),
          out_pitch(size.width * out_channels),
          channels(out_channels) {
        // The median reads beyond the picture.
        const std::size_t margin = 4 * static_cast<std::size_t>(in_pitch);
        const Samples samples = samples_of(picture, in_channels);
        padded = device_memory(samples.bytes.size() + 2 * margin);
        in = padded.get() + margin;
        copy_bytes(in, samples.bytes.data(), samples.bytes.size());
        out = device_memory(size.area() * channels);
    }

    Size size;
    int in_pitch;
    int out_pitch;
    int channels;
    std::shared_ptr<std::uint8_t> padded;
    std::uint8_t* in;
    std::shared_ptr<std::uint8_t> out;
    StreamContext context = stream_context();

    Entrant entrant(const std::string& function, const std::function<void(const std::string&)>& enqueue,
                    std::string caveat = "") const {
        const auto run = [enqueue, name = "nppi" + function + "_Ctx"] {
            enqueue(name);
            call("cudaDeviceSynchronize");
        };
        const auto result = [*this] {
            Samples samples{std::vector<std::uint8_t>(size.area() * channels), channels};
            copy_bytes(samples.bytes.data(), out.get(), samples.bytes.size());
            return samples;
        };
        return {"NPP " + function, run, result, std::move(caveat)};
    }

    /// For the functions that take a border.
    template <typename... Settings>
    Entrant bordered(const std::string& function, const std::string& caveat, Settings... settings) const {
        return entrant(
            function,
            [*this, settings...](const std::string& name) {
                call(name, in, in_pitch, size, Offset{}, out.get(), out_pitch, size, settings...,
                     replicate_border, context);
            },
            caveat);
    }

    template <typename... Settings>
    Entrant plain(const std::string& function, Settings... settings) const {
        return entrant(function, [*this, settings...](const std::string& name) {
            call(name, in, in_pitch, out.get(), out_pitch, size, settings..., context);
        });
    }
};

/// Keeps `memory` for as long as the entrant lives.
Entrant holding(Entrant entrant, const std::shared_ptr<std::uint8_t>& memory) {
    entrant.run = [run = entrant.run, memory] { run(); };
    return entrant;
}

Entrant npp_filter(Work work, const Image& picture, int channels) {
    const Job job(picture, channels, channels);
    const std::string suffix = fmt::format("_8u_C{}R", channels);
    if (work == Work::Box) return job.bordered("FilterBoxBorder" + suffix, "", Size{15, 15}, Offset{7, 7});
    if (work == Work::Median) {
        unsigned bytes = 0;
        call("nppiFilterMedianGetBufferSize" + suffix + "_Ctx", job.size, Size{5, 5}, &bytes, job.context);
        const auto scratch = device_memory(bytes);
        return holding(job.plain("FilterMedian" + suffix, Size{5, 5}, Offset{2, 2}, scratch.get()), scratch);
    }
    std::array<float, 19> weights{};
    for (int i = -9; i <= 9; ++i) weights.at(i + 9) = std::exp(static_cast<float>(-i * i) / 18);
    const float sum = std::accumulate(weights.begin(), weights.end(), 0.0F);
    for (float& weight : weights) weight /= sum;
    const auto table = device_memory(sizeof weights, weights.data());
    return holding(job.bordered("FilterGaussAdvancedBorder" + suffix, "", 19, table.get()), table);
}

}  // namespace

Entrants npp_entrants(Work work, const Image& picture) {
    if (!load_npp()) return {};
    switch (work) {
        case Work::Bilateral:
        case Work::BilateralChannel:
            return {
                Job(picture, 3, 3)
                    .bordered("FilterBilateralGaussBorder_8u_C3R",
                              work == Work::Bilateral ? "a square window, and a weight for each channel" : "",
                              5, 1, 25.5F * 25.5F, 9.0F)};
        case Work::Gaussian:
        case Work::Box:
        case Work::Median: return {npp_filter(work, picture, 3), npp_filter(work, picture, 4)};
        case Work::Gray: return {Job(picture, 4, 1).plain("RGBToGray_8u_AC4C1R")};
        case Work::Uyvy: return {Job(picture, 3, 2).plain("RGBToCbYCr422_8u_C3C2R")};
        default: return {};
    }
}

}  // namespace klens::bench
