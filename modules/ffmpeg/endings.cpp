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
    std::int64_t unit = 0;
    if (kind == "mpegts") av_opt_get_int(&file, "ts_packetsize", AV_OPT_SEARCH_CHILDREN, &unit);
    return unit > 0 && last_packet >= 0 && (bytes - last_packet) % unit != 0;
}

}  // namespace klens::av
