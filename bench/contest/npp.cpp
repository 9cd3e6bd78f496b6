// NVIDIA Performance Primitives. They are found at run time, so that the benchmark builds without CUDA; the
// types here follow nppdefs.h.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "entrant.hpp"
#include "loaded.hpp"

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

struct Region {
    Offset corner;
    Size size;
};

constexpr int replicate_border = 2;

bool load_npp() {
    return std::ranges::all_of(
        std::array{"cudart", "nppial", "nppicc", "nppidei", "nppif", "nppig", "nppim", "nppitc"},
        [](const char* name) {
            return load_library(fmt::format("lib{}.so", name)) ||
                   load_library(fmt::format("/usr/local/cuda/lib64/lib{}.so", name));
        });
}

/// The arguments must have exactly the function's types.
template <typename... Arguments>
void call(const std::string& name, Arguments... arguments) {
    if (const int status = loaded_function<int(Arguments...)>(name)(arguments...); status != 0)
        throw Error(fmt::format("{} failed with {}", name, status));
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

/// A picture and a place for the result, and the calls that take them.
class Calls {
public:
    Calls(const Job& job, int channels, int out_channels)
        : size_(job.picture.size()),
          result_(job.result_size),
          pitch_(size_.width * channels),
          out_pitch_(result_.width * out_channels),
          channels_(channels),
          out_channels_(out_channels),
          in_(upload(job.picture)),
          out_(allocate(result_.area() * out_channels)) {}

    /// It lasts as long as any entrant.
    std::uint8_t* allocate(std::size_t bytes, const void* content = nullptr) const {
        return memory_->emplace_back(device_memory(bytes, content)).get();
    }

    /// With a margin, since some calls read beyond the picture.
    [[nodiscard]] std::uint8_t* upload(const Image& picture) const {
        const std::size_t margin = 128 * static_cast<std::size_t>(pitch_);
        const Samples samples = samples_of(picture, channels_);
        std::uint8_t* first = allocate(samples.bytes.size() + 2 * margin) + margin;
        copy_bytes(first, samples.bytes.data(), samples.bytes.size());
        return first;
    }

    /// The name gets the usual ending for these channels, unless it has one.
    template <typename... Arguments>
    [[nodiscard]] Entrant entrant(const std::string& function, Arguments... arguments) const {
        const std::string name = function.find('_') == std::string::npos
                                     ? fmt::format("{}_8u_C{}R", function, channels_)
                                     : function;
        const auto run = [=, *this, full = "nppi" + name + "_Ctx",
                          wait = loaded_function<int()>("cudaDeviceSynchronize")] {
            call(full, arguments..., context_);
            if (waits_) wait();
        };
        const auto result = [*this] {
            Samples samples{std::vector<std::uint8_t>(result_.area() * out_channels_), out_channels_};
            copy_bytes(samples.bytes.data(), out_, samples.bytes.size());
            return samples;
        };
        return {fmt::format("NPP `{}`", name), run, result};
    }

    template <typename... Settings>
    [[nodiscard]] Entrant plain(const std::string& function, Settings... settings) const {
        return entrant(function, in_, pitch_, out_, out_pitch_, size_, settings...);
    }
    /// For the functions that take the picture's size and a place in it.
    template <typename... Settings>
    [[nodiscard]] Entrant bordered(const std::string& function, Settings... settings) const {
        return entrant(function, in_, pitch_, size_, Offset{}, out_, out_pitch_, size_, settings...);
    }

    /// `second` gets calls whose input is the result of `first`.
    [[nodiscard]] Entrant in_two_steps(int channels, const std::function<Entrant(const Calls&)>& first,
                                       const std::function<Entrant(const Calls&)>& second) const {
        Calls before = *this;
        Calls after = *this;
        before.waits_ = false;
        after.in_ = before.out_ = allocate(size_.area() * channels);
        after.pitch_ = before.out_pitch_ = size_.width * channels;
        const Entrant one = first(before);
        const Entrant two = second(after);
        return {one.name + ", " + two.name.substr(4), [one, two] { one.run(), two.run(); }, two.result};
    }

    [[nodiscard]] Entrant resize(int method) const {
        return entrant("Resize", in_, pitch_, size_, Region{{}, size_}, out_, out_pitch_, result_,
                       Region{{}, result_}, method);
    }

    [[nodiscard]] Entrants median(int radius) const {
        const Size window{2 * radius + 1, 2 * radius + 1};
        unsigned bytes = 0;
        call(fmt::format("nppiFilterMedianGetBufferSize_8u_C{}R_Ctx", channels_), size_, window, &bytes,
             context_);
        return {plain("FilterMedian", window, Offset{radius, radius}, allocate(bytes))};
    }

    [[nodiscard]] Entrants morphology(const std::string& verb, int radius) const {
        const Size window{2 * radius + 1, 2 * radius + 1};
        const std::string extreme = verb == "Dilate" ? "FilterMaxBorder" : "FilterMinBorder";
        Entrants all{in_two_steps(
            channels_,
            [&](const Calls& c) {
                return c.bordered(extreme, Size{window.width, 1}, Offset{radius, 0}, replicate_border);
            },
            [&](const Calls& c) {
                return c.bordered(extreme, Size{1, window.height}, Offset{0, radius}, replicate_border);
            })};
        if (radius == 1)
            all.insert(all.end(), {bordered(verb + "3x3Border", replicate_border), plain(verb + "3x3")});
        if (radius <= 7) all.push_back(bordered(extreme, window, Offset{radius, radius}, replicate_border));
        return all;
    }

    [[nodiscard]] Entrants box(int radius) const {
        const Size window{2 * radius + 1, 2 * radius + 1};
        Entrants all{in_two_steps(
            channels_,
            [&](const Calls& c) {
                return c.bordered("FilterBoxBorder", Size{window.width, 1}, Offset{radius, 0},
                                  replicate_border);
            },
            [&](const Calls& c) {
                return c.bordered("FilterBoxBorder", Size{1, window.height}, Offset{0, radius},
                                  replicate_border);
            })};
        if (radius <= 7)
            all.push_back(bordered("FilterBoxBorder", window, Offset{radius, radius}, replicate_border));
        return all;
    }

    [[nodiscard]] Entrants gaussian(const std::vector<float>& weights) const {
        const int taps = static_cast<int>(weights.size());
        std::uint8_t* table = allocate(weights.size() * sizeof(float), weights.data());
        const auto along = [&](const char* function) {
            return [&, function](const Calls& c) {
                return c.bordered(function, table, taps, taps / 2, replicate_border);
            };
        };
        return {in_two_steps(channels_, along("FilterRowBorder32f"), along("FilterColumnBorder32f")),
                bordered("FilterGaussAdvancedBorder", taps, table, replicate_border)};
    }

    [[nodiscard]] Entrant canny(double low, double high) const {
        constexpr int sobel = 0;
        constexpr int three_by_three = 200;
        constexpr int euclidean = 2;
        int bytes = 0;
        call("nppiFilterCannyBorderGetBufferSize", size_, &bytes);
        return bordered("FilterCannyBorder", sobel, three_by_three, static_cast<short>(1020 * low),
                        static_cast<short>(1020 * high), euclidean, replicate_border, allocate(bytes));
    }

    [[nodiscard]] Entrant sobel() const {
        constexpr int three_by_three = 200;
        constexpr int euclidean = 2;
        Entrant gradient = entrant("GradientVectorSobelBorder_8u16s_C1R", in_, pitch_, size_, Offset{},
                                   nullptr, 0, nullptr, 0, allocate(2 * size_.area()), 2 * pitch_, nullptr, 0,
                                   size_, three_by_three, euclidean, replicate_border);
        gradient.result = nullptr;
        gradient.caveat = "16 bits out";
        return gradient;
    }

    [[nodiscard]] Entrant unsharp(const Row& row) const {
        const auto radius = static_cast<float>(row.radius());
        const auto sigma = static_cast<float>(row.setting("sigma"));
        int bytes = 0;
        call(fmt::format("nppiFilterUnsharpGetBufferSize_8u_C{}R", channels_), radius, sigma, &bytes);
        return entrant("FilterUnsharpBorder", in_, pitch_, Offset{}, out_, out_pitch_, size_, radius, sigma,
                       static_cast<float>(row.setting("amount")), 0.0F, replicate_border, allocate(bytes));
    }

    [[nodiscard]] Entrant blend(const Image& second) const {
        constexpr int sum = 5;
        constexpr std::uint8_t half = 128;
        return entrant("AlphaCompC", in_, pitch_, half, upload(second), pitch_, half, out_, out_pitch_, size_,
                       sum);
    }

    [[nodiscard]] Entrant threshold() const {
        constexpr int greater = 4;
        return entrant("CompareC", in_, pitch_, std::uint8_t{127}, out_, out_pitch_, size_, greater);
    }

private:
    std::shared_ptr<std::vector<std::shared_ptr<std::uint8_t>>> memory_ =
        std::make_shared<std::vector<std::shared_ptr<std::uint8_t>>>();
    Size size_;
    Size result_;
    int pitch_;
    int out_pitch_;
    int channels_;
    int out_channels_;
    std::uint8_t* in_;
    std::uint8_t* out_;
    StreamContext context_ = stream_context();
    bool waits_ = true;
};

Entrant with_caveat(Entrant entrant, const char* caveat) {
    entrant.caveat = caveat;
    return entrant;
}

Entrants entrants_for(const Job& job, int channels) {
    constexpr int linear = 2;
    constexpr int super_sampling = 8;
    constexpr int lanczos = 16;
    const Row& row = job.row;
    const Calls calls(job, channels, row.work == Work::Gray ? 1 : row.work == Work::Uyvy ? 2 : channels);
    const auto to_uyvy = [](const Calls& c) { return c.plain("RGBToCbYCr422_8u_C3C2R"); };
    switch (row.work) {
        case Work::Copy: return {calls.plain("Copy")};
        case Work::Adjust:
        case Work::Levels: {
            const auto matrix = std::make_shared<std::array<float, 12>>(row.colour_matrix());
            Entrant twist = calls.plain("ColorTwist32f", matrix->data());
            twist.run = [run = twist.run, matrix] { run(); };
            return {twist};
        }
        case Work::BilateralChannel:
            if (channels != 3) return {};
            return {
                calls.bordered("FilterBilateralGaussBorder", 5, 1, 25.5F * 25.5F, 9.0F, replicate_border)};
        case Work::Blend: return {calls.blend(job.second)};
        case Work::Box: return calls.box(row.radius());
        case Work::Canny:
            if (channels != 1) return {};
            return {with_caveat(calls.canny(row.setting("low"), row.setting("high")),
                                "a limit on how far it follows a line")};
        case Work::Convolve:
            return {calls.bordered("FilterBorder", calls.allocate(sizeof sharpening, sharpening.data()),
                                   Size{3, 3}, Offset{1, 1}, 1, replicate_border)};
        case Work::Dilate: return calls.morphology("Dilate", row.radius());
        case Work::Erode: return calls.morphology("Erode", row.radius());
        case Work::Gaussian: return calls.gaussian(row.gaussian_weights());
        case Work::Gray: return {calls.plain(channels == 3 ? "RGBToGray_8u_C3C1R" : "RGBToGray_8u_AC4C1R")};
        case Work::Invert: return {calls.plain("Not")};
        // A window of 101 would take it a minute.
        case Work::Median: return row.radius() <= 7 ? calls.median(row.radius()) : Entrants();
        case Work::ResizeArea: return {calls.resize(super_sampling)};
        case Work::ResizeBilinear: return {with_caveat(calls.resize(linear), "other sample places")};
        case Work::ResizeLanczos3:
            return {with_caveat(calls.resize(lanczos), "no wider window when it shrinks")};
        case Work::ResizeLanczos4: return {with_caveat(calls.resize(lanczos), "three lobes")};
        case Work::Sobel: return {calls.sobel()};
        case Work::Threshold: return {calls.threshold()};
        case Work::Unsharp: return {calls.unsharp(row)};
        case Work::Uyvy: return channels == 3 ? Entrants{to_uyvy(calls)} : Entrants();
        case Work::UyvyAndBack:
            if (channels != 3) return {};
            return {
                with_caveat(calls.in_two_steps(
                                2, to_uyvy, [](const Calls& c) { return c.plain("CbYCr422ToRGB_8u_C2C3R"); }),
                            "truncation")};
        default: return {};
    }
}

}  // namespace

Entrants npp_entrants(const Job& job) {
    if (!load_npp()) return {};
    Entrants all;
    for (const int channels : job.channel_counts())
        std::ranges::move(entrants_for(job, channels), std::back_inserter(all));
    return all;
}

}  // namespace klens::bench
