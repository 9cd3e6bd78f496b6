#include "analysis/benchmark.hpp"

#include "analysis/device_choice.hpp"

namespace klens {
namespace {

bool wants_another_run(const BenchmarkOptions& options, int done, Milliseconds elapsed) {
    if (options.runs) return done < *options.runs;
    return done < 5 || (done < 200 && elapsed < std::chrono::seconds(1));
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

    const RunOptions running{
        .recompute = true,
        .apart = options.apart,
        .moment = advance_still(runner.pipeline().kernels(), image, chain, options.frame)};
    RunOptions untimed = running;
    untimed.timed = false;
    const Chain timed = at_frame(chain, {options.frame});
    RunReport report = runner.run(timed, running, options.out_format);
    std::vector<std::vector<Milliseconds>> by_pass(report.passes.size());
    std::vector<Milliseconds> sums;
    std::vector<Milliseconds> host;
    for (const auto start = Clock::now(); wants_another_run(options, result.runs, Clock::now() - start);
         ++result.runs) {
        host.push_back(host_time([&] { report = runner.run(timed, running, options.out_format); }));
        // Events lengthen only a short run.
        if (host.back() < std::chrono::milliseconds(5))
            host.back() = host_time([&] { runner.run(timed, untimed, options.out_format); });
        sums.push_back(report.kernel_time());
        for (std::size_t i = 0; i < by_pass.size(); ++i) by_pass[i].push_back(report.passes[i].duration());
        result.times_suspect = result.times_suspect || report.times_suspect;
    }
    result.kernels = median(sums);
    result.host = median(host);
    for (std::size_t i = 0; i < by_pass.size(); ++i) {
        result.passes.push_back({report.passes[i].name, median(by_pass[i]), quantile(by_pass[i], 0),
                                 quantile(by_pass[i], 0.95), report.passes[i].pixels, report.passes[i].tuned,
                                 report.passes[i].images_as_buffers});
    }

    for (Milliseconds& sample : samples)
        sample = host_time([&] {
            return options.out_format ? runner.result_frame().size() : runner.result().bytes().size();
        });
    result.download = median(samples);
    return result;
}

DeviceBenchmark benchmark_device(const Device& device, const ContextOptions& options, const Image& image,
                                 const Chain& chain, BenchmarkOptions benchmark) {
    try {
        return {device.summary(), run_benchmark(open_device(device, options), image, chain, benchmark)};
    } catch (const std::exception& error) {
        return {device.summary(), std::nullopt, describe(error)};
    }
}

void rank_fastest_first(std::vector<DeviceBenchmark>& devices) {
    std::ranges::stable_sort(devices, {}, [](const DeviceBenchmark& entry) {
        return entry.result ? entry.result->with_transfers() : Milliseconds::max();
    });
}

}  // namespace klens
