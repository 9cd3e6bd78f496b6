#include <fmt/format.h>

#include "run.hpp"
#include "support/text.hpp"
#include "video/stream.hpp"

namespace klens {
namespace {

void write_as_picture(const RunArguments& arguments, const Chain& chain, FrameReader& reader,
                      const RawFormat& format, OutputFile& output) {
    check_output_name(name_for_format(arguments), false);
    std::string frame;
    std::string another;
    reader.read(frame);
    if (reader.read(another))
        throw Error(
            fmt::format("{} holds several frames, and a picture takes one. Write .y4m, or add --out-format",
                        arguments.inputs[0]));
    Runner runner(arguments.device.open());
    runner.load(frame, reader.header().size, format);
    const RunReport report = runner.run(chain);
    output.write(encode_image(runner.result(), name_for_format(arguments), arguments.saving));
    output.commit();
    report_run(arguments, runner.result_size(), runner.context().device.name, report);
    warn_of_results(runner, chain, Depth::U8);
}

}  // namespace

void run_still_as_video(const RunArguments& arguments, const Chain& chain, const Image& picture,
                        OutputFile& output) {
    Runner runner(arguments.device.open());
    runner.load(picture);
    Y4mHeader header;
    header.size = result_shape(chain, {picture.size()}, runner.context().form()).size;
    if (arguments.range_given) header.range = arguments.raw.range;
    arguments.device.worker->forbid_retry();
    output.write(header.line() + '\n');
    RunReport report;
    for (std::int64_t frame = 0; frame < arguments.frames; ++frame) {
        report = runner.run(at_frame(chain, {frame, header.rate}), {.moment = {frame}, .keeps_history = true},
                            RawFormat{header.layout, arguments.raw.matrix, header.range});
        output.write("FRAME\n" + runner.result_frame());
    }
    output.commit();
    report_run(arguments, header.size, runner.context().device.name, report, {{"frames", arguments.frames}});
    warn_of_results(runner, chain, picture.depth());
}

void run_frames(const RunArguments& arguments, const Chain& chain, InputFile& input, OutputFile& output) {
    const std::optional<RawFormat> raw = arguments.raw.format(arguments.in_format);
    FrameReader reader =
        raw ? FrameReader(input, parse_size(arguments.size, "--size"), raw->layout) : FrameReader(input);
    const ColourRange range = raw || arguments.range_given ? arguments.raw.range : reader.header().range;
    StreamJob job{chain, {reader.header().layout, arguments.raw.matrix, range}};
    job.out = job.in;

    const bool piped = arguments.output == standard_stream && arguments.extension.empty();
    const bool names_y4m = lowercase(name_for_format(arguments).extension().string()) == ".y4m";
    const bool to_raw = !arguments.raw.out_format.empty();
    if (!piped && !names_y4m && !to_raw) {
        write_as_picture(arguments, chain, reader, job.in, output);
        return;
    }
    if (to_raw) check_output_name(arguments.output, true);
    const bool to_y4m = !to_raw && (names_y4m || !raw);
    if (to_raw) job.out.layout = raw_layout(arguments.raw.out_format);
    if (to_y4m && raw) job.out.layout = Y4mHeader().layout;

    const Context context = arguments.device.open();
    Y4mHeader header = reader.header();
    header.size = result_shape(chain, {header.size}, context.form()).size;
    header.range = range;
    std::string preamble = header.line() + "\nFRAME\n";
    job.write = [&](std::string_view frame) {
        arguments.device.worker->forbid_retry();
        if (to_y4m) output.write(std::exchange(preamble, "FRAME\n"));
        output.write(frame);
    };
    // Muting the audit would mute the frames that are under way too.
    if (!may_print(chain))
        job.after_first = [&](Runner& runner) { warn_of_results(runner, chain, Depth::U8); };
    StreamReport report;
    const Milliseconds time = host_time([&] { report = filter_stream(context, reader, job); });
    output.commit();
    const double rate = 1000 * static_cast<double>(report.frames) / time.count();
    report_run(arguments, header.size, context.device.name, report.last,
               {{"frames", report.frames}, {"fps", rate}});
    if (report.frames > 1 && !arguments.json)
        fmt::print(stderr, "klens: {} frames of {}x{}, {:.1f} a second\n", report.frames, header.size.width,
                   header.size.height, rate);
}

}  // namespace klens
