#include "video/frame_reader.hpp"

#include <fmt/format.h>

#include "klens/error.hpp"

namespace klens {

FrameReader::FrameReader(InputFile& file) : file_(file), is_y4m_(true) {
    const std::string line = read_line();
    try {
        header_ = parse_y4m_header(line);
    } catch (const Error& error) {
        refuse(error.what());
    }
}

FrameReader::FrameReader(InputFile& file, Size size, const RawLayout& layout)
    : file_(file), header_{size, layout}, is_y4m_(false) {
    const std::size_t length = file.size().value_or(0);
    if (length % layout.frame_bytes(size) != 0) {
        throw Error(fmt::format("{} has {} bytes, but a {}x{} {} frame has {}. Check --size and --in-format",
                                file.name(), length, size.width, size.height, layout.name,
                                layout.frame_bytes(size)));
    }
}

void FrameReader::refuse(std::string_view cause) const {
    throw Error(fmt::format("cannot read {}: {}", file_.name(), cause));
}

std::string FrameReader::read_line() {
    constexpr std::size_t longest = 4096;
    std::string line;
    for (char next = 0; file_.read({&next, 1}) == 1 && line.size() < longest; line += next) {
        if (next == '\n') return line;
    }
    refuse(fmt::format("the Y4M header before frame {} is cut short or damaged", count_ + 1));
}

bool FrameReader::has_more() {
    if (!file_.peek(1).empty()) return true;
    if (count_ == 0) refuse("it holds no frame");
    return false;
}

bool FrameReader::read(std::string& frame) {
    if (!has_more()) return false;
    frame.resize(frame_bytes());
    read_into(frame);
    return true;
}

void FrameReader::read_into(std::span<char> frame) {
    if (is_y4m_ && !read_line().starts_with("FRAME"))
        refuse(fmt::format("frame {} does not start with FRAME", count_ + 1));
    const std::size_t bytes = frame.size();
    const std::size_t length = file_.read(frame);
    if (length != bytes)
        refuse(fmt::format("frame {} is cut short, with {} of its {} bytes", count_ + 1, length, bytes));
    ++count_;
}

}  // namespace klens
