#pragma once

#include "support/os.hpp"
#include "video/y4m.hpp"

namespace klens {

/// Takes frames from a Y4M stream or a raw one. Failures throw Error, naming the file.
class FrameReader {
public:
    /// Reads the Y4M header.
    explicit FrameReader(InputFile& file);
    FrameReader(InputFile& file, Size size, const RawLayout& layout);

    /// For a raw stream, only the size and layout are its own.
    [[nodiscard]] const Y4mHeader& header() const { return header_; }
    /// False at the end. A frame that is cut short is an error, and so is a stream with none.
    bool read(std::string& frame);
    /// The same in two steps. `frame` must have frame_bytes().
    [[nodiscard]] bool has_more();
    void read_into(std::span<char> frame);
    [[nodiscard]] std::size_t frame_bytes() const { return header_.layout.frame_bytes(header_.size); }

private:
    std::string read_line();
    [[noreturn]] void refuse(std::string_view cause) const;

    InputFile& file_;
    Y4mHeader header_;
    bool is_y4m_;
    std::size_t count_ = 0;
};

}  // namespace klens
