#include "analysis/benchmark.hpp"

#include "device/measurements.hpp"
#include "plan/lowering.hpp"
#include "plan/planner.hpp"

namespace klens {
namespace {

bool wants_another_run(const BenchmarkOptions& options, int done, Milliseconds elapsed) {
    if (options.runs) return done < *options.runs;
    return done < 5 || (done < 200 && elapsed < std::chrono::seconds(1));
}

double measure_copy_rate(const Context& context) {
    // Larger than any cache, where the device has the room.
    const std::size_t bytes =
        std::min<std::size_t>(128U << 20U, context.description.largest_buffer_bytes / 2) &
        ~std::size_t{0xffff};
    std::vector<cl::Memory> buffers;
    while (buffers.size() < 2) {
        const cl::Buffer buffer = make_buffer(context, bytes);
        context.queue.enqueueFillBuffer(buffer, cl_uint4{{1, 2, 3, 4}}, 0, bytes);
        buffers.push_back(buffer);
    }
    const Plan plan = plan_buffer_copy(bytes, context.description);
    Executor executor(std::make_shared<KernelCache>(context));

    Milliseconds best = Milliseconds::max();
    for (int run = 0; run < 6; ++run) {
        Milliseconds on_device{};
        const Milliseconds on_host =
            host_time([&] { on_device = executor.run(plan, buffers).kernel_time(); });
        const bool plausible = on_device <= on_host && on_device > on_host / 4;
        best = std::min(best, plausible ? on_device : on_host);
    }
    return 2.0 * static_cast<double>(bytes) / std::chrono::duration<double>(best).count();
}

}  // namespace

Benchmark run_benchmark(const Context& context, const Image& image, const Chain& chain,
                        BenchmarkOptions options) {
    constexpr int transfer_runs = 3;
    Benchmark result;
    Runner runner(context);
    std::vector<Milliseconds> samples(transfer_runs);
    for (Milliseconds& sample : samples) sample = host_time([&] { runner.load(image); });
    result.upload = median(samples);

    RunReport report = runner.run(chain, {.apart = options.apart}, options.out_format);
    std::vector<std::vector<Milliseconds>> by_pass(report.passes.size());
    std::vector<Milliseconds> sums;
    std::vector<Milliseconds> host;
    for (const auto start = Clock::now(); wants_another_run(options, result.runs, Clock::now() - start);
         ++result.runs) {
        host.push_back(host_time([&] {
            report = runner.run(chain, {.recompute = true, .apart = options.apart}, options.out_format);
        }));
        sums.push_back(report.kernel_time());
        for (std::size_t i = 0; i < by_pass.size(); ++i) by_pass[i].push_back(report.passes[i].duration());
        result.times_suspect = result.times_suspect || report.times_suspect;
    }
    result.kernels = median(sums);
    result.host = median(host);
    for (std::size_t i = 0; i < by_pass.size(); ++i) {
        result.passes.push_back({report.passes[i].name, median(by_pass[i]), quantile(by_pass[i], 0),
                                 quantile(by_pass[i], 0.95), report.passes[i].pixels,
                                 report.passes[i].tuned});
    }

    for (Milliseconds& sample : samples)
        sample = host_time([&] {
            return options.out_format ? runner.result_frame().size() : runner.result().bytes().size();
        });
    result.download = median(samples);
    return result;
}

std::vector<DeviceBenchmark> rank_devices(std::span<const Device> devices, const ContextOptions& options,
                                          const Image& image, const Chain& chain,
                                          BenchmarkOptions benchmark) {
    std::vector<DeviceBenchmark> ranking;
    for (const Device& device : devices) {
        DeviceBenchmark& entry = ranking.emplace_back(DeviceBenchmark{.device = device.summary()});
        try {
            entry.result = run_benchmark(Context(device, options), image, chain, benchmark);
        } catch (const std::exception& error) {
            entry.error = describe(error);
        }
    }
    std::ranges::stable_sort(ranking, {}, [](const DeviceBenchmark& entry) {
        return entry.result ? entry.result->with_transfers() : Milliseconds::max();
    });
    return ranking;
}

Plan plan_buffer_copy(std::size_t bytes, const DeviceDescription& device) {
    return plan_kernel(helper_stage("copy_buffer", "", Dialect::Engine),
                       {static_cast<int>(bytes / sizeof(cl_uint4)), 1},
                       {{"from", BufferSize{bytes}}, {"to", BufferSize{bytes}}}, device);
}

double copy_rate(const Context& context) {
    return remembered_measurement(context.options.cache_directory, context.device, "copy_bytes_per_second",
                                  [&] { return measure_copy_rate(context); });
}

}  // namespace klens
