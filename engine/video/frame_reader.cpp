#include "video/frame_reader.hpp"

#include <fmt/format.h>

#include "video/y4m.hpp"

namespace klens {

FrameReader::FrameReader(InputFile& file) : file_(file) {
    const std::string line = read_line();
    try {
        info_ = parse_y4m_header(line);
    } catch (const Error& error) {
        throw Error(refusal(error.what()));
    }
    info_.frames = static_cast<std::int64_t>(file.size().value_or(0) /
                                             (frame_bytes(info_.encoding.value(), info_.size) + 6));
}

FrameReader::FrameReader(InputFile& file, Size size, const RawFormat& format, Ratio rate)
    : file_(file),
      info_{.size = size,
            .encoding = format,
            .states_matrix = true,
            .states_range = true,
            .rate = rate,
            .tick = rate.inverse()} {
    const std::size_t length = file.size().value_or(0);
    const std::size_t each = format.layout.frame_bytes(size);
    if (length % each != 0) {
        throw Error(fmt::format("{} has {} bytes, but a {}x{} {} frame has {}. Check --size and --in-format",
                                file.name(), length, size.width, size.height, format.layout.name, each));
    }
    info_.frames = static_cast<std::int64_t>(length / each);
}

std::string FrameReader::refusal(std::string_view cause) const {
    return fmt::format("cannot read {}: {}", file_.name(), cause);
}

std::string FrameReader::read_line() {
    constexpr std::size_t longest = 4096;
    std::string line;
    for (char next = 0; file_.read({&next, 1}) == 1 && line.size() < longest; line += next) {
        if (next == '\n') return line;
    }
    throw CutShort(
        refusal(fmt::format("the Y4M header before frame {} is cut short or damaged", count_ + 1)));
}

std::optional<SourceFrame> FrameReader::next(const Room& room) {
    if (file_.peek(1).empty()) {
        if (count_ == 0) throw Error(refusal("it holds no frame"));
        return std::nullopt;
    }
    constexpr std::string_view marker = "FRAME";
    const std::string line = info_.y4m_tags ? read_line() : std::string(marker);
    if (!line.starts_with(marker))
        throw Error(refusal(fmt::format("frame {} does not start with FRAME", count_ + 1)));
    const std::span<char> frame = room();
    if (const std::size_t length = file_.read(frame); length != frame.size()) {
        const std::string message = refusal(
            fmt::format("frame {} is cut short, with {} of its {} bytes", count_ + 1, length, frame.size()));
        // A raw stream has more likely been given the wrong size, and then none of its frames is good.
        if (info_.y4m_tags) throw CutShort(message);
        throw Error(message);
    }
    return SourceFrame{.timestamp = count_++, .y4m_tags = line.substr(marker.size())};
}

}  // namespace klens
