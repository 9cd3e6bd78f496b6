// Times klens against its peers on one photograph: the host's clock on both sides, runs taken in turn, data
// resident and outputs allocated. It fails if two that should compute the same thing do not. The table goes
// to standard output, and every entrant's time to standard error. Run it in the project's root.
//
//   contest [PICTURE [DEVICE [PATTERN_OF_SPECS]]]
#include <fmt/format.h>
#include <regex>

#include "analysis/benchmark.hpp"
#include "analysis/device_choice.hpp"
#include "analysis/device_rates.hpp"
#include "entrant.hpp"
#include "filter/library.hpp"
#include "image/decode.hpp"
#include "image/pixels.hpp"
#include "pipeline/runner.hpp"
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

constexpr Size gpu_size{3840, 2160};
constexpr Size cpu_size{1920, 1080};

/// Leaves the border out, where some peers mirror the picture or read beyond it.
int largest_difference(const Samples& a, const Samples& b, Size size) {
    constexpr int border = 16;
    const int channels = std::min({a.channels, b.channels, 3});
    int largest = 0;
    for (int y = border; y < size.height - border; ++y) {
        for (std::size_t i = y * size.width + border, end = i + size.width - 2 * border; i < end; ++i) {
            for (int c = 0; c < channels; ++c)
                largest = std::max(largest,
                                   std::abs(a.bytes.at(i * a.channels + c) - b.bytes.at(i * b.channels + c)));
        }
    }
    return largest;
}

/// In turn, up to 61 times each; one that has used up 0.4 s drops out.
std::vector<Milliseconds> median_times(const Entrants& entrants) {
    std::vector<std::vector<Milliseconds>> times(entrants.size());
    std::vector<Milliseconds> spent(entrants.size());
    for (const Entrant& entrant : entrants) entrant.run();  // Builds, and first touches of memory.
    for (int round = 0; round < 61; ++round) {
        for (std::size_t i = 0; i < entrants.size(); ++i) {
            if (spent[i].count() > 400) continue;
            // After another's turn, a GPU needs waking and the caches hold other data.
            for (int warming = 0; warming < 2 && !times[i].empty() && times[i].back().count() < 5; ++warming)
                entrants[i].run();
            spent[i] += times[i].emplace_back(host_time(entrants[i].run));
        }
    }
    std::vector<Milliseconds> medians(times.size());
    std::ranges::transform(times, medians.begin(), median<Milliseconds>);
    return medians;
}

std::string title_of(const Row& row) {
    if (row.spec.empty()) return row.work == Work::Copy ? "A copy" : "RGBA to UYVY";
    return fmt::format("`{}`{}", row.spec.substr(0, row.spec.find(":file=")), row.gray ? " on gray" : "");
}

class Contest {
public:
    Contest(const Context& context, const Image& photograph)
        : context_(context), size_(context.device.is_cpu() ? cpu_size : gpu_size), runner_(context) {
        const auto made_by = [&](const Image& from, const std::string& spec) {
            return runner_.apply(from, {parse_spec(spec)});
        };
        const Image clean = made_by(convert_depth(photograph, Depth::U8),
                                    fmt::format("resize:width={},height={}", size_.width, size_.height));
        colour_ = {made_by(clean, "noise:amount=0.02"), made_by(clean, "noise:amount=0.02,seed=2")};
        gray_ = {made_by(colour_[0], "gray"), made_by(colour_[1], "gray")};
        measure_rates();
    }

    /// Prints its line of the table.
    void hold(const Row& row) {
        const auto& [picture, second] = row.gray ? gray_ : colour_;
        runner_.load(picture);
        const Chain chain = chain_for(row, second);
        // The peers' matrix and range.
        const auto format =
            row.work == Work::Uyvy
                ? std::optional(RawFormat{raw_layout("uyvy"), ColourMatrix::Bt601, ColourRange::Limited})
                : std::nullopt;
        runner_.run(chain, {}, format);
        const Job job{row, picture, second, runner_.result_size(), context_.device};
        Entrants entrants{{"klens", [&] { runner_.run(chain, {.recompute = true, .timed = false}, format); },
                           [&] { return result(format.has_value()); }}};
        for (const auto peer : context_.device.is_cpu()
                                   ? std::vector{opencv_entrants, libyuv_entrants, vips_entrants}
                                   : std::vector{opencv_entrants, npp_entrants})
            std::ranges::move(peer(job), std::back_inserter(entrants));
        const std::vector<Milliseconds> times = median_times(entrants);
        fmt::print(stderr, "{}: {:.3f} ms;", title_of(row), times[0].count());
        for (const PassTiming& pass : runner_.run(chain, {.recompute = true}, format).passes)
            fmt::print(stderr, " {} {:.3f}", pass.name, pass.duration().count());
        fmt::print(stderr, "\n");
        fmt::print("| {} | {:.3g} | {} |\n", title_of(row), times[0].count(),
                   judge(entrants, times, job.result_size, floor_of(row, format.has_value())));
        std::fflush(stdout);
    }

    void print_heading() const {
        fmt::print(
            "{}x{} at 8 bits on {}, with {} cores.\n\n| work | klens, ms | fastest peer | its ms | klens's "
            "speed | floor, ms | largest difference |\n|---|---|---|---|---|---|---|\n",
            size_.width, size_.height, context_.device.name, std::thread::hardware_concurrency());
    }

    /// False if any peer has disagreed.
    [[nodiscard]] bool finish() const {
        double logs = 0;
        for (const double speed : speeds_) logs += std::log(speed);
        if (!speeds_.empty())
            fmt::print("\nklens loses {} of these {} contests. The geometric mean of its speed is {:.2f}x.\n",
                       std::ranges::count_if(speeds_, loses), speeds_.size(),
                       std::exp(logs / static_cast<double>(speeds_.size())));
        return agreed_;
    }

private:
    static bool loses(double speed) { return speed < 0.995; }

    static Chain chain_for(const Row& row, const Image& second) {
        if (row.spec.empty()) return {};
        Stage stage = parse_spec(row.spec);
        for (std::size_t i = 0; i < stage.values.size(); ++i) {
            if (stage.filter->parameters[i].kind != ParameterKind::Picture) continue;
            Attachment picture{.text = "the second picture", .digest = row.spec, .picture = second};
            stage.values[i].attachment = std::make_shared<const Attachment>(std::move(picture));
        }
        return {stage};
    }

    Samples result(bool is_frame) {
        if (!is_frame) return samples_of(runner_.result(), 4);
        const std::string frame = runner_.result_frame();
        return {{frame.begin(), frame.end()}, 2};
    }

    /// The rest of the line, from the fastest peer on.
    std::string judge(const Entrants& entrants, const std::vector<Milliseconds>& times, Size size,
                      Milliseconds floor) {
        std::string line = fmt::format("None | | | {:.2g} |", floor.count());
        if (entrants.size() == 1) return line;
        const Samples ours = entrants[0].result();
        const std::size_t best = std::min_element(times.begin() + 1, times.end()) - times.begin();
        for (std::size_t i = 1; i < entrants.size(); ++i) {
            const Entrant& peer = entrants[i];
            if (peer.name.starts_with("NPP")) peer.run();  // Its calls share their output.
            const int difference = peer.result ? largest_difference(ours, peer.result(), size) : 0;
            // Each side may be 1 from the exact value.
            const bool agrees = difference <= 2 || !peer.caveat.empty();
            agreed_ = agreed_ && agrees;
            const std::string remark = (peer.result ? std::to_string(difference) : "Not compared") +
                                       (peer.caveat.empty() ? "" : "; it has " + peer.caveat) +
                                       (agrees ? "" : ", which is WRONG");
            const double speed = times[i] / times[0];
            fmt::print(stderr, "    {:<70} {:9.3f} ms {:6.2f}x  {}\n", peer.name, times[i].count(), speed,
                       remark);
            if (i != best) continue;
            speeds_.push_back(speed);
            line = fmt::format("{0} | {1:.4g} | {2}{3:.{4}f}x{2} | {5:.2g} | {6}", peer.name,
                               std::stod(fmt::format("{:.3g}", times[i].count())), loses(speed) ? "**" : "",
                               speed, speed < 10 ? 2 : 0, floor.count(), remark);
        }
        return line;
    }

    /// It needs the row's run to be the last.
    Milliseconds floor_of(const Row& row, bool is_frame) {
        const auto pixels = static_cast<double>(size_.area());
        double bytes =
            pixels * (row.gray ? 1 : 4) * (row.work == Work::Blend || row.work == Work::Flow ? 2 : 1);
        bytes += is_frame ? 2 * pixels : static_cast<double>(runner_.result_surface().layout.bytes());
        return std::max(
            bytes * byte_,
            pixels * (context_.device.is_cpu() ? row.cpu_operations : row.gpu_operations) * operation_);
    }

    void measure_rates() {
        operation_ = std::chrono::duration<double>(2 / device_rates(context_).operations_a_second);
        // A kernel, since a driver's own copy may use one core.
        const std::span<const std::byte> bytes = colour_[0].bytes();
        std::vector<cl::Memory> buffers;
        while (buffers.size() < 2) {
            const cl::Buffer buffer = make_buffer(context_, bytes.size());
            context_.queue.enqueueWriteBuffer(buffer, CL_TRUE, 0, bytes.size(), bytes.data());
            buffers.push_back(buffer);
        }
        Executor executor(runner_.pipeline().kernels());
        const Plan plan = plan_buffer_copy(bytes.size(), context_.description);
        for (int i = 0; i < 31; ++i)
            byte_ = std::min(
                byte_, executor.run(plan, buffers).kernel_time() / (2.0 * static_cast<double>(bytes.size())));
    }

    Context context_;
    Size size_;
    Runner runner_;
    std::array<Image, 2> colour_;
    std::array<Image, 2> gray_;
    Milliseconds operation_{};
    Milliseconds byte_ = Milliseconds::max();
    std::vector<double> speeds_;
    bool agreed_ = true;
};

bool hold_contest(std::vector<std::string> arguments) {
    arguments.resize(3);
    steady_cpu_timings();
    const Context context = open_fastest(arguments[1], {.cache_directory = cache_directory()});
    Contest contest(context, load_image(arguments[0].empty() ? "sample:portrait" : arguments[0]));
    contest.print_heading();
    const std::regex wanted(arguments[2]);
    bool complete = true;
    for (const Row& row : contest_rows()) {
        try {
            if (std::regex_search(title_of(row), wanted)) contest.hold(row);
        } catch (const std::exception& error) {
            fmt::print(stderr, "{} failed: {}\n", title_of(row), describe(error));
            complete = false;
        }
    }
    for (const std::string& name : built_in_filter_names()) {
        const auto is_its = [&](const Row& row) { return row.spec.substr(0, row.spec.find(':')) == name; };
        if (std::ranges::none_of(contest_rows(), is_its))
            throw Error(name + " has no row in bench/contest/rows.cpp");
    }
    return contest.finish() && complete;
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
