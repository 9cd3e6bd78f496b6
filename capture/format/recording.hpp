#pragma once

#include <filesystem>
#include <istream>
#include <map>
#include <memory>
#include <mutex>

#include "format/records.hpp"
#include "support/time.hpp"

namespace klens::capture {

struct RecordedLaunch : Launch {
    std::vector<Content> after;  ///< As in Result. Empty if it did not end.
    std::optional<Timing> timing;

    /// Null unless that argument is memory.
    [[nodiscard]] const argument::Memory* memory(std::size_t index) const {
        return std::get_if<argument::Memory>(&arguments.at(index));
    }
    [[nodiscard]] bool has_result() const { return !after.empty() || (arguments.empty() && timing); }
    /// Whether that argument's contents were others afterwards.
    [[nodiscard]] bool changed(std::size_t index) const {
        return memory(index) != nullptr && !after.empty() && after[index] != memory(index)->before;
    }
    [[nodiscard]] Milliseconds duration() const {
        return std::chrono::nanoseconds(timing ? timing->duration : 0);
    }
};

struct RecordedTransfer : Transfer {
    std::size_t launches_before = 0;
    std::optional<Timing> timing;
};

/// Whether the file starts as a capture of any version does.
bool is_capture(const std::filesystem::path& path);

/// A capture file, which is not trusted. Memory and sources are read when they are asked for, by any thread.
/// All calls throw Error, naming the file.
class Recording {
public:
    explicit Recording(const std::filesystem::path& path);
    Recording(std::unique_ptr<std::istream> stream, std::string file_name);

    [[nodiscard]] std::string read(const Content& content) const;
    /// Looks for damage in the parts that have not been read.
    void verify() const;

    /// A sentence if the recording stopped before the program did.
    [[nodiscard]] std::string early_end() const;
    [[nodiscard]] const Build& build_of(const Launch& launch) const { return builds.at(launch.build); }

    std::string name;
    Opening opening;
    Ending ending = Ending::Unfinished;
    std::string exit_status;  ///< Empty for success, and if it is not known.
    std::map<Id, Queue> queues;
    std::map<Id, Build> builds;
    std::vector<RecordedLaunch> launches;
    std::vector<RecordedTransfer> transfers;

private:
    class Loader;

    [[noreturn]] void damaged(std::string_view cause) const;
    [[nodiscard]] std::string bytes_at(std::uint64_t offset, std::size_t count) const;
    [[nodiscard]] std::string chunk_at(std::uint64_t offset) const;
    std::uint64_t read_header();

    std::unique_ptr<std::istream> stream_;
    mutable std::mutex reading_;
    std::vector<std::uint64_t> pieces_;  ///< Where their chunks start.
};

}  // namespace klens::capture
