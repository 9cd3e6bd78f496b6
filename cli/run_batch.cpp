#include <fmt/format.h>

#include <deque>
#include <future>
#include <set>

#include "image/decode.hpp"
#include "image/samples.hpp"
#include "progress_bar.hpp"
#include "run.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

namespace fs = std::filesystem;

struct BatchItem {
    fs::path input;
    fs::path output;
    bool is_video = false;
    bool skipped = false;
    std::string error;
};

/// The same for all names of a file, other than hard links, which a write leaves alone.
fs::path canonical_path(const fs::path& path) {
    std::error_code ignored;
    const fs::path resolved = fs::weakly_canonical(fs::absolute(path), ignored);
    return resolved.empty() ? path : resolved;
}

/// A folder stands for the pictures directly in it.
std::vector<fs::path> pictures_among(const std::vector<std::string>& inputs) {
    std::vector<fs::path> pictures;
    for (const std::string& input : inputs) {
        std::error_code error;
        if (!fs::is_directory(input, error)) {
            pictures.emplace_back(input);
            continue;
        }
        std::set<fs::path> found;
        for (const fs::path& path : fs::directory_iterator(input, error)) {
            if (std::ranges::count(picture_extensions(), lowercase(path.extension().string())) != 0 &&
                !path.filename().string().starts_with('.') && !is_special_file(path))
                found.insert(path);
        }
        if (found.empty())
            throw Error(
                fmt::format("cannot use {}: {}", input, error ? error.message() : "it holds no pictures"));
        pictures.insert(pictures.end(), found.begin(), found.end());
    }
    return pictures;
}

fs::path output_name(const RunArguments& arguments, const fs::path& input, bool is_video) {
    fs::path name = is_sample(input) ? "sample-" + input.string().substr(input.string().find(':') + 1)
                                     : input.filename().string();
    if (!arguments.extension.empty()) return name.replace_extension(arguments.extension);
    if (!arguments.raw.out_format.empty()) return name.replace_extension(arguments.raw.out_format);
    if (is_video) return name;
    // These would lose detail, alpha or colour in their own formats.
    const std::string extension = lowercase(name.extension().string());
    if (extension == ".pfm") return name.replace_extension(".exr");
    const bool stays =
        names_picture_format(name) && extension != ".webp" && extension != ".ppm" && extension != ".pgm";
    return stays ? name : name.replace_extension(".png");
}

/// Throws UsageError before any work is done, if something would be lost.
std::vector<BatchItem> plan_batch(const RunArguments& arguments, const Chain& chain) {
    if (!arguments.in_format.empty() || std::ranges::count(arguments.inputs, standard_stream) != 0)
        throw UsageError("raw frames and standard input go to a file or to -, not to a folder");
    std::set<fs::path> read;
    std::vector<BatchItem> items;
    for (const fs::path& input : pictures_among(arguments.inputs)) {
        read.insert(canonical_path(input));
        const bool is_video = is_video_file(input);
        items.push_back({input, arguments.output / output_name(arguments, input, is_video), is_video});
    }
    if (std::ranges::none_of(items, &BatchItem::is_video)) check_no_video_flags(arguments);
    for (const std::string& file : files_read_by(chain)) read.insert(canonical_path(file));
    // Case is ignored, as many file systems ignore it.
    std::map<std::string, fs::path> makers;
    for (BatchItem& item : items) {
        if (!item.is_video) check_output_name(item.output, !arguments.raw.out_format.empty());
        const fs::path output = canonical_path(item.output);
        const auto [maker, is_new] = makers.emplace(lowercase(output.string()), item.input);
        if (!is_new && canonical_path(maker->second) != canonical_path(item.input)) {
            throw UsageError(
                fmt::format("{} and {} would both become {}; rename one, or give them separate folders",
                            maker->second.string(), item.input.string(), item.output.string()));
        }
        if (read.contains(output) && (!arguments.force || output != canonical_path(item.input))) {
            throw UsageError(fmt::format("{} is an input; {}", item.output.string(),
                                         output == canonical_path(item.input) ? "add --force to overwrite it"
                                                                              : "choose another folder"));
        }
        std::error_code ignored;
        item.skipped = !is_new || (arguments.skip_existing && fs::is_regular_file(item.output, ignored));
    }
    return items;
}

/// A few pictures are being decoded ahead of the device, and a few encoded behind it.
void run_queue(const std::vector<BatchItem*>& items, PictureFilter& filter, const RunArguments& arguments) {
    const std::size_t depth = std::clamp(std::thread::hardware_concurrency() / 2, 2U, 8U);
    ProgressBar bar(items.size(), arguments.progress);
    std::deque<std::future<PictureFile>> decoding;
    std::deque<std::pair<BatchItem*, std::future<void>>> encoding;
    bool unbuildable = false;
    const auto conclude = [&](BatchItem& item, const std::function<void()>& step) {
        try {
            step();
            return true;
        } catch (const std::exception& error) {
            item.error = describe(error);
            unbuildable = unbuildable || dynamic_cast<const BuildError*>(&error) != nullptr;
            const bool named = item.error.find(item.input.string()) != std::string::npos;
            bar.erase();
            fmt::print(stderr, "klens: {}{}\n", named ? "" : item.input.string() + ": ", item.error);
            return false;
        }
    };
    const auto drain_to = [&](std::size_t most) {
        for (; encoding.size() > most; encoding.pop_front(), bar.advance())
            conclude(*encoding.front().first, [&] { encoding.front().second.get(); });
    };
    for (std::size_t i = 0; i < items.size(); ++i, decoding.pop_front()) {
        while (decoding.size() < depth && i + decoding.size() < items.size())
            decoding.push_back(std::async(std::launch::async, [path = items[i + decoding.size()]->input] {
                if (is_special_file(path))
                    throw Error(
                        fmt::format("{} is a pipe or a device, and a batch takes only files", path.string()));
                return read_picture_file(path);
            }));
        arguments.device.worker->begin_input(items[i]->input.string());
        const bool filtered = conclude(*items[i], [&] {
            auto save = [&saving = arguments.saving, path = items[i]->output,
                         result = filter.apply(decoding.front().get())]() mutable {
                write_file(path, std::exchange(result, {}).encoded(path, saving));
            };
            encoding.emplace_back(items[i], std::async(std::launch::async, std::move(save)));
        });
        if (!filtered) bar.advance();
        // What stops the device or the build stops the rest alike.
        if (!filtered && (filter.has_lost_device() || unbuildable)) {
            for (BatchItem* later : std::span(items).subspan(i + 1))
                later->error = "it was not tried, after an error that would recur";
            break;
        }
        drain_to(depth);
    }
    drain_to(0);
}

void run_video(BatchItem& item, RunArguments arguments, const Chain& chain) {
    arguments.inputs = {item.input.string()};
    arguments.output = item.output.string();
    arguments.json = false;
    arguments.device.worker->begin_input(arguments.inputs[0]);
    try {
        run_one(arguments, chain);
    } catch (const UsageError&) {
        throw;
    } catch (const std::exception& error) {
        fmt::print(stderr, "klens: {}\n", item.error = describe(error));
    }
}

}  // namespace

void run_batch(const RunArguments& arguments, const Chain& chain) {
    std::vector<BatchItem> items = plan_batch(arguments, chain);
    if (arguments.force) arguments.device.worker->forbid_retry();
    PictureFilter filter(arguments, chain);
    std::error_code error;
    fs::create_directories(arguments.output, error);
    if (error) throw Error(fmt::format("cannot make the folder {}: {}", arguments.output, error.message()));
    std::vector<BatchItem*> due;
    for (BatchItem& item : items) {
        if (!item.skipped) due.push_back(&item);
    }
    const Milliseconds time = host_time([&] {
        const auto videos = std::stable_partition(due.begin(), due.end(),
                                                  [](const BatchItem* item) { return !item->is_video; });
        run_queue({due.begin(), videos}, filter, arguments);
        std::for_each(videos, due.end(), [&](BatchItem* item) { run_video(*item, arguments, chain); });
    });

    const auto failed = static_cast<std::size_t>(
        std::ranges::count_if(items, [](const BatchItem& item) { return !item.error.empty(); }));
    if (arguments.json) {
        Json files = Json::array();
        for (const BatchItem& item : items) {
            files.push_back({{"input", item.input.string()},
                             {"output", item.output.string()},
                             {"status", item.skipped ? "skipped" : "written"}});
            if (!item.error.empty()) files.back().update({{"status", "failed"}, {"error", item.error}});
        }
        const std::optional<std::string> device = filter.device_name();
        print_json({{"device", device ? Json(*device) : Json()}, {"files", files}});
    } else {
        fmt::print(stderr, "klens: {} written, {} skipped, {} failed, in {:.1f} s\n", due.size() - failed,
                   items.size() - due.size(), failed, time.count() / 1000);
    }
    if (failed != 0) throw AlreadyReported();
}

}  // namespace klens
