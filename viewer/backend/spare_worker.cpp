#include "backend/spare_worker.hpp"

namespace klens {

SpareWorker::SpareWorker(request::Configure configuration)
    : configuration_(std::move(configuration)), thread_([this] { serve(); }) {}

SpareWorker::~SpareWorker() {
    {
        const std::lock_guard lock(mutex_);
        closing_ = true;
    }
    changed_.notify_one();
    thread_.join();
}

void SpareWorker::submit(Job job) {
    const std::lock_guard lock(mutex_);
    if (!next_) next_since_ = Clock::now();
    next_ = std::move(job);
    changed_.notify_one();
}

void SpareWorker::stop() {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
}

Message SpareWorker::run(const Job& job, std::optional<WorkerClient>& worker) {
    const auto must_stop = [&](ActivityBoard& own) {
        const std::lock_guard lock(mutex_);

        own.cancelled = next_.has_value();
        // A build ends by itself, and would have to start again.
        const std::vector<Activity> activities = own.current();
        const bool is_stuck =
            next_ && !activities.empty() && activities[0].phase == Phase::Running &&
            Clock::now() - std::max(next_since_, activities[0].since) > std::chrono::seconds(1);
        return closing_ || stopping_ || is_stuck;
    };
    const CallObserver observer{must_stop, [&](const Message& notice) {
                                    if (const auto* outcome = std::get_if<capture::Outcome>(&notice))
                                        job.outcome(*outcome);
                                    const std::lock_guard lock(mutex_);
                                    if (next_ || stopping_ || closing_) worker->cancel();
                                }};
    try {
        // Drivers keep memory for each program that they have built.
        if (worker && worker->programs_built() > 200) worker.reset();
        if (!worker) worker.emplace(SpawnOptions{}).ask(configuration_, observer);
        return worker->call(job.request, observer);
    } catch (const WorkerLost& loss) {
        worker.reset();
        return Failure{Failure::Kind::Error, loss.what()};
    } catch (const std::exception&) {
        return current_failure();
    }
}

void SpareWorker::serve() {
    std::optional<WorkerClient> worker;
    for (std::unique_lock lock(mutex_);;) {
        changed_.wait(lock, [this] { return next_ || closing_; });
        if (closing_) return;
        const Job job = std::exchange(next_, std::nullopt).value();
        stopping_ = false;
        lock.unlock();
        const Message reply = run(job, worker);
        lock.lock();
        if (!next_) job.done(reply);
    }
}

}  // namespace klens
