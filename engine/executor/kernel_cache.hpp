#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "executor/kernel.hpp"

namespace klens {

/// A program to compile in the background.
struct PendingBuild {
    Program program;
    std::optional<Plan> warm_up;  ///< See warm_up_plan().
};

using PendingBuilds = std::vector<std::shared_ptr<const PendingBuild>>;

/// The recently used kernels of one context, and a thread that builds more in the background.
class KernelCache {
public:
    /// `on_built` is called on that thread once all pending builds are done. Without it, none are started.
    explicit KernelCache(Context context, std::function<void()> on_built = {});
    /// Waits for a build in progress, and for new builds to reach the disk cache.
    ~KernelCache();

    [[nodiscard]] const Context& context() const { return context_; }
    /// Builds it now if need be.
    std::shared_ptr<Kernel> get(const Program& program);
    /// Null unless it is built.
    std::shared_ptr<Kernel> find(const Program& program);
    /// Whether its build has failed before.
    bool has_failed(const Program& program);
    /// Replaces the pending builds. Work starts after a pause, so that a slider's passing values cost
    /// nothing. New builds go to the disk cache after a longer pause.
    void build_later(PendingBuilds builds);
    /// Until the next build_later(). Fetching a binary from PoCL stalls running kernels, and spoils their
    /// times.
    void defer_disk_writes();
    /// The same, and waits for a build or a write that has begun.
    void wait_until_idle();

private:
    struct Entry {
        std::shared_ptr<Kernel> kernel;
        Clock::time_point used;
    };

    void insert(const Program& program, std::shared_ptr<Kernel> kernel);
    bool build_pending(const PendingBuild& pending);
    void store(const Kernel& kernel) const;
    template <typename Work>
    void work_unlocked(std::unique_lock<std::mutex>& lock, const Work& work);
    void serve();

    Context context_;
    std::function<void()> on_built_;
    /// The key and log of the last build that get() failed at, so that dragging a slider does not repeat it.
    std::pair<std::string, std::string> last_failure_;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::condition_variable idle_;
    std::map<std::string, Entry> entries_;
    std::set<std::string> failed_;
    std::vector<std::string> pending_keys_;
    std::deque<std::shared_ptr<const PendingBuild>> pending_;
    std::deque<std::shared_ptr<const Kernel>> unstored_;
    Clock::time_point start_after_;
    std::optional<Clock::time_point> store_after_;
    bool asleep_ = false;   ///< The thread waits with no time limit.
    bool working_ = false;  ///< It is building or writing.
    bool stopping_ = false;
    std::thread thread_;
};

}  // namespace klens
