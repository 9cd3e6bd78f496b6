#include "analysis/analyzer.hpp"

#include <fmt/format.h>

#include <cmath>

#include "image/difference.hpp"
#include "klens/error.hpp"
#include "plan/lowering.hpp"
#include "plan/planner.hpp"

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

Stage analysis_stage(const std::string& name) {
    return helper_stage(name, "", Dialect::Engine);
}

Stage stage_for_pair(const std::string& name, const Layout& a, const Layout& b) {
    if (a.size != b.size) {
        throw Error(fmt::format("the pictures differ in size: {}x{} and {}x{}", a.size.width, a.size.height,
                                b.size.width, b.size.height));
    }
    Stage stage = analysis_stage(name);
    stage.set("steps", std::to_string(steps_between(a.depth, b.depth)));
    return stage;
}

}  // namespace

std::string Metrics::max_diff_text() const {
    return format_steps(max_diff, steps);
}

Analyzer::Analyzer(const Context& context)
    : context_(context), executor_(std::make_shared<KernelCache>(context)) {}

const cl::Buffer& Analyzer::scratch(std::size_t slot, std::size_t bytes) {
    cl::Buffer& buffer = scratch_.at(slot);
    if (buffer() == nullptr || buffer.getInfo<CL_MEM_SIZE>() < bytes)
        buffer = cl::Buffer(context_.handle, CL_MEM_READ_WRITE, bytes);
    return buffer;
}

Metrics Analyzer::compare(const Surface& a, const Surface& b) {
    const Size size = a.layout.size;
    const Plan plan =
        plan_kernel(stage_for_pair("compare", a.layout, b.layout), size,
                    {{"a", a.layout}, {"b", b.layout}, {"partials", BufferSize{}}}, context_.description);
    std::size_t count = std::get<Launch>(plan.segments.front().commands.front()).items.area();
    cl::Buffer partials = scratch(0, count * sizeof(Partial));
    executor_.run(plan, std::array<cl::Memory, 3>{a.memory, b.memory, partials});

    // Short sums at each level keep the float error small.
    constexpr std::size_t fan_in = 64;
    for (std::size_t level = 1; count > fan_in; ++level) {
        Stage fold = analysis_stage("fold_partials");
        fold.set("count", std::to_string(count));
        count = divide_up(count, fan_in);
        const cl::Buffer folded = scratch(level % 2, count * sizeof(Partial));
        executor_.run(
            plan_kernel(fold, {static_cast<int>(count), 1},
                        {{"partials", BufferSize{}}, {"folded", BufferSize{}}}, context_.description),
            std::array<cl::Memory, 2>{partials, folded});
        partials = folded;
    }
    std::vector<Partial> last(count);
    context_.queue.enqueueReadBuffer(partials, CL_TRUE, 0, count * sizeof(Partial), last.data());
    return summarize(last, size, steps_between(a.layout.depth, b.layout.depth));
}

Histogram Analyzer::histogram(const Surface& surface) {
    Histogram result;
    static_assert(sizeof result == (3 * 256 + 1) * sizeof(cl_uint),
                  "the kernel's bins are read straight into it");
    const cl::Buffer& counts = scratch(0, sizeof result);
    context_.queue.enqueueFillBuffer(counts, cl_uint{0}, 0, sizeof result);
    executor_.run(
        plan_kernel(analysis_stage("histogram"), surface.layout.size,
                    {{"src", surface.layout}, {"counts", BufferSize{sizeof result}}}, context_.description),
        std::array<cl::Memory, 2>{surface.memory, counts});
    context_.queue.enqueueReadBuffer(counts, CL_TRUE, 0, sizeof result, &result);
    return result;
}

Surface Analyzer::heat_map(const Surface& a, const Surface& b, double gain) {
    Stage stage = stage_for_pair("heat_map", a.layout, b.layout);
    stage.set("gain", fmt::format("{}", std::min(gain, 1e30)));
    Surface result = make_surface(context_, {a.layout.size, Depth::U8, context_.form()});
    executor_.run(
        plan_kernel(stage, a.layout.size, {{"a", a.layout}, {"b", b.layout}, {"dst", result.layout}},
                    context_.description),
        std::array{a.memory, b.memory, result.memory});
    return result;
}

}  // namespace klens
