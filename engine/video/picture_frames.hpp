#pragma once

#include <map>
#include <memory>

#include "video/frame_source.hpp"

namespace klens {

/// A name such as shot_%04d.png, which stands for numbered files.
class NumberedName {
public:
    /// Unset unless its last part holds one %d or %0Nd. %% is a percent sign.
    static std::optional<NumberedName> parse(const std::filesystem::path& pattern);

    [[nodiscard]] std::filesystem::path file(std::int64_t number) const;
    /// Those that exist.
    [[nodiscard]] std::map<std::int64_t, std::filesystem::path> files() const;

private:
    std::filesystem::path folder_;
    std::string before_;
    int digits_ = 0;
    std::string after_;
};

/// Numbered pictures in their order, or one picture again and again.
class PictureFrames : public FrameSource {
public:
    /// There must be at least one.
    PictureFrames(std::map<std::int64_t, std::filesystem::path> files, Ratio rate);
    PictureFrames(PictureFile still, std::int64_t frames, Ratio rate);

    [[nodiscard]] const ClipInfo& info() const override { return info_; }
    std::optional<SourceFrame> next(const Room& room) override;
    [[nodiscard]] const Image& first() const { return first_->picture; }

private:
    std::shared_ptr<const PictureFile> first_;
    std::map<std::int64_t, std::filesystem::path> files_;  ///< Those still to come.
    ClipInfo info_;
    std::int64_t count_ = 0;
};

}  // namespace klens
