#include "format/recording.hpp"

#include <fmt/format.h>
#include <zstd.h>

#include <cstring>
#include <fstream>

#include "format/encoding.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens::capture {
namespace {

template <typename Header>
Header header_from(const std::string& bytes) {
    Header header;
    std::memcpy(&header, bytes.data(), sizeof header);
    return header;
}

std::unique_ptr<std::istream> open_capture(const std::filesystem::path& path) {
    std::error_code ignored;
    if (std::filesystem::exists(path, ignored) && !std::filesystem::is_regular_file(path, ignored))
        throw Error(fmt::format("{} is not a capture: it is no regular file", path.string()));
    auto stream = std::make_unique<std::ifstream>(path, std::ios::binary);
    if (!*stream) throw system_failure("read", path.string());
    return stream;
}

}  // namespace

/// Joins the entries up, and checks what they say of each other. It throws Error with a phrase.
class Recording::Loader {
public:
    explicit Loader(Recording& into) : into_(into) {}

    void operator()(Opening& first) {
        require(launches_.empty() && transfers_.empty(), "it has a second opening");
        into_.opening = std::move(first);
    }
    void operator()(Closing& closing) { into_.exit_status = std::move(closing.status); }
    void operator()(Queue& queue) { into_.queues.emplace(queue.id, queue); }

    void operator()(Build& build) {
        for (const Unit& unit : build.units) check(unit.source);
        if (build.binary) check(*build.binary);
        into_.builds.emplace(build.id, build);
    }

    void operator()(Launch& launch) {
        require(into_.queues.contains(launch.queue) && into_.builds.contains(launch.build),
                "a launch lacks its queue or its program");
        require(launch.arguments.empty() || !into_.opening.times_only, "a profile holds arguments");
        for (const Argument& any : launch.arguments) {
            if (const auto* memory = std::get_if<argument::Memory>(&any)) check(memory->before);
            require(!std::holds_alternative<argument::Unknown>(any) || !launch.gap.empty(),
                    "a launch lacks an argument");
        }
        require(launches_.emplace(launch.id, into_.launches.size()).second, "two launches have one ID");
        into_.launches.push_back({std::move(launch)});
    }

    void operator()(Result& result) {
        require(launches_.contains(result.launch), "a result lacks its launch");
        RecordedLaunch& launch = into_.launches[launches_[result.launch]];
        if (result.refused) launch.id = 0;
        if (launch.gap.empty()) launch.gap = result.gap;
        if (result.after.empty()) return;
        require(result.after.size() == launch.arguments.size(),
                "a result has other arguments than its launch");
        for (std::size_t i = 0; i < result.after.size(); ++i) {
            check(result.after[i]);
            require(
                result.after[i].bytes == (launch.memory(i) != nullptr ? launch.memory(i)->before.bytes : 0),
                "a result has another size than its argument");
        }
        launch.after = std::move(result.after);
    }

    void operator()(Transfer& transfer) {
        require(into_.queues.contains(transfer.queue), "a transfer lacks its queue");
        transfers_.emplace(transfer.id, into_.transfers.size());
        into_.transfers.push_back({transfer, into_.launches.size()});
    }

    void operator()(Timings& timings) {
        timings_.insert(timings_.end(), timings.rows.begin(), timings.rows.end());
        require(timings_.size() <= 2 * most_commands, "it has too many timings");
    }

    void finish() {
        into_.opening.times_only ? repeat_by_timings() : attach_timings();
        std::vector<std::size_t> kept_before{0};
        for (const RecordedLaunch& launch : into_.launches)
            kept_before.push_back(kept_before.back() + (launch.id != 0 ? 1 : 0));
        for (RecordedTransfer& transfer : into_.transfers)
            transfer.launches_before = kept_before[transfer.launches_before];
        std::erase_if(into_.launches, [](const RecordedLaunch& launch) { return launch.id == 0; });
    }

private:
    static void require(bool condition, const char* otherwise) {
        if (!condition) throw Error(otherwise);
    }

    void check(const Content& content) const {
        for (const std::uint32_t piece : content.pieces)
            require(piece < into_.pieces_.size(), "some of its data is missing");
    }

    void attach_timings() {
        for (const Timing& row : timings_) {
            if (launches_.contains(row.command)) into_.launches[launches_[row.command]].timing = row;
            if (transfers_.contains(row.command)) into_.transfers[transfers_[row.command]].timing = row;
        }
    }

    void repeat_by_timings() {
        std::ranges::stable_sort(timings_, {}, &Timing::start);
        const std::vector<RecordedLaunch> kinds_of_launch = std::exchange(into_.launches, {});
        const std::vector<RecordedTransfer> kinds_of_transfer = std::exchange(into_.transfers, {});
        for (const Timing& row : timings_) {
            if (launches_.contains(row.command)) {
                into_.launches.push_back({kinds_of_launch[launches_[row.command]], {}, row});
                into_.launches.back().gap = "only its time was recorded";
            } else if (transfers_.contains(row.command)) {
                into_.transfers.push_back(
                    {kinds_of_transfer[transfers_[row.command]], into_.launches.size(), row});
            }
        }
    }

    Recording& into_;
    std::map<Id, std::size_t> launches_;
    std::map<Id, std::size_t> transfers_;
    std::vector<Timing> timings_;
};

bool is_capture(const std::filesystem::path& path) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) return false;
    std::string start(format_name.size(), '\0');
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
    return start == format_name;
}

Recording::Recording(const std::filesystem::path& path) : Recording(open_capture(path), path.string()) {}

Recording::Recording(std::unique_ptr<std::istream> stream, std::string file_name)
    : name(std::move(file_name)), stream_(std::move(stream)) {
    const std::uint64_t length = read_header();
    Loader loader(*this);
    for (std::uint64_t offset = first_chunk; offset < length;) {
        const auto header = header_from<ChunkHeader>(bytes_at(offset, sizeof(ChunkHeader)));
        const std::uint64_t next = offset + sizeof header + header.bytes;
        if (next > length) damaged(fmt::format("the chunk at byte {} goes beyond the end", offset));
        if (header.kind == ChunkHeader::Kind::Piece) {
            pieces_.push_back(offset);
        } else {
            const std::string text = chunk_at(offset);
            try {
                Entry entry = decode_entry(text);
                std::visit(loader, entry);
            } catch (const Error& error) {
                damaged(fmt::format("{}, at byte {}", error.what(), offset));
            }
        }
        offset = next;
    }
    loader.finish();
}

void Recording::damaged(std::string_view cause) const {
    throw Error(fmt::format("the capture {} is damaged: {}", name, cause));
}

std::uint64_t Recording::read_header() {
    const auto size = static_cast<std::uint64_t>(stream_->seekg(0, std::ios::end).tellg());
    const std::string line = bytes_at(0, std::min<std::uint64_t>(size, first_line.size()));
    if (size == 0) throw Error(fmt::format("{} is not a capture: it is empty", name));
    if (!line.starts_with(format_name.substr(0, line.size())))
        throw Error(fmt::format("{} is not a capture; 'klens capture' makes those", name));
    if (size < first_chunk) throw Error(fmt::format("the capture {} is truncated inside its header", name));
    if (line != first_line) {
        if (std::isdigit(static_cast<unsigned char>(line[format_name.size()])) == 0 || line.back() == '\r')
            damaged("its first line is wrong; was it copied as text?");
        throw Error(
            fmt::format("the capture {} is of another version than 1, the one that this klens reads", name));
    }
    const auto header = header_from<FileHeader>(bytes_at(first_line.size(), sizeof(FileHeader)));
    if (header.checksum != header.right_checksum() ||
        header.ending > static_cast<std::uint64_t>(Ending::TooManyCommands))
        damaged("its header fails its checksum");
    if (size < header.length)
        throw Error(fmt::format("the capture {} is truncated: it has {} of its {} bytes; copy it again", name,
                                size, header.length));
    ending = static_cast<Ending>(header.ending);
    return header.length;
}

std::string Recording::bytes_at(std::uint64_t offset, std::size_t count) const {
    std::string bytes(count, '\0');
    const std::lock_guard lock(reading_);
    stream_->clear();
    if (!stream_->seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes)))
        damaged(fmt::format("it cannot be read at byte {}", offset));
    return bytes;
}

std::string Recording::chunk_at(std::uint64_t offset) const {
    const auto header = header_from<ChunkHeader>(bytes_at(offset, sizeof(ChunkHeader)));
    std::string body = bytes_at(offset + sizeof header, header.bytes <= most_entry_bytes ? header.bytes : 0);
    if (header.checksum != header.right_checksum(body))
        damaged(fmt::format("the chunk at byte {} fails its checksum", offset));
    return body;
}

std::string Recording::read(const Content& content) const {
    std::string bytes;
    bytes.reserve(content.bytes);
    for (const std::uint32_t piece : content.pieces) {
        const std::string packed = chunk_at(pieces_.at(piece));
        const std::size_t start = bytes.size();
        const std::size_t wanted = std::min<std::uint64_t>(piece_bytes, content.bytes - start);
        bytes.resize(start + wanted);
        if (ZSTD_decompress(&bytes[start], wanted, packed.data(), packed.size()) != wanted)
            damaged(fmt::format("the chunk at byte {} does not unpack to its size", pieces_[piece]));
    }
    return bytes;
}

void Recording::verify() const {
    for (const std::uint64_t offset : pieces_) static_cast<void>(chunk_at(offset));
}

std::string Recording::early_end() const {
    constexpr std::array causes{"The capture was cut off while it was being made.", "",
                                "The capture stopped at its size cap; raise --max-size, or choose a part.",
                                "The capture stopped where its file could not be written any further.",
                                "The capture stopped at a million launches or transfers."};
    return causes.at(static_cast<std::size_t>(ending));
}

}  // namespace klens::capture
