#pragma once

#include <string_view>

#include "format/records.hpp"

// The bytes of a capture file.
namespace klens::capture {

inline constexpr std::string_view format_name = "klens-capture ";
inline constexpr std::string_view first_line = "klens-capture 1\n";
inline constexpr std::size_t most_entry_bytes = 16U << 20U;

/// It follows the first line, and is rewritten as the file grows.
struct FileHeader {
    std::uint64_t length = 0;  ///< Of the file. Anything beyond it is ignored.
    std::uint64_t ending = 0;
    std::uint64_t checksum = 0;

    [[nodiscard]] std::uint64_t right_checksum() const;
};

inline constexpr std::size_t first_chunk = first_line.size() + sizeof(FileHeader);

struct ChunkHeader {
    enum class Kind : std::uint32_t { Metadata = 1, Piece = 2 };

    Kind kind = Kind::Metadata;
    std::uint32_t bytes = 0;
    std::uint64_t checksum = 0;

    [[nodiscard]] std::uint64_t right_checksum(std::string_view body) const;
};

std::string encode_entry(const Entry& entry);
/// Checks all that an entry can tell by itself. Throws Error with a phrase.
Entry decode_entry(std::string_view text);

}  // namespace klens::capture
