#pragma once

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <thread>

namespace klens {

/// Tells when files have been saved: written in place, renamed over, or deleted and made again. It asks the
/// file system about 20 times a second, which works on every system and on network drives, and sleeps if
/// there is nothing to watch.
class FileWatch {
public:
    using Paths = std::set<std::filesystem::path>;

    /// `on_saved` is called on another thread, once the files have stopped changing.
    explicit FileWatch(std::function<void(const Paths&)> on_saved);
    ~FileWatch();

    /// Replaces the list. A file need not exist yet.
    void watch(const Paths& paths);

private:
    /// Unset for a missing file.
    using Stamp = std::optional<std::pair<std::filesystem::file_time_type, std::uintmax_t>>;
    struct Entry {
        Stamp reported;
        Stamp seen;
        int steady_looks = 0;
    };

    static Stamp stamp_of(const std::filesystem::path& path);
    void serve();

    std::function<void(const Paths&)> on_saved_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::map<std::filesystem::path, Entry> entries_;
    bool stopping_ = false;
    std::thread thread_;
};

}  // namespace klens
