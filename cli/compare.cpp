#include <fmt/format.h>

#include "analysis/score_report.hpp"
#include "commands.hpp"
#include "image/decode.hpp"
#include "image/display.hpp"
#include "image/encode.hpp"
#include "klens/error.hpp"
#include "model/folder.hpp"
#include "pipeline/tiles.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

struct CompareArguments {
    std::string a;
    std::string b;
    ChainFlags chain;
    std::string min_psnr;
    MaxDiffFlag max_diff;
    MaxFlipFlag max_flip;
    std::optional<Rect> region;
    std::string diff;
    std::string flip_map;
    std::string report;
    DeviceFlags device;
    bool csv = false;
    bool json = false;
};

/// Compares pairs of files, and keeps a row for each.
class Comparison {
public:
    explicit Comparison(const CompareArguments& arguments)
        : arguments_(arguments),
          min_psnr_(parse_threshold("--min-psnr", arguments.min_psnr)),
          max_diff_(arguments.max_diff.limit()),
          chain_(applied_stages(arguments.chain.read())) {
        static_cast<void>(arguments.max_flip.limit());
    }

    void add(const std::string& label, const std::string& reference_file, const std::string& file) {
        const Image reference = load_image(reference_file);
        const View view{std::make_shared<const Image>(load_image(file)), chain_};
        const Shape shape = result_shape(chain_, {view.picture->size(), view.picture->depth()}, Form::Gpu);
        if (reference.size() != shape.size) {
            throw Error(fmt::format("{} is {}x{} but {} is {}x{}; only pictures of one size can be compared",
                                    reference_file, reference.size().width, reference.size().height, file,
                                    shape.size.width, shape.size.height));
        }
        if (const auto why = arguments_.max_diff.why_unreachable(reference.depth(), shape.depth);
            why && max_diff_ > 1 + 1e-6)
            throw UsageError(*why);
        if (rows.empty()) arguments_.max_diff.warn_if_unreachable(reference.depth(), shape.depth);

        ScoreRow row{label, chain_.empty() ? "" : chain_summary(chain_)};
        const std::optional<Image> filtered =
            chain_.empty() ? std::nullopt : std::optional(render(kernels(), view).picture);
        const Image& result = filtered ? *filtered : *view.picture;
        if (filtered) row.time = median_kernel_time(kernels(), view);
        row.scores = measure(reference, result);
        if (!arguments_.report.empty() && make_room_for_wipe(*row.scores)) {
            row.reference_url = display_url(reference);
            row.picture_url = display_url(result);
            row.size = result.size();
        }
        rows.push_back(std::move(row));
    }

    /// The thresholds that it misses, or its error.
    [[nodiscard]] std::string fault_of(const ScoreRow& row) const {
        if (!row.scores) return row.error;
        const Metrics& metrics = *row.scores;
        std::vector<std::string> misses;
        if (min_psnr_ && metrics.psnr && *metrics.psnr < *min_psnr_)
            misses.push_back(fmt::format("PSNR {:.2f} dB is below {}", *metrics.psnr, arguments_.min_psnr));
        if (arguments_.max_diff.is_exceeded_by(metrics.max_diff))
            misses.push_back(fmt::format("the largest difference, {}, is above {}", metrics.max_diff_text(),
                                         arguments_.max_diff.text));
        if (const auto miss = arguments_.max_flip.miss(metrics.flip)) misses.push_back(*miss);
        return join(misses, ", and ");
    }

    void write_report() {
        if (arguments_.report.empty()) return;
        write_file(arguments_.report, report_html({arguments_.b + " against " + arguments_.a, arguments_.a,
                                                   kernels_ ? kernels_->context().device.name : "",
                                                   arguments_.region, Metric::Psnr, rows}));
    }

    /// Bad files are reported before a device is opened.
    const std::shared_ptr<KernelCache>& kernels() {
        if (!kernels_) kernels_ = std::make_shared<KernelCache>(arguments_.device.open());
        return kernels_;
    }

    std::vector<ScoreRow> rows;

private:
    Metrics measure(const Image& reference, const Image& result) {
        const Context& context = kernels()->context();
        Transfers transfers(context);
        Analyzer analyzer(kernels());
        const Surface left = transfers.upload(reference);
        const Surface right = transfers.upload(result);
        std::optional<Surface> map;
        if (!arguments_.flip_map.empty())
            map = make_surface(context, {left.layout.size, Depth::U16, context.form()});
        const Metrics metrics =
            analyzer.compare(left, right, {arguments_.region, true, map ? &*map : nullptr});
        if (map) save_image(in_heat_colours(transfers.download(*map)), arguments_.flip_map);
        if (!arguments_.diff.empty())
            save_image(transfers.download(
                           analyzer.heat_map(left, right, metrics.max_diff > 0 ? 1 / metrics.max_diff : 1)),
                       arguments_.diff);
        return metrics;
    }

    /// Only the worst pairs keep theirs, or the page of a large folder could not be opened.
    bool make_room_for_wipe(const Metrics& metrics) {
        constexpr std::ptrdiff_t most_wipes = 24;
        const auto has_wipe = [](const ScoreRow& row) { return !row.picture_url.empty(); };
        if (std::ranges::count_if(rows, has_wipe) < most_wipes) return true;
        ScoreRow& best = *std::ranges::max_element(rows, {}, [&](const ScoreRow& row) {
            return has_wipe(row) ? merit_of(row.scores, Metric::Psnr) : -HUGE_VAL;
        });
        if (merit_of(metrics, Metric::Psnr) >= merit_of(best.scores, Metric::Psnr)) return false;
        std::string().swap(best.picture_url);
        std::string().swap(best.reference_url);
        return true;
    }

    const CompareArguments& arguments_;
    std::optional<double> min_psnr_;
    std::optional<double> max_diff_;
    Chain chain_;
    std::shared_ptr<KernelCache> kernels_;
};

Json row_json(const ScoreRow& row) {
    if (!row.scores) return {{"error", row.error}};
    const Metrics& metrics = *row.scores;
    Json json = scores_json(metrics);
    json.update({{"max_diff", metrics.max_diff},
                 {"max_diff_at", metrics.max_diff != 0 ? Json{metrics.worst_x, metrics.worst_y} : Json()},
                 {"differing_pixels", metrics.differing_pixels}});
    if (row.time) json["kernel_ms"] = row.time->count();
    return json;
}

std::string row_text(const ScoreRow& row) {
    const Metrics& metrics = row.scores.value();
    return fmt::format(
        "PSNR                {}\nSSIM                {}\nFLIP                {:.4f}\nLargest difference  "
        "{}\nDiffering pixels    {}\n{}",
        metrics.psnr ? format_score(metrics, Metric::Psnr) : "infinite (R, G and B are equal)",
        metrics.ssim ? format_score(metrics, Metric::Ssim) : "none (smaller than 11x11)",
        metrics.flip.value(),
        metrics.max_diff != 0
            ? fmt::format("{} at ({}, {})", metrics.max_diff_text(), metrics.worst_x, metrics.worst_y)
            : "0",
        metrics.differing_pixels,
        row.time ? fmt::format("Kernel time         {}\n", format_time(*row.time)) : "");
}

void compare_files(const CompareArguments& arguments) {
    for (const std::string& picture : {arguments.diff, arguments.flip_map}) {
        if (!picture.empty()) check_picture_output(picture, {arguments.a, arguments.b});
    }
    Comparison comparison(arguments);
    comparison.add(std::filesystem::path(arguments.b).filename().string(), arguments.a, arguments.b);
    const ScoreRow& row = comparison.rows.front();
    const std::string text = arguments.csv ? scores_csv(comparison.rows) : row_text(row);
    fmt::print("{}", arguments.json ? json_text(row_json(row)) : text);
    std::fflush(stdout);
    comparison.write_report();
    if (const std::string fault = comparison.fault_of(row); !fault.empty()) throw Error(fault);
}

struct FilePair {
    std::optional<std::filesystem::path> reference;
    std::optional<std::filesystem::path> test;
};

/// By name; or else by the name without its extension, where that leaves one choice.
std::vector<FilePair> pair_files(const std::string& reference_folder, const std::string& test_folder) {
    const auto pictures_in = [](const std::string& folder) {
        std::vector<std::filesystem::path> paths;
        for (const FolderEntry& entry : list_folder(folder, picture_extensions())) {
            if (!entry.is_folder) paths.push_back(entry.path);
        }
        return paths;
    };
    std::vector<FilePair> pairs;
    std::multimap<std::filesystem::path, std::size_t> by_stem;
    for (const std::filesystem::path& path : pictures_in(reference_folder)) {
        by_stem.emplace(path.stem(), pairs.size());
        pairs.push_back({path});
    }
    std::vector<std::filesystem::path> tests = pictures_in(test_folder);
    for (const bool by_name : {true, false}) {
        std::erase_if(tests, [&](const std::filesystem::path& path) {
            std::vector<FilePair*> choices;
            for (auto [entry, end] = by_stem.equal_range(path.stem()); entry != end; ++entry) {
                FilePair& pair = pairs[entry->second];
                if (!pair.test && (!by_name || pair.reference->filename() == path.filename()))
                    choices.push_back(&pair);
            }
            if (choices.size() == 1) choices[0]->test = path;
            return choices.size() == 1;
        });
    }
    for (const std::filesystem::path& path : tests) pairs.push_back({std::nullopt, path});
    return pairs;
}

void print_folder_row(const ScoreRow& row) {
    if (!row.scores) {
        fmt::print("{:>46}  {}\n", "failed", row.label);
        return;
    }
    const Metrics& metrics = *row.scores;
    fmt::print("{:>9} {:>7} {:>7} {:>10} {:>9}  {}{}\n", format_score(metrics, Metric::Psnr),
               format_score(metrics, Metric::Ssim), format_score(metrics, Metric::Flip),
               metrics.max_diff_text(), metrics.differing_pixels, row.label,
               row.time ? ", " + format_time(*row.time) : "");
}

void compare_folders(const CompareArguments& arguments) {
    if (!arguments.diff.empty() || !arguments.flip_map.empty())
        throw UsageError("--diff and --flip-map take two pictures, not two folders");
    Comparison comparison(arguments);
    const std::vector<FilePair> pairs = pair_files(arguments.a, arguments.b);
    if (pairs.empty())
        throw Error(fmt::format("neither {} nor {} holds a picture", arguments.a, arguments.b));
    comparison.kernels();
    const bool as_text = !arguments.json && !arguments.csv;
    if (as_text)
        fmt::print("{:>9} {:>7} {:>7} {:>10} {:>9}  {}\n", "PSNR", "SSIM", "FLIP", "largest", "differing",
                   "picture");
    Json list = Json::array();
    std::size_t failed = 0;
    for (const FilePair& pair : pairs) {
        const std::string name = (pair.test ? *pair.test : pair.reference.value()).filename().string();
        try {
            if (!pair.reference || !pair.test)
                throw Error(fmt::format("{} has no such picture", pair.test ? arguments.a : arguments.b));
            comparison.add(name, pair.reference->string(), pair.test->string());
        } catch (const UsageError&) {
            throw;
        } catch (const Error& error) {
            comparison.rows.push_back({.label = name, .error = error.what()});
        }
        const ScoreRow& row = comparison.rows.back();
        const std::string fault = comparison.fault_of(row);
        list.emplace_back(Json{{"name", name}, {"passed", fault.empty()}}).update(row_json(row));
        if (as_text) print_folder_row(row);
        std::fflush(stdout);
        if (!fault.empty()) fmt::print(stderr, "klens: {}: {}\n", name, fault);
        failed += fault.empty() ? 0 : 1;
    }
    if (!as_text)
        fmt::print("{}", arguments.json ? json_text({{"pairs", list}, {"failed", failed}})
                                        : scores_csv(comparison.rows));
    std::fflush(stdout);
    comparison.write_report();
    if (failed != 0) throw Error(fmt::format("{} of {} pictures failed", failed, pairs.size()));
}

void compare(const CompareArguments& arguments) {
    if (!arguments.report.empty())
        check_output(arguments.report, {arguments.a, arguments.b}, "choose another name");
    std::error_code ignored;
    const bool folders = std::filesystem::is_directory(arguments.a, ignored);
    if (folders != std::filesystem::is_directory(arguments.b, ignored))
        throw Error(fmt::format("{} is a folder but {} is not; give two pictures or two folders",
                                folders ? arguments.a : arguments.b, folders ? arguments.b : arguments.a));
    (folders ? compare_folders : compare_files)(arguments);
}

}  // namespace

void add_compare_command(CLI::App& app) {
    const auto arguments = std::make_shared<CompareArguments>();
    CLI::App& command =
        *app.add_subcommand("compare", "Measure how two pictures, or two folders of them, differ");
    command.add_option("A", arguments->a, "The reference: a picture or a folder")->required()->type_name("");
    command
        .add_option("B", arguments->b, "Another of the same size. Any filters are applied to it, and timed")
        ->required()
        ->type_name("");
    arguments->chain.add_to(command);
    add_threshold_option(command, "--min-psnr", arguments->min_psnr, "Exit with status 1 below this PSNR")
        .type_name("DB");
    arguments->max_diff.add_to(command, "Exit with status 1 above this difference, from 0 to 1; 2/255 works");
    arguments->max_flip.add_to(command, "Exit with status 1 above this mean FLIP");
    add_region_option(command, arguments->region);
    command
        .add_option("--diff", arguments->diff,
                    "Write a heat map: black is equal, white the largest difference")
        ->type_name("FILE");
    command.add_option("--flip-map", arguments->flip_map, "Write FLIP's map: black is 0, white 1")
        ->type_name("FILE");
    add_report_option(command, arguments->report);
    arguments->device.add_to(command);
    add_json_flag(command, arguments->json);
    command.add_flag("--csv", arguments->csv, "Report as CSV")->excludes("--json");
    add_examples(command, {"klens compare a.png b.png --max-diff 1/255 --diff heat.png",
                           "klens compare a.png b.png -f median --report page.html"});
    command.callback([arguments] { arguments->device.in_worker({}, [&] { compare(*arguments); }); });
}

}  // namespace klens
