#pragma once

#include <zstd.h>

#include <sstream>

#include "format/encoding.hpp"
#include "format/summary.hpp"
#include "replay/changes.hpp"
#include "replay/comparison.hpp"
#include "replay/dataflow.hpp"
#include "support/text.hpp"

// The reader of captures. Random bytes would never pass its checksums, so a text stands for a file: each line
// is an entry, or after a # a piece.
namespace klens::test {

inline const std::string sample_entries =
    R"({"is":"opening","command":["a","\u00ff"],"times_only":false,"replaced":[]}
{"is":"queue","id":1,"process":9,"program":"a","device":"d","driver":"1"}
#0123456789abcdef
#0123456789abcdeF
{"is":"build","id":2,"linked":false,"options":"","units":[],"binary":{"bytes":16,"pieces":[0]}}
{"is":"launch","id":3,"queue":1,"build":2,"kernel":"k","global":[2,2],"local":[1,1],"offset":[],"gap":"","arguments":[{"box":[7,0,16,1,1,0,0],"before":{"bytes":16,"pieces":[0]}},{"value":"02000000"},{"local":64},{"sampler":[0,4401,4416]}]}
{"is":"result","launch":3,"after":[{"bytes":16,"pieces":[1]},null,null,null],"gap":"","refused":false}
{"is":"transfer","id":4,"queue":1,"kind":"copy","box":[8,0,8,2,1,8,16],"from":[7,0,16,1,1,0,0]}
{"is":"launch","id":5,"queue":1,"build":2,"kernel":"l","global":[4],"local":[],"offset":[1],"gap":"","arguments":[{"box":[8,0,8,2,1,8,16],"image":[4337,4277,4306,2],"before":{"bytes":16,"pieces":[1]}}]}
{"is":"timings","rows":[3,100,20,4,130,5]}
{"is":"closing","status":"Aborted"})";

inline std::string capture_file_of(std::string_view entries) {
    const auto bytes_of = [](const auto& header) {
        return std::string(reinterpret_cast<const char*>(&header), sizeof header);
    };
    std::string chunks;
    for (const std::string_view line : words_of(entries, "\n")) {
        std::string body(line);
        capture::ChunkHeader header;
        if (line.starts_with('#')) {
            header.kind = capture::ChunkHeader::Kind::Piece;
            body.resize(ZSTD_compressBound(line.size()));
            body.resize(ZSTD_compress(body.data(), body.size(), line.data() + 1, line.size() - 1, 1));
        }
        header.bytes = body.size();
        header.checksum = header.right_checksum(body);
        chunks += bytes_of(header) + body;
    }
    capture::FileHeader header{capture::first_chunk + chunks.size(), 1};
    header.checksum = header.right_checksum();
    return std::string(capture::first_line) + bytes_of(header) + chunks;
}

/// All that the viewer and a replay do with one, short of running it. A text that starts with ! is the file's
/// chunks as they are.
inline void exercise_capture(const std::string& text) {
    std::string file = capture_file_of(text);
    if (text.starts_with('!')) file = file.substr(0, capture::first_chunk) + text.substr(1) + file;
    const capture::Recording recording(std::make_unique<std::istringstream>(file), "fuzzed");
    recording.verify();
    capture::perfetto_trace(recording);
    capture::summary_table(recording);
    capture::find_producers(recording);
    capture::Signatures signatures(recording);
    capture::Changes changes;
    for (const capture::RecordedLaunch& launch : recording.launches) {
        const capture::LaunchInfo arguments = signatures.describe(launch);
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            if (launch.memory(i) == nullptr) continue;
            std::string before = recording.read(launch.memory(i)->before);
            const std::string after = launch.after.empty() ? before : recording.read(launch.after[i]);
            if (capture::compare_contents(before, after, arguments[i], {}).has_value() == (before == after))
                throw std::logic_error("a comparison is wrong");
            if (const std::optional<capture::PixelLayout>& layout = arguments[i].layout) {
                capture::shown_picture(before, *layout);
                capture::shown_difference(before, after, *layout, 2);
            }
            changes.apply(launch.memory(i)->box, before);
            changes.note(launch.memory(i)->box, after, before);
        }
        for (const capture::Transfer& transfer : recording.transfers) {
            if (transfer.box.bytes() < 1U << 16U) changes.follow(transfer);
        }
    }
}

}  // namespace klens::test
