#include "video/ffmpeg_source.hpp"

#include <fmt/format.h>

#include <cmath>

#include "image/formats/formats.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

Error cannot_play(const std::filesystem::path& path, std::string_view cause) {
    return Error{fmt::format("cannot play {}: {}", path.string(), cause)};
}

/// The prefix keeps a colon or a leading dash in the name from meaning anything.
std::string as_url(const std::filesystem::path& path) {
    return "file:" + path.string();
}

Child start_ffmpeg(const std::vector<std::string>& command, const std::filesystem::path& path) {
    try {
        return Child(command, Child::Errors::Apart);
    } catch (const Error& error) {
        throw cannot_play(path, fmt::format("{}. Video needs FFmpeg to be installed", error.what()));
    }
}

void check_ending(Child& child, const std::filesystem::path& path) {
    const std::string failure = child.failure();
    if (failure.empty()) return;
    const std::string errors = child.errors();
    std::string_view last = lines_of(trim(errors)).back();
    if (last.starts_with(as_url(path) + ": ")) last.remove_prefix(as_url(path).size() + 2);
    throw cannot_play(path, last.empty() ? failure : last);
}

std::vector<std::string> decoding_command(const Video& video, std::int64_t first_frame) {
    std::vector<std::string> command{"ffmpeg", "-nostdin", "-v", "error"};
    const auto add = [&](std::initializer_list<std::string> words) { command.insert(command.end(), words); };
    if (is_camera(video.path)) {
        add({"-f", "v4l2", "-i", video.path.string(), "-vsync", "passthrough"});
    } else {
        // Without an index a seek ends at the next key frame, and those are seldom over 10 s apart.
        const std::int64_t lead = video.has_index ? 2 : std::llround(12 * video.rate);
        const std::int64_t start = first_frame - lead < 25 ? 0 : first_frame - lead;
        if (start > 0) add({"-ss", fmt::format("{:.6f}", static_cast<double>(start) / video.rate)});
        add({"-i", as_url(video.path), "-vsync", "passthrough", "-vf",
             fmt::format("fps={:.9f}:start_time=0,trim=start_frame={}", video.rate, first_frame - start)});
    }
    // Each PAM frame states its size, as it is after any rotation.
    add({"-map", "0:v:0", "-f", "image2pipe", "-c:v", "pam", "-pix_fmt", "rgba", "-"});
    return command;
}

}  // namespace

bool is_camera(const std::filesystem::path& path) {
    return path.string().starts_with("/dev/video") || path.string().starts_with("/dev/v4l/");
}

Video probe_video(const std::filesystem::path& path) {
    Video video{path};
    if (is_camera(path)) return video;
    Child ffprobe = start_ffmpeg({"ffprobe", "-v", "error", "-select_streams", "v:0", "-show_entries",
                                  "stream=avg_frame_rate,r_frame_rate,duration:format=duration,format_name",
                                  "-of", "json", as_url(path)},
                                 path);
    std::string text;
    for (const Clock::time_point deadline = Clock::now() + std::chrono::seconds(30);;) {
        const std::optional<std::string> chunk = ffprobe.read(deadline);
        if (!chunk) throw cannot_play(path, "ffprobe gives no answer");
        if (chunk->empty()) break;
        text += *chunk;
    }
    check_ending(ffprobe, path);
    const Json facts = Json::parse(text, nullptr, false);
    if (!facts.is_object() || !facts.contains(Json::json_pointer("/streams/0")))
        throw cannot_play(path, "it holds no video");
    const auto fact = [&](const char* place) {
        return facts.value(Json::json_pointer(place), std::string());
    };
    const double rate = parse_ratio(fact("/streams/0/avg_frame_rate"), '/')
                            .value_or(parse_ratio(fact("/streams/0/r_frame_rate"), '/').value_or(25));
    const double seconds = parse_number(fact("/streams/0/duration"))
                               .value_or(parse_number(fact("/format/duration")).value_or(0));
    const std::string container = fact("/format/format_name");
    video.has_index =
        container.starts_with("mov") || container.starts_with("matroska") || container.starts_with("yuv4");
    video.rate = std::clamp(rate, 0.01, 1000.0);
    video.frames = std::llround(std::clamp(seconds, 0.0, 1e9) * video.rate);
    return video;
}

VideoReader::VideoReader(const Video& video, std::int64_t first_frame, std::function<bool()> gives_up)
    : path_(video.path),
      position_(first_frame),
      gives_up_(std::move(gives_up)),
      ffmpeg_(start_ffmpeg(decoding_command(video, first_frame), path_)) {}

bool VideoReader::fill(std::span<char> into) {
    while (!into.empty()) {
        const std::optional<std::size_t> count =
            ffmpeg_.read(into, Clock::now() + std::chrono::milliseconds(50));
        if (count == 0U) check_ending(ffmpeg_, path_);
        if (count == 0U || (!count && gives_up_())) return false;
        into = into.subspan(count.value_or(0));
    }
    return true;
}

std::optional<Image> VideoReader::read() {
    std::string header(48, '\0');  // Each is longer than that.
    if (!fill(header)) return std::nullopt;
    for (char next = 0; !header.ends_with("ENDHDR\n"); header += next) {
        if (header.size() > 256) throw cannot_play(path_, "FFmpeg's output is not understood");
        if (!fill({&next, 1})) return std::nullopt;
    }
    const std::vector<std::string_view> words = words_of(header, " \n");
    const auto side = [&](std::size_t i) { return std::llround(parse_number(words.at(i)).value_or(0)); };
    Image frame(formats::checked_size(side(2), side(4)), Depth::U8);
    if (!fill({reinterpret_cast<char*>(frame.bytes().data()), frame.bytes().size()})) return std::nullopt;
    ++position_;
    return frame;
}

}  // namespace klens
