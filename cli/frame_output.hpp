#pragma once

#include "run.hpp"
#include "video/picture_frames.hpp"
#include "video/stream.hpp"

namespace klens {

// What -o, --extension and --out-format ask for.
bool names_y4m(const RunArguments& arguments);
bool names_numbered_pictures(const RunArguments& arguments);
/// Something for FFmpeg to write.
bool names_video(const RunArguments& arguments);

/// Where `run` puts a stream's frames.
class FrameOutput {
public:
    /// Opens it, and settles the job's formats. Throws UsageError if the flags do not suit it.
    FrameOutput(const RunArguments& arguments, const Context& context, FrameSource& source, StreamJob& job);

    [[nodiscard]] Size size() const { return clip_.size; }
    [[nodiscard]] bool takes_one_frame() const { return kind_ == Kind::Picture; }
    void write(const SourceFrame& frame, std::string_view bytes);
    /// Only now does a file get its name.
    void finish();

private:
    enum class Kind : std::uint8_t { Picture, Numbered, Raw, Y4m, Video };

    [[nodiscard]] Kind kind_for(const ClipInfo& source) const;
    [[nodiscard]] VideoFormat yuv_for_rgb() const;
    [[nodiscard]] VideoFormat lossless_format(const Context& context, FrameSource& source,
                                              const StreamJob& job) const;
    void open_raw(StreamJob& job) const;
    void open_y4m(VideoFormat format, StreamJob& job);
    void open_video(const VideoFormat& format, FrameSource& source, StreamJob& job);

    const RunArguments& arguments_;
    Kind kind_;
    ClipInfo clip_;  ///< Of the results.
    std::optional<OutputFile> file_;
    std::unique_ptr<VideoOutput> video_;
    std::string
        held_;  ///< Y4M's header until the first frame, or a picture until it is known to be the only one.
    std::int64_t count_ = 0;
};

}  // namespace klens
