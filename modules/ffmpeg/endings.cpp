#include "endings.hpp"

extern "C" {
#include <libavutil/intreadwrite.h>
}

#include <algorithm>
#include <numeric>

namespace klens::av {
namespace {

using namespace std::string_view_literals;

std::string bytes_from(AVIOContext& io, std::int64_t start, int count) {
    std::string bytes(count, '\0');
    if (avio_seek(&io, std::max<std::int64_t>(start, 0), SEEK_SET) < 0) return {};
    bytes.resize(std::max(avio_read(&io, reinterpret_cast<unsigned char*>(bytes.data()), count), 0));
    return bytes;
}

/// The last page says that it ends its stream, and lists its segments' lengths.
bool ends_ogg(std::string_view tail) {
    constexpr std::size_t header = 27;
    const std::string_view page = tail.substr(std::min(tail.rfind("OggS"), tail.size()));
    if (page.size() < header || (page[5] & 4) == 0) return false;
    const std::size_t count = static_cast<std::uint8_t>(page[header - 1]);
    const std::string_view lengths = page.substr(header, count);
    return page.size() >=
           std::accumulate(lengths.begin(), lengths.end(), header + count, [](std::size_t sum, char length) {
               return sum + static_cast<std::uint8_t>(length);
           });
}

/// From the File Properties object; 0 for a broadcast.
std::uint64_t stated_asf_bytes(std::string_view head) {
    const std::string_view object = head.substr(std::min(head.find("\xa1\xdc\xab\x8c\x47\xa9"), head.size()));
    return object.size() < 92 || (object[88] & 1) != 0 ? 0 : AV_RL64(&object[40]);
}

// Each gives the length of the chunk that starts with these 32 bytes, or 0 if none does.

/// A file that was streamed leaves the length open.
std::int64_t riff_bytes(std::string_view head) {
    const std::int64_t stated = AV_RL32(&head[4]);
    return head.starts_with("RIFF") && stated != 0 && stated != UINT32_MAX ? 8 + stated : 0;
}

/// Sound, video or a script, with the length that follows it.
std::int64_t flv_tag_bytes(std::string_view head) {
    return head[0] == 8 || head[0] == 9 || head[0] == 18 ? 15 + AV_RB24(&head[1]) : 0;
}

/// A pack's header of MPEG-1 or MPEG-2, or a packet.
std::int64_t program_stream_bytes(std::string_view head) {
    constexpr std::uint8_t pack = 0xBA;
    const auto kind = static_cast<std::uint8_t>(head[3]);
    if (!head.starts_with("\0\0\1"sv) || kind < pack) return 0;
    if (kind > pack) return 6 + AV_RB16(&head[4]);
    return (head[4] & 0xC0) == 0x40 ? 14 + (head[13] & 7) : 12;
}

/// Of MXF: a key of 16 bytes, a length in BER, and a value.
std::int64_t klv_bytes(std::string_view head) {
    const auto first = static_cast<std::uint8_t>(head[16]);
    if (!head.starts_with("\x06\x0e\x2b\x34") || first > 0x88) return 0;
    if (first <= 0x80) return 17 + (first & 0x7F);
    const int digits = first - 0x80;
    const std::uint64_t stated = AV_RB64(&head[17]) >> (64 - 8 * digits);
    return stated < std::uint64_t{1} << 48U ? 17 + digits + static_cast<std::int64_t>(stated) : 0;
}

/// Where the last of the chunks from `start` on says that it ends.
std::int64_t stated_end(AVIOContext& io, std::int64_t start, std::int64_t (*chunk_bytes)(std::string_view)) {
    for (std::int64_t length = 1; length != 0 && start >= 0; start += length) {
        std::string head = bytes_from(io, start, 32);
        head.resize(32);
        length = chunk_bytes(head);
    }
    return start;
}

}  // namespace

bool lacks_its_end(AVFormatContext& file, std::int64_t last_packet) {
    const std::string_view kind = file.iformat->name;
    const std::int64_t bytes = file.pb == nullptr ? -1 : avio_size(file.pb);
    if (bytes <= 0) return false;
    const auto tail = [&](int count) { return bytes_from(*file.pb, bytes - count, count); };
    constexpr int longest_ogg_page = 65307;
    constexpr int dif_sequence = 12000;
    if (kind == "ogg") return !ends_ogg(tail(longest_ogg_page));
    if (kind == "gif")
        return tail(64).find("\0;"sv) == std::string::npos;  // An empty block, and the trailer.
    if (kind == "dv") return bytes % dif_sequence != 0;
    if (kind == "asf")
        return stated_asf_bytes(bytes_from(*file.pb, 0, 4096)) > static_cast<std::uint64_t>(bytes);
    // Some writers count the header into a RIFF's length, or leave out the length after FLV's last tag.
    if (kind == "avi") return stated_end(*file.pb, 0, riff_bytes) > bytes + 8;
    if (kind == "flv") return stated_end(*file.pb, last_packet, flv_tag_bytes) > bytes + 4;
    if (kind == "mpeg") return stated_end(*file.pb, last_packet, program_stream_bytes) > bytes;
    if (kind == "mxf") return stated_end(*file.pb, last_packet, klv_bytes) > bytes;
    std::int64_t unit = 0;
    if (kind == "mpegts") av_opt_get_int(&file, "ts_packetsize", AV_OPT_SEARCH_CHILDREN, &unit);
    return unit > 0 && last_packet >= 0 && (bytes - last_packet) % unit != 0;
}

}  // namespace klens::av
