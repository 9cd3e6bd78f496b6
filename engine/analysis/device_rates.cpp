#include "analysis/device_rates.hpp"

#include <fmt/format.h>

#include "device/measurements.hpp"
#include "plan/lowering.hpp"
#include "plan/planner.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

double seconds_in(Milliseconds time) {
    return std::chrono::duration<double>(time).count();
}

/// The best of a few runs. The host's clock stands in for a driver's that cannot be right.
double best_seconds(Executor& executor, const Plan& plan, std::span<const cl::Memory> memory, bool is_long) {
    Milliseconds best = Milliseconds::max();
    for (int run = 0; run < 6; ++run) {
        Milliseconds on_device{};
        const Milliseconds on_host = host_time([&] { on_device = executor.run(plan, memory).kernel_time(); });
        const bool plausible = on_device <= on_host && on_device > (is_long ? on_host / 4 : Milliseconds{});
        best = std::min(best, plausible ? on_device : on_host);
    }
    return seconds_in(best);
}

double copy_seconds(const Context& context, Executor& executor, std::size_t bytes, bool is_long) {
    std::vector<cl::Memory> buffers;
    while (buffers.size() < 2) {
        const cl::Buffer buffer = make_buffer(context, bytes);
        context.queue.enqueueFillBuffer(buffer, cl_uint4{{1, 2, 3, 4}}, 0, bytes);
        buffers.push_back(buffer);
    }
    return best_seconds(executor, plan_buffer_copy(bytes, context.description), buffers, is_long);
}

double measure_operations(const Context& context, Executor& executor) {
    constexpr int steps = 2048;
    const Size size = context.device.is_cpu() ? Size{1024, 64} : Size{2048, 1024};
    Stage stage = helper_stage("arithmetic", "", Dialect::Engine);
    stage.set("steps", std::to_string(steps));
    stage.set("factor", "0.5");
    const Surface surface = make_surface(context, {size, Depth::U8, context.form()});
    const Plan plan = plan_kernel(stage, size, {{"dst", surface.layout}}, context.description);
    return 2.0 * 6 * steps * static_cast<double>(size.area()) /
           best_seconds(executor, plan, {&surface.memory, 1}, true);
}

double measure_upload(const Context& context, std::size_t bytes) {
    const std::vector<char> source(bytes, 1);
    const cl::Buffer buffer = make_buffer(context, bytes);
    std::array<Milliseconds, 3> times{};
    for (Milliseconds& time : times)
        time = host_time([&] { context.queue.enqueueWriteBuffer(buffer, CL_TRUE, 0, bytes, source.data()); });
    return static_cast<double>(bytes) / seconds_in(std::ranges::min(times));
}

}  // namespace

Plan plan_buffer_copy(std::size_t bytes, const DeviceDescription& device) {
    return plan_kernel(helper_stage("copy_buffer", "", Dialect::Engine),
                       {static_cast<int>(bytes / sizeof(cl_uint4)), 1},
                       {{"from", BufferSize{bytes}}, {"to", BufferSize{bytes}}}, device);
}

DeviceRates device_rates(const Context& context) {
    Executor executor(std::make_shared<KernelCache>(context));
    const auto remembered = [&](const char* name, const std::function<double()>& measure) {
        return remembered_measurement(context.options.cache_directory, context.device, name, measure);
    };
    const std::size_t bytes =
        std::min<std::size_t>(128U << 20U, context.description.largest_buffer_bytes / 2) &
        ~std::size_t{0xffff};
    return {
        remembered(
            "copy_bytes_per_second",
            [&] { return 2.0 * static_cast<double>(bytes) / copy_seconds(context, executor, bytes, true); }),
        remembered("operations_per_second", [&] { return measure_operations(context, executor); }),
        remembered("upload_bytes_per_second", [&] { return measure_upload(context, bytes / 4); }),
        Milliseconds(1000 * remembered("launch_seconds",
                                       [&] { return copy_seconds(context, executor, 4096, false); }))};
}

Bottleneck find_bottleneck(const PassTiming& pass, Milliseconds time, const DeviceRates& rates) {
    using enum Bottleneck::Kind;
    if (time < 3 * rates.launch) {
        return {Launch, "Too little work",
                fmt::format("A kernel that does nothing takes {}. Time a larger picture, or merge passes.",
                            format_time(rates.launch))};
    }
    const double rate = static_cast<double>(pass.bytes) / seconds_in(time);
    const double share = rate / rates.memory_bytes_a_second;
    const std::string traffic = fmt::format(
        "Its pictures' {} in this time make {}; a large copy on this device reaches {}.",
        format_bytes(pass.bytes), format_rate(rate, "B/s"), format_rate(rates.memory_bytes_a_second, "B/s"));
    if (share > 1)
        return {Cache, "Cache: " + format_rate(rate, "B/s"),
                traffic +
                    " So they stay in the device's cache, or are not all touched. A larger picture will be "
                    "slower for each pixel."};
    if (share >= 0.5)
        return {Memory, fmt::format("Memory: {:.0f}% of bandwidth", 100 * share),
                traffic + " Only moving fewer bytes will help much."};
    if (const std::size_t spilled = pass.kernel ? pass.kernel->spill_bytes.value_or(0) : 0; spilled != 0)
        return {Spills, fmt::format("Spills: {} a work-item", format_bytes(spilled)),
                "The compiler has run out of registers, and keeps values in memory. Try fewer pixels a "
                "work-item, or less unrolling. " +
                    traffic};
    const double exact = rates.operations_a_second * seconds_in(time) /
                         static_cast<double>(std::max<std::size_t>(pass.pixels, 1));
    const double operations = parse_number(fmt::format("{:.2g}", exact)).value_or(exact);
    return {Computing, fmt::format("Compute: ~{:.0f} op/pixel", operations),
            fmt::format("At the measured {}, this time would do for {:.0f} operations a pixel. If the kernel "
                        "has far fewer, it waits "
                        "on scattered or repeated reads, barriers or branches. {} That is {:.2g}%.",
                        format_rate(rates.operations_a_second, "FLOP/s"), operations, traffic, 100 * share)};
}

}  // namespace klens
