// Times klens against its peers on one photograph: the host's clock on both sides, runs taken in turn, data
// resident and outputs allocated. It fails if two that should compute the same thing do not.
//
//   contest [PICTURE [DEVICE [PART_OF_A_SPEC]]]
#include <fmt/format.h>

#include "analysis/benchmark.hpp"
#include "analysis/device_choice.hpp"
#include "analysis/device_rates.hpp"
#include "entrant.hpp"
#include "filter/library.hpp"
#include "filter/reading.hpp"
#include "image/decode.hpp"
#include "image/pixels.hpp"
#include "pipeline/runner.hpp"
#include "support/embedded.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens::bench {

Samples samples_of(const Image& picture, int channels) {
    Samples samples{{}, channels};
    const std::span<const std::uint8_t> all = klens::channels<std::uint8_t>(picture);
    samples.bytes.reserve(all.size());
    for (const std::uint8_t* p = all.data(); p != all.data() + all.size(); p += 4)
        samples.bytes.insert(samples.bytes.end(), p, p + channels);
    return samples;
}

namespace {

constexpr Size contest_size{3840, 2160};

/// For each pixel, by klens's own method. Nothing runs quicker than these allow, or than its bytes can move.
struct Cost {
    double operations = 0;
    double exponentials = 0;
    double bytes = 8;
};

struct Heat {
    Work work;
    std::string spec;  ///< Or several, with spaces between them.
    Cost cost;
    std::optional<Cost> cpu_cost;  ///< Where the method differs.
};

const std::vector<Heat> heats{
    {Work::Bilateral, "bilateral", {80 * 10, 80}, Cost{40 * 14, 40}},
    {Work::BilateralChannel, "bilateral:mode=channel", {120 * 12, 360}, Cost{60 * 18, 180}},
    {Work::Gaussian, "gaussian", {2 * 19 * 3}},
    {Work::Box, "box:radius=7"},
    {Work::Median, "median:radius=2"},
    {Work::NlMeans, "nlmeans", {121 * 15, 121}},
    {Work::WideNlMeans, "nlmeans:patch=3,search=10", {441 * 21, 441}},
    {Work::Gray, "gray"},
    {Work::Adjust, "adjust:exposure=0.3"},
    {Work::Uyvy, "uyvy", {0, 0, 6}},
    {Work::Chain, "adjust:exposure=0.3 levels:black=0.1 invert adjust:saturation=1.3 gray", {100}}};

Chain chain_for(std::string_view specs) {
    Chain chain;
    for (const std::string_view spec : words_of(specs, " ")) chain.push_back(parse_spec(spec));
    return chain;
}

Stage own_kernel(std::string_view file, std::string_view kernel = "") {
    return Stage(
        std::make_shared<Filter>(parse_filter(find_embedded(embedded_bench(), file).value(), file, kernel)));
}

/// Leaves the border out, where some peers mirror the picture or read beyond it.
int largest_difference(const Samples& a, const Samples& b) {
    constexpr int border = 16;
    const int channels = std::min({a.channels, b.channels, 3});
    int largest = 0;
    for (int y = border; y < contest_size.height - border; ++y) {
        for (std::size_t i = y * contest_size.width + border, end = i + contest_size.width - 2 * border;
             i < end; ++i) {
            for (int c = 0; c < channels; ++c)
                largest = std::max(largest,
                                   std::abs(a.bytes.at(i * a.channels + c) - b.bytes.at(i * b.channels + c)));
        }
    }
    return largest;
}

/// In turn, 31 times each; one that has used up 2 s drops out.
std::vector<Milliseconds> median_times(const Entrants& entrants) {
    std::vector<std::vector<Milliseconds>> times(entrants.size());
    std::vector<Milliseconds> spent(entrants.size());
    for (const Entrant& entrant : entrants) entrant.run();  // Builds, and first touches of memory.
    for (int round = 0; round < 31; ++round) {
        for (std::size_t i = 0; i < entrants.size(); ++i) {
            if (spent[i] > std::chrono::seconds(2)) continue;
            // A GPU that has waited for another's turn needs waking.
            if (!times[i].empty() && times[i].back().count() < 5) entrants[i].run();
            spent[i] += times[i].emplace_back(host_time(entrants[i].run));
        }
    }
    std::vector<Milliseconds> medians(times.size());
    std::ranges::transform(times, medians.begin(), median<Milliseconds>);
    return medians;
}

class Contest {
public:
    Contest(const Context& context, const Image& photograph)
        : context_(context), runner_(context), spare_(context) {
        picture_ = spare_.apply(
            convert_depth(photograph, Depth::U8),
            {parse_spec(fmt::format("resize:width={},height={}", contest_size.width, contest_size.height)),
             parse_spec("noise:amount=0.02")});
        runner_.load(picture_);
        const Image scrap(context.device.is_cpu() ? Size{512, 256} : Size{2048, 1056}, Depth::U8);
        spare_.load(scrap);
        const auto step_time = [&](std::string_view kernel) {
            Milliseconds best = Milliseconds::max();
            for (int i = 0; i < 5; ++i)
                best = std::min(best, spare_.run({own_kernel("rates.cl", kernel)}).kernel_time());
            return best * static_cast<double>(contest_size.area()) /
                   (8192.0 * static_cast<double>(scrap.size().area()));
        };
        operation_ = step_time("arithmetic");
        exponential_ = step_time("exponentials");
        spare_.load(picture_);
    }

    bool hold(const Heat& heat) {
        std::vector<Milliseconds> kernel_times;
        std::vector<Milliseconds> copy_times;
        Entrants entrants{klens_entrant(heat, kernel_times), copier(copy_times)};
        const auto add = [&](const Entrants& more) {
            entrants.insert(entrants.end(), more.begin(), more.end());
        };
        add(opencv_entrants(heat.work, picture_, context_.device));
        add(context_.device.is_cpu() ? libyuv_entrants(heat.work, picture_)
                                     : npp_entrants(heat.work, picture_));
        if (heat.work == Work::BilateralChannel) {
            add({{"a plain image2d_t kernel",
                  [this, chain = Chain{own_kernel("plain_bilateral.cl")}] { spare_.run(chain); },
                  [this] { return samples_of(spare_.result(), 4); }}});
        }
        if (heat.work == Work::Chain) {
            const Chain chain = chain_for(heat.spec);
            add({{"the first alone", [this, first = Chain{chain[0]}] { spare_.run(first); }},
                 {"the same, not fused",
                  [this, chain] { spare_.run(chain, {.recompute = true, .apart = true}); },
                  [this] { return samples_of(spare_.result(), 4); }}});
        }
        const std::vector<Milliseconds> times = median_times(entrants);

        const Cost cost = context_.device.is_cpu() ? heat.cpu_cost.value_or(heat.cost) : heat.cost;
        // A CPU's exponentials are made of the same instructions as the rest.
        const Milliseconds arithmetic = cost.operations * operation_;
        const Milliseconds exponentials = cost.exponentials * exponential_;
        const Milliseconds floor = std::max(
            median(copy_times) * cost.bytes / 8,
            context_.device.is_cpu() ? arithmetic + exponentials : std::max(arithmetic, exponentials));
        fmt::print("\n{}: kernels {:.3f} ms by their events, {:.2f} times the floor of {:.3f} ms\n",
                   heat.spec, median(kernel_times).count(), median(kernel_times) / floor, floor.count());
        const Samples ours = entrants[0].result();
        bool agreed = true;
        for (std::size_t i = 0; i < entrants.size(); ++i) {
            std::string remark = entrants[i].caveat;
            if (i != 0 && entrants[i].result) {
                const int difference = largest_difference(ours, entrants[i].result());
                // Each side may be 1 from the exact value.
                const bool agrees = difference <= 2 || !remark.empty();
                remark = fmt::format("{} {}/255{}{}", agrees ? "within" : "DISAGREES by", difference,
                                     remark.empty() ? "" : "; it has ", remark);
                agreed = agreed && agrees;
            }
            fmt::print("  {:<48} {:10.3f} ms {:8.2f}x  {}\n", entrants[i].name, times[i].count(),
                       times[i] / times[0], remark);
        }
        std::fflush(stdout);
        return agreed;
    }

private:
    Entrant klens_entrant(const Heat& heat, std::vector<Milliseconds>& kernel_times) {
        const bool packs = heat.work == Work::Uyvy;
        // The peers' matrix and range.
        const auto format =
            packs ? std::optional(RawFormat{raw_layout("uyvy"), ColourMatrix::Bt601, ColourRange::Limited})
                  : std::nullopt;
        return {"klens",
                [this, &kernel_times, format, chain = packs ? Chain{} : chain_for(heat.spec)] {
                    kernel_times.push_back(runner_.run(chain, {}, format).kernel_time());
                },
                [this, packs] {
                    if (!packs) return samples_of(runner_.result(), 4);
                    const std::string frame = runner_.result_frame();
                    return Samples{{frame.begin(), frame.end()}, 2};
                }};
    }

    /// A kernel, since a driver's own copy may use one core.
    Entrant copier(std::vector<Milliseconds>& times) const {
        const std::size_t bytes = picture_.bytes().size();
        std::vector<cl::Memory> buffers;
        while (buffers.size() < 2) {
            const cl::Buffer buffer = make_buffer(context_, bytes);
            context_.queue.enqueueWriteBuffer(buffer, CL_TRUE, 0, bytes, picture_.bytes().data());
            buffers.push_back(buffer);
        }
        const auto executor = std::make_shared<Executor>(std::make_shared<KernelCache>(context_));
        return {"a device copy of the picture",
                [&times, executor, buffers, plan = plan_buffer_copy(bytes, context_.description)] {
                    times.push_back(executor->run(plan, buffers).kernel_time());
                }};
    }

    Context context_;
    Runner runner_;
    Runner spare_;
    Image picture_;
    Milliseconds operation_{};  ///< For each pixel, as is the next.
    Milliseconds exponential_{};
};

bool hold_contest(std::vector<std::string> arguments) {
    arguments.resize(3);
    const Context context = open_fastest(arguments[1], {.cache_directory = cache_directory()});
    Contest contest(context, load_image(arguments[0].empty() ? "sample:portrait" : arguments[0]));
    fmt::print("{}x{} RGBA8 on {}. Medians by the host's clock, and as multiples of klens's time.\n",
               contest_size.width, contest_size.height, context.device.name);
    bool agreed = true;
    for (const Heat& heat : heats) {
        if (heat.spec.find(arguments[2]) != std::string::npos) agreed = contest.hold(heat) && agreed;
    }
    return agreed;
}

}  // namespace
}  // namespace klens::bench

int main(int argc, char** argv) {
    try {
        return klens::bench::hold_contest({argv + 1, argv + argc}) ? 0 : 1;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", klens::describe(error).c_str());
        return 1;
    }
}
