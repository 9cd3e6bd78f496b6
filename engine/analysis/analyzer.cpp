#include "analysis/analyzer.hpp"

#include <fmt/format.h>

#include <cmath>

#include "image/difference.hpp"
#include "klens/error.hpp"

namespace klens {
namespace {

Metrics summarize(std::span<const Partial> partials, const Rect& region, int steps) {
    double squared = 0;
    double similarity = 0;
    std::size_t differing = 0;
    Partial worst{};
    for (const Partial& partial : partials) {
        squared += partial.squared;
        similarity += partial.similarity;
        differing += partial.differing;
        if (partial.worst > worst.worst ||
            (partial.worst == worst.worst && partial.worst_index < worst.worst_index))
            worst = partial;
    }
    Metrics metrics{
        .max_diff = steps == 0 ? worst.worst : std::round(static_cast<double>(worst.worst) * steps) / steps,
        .worst_x = region.x + static_cast<int>(worst.worst_index % region.width),
        .worst_y = region.y + static_cast<int>(worst.worst_index / region.width),
        .steps = steps,
        .differing_pixels = differing};
    if (squared != 0) {
        const double mean = std::min<double>(squared, std::numeric_limits<float>::max()) /
                            (3.0 * static_cast<double>(region.size().area()));
        metrics.psnr = -10 * std::log10(mean);
    }
    const Size windows{region.width - 10, region.height - 10};
    if (windows.width > 0 && windows.height > 0) {
        metrics.ssim = metrics.psnr ? similarity / (3.0 * static_cast<double>(windows.area())) : 1.0;
    }
    return metrics;
}

int steps_of_pair(const Layout& a, const Layout& b) {
    if (a.size != b.size) {
        throw Error(fmt::format("the pictures differ in size: {}x{} and {}x{}", a.size.width, a.size.height,
                                b.size.width, b.size.height));
    }
    return steps_between(a.depth, b.depth);
}

}  // namespace

std::string Metrics::max_diff_text() const {
    return format_steps(max_diff, steps);
}

Metrics Analyzer::compare(const Surface& reference, const Surface& test, const CompareOptions& options) {
    const int steps = steps_of_pair(reference.layout, test.layout);
    const Size size = test.layout.size;
    const Rect region = options.region.value_or(Rect{0, 0, size.width, size.height}).within(size);
    if (region.size().area() == 0)
        throw Error(
            fmt::format("the region lies outside the picture's {}x{} pixels", size.width, size.height));

    Metrics metrics =
        summarize(kernels_.run_for_partials({"compare",
                                             "",
                                             region.size(),
                                             {{"a", reference}, {"b", test}},
                                             {},
                                             {{"steps", steps}, {"corner", Value(region.x, region.y)}}}),
                  region, steps);
    if (options.flip || options.flip_map != nullptr)
        metrics.flip = flip_.measure(reference, test, region, options.flip_map);
    return metrics;
}

Histogram Analyzer::histogram(const Surface& surface) {
    struct {
        decltype(Histogram::levels) levels;
        cl_uint not_finite;
        std::array<cl_uint, 2> gathered;
        std::array<float, 2> range;
    } read{};
    const Context& context = kernels_.context();
    context.queue.enqueueFillBuffer(at_least(context, counts_, sizeof read), cl_uint{0}, 0, sizeof read);
    if (surface.layout.depth != Depth::U8)
        kernels_.run(
            {"histogram", "find_range", surface.layout.size, {{"src", surface}}, {{"counts", counts_}}});
    kernels_.run({"histogram", "histogram", surface.layout.size, {{"src", surface}}, {{"counts", counts_}}});
    context.queue.enqueueReadBuffer(counts_, CL_TRUE, 0, sizeof read, &read);
    return {read.levels, read.not_finite, {read.range[0], read.range[1]}};
}

Surface Analyzer::heat_map(const Surface& a, const Surface& b, double gain) {
    const int steps = steps_of_pair(a.layout, b.layout);
    Surface result = make_surface(kernels_.context(), {a.layout.size, Depth::U8, kernels_.context().form()});
    kernels_.run({"heat_map",
                  "",
                  a.layout.size,
                  {{"a", a}, {"b", b}, {"dst", result}},
                  {},
                  {{"steps", steps}, {"gain", std::min(gain, 1e30)}}});
    return result;
}

}  // namespace klens
