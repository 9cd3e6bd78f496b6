#include "format/writer.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <zstd.h>

#include "format/encoding.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens::capture {
namespace {

template <typename Header>
std::string bytes_of(const Header& header) {
    return {reinterpret_cast<const char*>(&header), sizeof header};
}

int open_for_capture(const std::filesystem::path& path) {
    std::error_code ignored;
    if (std::filesystem::exists(path, ignored) && !std::filesystem::is_regular_file(path, ignored))
        throw Error(fmt::format("cannot write {}: a capture needs a regular file", path.string()));
    const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0) throw system_failure("write", path.string());
    return descriptor;
}

}  // namespace

Writer::Writer(std::filesystem::path path, std::uint64_t most_bytes)
    : path_(std::move(path)),
      most_bytes_(most_bytes),
      is_new_file_(::access(path_.c_str(), F_OK) != 0),
      descriptor_(open_for_capture(path_)),
      whole_length_(first_chunk) {}

Writer::~Writer() {
    ::close(descriptor_);
    if (length_ == 0 && is_new_file_) ::unlink(path_.c_str());
}

bool Writer::write_at(std::uint64_t offset, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
        if (count < 0) {
            if (failure_.empty()) failure_ = std::generic_category().message(errno);
            return false;
        }
        bytes.remove_prefix(count);
        offset += count;
    }
    return true;
}

bool Writer::write_header() {
    FileHeader header{length_, static_cast<std::uint64_t>(ending_)};
    header.checksum = header.right_checksum();
    return write_at(0, std::string(first_line) + bytes_of(header));
}

void Writer::append(std::uint32_t kind, std::string_view body) {
    if (has_stopped()) return;
    if (length_ == 0 && ::ftruncate(descriptor_, 0) == 0) length_ = first_chunk;
    ChunkHeader header{static_cast<ChunkHeader::Kind>(kind), static_cast<std::uint32_t>(body.size())};
    header.checksum = header.right_checksum(body);
    const std::string chunk = bytes_of(header).append(body);
    if (length_ + chunk.size() > most_bytes_) return stop(Ending::SizeCap);
    if (length_ == 0 || !write_at(length_, chunk)) return stop(Ending::WriteFailed);
    length_ += chunk.size();
}

void Writer::add(const Entry& entry) {
    append(static_cast<std::uint32_t>(ChunkHeader::Kind::Metadata), encode_entry(entry));
    if (has_stopped()) return;
    if (const auto* opening = std::get_if<Opening>(&entry)) times_only_ = opening->times_only;
    if (const auto* launch = std::get_if<Launch>(&entry); launch != nullptr && !times_only_)
        open_launches_.insert(launch->id);
    if (const auto* result = std::get_if<Result>(&entry)) open_launches_.erase(result->launch);
    // After a crash of one process, the others' launches must not be lost with the one that stays open.
    if (open_launches_.empty() || std::holds_alternative<Result>(entry)) whole_length_ = length_;
    if (!write_header()) stop(Ending::WriteFailed);
}

std::uint32_t Writer::add_piece(std::string_view bytes) {
    const auto [known, is_new] = pieces_.try_emplace(digest(bytes), pieces_.size());
    if (!is_new || has_stopped()) return known->second;
    std::string packed(ZSTD_compressBound(bytes.size()), '\0');
    const std::size_t size = ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), 1);
    if (ZSTD_isError(size) != 0) throw std::bad_alloc();
    append(static_cast<std::uint32_t>(ChunkHeader::Kind::Piece), std::string_view(packed).substr(0, size));
    return known->second;
}

Content Writer::add_content(std::string_view bytes) {
    Content content{bytes.size()};
    for (std::size_t at = 0; at < bytes.size(); at += piece_bytes)
        content.pieces.push_back(add_piece(bytes.substr(at, piece_bytes)));
    return content;
}

void Writer::stop(Ending why) {
    if (has_stopped()) return;
    ending_ = why;
    if (why != Ending::Finished) length_ = whole_length_;
    // In this order, since the room that it frees may be needed for the header.
    if (::ftruncate(descriptor_, static_cast<off_t>(length_)) != 0 || !write_header())
        ending_ = Ending::WriteFailed;
}

}  // namespace klens::capture
