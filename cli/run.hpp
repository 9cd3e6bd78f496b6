#pragma once

#include "commands.hpp"
#include "image/decode.hpp"
#include "image/encode.hpp"
#include "pipeline/runner.hpp"
#include "support/os.hpp"
#include "video_flags.hpp"

// What the three kinds of `klens run` share: one picture, a batch, and a stream of frames.
namespace klens {

/// As an input or output.
inline constexpr std::string_view standard_stream = "-";

struct RunArguments {
    std::vector<std::string> inputs;
    std::string output;
    std::vector<std::string> saves;  ///< NAME=FILE
    std::optional<std::string> show;
    std::int64_t frames = 1;
    std::string extension;
    std::string in_format;
    std::string size;
    RawFlags raw;
    bool matrix_given = false;
    bool range_given = false;
    VideoFlags video;
    SaveOptions saving;
    ChainFlags chain;
    DeviceFlags device;
    std::optional<TimeLimit> timeout;
    bool skip_existing = false;
    bool strip = false;
    bool force = false;
    bool progress = false;
    bool timings = false;
    bool json = false;

    [[nodiscard]] std::optional<RawFormat> out_format() const { return raw.format(raw.out_format); }
};

/// Floats that need be no colours: as they are if the format holds them, and else in false colour.
std::string encoded_values(const Image& values, const std::filesystem::path& name,
                           const SaveOptions& options = {});

/// What comes of a picture: another, or with --out-format a raw frame.
struct RunResult {
    Image picture;
    std::string frame;
    Size size;
    RunReport report;

    bool is_intermediate = false;  ///< The picture holds a stage's inner values, which need be no colours.
    Metadata metadata;

    /// For a picture that has been filtered, with its input's metadata.
    static RunResult of(PictureFile file, const Chain& chain, bool strips_metadata);
    /// In the format that `name` asks for. An intermediate gets false colour, unless that holds floats.
    [[nodiscard]] std::string encoded(const std::filesystem::path& name, const SaveOptions& options) const;
};

/// Applies the chain to one picture after another. It opens no device if there is nothing to do.
class PictureFilter {
public:
    PictureFilter(const RunArguments& arguments, Chain chain);

    /// With a way to `read_again`, it needs less memory.
    RunResult apply(PictureFile input, const std::function<Image()>& read_again = {});
    /// Unset if it has none.
    [[nodiscard]] std::optional<std::string> device_name() const;
    [[nodiscard]] bool has_lost_device() const { return runner_ && runner_->context().is_lost(); }

private:
    Chain chain_;
    std::int64_t frames_;
    bool strips_metadata_;
    std::optional<RawFormat> out_format_;
    std::optional<Runner> runner_;
    bool audited_ = false;
};

/// On standard error, and over any progress bar.
void warn(const std::string& text);

/// Prints what audit_results() finds with the runner's picture.
void warn_of_results(Runner& runner, const Chain& chain, Depth picture);

/// Outputs that are no pictures, and the files that --save and -o name for them.
class ArraySaver {
public:
    /// Throws UsageError if the chain has no such outputs.
    ArraySaver(const RunArguments& arguments, const Chain& chain);

    /// Whether -o is one of them.
    [[nodiscard]] bool takes_output() const { return takes_output_; }
    void save(const RunReport& report) const;

private:
    std::vector<std::pair<std::string, std::filesystem::path>> files_;
    bool takes_output_ = false;
};

/// From one input to one output.
void run_one(const RunArguments& arguments, const Chain& chain);
void run_batch(const RunArguments& arguments, const Chain& chain);
/// Whether the input and output call for run_frames(). `input` is unset for a sample or numbered pictures.
bool is_stream_of_frames(const RunArguments& arguments, std::optional<InputFile>& input);
/// For video, numbered pictures, Y4M and raw frames, and for a still that becomes one of those.
void run_frames(const RunArguments& arguments, const Chain& chain, std::optional<InputFile>& input);

/// The output's name, or for standard output one with the extension that --extension gives.
std::filesystem::path name_for_format(const RunArguments& arguments);
/// Throws UsageError if it suits neither a raw frame nor, without --out-format, a picture.
void check_output_name(const std::filesystem::path& output, bool raw);
void check_no_video_flags(const RunArguments& arguments);
/// As --json or --timings ask.
void report_run(const RunArguments& arguments, Size size, const std::optional<std::string>& device,
                const RunReport& report, const Json& more = Json::object());

}  // namespace klens
