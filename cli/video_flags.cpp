#include "video_flags.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "support/text.hpp"

namespace klens {
namespace {

/// As FFmpeg reads a duration.
double parse_time(std::string_view flag, std::string_view text) {
    const bool in_thousandths = text.ends_with("ms");
    const std::vector<std::string_view> parts = split(text.substr(0, text.find_last_not_of("ms") + 1), ':');
    double seconds = 0;
    for (const std::string_view part : parts) {
        const double number = parse_number(part).value_or(-1);
        if (number < 0 || number > 1e8 || parts.size() > 3 || text.ends_with('m'))
            throw UsageError(fmt::format(
                "{} takes seconds or [HOURS:]MINUTES:SECONDS, as in 90 or 1:30.5, not '{}'", flag, text));
        seconds = 60 * seconds + number;
    }
    return in_thousandths ? seconds / 1000 : seconds;
}

}  // namespace

Ratio parse_rate(std::string_view text) {
    const double rate = parse_number(text).value_or(parse_ratio(text, '/').value_or(0));
    if (rate < 0.001 || rate > 100'000)
        throw UsageError(fmt::format("--rate takes frames a second, as in 24 or 30000/1001, not '{}'", text));
    // 29.97 and the like stand for television's rates.
    const double whole = std::round(rate * 1.001);
    if (std::abs(rate * 1.001 - whole) < 1e-4 * whole) return {1000 * static_cast<int>(whole), 1001};
    const int parts = static_cast<int>(std::lround(rate * 3000));
    return {parts / std::gcd(parts, 3000), 3000 / std::gcd(parts, 3000)};
}

void VideoFlags::add_to(CLI::App& command) {
    const auto add = [&](const char* flag, const char* type, const char* help,
                         const std::function<void(const std::string&)>& take) {
        command.add_option_function<std::string>(flag, take, help)->type_name(type)->group("Video");
    };
    add("--codec", "NAME", "FFmpeg's encoder, as in libx265 or ffv1; by default the container's usual one",
        [this](const std::string& name) { encoder.codec = name; });
    add("--crf", "N", "The encoder's constant quality; lower is better", [this](const std::string& text) {
        encoder.crf = parse_number(text);
        if (encoder.crf.value_or(-1) < 0)
            throw UsageError(fmt::format("--crf takes a number from 0, not '{}'", text));
    });
    add("--pix-fmt", "NAME", "FFmpeg's pixel format, as in yuv420p; by default the nearest to the input's",
        [this](const std::string& name) { encoder.pixel_format = name; });
    command
        .add_option("--codec-option", encoder.others,
                    "Another setting of the encoder, as in preset=fast. Repeatable")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false)
        ->group("Video");
    add("--from", "TIME", "Start there, as in 90 or 1:30.5; to a picture, take that frame",
        [this](const std::string& text) {
            span.from = parse_time("--from", text);
            from_given = true;
        });
    add("--to", "TIME", "Stop before that time of the input",
        [this](const std::string& text) { span.to = parse_time("--to", text); });
    add("--rate", "FPS", "Of numbered pictures, a still or raw frames; 25 by default",
        [this](const std::string& text) { rate = parse_rate(text); });
}

}  // namespace klens
