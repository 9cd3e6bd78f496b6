#pragma once

#include "support/os.hpp"
#include "video/frame_source.hpp"

namespace klens {

/// A Y4M stream or a raw one. One with no frame is an error.
class FrameReader : public FrameSource {
public:
    /// Reads the Y4M header.
    explicit FrameReader(InputFile& file);
    FrameReader(InputFile& file, Size size, const RawFormat& format, Ratio rate);

    [[nodiscard]] const ClipInfo& info() const override { return info_; }
    std::optional<SourceFrame> next(const Room& room) override;

private:
    std::string read_line();
    [[nodiscard]] std::string refusal(std::string_view cause) const;

    InputFile& file_;
    ClipInfo info_;
    std::int64_t count_ = 0;
};

}  // namespace klens
