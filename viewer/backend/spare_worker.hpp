#pragma once

#include <condition_variable>
#include <thread>

#include "client/worker_client.hpp"

namespace klens {

/// Talks to a worker process of its own, which draws nothing. The newest request wins, and a worker that has
/// crashed or is stuck is replaced.
class SpareWorker {
public:
    /// Both are called on the thread. A request that gives way to another gets no `done`.
    struct Job {
        Message request;
        std::function<void(const capture::Outcome&)> outcome;
        std::function<void(const Message&)> done;  ///< With the reply, or a Failure.
    };

    explicit SpareWorker(request::Configure configuration);
    ~SpareWorker();

    void submit(Job job);
    /// The job in hand ends with a Failure.
    void stop();

private:
    void serve();
    Message run(const Job& job, std::optional<WorkerClient>& worker);

    request::Configure configuration_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::optional<Job> next_;
    Clock::time_point next_since_;
    bool stopping_ = false;
    bool closing_ = false;
    std::thread thread_;
};

}  // namespace klens
