#include "support/file_watch.hpp"

#include <algorithm>
#include <utility>

namespace klens {

FileWatch::FileWatch(std::function<void(const Paths&)> on_saved)
    : on_saved_(std::move(on_saved)), thread_([this] { serve(); }) {}

FileWatch::~FileWatch() {
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
    }
    changed_.notify_one();
    thread_.join();
}

void FileWatch::watch(const Paths& paths) {
    const std::lock_guard lock(mutex_);
    std::erase_if(entries_, [&](const auto& entry) { return !paths.contains(entry.first); });
    for (const std::filesystem::path& path : paths) {
        if (entries_.contains(path)) continue;
        const Stamp now = stamp_of(path);
        entries_[path] = {now, now};
        changed_.notify_one();
    }
}

FileWatch::Stamp FileWatch::stamp_of(const std::filesystem::path& path) {
    std::error_code missing;
    const auto time = std::filesystem::last_write_time(path, missing);
    return missing ? Stamp() : std::pair(time, std::filesystem::file_size(path, missing));
}

void FileWatch::serve() {
    // An editor that deletes or empties the file is about to write it.
    constexpr int looks_until_gone = 40;
    std::unique_lock lock(mutex_);
    while (!stopping_) {
        Paths saved;
        for (auto& [path, entry] : entries_) {
            const Stamp now = stamp_of(path);
            entry.steady_looks = std::exchange(entry.seen, now) == now
                                     ? std::min(entry.steady_looks + 1, looks_until_gone)
                                     : 0;
            if (now == entry.reported ||
                entry.steady_looks < (now && now->second != 0 ? 1 : looks_until_gone))
                continue;
            entry.reported = now;
            saved.insert(path);
        }
        if (!saved.empty()) {
            lock.unlock();
            on_saved_(saved);
            lock.lock();
        } else if (entries_.empty()) {
            changed_.wait(lock);
        } else {
            const bool astir = std::ranges::any_of(
                entries_, [](const auto& e) { return e.second.seen != e.second.reported; });
            changed_.wait_for(lock, std::chrono::milliseconds(astir ? 12 : 45));
        }
    }
}

}  // namespace klens
