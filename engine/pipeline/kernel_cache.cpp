#include "pipeline/kernel_cache.hpp"

#include <algorithm>
#include <utility>

namespace klens {
namespace {

constexpr std::size_t max_kept_kernels = 128;
constexpr std::chrono::milliseconds pause_before_building{200};
constexpr std::chrono::milliseconds pause_before_storing{1500};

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
    for (const Program& program : unstored_) program.store();
}

std::shared_ptr<Kernel> KernelCache::find(const Variant& variant) {
    const std::string key = variant.key();
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(key);
    if (found == entries_.end()) return nullptr;
    found->second.used = Clock::now();
    return found->second.kernel;
}

std::shared_ptr<Kernel> KernelCache::get(const Variant& variant) {
    std::shared_ptr<Kernel> kernel = find(variant);
    if (kernel) return kernel;
    if (variant.key() == refused_.first) throw BuildError(refused_.second);
    try {
        kernel = std::make_shared<Kernel>(context_, variant);
    } catch (const Error& error) {
        refused_ = {variant.key(), error.what()};
        const std::lock_guard lock(mutex_);
        failed_.insert(variant.key());
        throw;
    }
    insert(variant, kernel);
    return kernel;
}

bool KernelCache::has_failed(const Variant& variant) {
    const std::lock_guard lock(mutex_);
    return failed_.contains(variant.key());
}

void KernelCache::insert(const Variant& variant, std::shared_ptr<Kernel> kernel) {
    const std::lock_guard lock(mutex_);
    unstored_.push_back(kernel->program());
    entries_[variant.key()] = {std::move(kernel), Clock::now()};
    if (entries_.size() > max_kept_kernels) {
        entries_.erase(
            std::ranges::min_element(entries_, {}, [](const auto& entry) { return entry.second.used; }));
    }
}

void KernelCache::hold_stores() {
    const std::lock_guard lock(mutex_);
    store_after_.reset();
}

void KernelCache::wish_for(std::vector<BuildWish> wishes) {
    if (!on_built_) wishes.clear();
    std::vector<std::string> keys;
    keys.reserve(wishes.size());
    for (const BuildWish& wish : wishes) keys.push_back(wish.variant.key());

    const std::lock_guard lock(mutex_);
    if (keys != wished_keys_) start_after_ = Clock::now() + pause_before_building;
    store_after_ = Clock::now() + pause_before_storing;
    wished_keys_ = std::move(keys);
    wishes_.assign(std::make_move_iterator(wishes.begin()), std::make_move_iterator(wishes.end()));
    // Waking it takes as long as a quick kernel runs.
    if (!wishes_.empty() || (asleep_ && !unstored_.empty())) changed_.notify_one();
}

bool KernelCache::build_wish(const BuildWish& wish) {
    if (find(wish.variant)) return true;
    if (has_failed(wish.variant)) return false;
    try {
        auto kernel = std::make_shared<Kernel>(context_, wish.variant);
        kernel->warm_up(wish.bindings);
        insert(wish.variant, std::move(kernel));
        return true;
    } catch (const std::exception&) {
        // The general kernel goes on serving. A caller that waits for this one gets the error from get().
        const std::lock_guard lock(mutex_);
        failed_.insert(wish.variant.key());
        return true;
    }
}

void KernelCache::serve() {
    std::unique_lock lock(mutex_);
    bool have_news = false;
    while (!stopping_) {
        if (wishes_.empty() && std::exchange(have_news, false)) {
            store_after_ = Clock::now() + pause_before_storing;
            lock.unlock();
            on_built_();
            lock.lock();
        } else if (wishes_.empty() && (unstored_.empty() || !store_after_)) {
            asleep_ = true;
            changed_.wait(lock);
            asleep_ = false;
        } else if (const auto due = wishes_.empty() ? store_after_.value() : start_after_;
                   Clock::now() < due) {
            changed_.wait_until(lock, due);
        } else if (!wishes_.empty()) {
            const BuildWish wish = std::move(wishes_.front());
            wishes_.pop_front();
            lock.unlock();
            have_news = build_wish(wish) || have_news;
            lock.lock();
        } else {
            const Program program = std::move(unstored_.front());
            unstored_.pop_front();
            lock.unlock();
            program.store();
            lock.lock();
        }
    }
}

}  // namespace klens
