#pragma once

#include <CLI/CLI.hpp>

#include "video/ffmpeg.hpp"

namespace klens {

/// What `run` takes for clips.
struct VideoFlags {
    EncoderOptions encoder;
    TimeSpan span;
    bool from_given = false;
    std::optional<Ratio> rate;

    void add_to(CLI::App& command);
    [[nodiscard]] bool cuts() const { return from_given || span.to; }
    [[nodiscard]] bool sets_encoder() const {
        return !encoder.codec.empty() || !encoder.pixel_format.empty() || encoder.crf ||
               !encoder.others.empty();
    }
};

/// Of --rate. Throws UsageError.
Ratio parse_rate(std::string_view text);

}  // namespace klens
