#include "run.hpp"

#include <fmt/format.h>

#include <future>

#include "analysis/device_choice.hpp"
#include "analysis/output_array.hpp"
#include "analysis/result_audit.hpp"
#include "diagnosis.hpp"
#include "frame_output.hpp"
#include "graph/wiring.hpp"
#include "image/decode.hpp"
#include "image/false_colour.hpp"
#include "image/pixels.hpp"
#include "image/samples.hpp"
#include "pipeline/tiles.hpp"
#include "support/text.hpp"
#include "video/picture_frames.hpp"

namespace klens {
namespace {

/// Whether a second look is worth its time: a slow kernel gets one only if its result has black or white in
/// it.
bool deserves_audit(const Image& result, const RunReport& report) {
    if (report.kernel_time() < std::chrono::seconds(1)) return true;
    for (int y = 0; y < result.size().height; ++y) {
        for (int x = 0; x < result.size().width; ++x) {
            const Rgba pixel = get_pixel(result, x, y);
            if (std::all_of(pixel.begin(), pixel.begin() + 3, [](double v) { return !(v > 0 && v < 1); }))
                return true;
        }
    }
    return false;
}

PictureFile load_input(const std::filesystem::path& path, std::optional<InputFile>& file) {
    try {
        return file ? read_picture_file(*file) : read_picture_file(path);
    } catch (const Error& error) {
        if (path.extension() != ".yuv" && path.extension() != ".raw" && path != standard_stream) throw;
        throw Error(fmt::format("{}. For raw frames, add --in-format and --size", error.what()));
    }
}

/// Standard input and pipes cannot.
bool can_be_read_twice(const InputFile& input, const std::string& name) {
    return name != standard_stream && input.size();
}

void run_picture(const RunArguments& arguments, const Chain& chain, const ArraySaver& arrays,
                 std::optional<InputFile>& input, OutputFile& output) {
    // The driver starts meanwhile.
    auto picture = std::async(std::launch::async, [&] { return load_input(arguments.inputs[0], input); });
    PictureFilter filter(arguments, chain);
    std::function<Image()> read_again;
    if (input && can_be_read_twice(*input, arguments.inputs[0]))
        read_again = [&] { return read_picture_file(arguments.inputs[0]).picture; };
    const RunResult result = filter.apply(picture.get(), read_again);
    if (result.frame.empty() && !result.is_intermediate && is_invisible(result.picture))
        fmt::print(stderr, "klens: every pixel of the result has an alpha of 0, so it is invisible\n");
    arrays.save(result.report);
    if (!arrays.takes_output()) {
        output.write(result.encoded(name_for_format(arguments), arguments.saving));
        output.commit();
    }
    report_run(arguments, result.size, filter.device_name(), result.report);
}

/// With what --show names as its result.
Chain chain_to_run(const RunArguments& arguments) {
    const Chain chain = arguments.chain.read();
    if (arguments.show) return applied_stages(showing(chain, parse_outlet(chain, *arguments.show)));
    const std::vector<bool> used = stages_in_use(chain);
    for (std::size_t i = 0; i < chain.size(); ++i) {
        if (!used[i] && !chain[i].bypassed)
            warn(stage_title(chain, i) + " does not lead to the result, so it does not run");
    }
    return applied_stages(chain);
}

void run_filters(RunArguments& arguments) {
    const Chain chain = chain_to_run(arguments);

    if (!arguments.extension.empty() && !arguments.extension.starts_with('.'))
        arguments.extension.insert(0, ".");
    std::error_code ignored;
    const bool to_folder =
        arguments.output.ends_with('/') || std::filesystem::is_directory(arguments.output, ignored);
    if (to_folder) {
        if (!arguments.saves.empty()) throw UsageError("--save is for one picture, and not for a folder");
        run_batch(arguments, chain);
        return;
    }
    if (arguments.inputs.size() > 1 || std::filesystem::is_directory(arguments.inputs[0], ignored))
        throw UsageError(fmt::format("several pictures cannot all go to {}; name a folder, as in -o out/",
                                     arguments.output));
    if (!arguments.extension.empty() && arguments.output != standard_stream)
        throw UsageError(
            "--extension is for a folder or standard output; a file's own name gives its format");
    run_one(arguments, chain);
}

}  // namespace

void run_one(const RunArguments& arguments, const Chain& chain) {
    const std::string& name = arguments.inputs[0];
    std::error_code ignored;
    if (arguments.skip_existing && std::filesystem::is_regular_file(arguments.output, ignored)) return;
    std::vector<std::string> read = files_read_by(chain);
    read.insert(read.end(), {name, arguments.chain.preset});
    if (arguments.force) read.clear();
    if (names_numbered_pictures(arguments))
        std::filesystem::create_directories(std::filesystem::path(arguments.output).parent_path(), ignored);
    check_output(arguments.output, read, "add --force to overwrite it");

    std::optional<InputFile> input;
    if (name == standard_stream) input.emplace();
    const bool is_numbered = NumberedName::parse(name) && !std::filesystem::exists(name, ignored);
    if (!input && !is_sample(name) && !is_numbered) input.emplace(name);
    if (input && !can_be_read_twice(*input, name)) arguments.device.worker->forbid_retry();
    const ArraySaver arrays(arguments, chain);
    if (is_stream_of_frames(arguments, input)) {
        if (arrays.takes_output() || !arguments.saves.empty())
            throw UsageError("arrays are saved from one picture, and not from frames");
        return run_frames(arguments, chain, input);
    }
    if (arguments.raw.out_format.empty() && (arguments.matrix_given || arguments.range_given))
        throw UsageError(
            "--matrix and --range are for raw frames and video; add --in-format or --out-format");
    if (!arrays.takes_output())
        check_output_name(name_for_format(arguments), !arguments.raw.out_format.empty());
    check_no_video_flags(arguments);
    OutputFile output = arguments.output == standard_stream ? OutputFile() : OutputFile(arguments.output);
    run_picture(arguments, chain, arrays, input, output);
}

void warn(const std::string& text) {
    fmt::print(stderr, "{}klens: warning: {}\n", errors_go_to_terminal() ? "\r\033[K" : "", text);
}

void warn_of_results(Runner& runner, const Chain& chain, Depth picture) {
    // Its kernels have printed already.
    std::optional<OutputCapture> muted;
    if (may_print(chain)) muted.emplace([](std::string_view) {});
    for (const std::string& warning : audit_results(runner, chain, picture)) warn(warning);
}

std::string encoded_values(const Image& values, const std::filesystem::path& name,
                           const SaveOptions& options) {
    if (depths_of_format(name).back() == Depth::F32) return encode_image(values, name, options);
    const FalseColour colours = false_colour_for(extremes_of(values));
    if (!colours.is_plain())
        fmt::print(stderr, "klens: {} shows {}. For the values themselves, write .exr or .tif\n",
                   name.string(), colours.text());
    return encode_image(in_false_colour(values, colours), name, options);
}

RunResult RunResult::of(PictureFile file, const Chain& chain, bool strips_metadata) {
    const Size size = file.picture.size();
    const bool is_intermediate = !chain.empty() && chain.back().shown && file.picture.depth() == Depth::F32;
    return {.picture = std::move(file.picture),
            .size = size,
            .is_intermediate = is_intermediate,
            .metadata = strips_metadata ? file.metadata.stripped() : std::move(file.metadata)};
}

std::string RunResult::encoded(const std::filesystem::path& name, const SaveOptions& options) const {
    if (!frame.empty()) return frame;
    if (is_intermediate) return encoded_values(picture, name, options);
    if (metadata.unread_channels != 0)
        warn(fmt::format("{} lacks {} of its input: klens reads gray or three colours, and alpha",
                         name.string(), counted(metadata.unread_channels, "channel", "channels")));
    if (const std::optional<std::string> loss = metadata_too_large(metadata, name)) warn(*loss);
    return encode_image(picture, name, options, metadata);
}

PictureFilter::PictureFilter(const RunArguments& arguments, Chain chain)
    : chain_(std::move(chain)),
      frames_(arguments.frames),
      strips_metadata_(arguments.strip),
      out_format_(arguments.out_format()) {
    if (!chain_.empty() || out_format_) {
        ContextOptions options = arguments.device.context_options();
        options.saves_memory = frames_ == 1;
        runner_.emplace(open_fastest(arguments.device.device, options));
    } else if (!arguments.device.device.empty()) {
        match_devices(list_devices(), arguments.device.device);
    }
}

RunResult PictureFilter::apply(PictureFile input, const std::function<Image()>& read_again) {
    Image& picture = input.picture;
    const Chain last = at_frame(chain_, {frames_ - 1});
    const RunOptions options{
        .moment =
            runner_ ? advance_still(runner_->pipeline().kernels(), picture, chain_, frames_ - 1) : Moment{},
        .keeps_history = true};
    if (runner_ && out_format_) {
        RunResult result;
        runner_->load(picture);
        result.report = runner_->run(last, options, out_format_);
        result.frame = runner_->result_frame();
        result.size = runner_->result_size();
        if (!std::exchange(audited_, true)) warn_of_results(*runner_, chain_, picture.depth());
        return result;
    }
    const Depth depth = picture.depth();
    Filtered filtered = runner_ ? filter_any_size(*runner_, std::move(picture), last, options, read_again)
                                : Filtered{std::move(picture)};
    if (runner_ && !std::exchange(audited_, true) && deserves_audit(filtered.picture, filtered.report))
        warn_of_results(*runner_, chain_, depth);
    RunResult result =
        RunResult::of({std::move(filtered.picture), std::move(input.metadata)}, chain_, strips_metadata_);
    result.report = std::move(filtered.report);
    return result;
}

std::optional<std::string> PictureFilter::device_name() const {
    return runner_ ? std::optional(runner_->context().device.name) : std::nullopt;
}

std::filesystem::path name_for_format(const RunArguments& arguments) {
    if (arguments.output != standard_stream || !arguments.raw.out_format.empty()) return arguments.output;
    return "output" + (arguments.extension.empty() ? ".png" : arguments.extension);
}

void check_output_name(const std::filesystem::path& output, bool raw) {
    if (raw && (names_picture_format(output) || output.extension() == ".y4m"))
        throw UsageError(fmt::format("{} names a {} format, but --out-format writes a raw frame",
                                     output.string(), names_picture_format(output) ? "picture" : "video"));
    const std::string extension = lowercase(output.extension().string());
    if (std::ranges::count(video_extensions(), extension) != 0)
        throw UsageError(
            fmt::format("cannot write {}: {}", output.string(),
                        raw ? "--out-format writes raw frames, and not a video"
                            : "a video is made of a video, of numbered pictures such as in_%04d.png, or of a "
                              "still with --frames"));
    try {
        if (!raw) check_output_format(output);
    } catch (const UsageError& error) {
        throw UsageError(
            fmt::format("{}, or for a video in .mp4, .mkv or the like; or add --out-format for a raw frame",
                        error.what()));
    }
}

void check_no_video_flags(const RunArguments& arguments) {
    if (arguments.video.cuts() || arguments.video.sets_encoder() || arguments.video.rate)
        throw UsageError("--from, --to, --rate and the codec's flags are for video, and there is none here");
}

void report_run(const RunArguments& arguments, Size size, const std::optional<std::string>& device,
                const RunReport& report, const Json& more) {
    if (arguments.json) {
        Json passes = Json::array();
        for (const PassTiming& pass : report.passes)
            passes.push_back({{"name", pass.name},
                              {"ms", pass.duration().count()},
                              {"launches", pass.launches},
                              {"images_as_buffers", pass.images_as_buffers}});
        Json json{{"device", device ? Json(*device) : Json()},
                  {"kernel_ms", report.kernel_time().count()},
                  {"times_suspect", report.times_suspect},
                  {"working_bytes", report.working_bytes},
                  {"passes", passes}};
        for (const auto& array : arrays_of(report.passes))
            json["arrays"].push_back({{"name", array->name},
                                      {"lengths", array->lengths},
                                      {"columns", column_names(*array)},
                                      {"values", array->numbers}});
        json.update(more);
        print_json(json);
    } else if (arguments.timings) {
        fmt::print("{}: {}x{}, {}\n", arguments.output, size.width, size.height,
                   device ? "filtered on " + *device : "converted only");
        for (const PassTiming& pass : report.passes)
            fmt::print("  {:<20} {:9.3f} ms{}\n", pass.name, pass.duration().count(),
                       pass.launches > 1 ? fmt::format(" in {} launches", pass.launches) : "");
        if (std::ranges::any_of(report.passes, &PassTiming::images_as_buffers))
            fmt::print("{}\n", images_as_buffers_note);
        if (report.times_suspect) fmt::print("The driver's times disagree with the host's clock.\n");
    }
}

void add_run_command(CLI::App& app) {
    const auto arguments = std::make_shared<RunArguments>();
    CLI::App& command =
        *app.add_subcommand("run", "Filter pictures, a video or a stream of frames, and write the result");
    command
        .add_option(
            "INPUT", arguments->inputs,
            "Pictures, folders, sample:portrait, a video, in_%04d.png or raw frames; - is standard input")
        ->required()
        ->type_name("");
    arguments->chain.add_to(command);
    command
        .add_option("-o,--output", arguments->output,
                    "A picture such as .png, .jpg or .exr, a video, out_%04d.png, a folder/, or - for "
                    "standard output")
        ->required()
        ->type_name("OUTPUT");
    command
        .add_option("--extension", arguments->extension,
                    "The format for a folder or standard output, as in jpg or mkv")
        ->type_name("EXT");
    command
        .add_option("--quality", arguments->saving.quality,
                    "Of JPEG and WebP output; 95 by default. At 100, WebP is lossless")
        ->check(CLI::Range(1, 100).description(""))
        ->type_name("1-100");
    command
        .add_option("--save", arguments->saves,
                    "Write an output that is no picture as .npy or .csv. Repeatable")
        ->type_name("NAME=FILE")
        ->allow_extra_args(false);
    command
        .add_option_function<std::string>(
            "--show", [arguments](const std::string& text) { arguments->show = text; },
            "Write that picture or buffer instead of the result. STAGE is a label, a filter or a number")
        ->type_name("STAGE[.PASS[.OUTPUT]]");
    add_frames_option(command, arguments->frames,
                      "Advance a still N times, and write the last frame; to a video, all of them");
    command.add_flag("--skip-existing", arguments->skip_existing,
                     "Leave out the inputs whose output exists, to resume");
    CLI::Option* in_format =
        command.add_option("--in-format", arguments->in_format, "The input is raw frames of this layout")
            ->type_name("LAYOUT");
    CLI::Option* size =
        command.add_option("--size", arguments->size, "The raw input's size")->type_name("WxH");
    in_format->needs(size);
    size->needs(in_format);
    arguments->raw.add_to(command);
    arguments->video.add_to(command);
    command.add_flag("--progress", arguments->progress, "Print lines of progress for a program to read");
    command.add_flag("--strip", arguments->strip, "Leave out EXIF, XMP, resolution and other metadata");
    command.add_flag("--force", arguments->force, "Allow an output to replace its input");
    command.add_flag("--timings", arguments->timings, "Print each pass's time");
    add_timeout_option(command, arguments->timeout);
    arguments->device.add_to(command);
    add_json_flag(command, arguments->json);
    add_examples(
        command,
        {"klens run photo.jpg -f gaussian:sigma=1.5 -o out.png",
         "klens run photo.jpg --graph '[in]gaussian:sigma=8[soft];[in][soft]blend:mode=screen' -o out.png",
         "klens run photos/*.jpg --preset look.json -o out/ --skip-existing",
         "klens run in.mp4 -f bilateral --from 1:30 --to 1:45 --crf 18 -o out.mp4"});
    command.callback([arguments, &command] {
        arguments->range_given = command.count("--range") != 0;
        arguments->matrix_given = command.count("--matrix") != 0;
        in_diagnosed_worker(
            arguments->device, arguments->timeout, [&] { run_filters(*arguments); },
            chain_diagnosis(arguments->device, arguments->chain, arguments->inputs[0]));
    });
}

}  // namespace klens
