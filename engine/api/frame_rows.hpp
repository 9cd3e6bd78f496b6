#pragma once

#include <functional>

#include "image/raw_format.hpp"

namespace klens {

/// A caller's frame, whose rows may be padded, against the tight one that the converter takes.
class FrameRows {
public:
    /// Throws UsageError.
    explicit FrameRows(const FrameFormat& format);

    [[nodiscard]] const RawFormat& raw() const { return raw_; }
    [[nodiscard]] std::size_t tight_bytes() const { return raw_.layout.frame_bytes(size_); }
    [[nodiscard]] std::size_t padded_bytes() const;
    [[nodiscard]] bool is_tight() const { return padded_bytes() == tight_bytes(); }

    /// With each row's offset in either frame, and its length.
    void for_each(
        const std::function<void(std::size_t padded, std::size_t tight, std::size_t bytes)>& visit) const;

private:
    RawFormat raw_;
    Size size_;
    std::array<std::size_t, 3> pitches_{};
};

}  // namespace klens
