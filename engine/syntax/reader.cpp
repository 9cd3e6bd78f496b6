#include "syntax/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <mutex>
#include <utility>

#include "klens/error.hpp"
#include "support/child.hpp"
#include "support/embedded.hpp"
#include "support/libexec.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// Unset if the reader has ended. It keeps to its own limits of time and memory.
std::optional<std::string> round_trip(const Child& reader, const std::string& request) {
    if (!reader.write(with_length(request))) return std::nullopt;
    std::string reply;
    std::uint64_t length = 0;
    while (reply.size() < sizeof length + length) {
        const std::string more = reader.read(Clock::now() + std::chrono::minutes(1)).value_or("");
        if (more.empty()) return std::nullopt;
        reply += more;
        if (reply.size() >= sizeof length) std::memcpy(&length, reply.data(), sizeof length);
    }
    return reply.substr(sizeof length);
}

ReaderReply ask_reader(const ReaderRequest& request) {
    static std::mutex mutex;
    // Never destroyed, since a forked process must not end its parent's. The reader ends with its input.
    static Child* reader = nullptr;
    const std::lock_guard lock(mutex);
    if (reader != nullptr && !reader->is_ours()) reader = nullptr;
    // One that has been waiting may have been killed meanwhile.
    for (bool is_new = false;;) {
        if (reader == nullptr) {
            reader = new Child({libexec_file(KLENS_READER, "kernels cannot be read").string()},
                               Child::Errors::Apart);
            is_new = true;
        }
        const Clock::time_point asked = Clock::now();
        if (const auto reply = round_trip(*reader, to_bytes(request))) return reply_from_bytes(*reply);
        const std::unique_ptr<Child> ended(std::exchange(reader, nullptr));
        const std::string said(trim(ended->errors()));
        if (is_new || !said.empty() || Clock::now() - asked > std::chrono::seconds(30))
            return {.failure =
                        said.empty() ? "the compiler gives up on it; is it nested thousands deep?" : said};
    }
}

}  // namespace

std::string resolve_source(const SourceRequest& request, std::vector<std::string>& sought) {
    ReaderReply reply = ask_reader(request);
    for (const std::string& place : reply.source.sought) {
        if (std::ranges::count(sought, place) == 0) sought.push_back(place);
    }
    if (!reply.failure.empty()) throw Error(reply.failure);
    return std::move(reply.source.text);
}

Outline outline_source(const OutlineRequest& request) {
    ReaderReply reply = ask_reader(request);
    if (!reply.failure.empty()) throw Error(reply.failure);
    return std::move(reply.outline);
}

InstrumentedSource instrument_source(const InstrumentRequest& request) {
    ReaderReply reply = ask_reader(request);
    if (!reply.failure.empty()) throw Error(reply.failure);
    return std::move(reply.instrumented);
}

ReaderReply built_in_source(std::string_view name) {
    return reply_from_bytes(find_embedded(embedded_outlines(), name).value());
}

}  // namespace klens
