#include <fmt/format.h>

#include "analysis/analyzer.hpp"
#include "commands.hpp"
#include "executor/transfer.hpp"
#include "image/decode.hpp"
#include "image/encode.hpp"
#include "klens/error.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

struct CompareArguments {
    std::string a;
    std::string b;
    std::string min_psnr;
    MaxDiffFlag max_diff;
    std::string diff;
    DeviceFlags device;
    bool json = false;
};

void print_metrics(const Metrics& metrics, bool json) {
    const auto number = [](std::optional<double> value) { return value ? Json(*value) : Json(); };
    const bool differs = metrics.max_diff != 0;
    if (json) {
        print_json({{"psnr", number(metrics.psnr)},
                    {"ssim", number(metrics.ssim)},
                    {"max_diff", metrics.max_diff},
                    {"max_diff_at", differs ? Json{metrics.worst_x, metrics.worst_y} : Json()}});
        return;
    }
    fmt::print("PSNR                {}\n",
               metrics.psnr ? fmt::format("{:.2f} dB", *metrics.psnr) : "infinite (R, G and B are equal)");
    fmt::print("SSIM                {}\n",
               metrics.ssim ? fmt::format("{:.4f}", *metrics.ssim) : "none (smaller than 11x11)");
    fmt::print("Largest difference  {}\n", differs ? fmt::format("{} at ({}, {})", metrics.max_diff_text(),
                                                                 metrics.worst_x, metrics.worst_y)
                                                   : "0");
}

void compare(const CompareArguments& arguments) {
    const std::optional<double> min_psnr = parse_threshold("--min-psnr", arguments.min_psnr);
    const std::optional<double> max_diff = arguments.max_diff.limit();
    if (!arguments.diff.empty()) check_picture_output(arguments.diff, {arguments.a, arguments.b});
    const Image a = load_image(arguments.a);
    const Image b = load_image(arguments.b);
    if (a.size() != b.size()) {
        throw Error(fmt::format("{} is {}x{} but {} is {}x{}; only pictures of one size can be compared",
                                arguments.a, a.size().width, a.size().height, arguments.b, b.size().width,
                                b.size().height));
    }
    if (const auto why = arguments.max_diff.why_unreachable(a.depth(), b.depth()); why && max_diff > 1 + 1e-6)
        throw UsageError(*why);
    arguments.max_diff.warn_if_unreachable(a.depth(), b.depth());
    const Context context = arguments.device.open();
    Transfers transfers(context);
    Analyzer analyzer(context);
    const Surface left = transfers.upload(a);
    const Surface right = transfers.upload(b);
    const Metrics metrics = analyzer.compare(left, right);
    print_metrics(metrics, arguments.json);
    std::fflush(stdout);
    if (!arguments.diff.empty()) {
        save_image(transfers.download(
                       analyzer.heat_map(left, right, metrics.max_diff > 0 ? 1 / metrics.max_diff : 1)),
                   arguments.diff);
    }

    std::vector<std::string> misses;
    if (min_psnr && metrics.psnr && *metrics.psnr < *min_psnr)
        misses.push_back(fmt::format("PSNR {:.2f} dB is below {}", *metrics.psnr, arguments.min_psnr));
    if (arguments.max_diff.is_exceeded_by(metrics.max_diff))
        misses.push_back(fmt::format("the largest difference, {}, is above {}", metrics.max_diff_text(),
                                     arguments.max_diff.text));
    if (!misses.empty()) throw Error(join(misses, ", and "));
}

}  // namespace

void add_compare_command(CLI::App& app) {
    const auto arguments = std::make_shared<CompareArguments>();
    CLI::App& command = *app.add_subcommand("compare", "Measure how two pictures differ");
    command.add_option("A", arguments->a, "A picture")->required()->type_name("");
    command.add_option("B", arguments->b, "Another of the same size")->required()->type_name("");
    add_threshold_option(command, "--min-psnr", arguments->min_psnr, "Exit with status 1 below this PSNR")
        .type_name("DB");
    arguments->max_diff.add_to(command, "Exit with status 1 above this difference, from 0 to 1; 2/255 works");
    command
        .add_option("--diff", arguments->diff,
                    "Write a heat map: black is equal, white the largest difference")
        ->type_name("FILE");
    arguments->device.add_to(command);
    add_json_flag(command, arguments->json);
    add_examples(command, {"klens compare a.png b.png --max-diff 1/255 --diff heat.png"});
    command.callback([arguments] { arguments->device.in_worker({}, [&] { compare(*arguments); }); });
}

}  // namespace klens
