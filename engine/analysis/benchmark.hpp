#pragma once

#include "pipeline/runner.hpp"

namespace klens {

struct BenchmarkOptions {
    /// Unset: as many as fit in about a second, from 5 to 200.
    std::optional<int> runs;
    /// Pack the result into this, as a last pass.
    std::optional<RawFormat> out_format;
    /// As in RunOptions.
    bool apart = false;
    /// The frame that is timed, once those before it have run.
    std::int64_t frame = 0;
};

/// Medians, except where a name says otherwise.
struct Benchmark {
    struct PassTimes {
        std::string name;
        Milliseconds median{};
        Milliseconds min{};
        Milliseconds p95{};
        std::size_t pixels = 0;
        bool tuned = false;
        bool images_as_buffers = false;
    };
    std::vector<PassTimes> passes;
    int runs = 0;
    Milliseconds kernels{};   ///< The passes' sum, by their events.
    Milliseconds host{};      ///< A run with no events by the host's clock, from enqueue to finish.
    Milliseconds upload{};    ///< Host clock, allocation included.
    Milliseconds download{};  ///< Likewise.
    bool times_suspect = false;

    [[nodiscard]] Milliseconds with_transfers() const { return upload + host + download; }
};

/// Times `chain` with its specialised kernels, after one run that is not counted.
Benchmark run_benchmark(const Context& context, const Image& image, const Chain& chain,
                        BenchmarkOptions options = {});

/// One device's benchmark, or why it has none.
struct DeviceBenchmark {
    DeviceSummary device;
    std::optional<Benchmark> result;
    std::string error;
};

DeviceBenchmark benchmark_device(const Device& device, const ContextOptions& options, const Image& image,
                                 const Chain& chain, BenchmarkOptions benchmark = {});

/// Transfers included.
void rank_fastest_first(std::vector<DeviceBenchmark>& devices);

}  // namespace klens
