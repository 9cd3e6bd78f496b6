#pragma once

#include <memory>

#include "support/os.hpp"
#include "video/frame_source.hpp"

// What modules/ffmpeg does. Failures throw Error, naming the file.
namespace klens {

using Warn = std::function<void(const std::string&)>;

struct InputOptions {
    std::filesystem::path path;
    InputFile* pipe = nullptr;     ///< It is read instead, if it is set.
    const void* camera = nullptr;  ///< FFmpeg's input format, if `path` is a device.
    TimeSpan span;
    bool keeps_other_streams = false;  ///< For a VideoOutput.
    std::function<bool()> gives_up;    ///< Asked now and then. Once it is true, the frames end.
    Warn warn;
};

/// A file's main video stream. Frames of another size or format than the first are converted to that.
class VideoInput : public FrameSource {
public:
    /// Reads through the file once, without decoding. Unset if it gave up, or the deadline came first.
    virtual std::optional<std::int64_t> count_frames(std::chrono::steady_clock::time_point deadline) = 0;
    /// Makes that frame the next, counting from 0 in the order in which they are shown.
    virtual void seek(std::int64_t frame) = 0;
};

struct EncoderOptions {
    std::string codec;         ///< An encoder or a codec, by FFmpeg's name. Empty: the container's usual one.
    std::string pixel_format;  ///< Empty: the nearest that the encoder has.
    std::optional<double> crf;
    std::vector<std::string> others;  ///< KEY=VALUE
};

struct OutputOptions {
    std::filesystem::path name;  ///< Its extension chooses the container.
    ClipInfo clip;               ///< With the VideoFormat that would lose nothing.
    VideoFormat yuv;             ///< The matrix and range for an RGB clip, if the encoder takes YUV.
    bool prefers_420 = false;    ///< As players do, if the codec is a lossy one for delivery.
    bool strips_tags = false;    ///< The source's tags, such as its date and place, are left out.
    EncoderOptions encoder;
    Warn warn;
};

class VideoOutput {
public:
    virtual ~VideoOutput() = default;

    /// What write() takes.
    [[nodiscard]] virtual const VideoFormat& format() const = 0;
    virtual void write(const SourceFrame& frame, std::string_view planes) = 0;
    virtual void finish() = 0;
};

struct Ffmpeg {
    std::unique_ptr<VideoInput> (*open_input)(InputOptions options);
    /// Whether the extension names a container of video.
    bool (*writes)(const std::filesystem::path& name);
    /// If there is a `source`, its sound, subtitles, chapters and tags are carried over as it is read. It
    /// must outlive the output.
    std::unique_ptr<VideoOutput> (*open_output)(OutputOptions options, OutputFile& file, VideoInput* source);
};

/// Loads the module.
const Ffmpeg& ffmpeg();

}  // namespace klens
