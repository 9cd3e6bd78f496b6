#include "executor/kernel_cache.hpp"

#include <algorithm>

namespace klens {
namespace {

constexpr std::size_t max_kept_kernels = 128;
constexpr std::chrono::milliseconds pause_before_building{200};
constexpr std::chrono::milliseconds pause_before_storing{1500};

/// On a queue of its own.
void warm_up(const Context& context, Kernel& kernel, const Plan& plan) {
    MemoryPool pool(context);
    std::vector<MemoryRef> memory;
    std::size_t moved_bytes = 0;
    for (const Resource& resource : plan.resources) {
        const auto* table = std::get_if<origin::Upload>(&resource.origin);
        memory.push_back(table != nullptr ? pool.upload(*table, resource.shape, moved_bytes)
                                          : pool.borrow(resource.shape));
    }
    const cl::CommandQueue queue(context.handle, context.device.handle);
    const auto& launch = std::get<Launch>(plan.segments.front().commands.front());
    ActivityReporter reporter(context.options.activity);
    reporter.report(Phase::Building, kernel.name());
    kernel.enqueue(queue, {launch, plan.resources, memory}).event.wait();
}

}  // namespace

KernelCache::KernelCache(Context context, std::function<void()> on_built)
    : context_(std::move(context)), on_built_(std::move(on_built)), thread_([this] { serve(); }) {}

KernelCache::~KernelCache() {
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
    }
    changed_.notify_one();
    thread_.join();
    for (const std::shared_ptr<const Kernel>& kernel : unstored_) store(*kernel);
}

std::shared_ptr<Kernel> KernelCache::find(const Program& program) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(program.key);
    if (found == entries_.end()) return nullptr;
    found->second.used = Clock::now();
    return found->second.kernel;
}

std::shared_ptr<Kernel> KernelCache::get(const Program& program) {
    std::shared_ptr<Kernel> kernel = find(program);
    if (kernel) return kernel;
    if (program.key == last_failure_.first) throw BuildError(last_failure_.second);
    try {
        kernel = std::make_shared<Kernel>(context_, program);
    } catch (const Error& error) {
        last_failure_ = {program.key, error.what()};
        const std::lock_guard lock(mutex_);
        failed_.insert(program.key);
        throw;
    }
    insert(program, kernel);
    return kernel;
}

bool KernelCache::has_failed(const Program& program) {
    const std::lock_guard lock(mutex_);
    return failed_.contains(program.key);
}

void KernelCache::insert(const Program& program, std::shared_ptr<Kernel> kernel) {
    const std::lock_guard lock(mutex_);
    if (kernel->program().needs_storing()) unstored_.push_back(kernel);
    entries_[program.key] = {std::move(kernel), Clock::now()};
    if (entries_.size() > max_kept_kernels)
        entries_.erase(
            std::ranges::min_element(entries_, {}, [](const auto& entry) { return entry.second.used; }));
}

void KernelCache::defer_disk_writes() {
    const std::lock_guard lock(mutex_);
    store_after_.reset();
}

void KernelCache::wait_until_idle() {
    std::unique_lock lock(mutex_);
    store_after_.reset();
    idle_.wait(lock, [this] { return !working_; });
}

void KernelCache::build_later(PendingBuilds builds) {
    if (!on_built_) builds.clear();
    std::vector<std::string> keys;
    keys.reserve(builds.size());
    for (const auto& build : builds) keys.push_back(build->program.key);
    const std::lock_guard lock(mutex_);
    if (keys != pending_keys_ || pending_.empty()) start_after_ = Clock::now() + pause_before_building;
    store_after_ = Clock::now() + pause_before_storing;
    pending_keys_ = std::move(keys);
    pending_.assign(std::make_move_iterator(builds.begin()), std::make_move_iterator(builds.end()));
    // Waking it takes as long as a quick kernel runs.
    if (!pending_.empty() || (asleep_ && !unstored_.empty())) changed_.notify_one();
}

/// False if nothing has come of it that a new run would notice.
bool KernelCache::build_pending(const PendingBuild& pending) {
    if (find(pending.program)) return true;
    if (has_failed(pending.program)) return false;
    try {
        auto kernel = std::make_shared<Kernel>(context_, pending.program);
        if (pending.warm_up) warm_up(context_, *kernel, *pending.warm_up);
        insert(pending.program, std::move(kernel));
    } catch (const std::exception&) {
        // Its stand-in goes on serving. A caller that waits for this one gets the error from get().
        const std::lock_guard lock(mutex_);
        failed_.insert(pending.program.key);
    }
    return true;
}

void KernelCache::store(const Kernel& kernel) const {
    ActivityReporter reporter(context_.options.activity);
    reporter.report(Phase::Building, kernel.name());
    kernel.program().store();
}

template <typename Work>
void KernelCache::work_unlocked(std::unique_lock<std::mutex>& lock, const Work& work) {
    working_ = true;
    lock.unlock();
    work();
    lock.lock();
    working_ = false;
    idle_.notify_all();
}

void KernelCache::serve() {
    std::unique_lock lock(mutex_);
    bool has_built = false;
    while (!stopping_) {
        if (pending_.empty() && std::exchange(has_built, false)) {
            store_after_ = Clock::now() + pause_before_storing;
            lock.unlock();
            on_built_();
            lock.lock();
        } else if (pending_.empty() && unstored_.empty()) {
            asleep_ = true;
            changed_.wait(lock);
            asleep_ = false;
        } else if (pending_.empty() && !store_after_) {
            // A run is under way. If the end of each had to wake this thread, that would lengthen a short one
            // by a quarter.
            changed_.wait_for(lock, pause_before_storing);
        } else if (const auto due = pending_.empty() ? store_after_.value() : start_after_;
                   Clock::now() < due) {
            changed_.wait_until(lock, due);
        } else if (!pending_.empty()) {
            const std::shared_ptr<const PendingBuild> pending = std::move(pending_.front());
            pending_.pop_front();
            work_unlocked(lock, [&] { has_built = build_pending(*pending) || has_built; });
        } else {
            const std::shared_ptr<const Kernel> kernel = std::move(unstored_.front());
            unstored_.pop_front();
            work_unlocked(lock, [&] { store(*kernel); });
        }
    }
}

}  // namespace klens
