#include <fmt/format.h>

#include <memory>

#include "entrant.hpp"
#include "loaded.hpp"

namespace klens::bench {
namespace {

using VipsImage = std::shared_ptr<void>;

VipsImage owned(void* image) {
    if (image == nullptr) throw Error(loaded_function<const char*()>("vips_error_buffer")());
    return {image, loaded_function<void(void*)>("g_object_unref")};
}

VipsImage over(Samples& samples, Size size) {
    constexpr int bytes = 0;
    return owned(loaded_function<void*(void*, std::size_t, int, int, int, int)>("vips_image_new_from_memory")(
        samples.bytes.data(), samples.bytes.size(), size.width, size.height, samples.channels, bytes));
}

/// `more` are the operation's further arguments, and then its options.
template <typename... More>
Entrant vips_call(const Job& job, const std::string& operation, std::string caveat, More... more) {
    const int channels = job.channel_counts().front();
    auto in = std::make_shared<Samples>(samples_of(job.picture, channels));
    auto out = std::make_shared<Samples>(
        Samples{std::vector<std::uint8_t>(job.result_size.area() * channels), channels});
    const auto run = [=, from = job.picture.size(), to = job.result_size] {
        void* result = nullptr;
        loaded_function<int(void*, void**, ...)>("vips_" + operation)(over(*in, from).get(), &result, more...,
                                                                      nullptr);
        if (loaded_function<int(void*, void*)>("vips_image_write")(owned(result).get(),
                                                                   over(*out, to).get()) != 0)
            owned(nullptr);
    };
    return {fmt::format("libvips `{}`", operation), run, [out] { return *out; }, std::move(caveat)};
}

}  // namespace

Entrants vips_entrants(const Job& job) {
    if (!load_library("libvips.so.42") || loaded_function<int(const char*)>("vips_init")("contest") != 0)
        return {};
    loaded_function<void(int)>("vips_cache_set_max")(0);
    switch (job.row.work) {
        // The window ends where the bell falls below this, at 3 sigma.
        case Work::Gaussian:
            return {
                vips_call(job, "gaussblur", "coarse weights", job.row.setting("sigma"), "min_ampl", 0.011)};
        case Work::ResizeArea: return {vips_call(job, "shrink", "", 2.0, 2.0)};
        case Work::ResizeLanczos3: return {vips_call(job, "resize", "clipping between its passes", 0.5)};
        case Work::ResizeLanczos4:
            if (job.row.setting("antialias") == 0) return {};
            return {vips_call(job, "resize", "three lobes", 0.5)};
        case Work::Invert: return {vips_call(job, "invert", "")};
        default: return {};
    }
}

}  // namespace klens::bench
