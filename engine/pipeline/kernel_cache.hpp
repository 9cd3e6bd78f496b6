#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <set>
#include <thread>

#include "pipeline/kernel.hpp"
#include "support/time.hpp"

namespace klens {

/// A variant to build ahead of need, and settings to try it with.
struct BuildWish {
    Variant variant;
    Bindings bindings;
};

/// The recently used kernels of one context, and a thread that builds more behind the scenes.
class KernelCache {
public:
    /// `on_built` is called on that thread once all wishes are met. Without it, wishes are ignored.
    explicit KernelCache(Context context, std::function<void()> on_built = {});
    /// Waits for a build in progress, and for new builds to reach the disk cache.
    ~KernelCache();

    [[nodiscard]] const Context& context() const { return context_; }

    /// Builds it now if need be.
    std::shared_ptr<Kernel> get(const Variant& variant);
    /// Null unless it is ready.
    std::shared_ptr<Kernel> find(const Variant& variant);

    /// Whether its build has been tried in vain.
    bool has_failed(const Variant& variant);

    /// Replaces the earlier wishes. Work starts after a pause, so that a slider's passing values cost
    /// nothing. New builds go to the disk cache after a longer pause.
    void wish_for(std::vector<BuildWish> wishes);
    /// Until the next wish_for(). Fetching a binary from PoCL stalls running kernels, and spoils their times.
    void hold_stores();

private:
    struct Entry {
        std::shared_ptr<Kernel> kernel;
        Clock::time_point used;
    };

    void insert(const Variant& variant, std::shared_ptr<Kernel> kernel);
    bool build_wish(const BuildWish& wish);
    void serve();

    Context context_;
    std::function<void()> on_built_;
    /// The key and log of the last build that get() failed at, so that dragging a slider does not repeat it.
    std::pair<std::string, std::string> refused_;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::map<std::string, Entry> entries_;
    std::set<std::string> failed_;
    std::vector<std::string> wished_keys_;
    std::deque<BuildWish> wishes_;
    std::deque<Program> unstored_;
    Clock::time_point start_after_;
    std::optional<Clock::time_point> store_after_;
    bool asleep_ = false;  ///< The thread waits with no time limit.
    bool stopping_ = false;
    std::thread thread_;
};

}  // namespace klens
