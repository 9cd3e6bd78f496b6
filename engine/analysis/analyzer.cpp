#include "analysis/analyzer.hpp"

#include <fmt/format.h>

#include <cmath>

#include "filter/library.hpp"
#include "image/difference.hpp"
#include "klens/error.hpp"

namespace klens {
namespace {

/// As in kernels/include/klens_partial.h.
struct Partial {
    float squared;
    float similarity;
    float worst;
    std::uint32_t worst_index;
};

Metrics summarize(std::span<const Partial> partials, Size size, int steps) {
    double squared = 0;
    double similarity = 0;
    Partial worst{};
    for (const Partial& partial : partials) {
        squared += partial.squared;
        similarity += partial.similarity;
        if (partial.worst > worst.worst ||
            (partial.worst == worst.worst && partial.worst_index < worst.worst_index))
            worst = partial;
    }
    Metrics metrics{
        .max_diff = steps == 0 ? worst.worst : std::round(static_cast<double>(worst.worst) * steps) / steps,
        .worst_x = static_cast<int>(worst.worst_index % size.width),
        .worst_y = static_cast<int>(worst.worst_index / size.width),
        .steps = steps};
    if (squared != 0) {
        const double mean = std::min<double>(squared, std::numeric_limits<float>::max()) /
                            (3.0 * static_cast<double>(size.area()));
        metrics.psnr = -10 * std::log10(mean);
    }
    const Size windows{size.width - 10, size.height - 10};
    if (windows.width > 0 && windows.height > 0) {
        metrics.ssim = metrics.psnr ? similarity / (3.0 * static_cast<double>(windows.area())) : 1.0;
    }
    return metrics;
}

}  // namespace

std::string Metrics::max_diff_text() const {
    return format_steps(max_diff, steps);
}

Analyzer::Analyzer(Context context)
    : context_(std::move(context)),
      kernels_(context_),
      compare_(load_internal_filter("compare")),
      fold_(load_internal_filter("fold_partials")),
      histogram_(load_internal_filter("histogram")),
      heat_map_(load_internal_filter("heat_map")) {}

std::shared_ptr<Kernel> Analyzer::kernel_for(const Stage& stage, Bindings& bindings) {
    return kernels_.get(plain_variant(stage, bindings, context_.form));
}

Bindings Analyzer::bind_pair(Stage& stage, const Surface& a, const Surface& b) const {
    const Size size = a.layout.size;
    if (size != b.layout.size) {
        throw Error(fmt::format("the pictures differ in size: {}x{} and {}x{}", size.width, size.height,
                                b.layout.size.width, b.layout.size.height));
    }
    stage.set("steps", std::to_string(steps_between(a.layout.depth, b.layout.depth)));
    Bindings bindings = initial_bindings(stage, {size}, context_.form);
    bindings.images = {{"a", a}, {"b", b}};
    return bindings;
}

const cl::Buffer& Analyzer::scratch(std::size_t slot, std::size_t bytes) {
    cl::Buffer& buffer = scratch_.at(slot);
    if (buffer() == nullptr || buffer.getInfo<CL_MEM_SIZE>() < bytes)
        buffer = cl::Buffer(context_.handle, CL_MEM_READ_WRITE, bytes);
    return buffer;
}

Metrics Analyzer::compare(const Surface& a, const Surface& b) {
    Bindings bindings = bind_pair(compare_, a, b);
    const std::shared_ptr<Kernel> kernel = kernel_for(compare_, bindings);
    std::size_t count = kernel->items_for(bindings.size).area();
    cl::Buffer partials = scratch(0, count * sizeof(Partial));
    bindings.buffers["partials"] = partials;
    kernel->launch(context_.queue, bindings);

    // Short sums at each level keep the float error small.
    constexpr std::size_t fan_in = 64;
    for (std::size_t level = 1; count > fan_in; ++level) {
        fold_.set("count", std::to_string(count));
        count = (count + fan_in - 1) / fan_in;
        Bindings fold = initial_bindings(fold_, {{static_cast<int>(count), 1}}, context_.form);
        fold.buffers = {{"partials", partials}, {"folded", scratch(level % 2, count * sizeof(Partial))}};
        kernel_for(fold_, fold)->launch(context_.queue, fold);
        partials = fold.buffers["folded"];
    }
    std::vector<Partial> last(count);
    context_.queue.enqueueReadBuffer(partials, CL_TRUE, 0, count * sizeof(Partial), last.data());
    kernels_.wish_for({});
    return summarize(last, bindings.size, steps_between(a.layout.depth, b.layout.depth));
}

Histogram Analyzer::histogram(const Surface& surface) {
    Histogram result;
    static_assert(sizeof result == (3 * 256 + 1) * sizeof(cl_uint),
                  "the kernel's bins are read straight into it");
    Bindings bindings = initial_bindings(histogram_, {surface.layout.size}, context_.form);
    bindings.images["src"] = surface;
    const cl::Buffer& counts = bindings.buffers["counts"] = scratch(0, sizeof result);
    context_.queue.enqueueFillBuffer(counts, cl_uint{0}, 0, sizeof result);
    kernel_for(histogram_, bindings)->launch(context_.queue, bindings);
    context_.queue.enqueueReadBuffer(counts, CL_TRUE, 0, sizeof result, &result);
    kernels_.wish_for({});
    return result;
}

Surface Analyzer::heat_map(const Surface& a, const Surface& b, double gain) {
    heat_map_.set("gain", fmt::format("{}", std::min(gain, 1e30)));
    Bindings bindings = bind_pair(heat_map_, a, b);
    Surface result = bindings.images["dst"] =
        make_surface(context_, {bindings.size, Depth::U8, context_.form});
    kernel_for(heat_map_, bindings)->launch(context_.queue, bindings);
    return result;
}

}  // namespace klens
