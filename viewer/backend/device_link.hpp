#pragma once

#include "client/worker_client.hpp"
#include "model/frame.hpp"

namespace klens {

/// Keeps a worker open on the chosen device, by the best route that works, and replaces one that is lost. It
/// lives on the back end's thread, with a GL context current that shares the window's textures.
class DeviceLink {
public:
    struct Options {
        request::Configure configure;
        SpawnOptions spawn;
        CallObserver observer;
        /// For a worker thread. Throws Error.
        std::function<const HiddenContext&()> thread_context;
        /// A kernel has left the device unusable. Called before the worker is ended.
        std::function<void(const std::string&)> device_fault;
    };

    /// `started` is a process that has had no request yet, or null.
    DeviceLink(Options options, std::unique_ptr<WorkerClient> started);

    /// After a failure the earlier choice stays. Before isolation is given up unasked, `trial` is run in a
    /// process: a kernel that is restored at each start must not end each start.
    void choose(const LinkChoice& choice, const std::optional<request::Present>& trial);
    /// Unset until a choice has succeeded.
    [[nodiscard]] const std::optional<LinkChoice>& choice() const { return choice_; }
    [[nodiscard]] const LinkSummary& summary() const { return summary_; }

    /// As WorkerClient::call(). It first replaces a worker that was lost, and turns to another route if
    /// sharing fails.
    Message call(Message request);
    /// Replaces a lost worker now, so that the next call need not wait for that.
    void reopen();

    /// For poll(), between calls; negative if there is no worker.
    [[nodiscard]] int descriptor() const { return worker_ ? worker_->descriptor() : -1; }
    /// Throws WorkerLost.
    Message take_notice();
    /// By the present worker process. Drivers keep some memory for each until the process ends.
    [[nodiscard]] std::uint32_t programs_built() const {
        return worker_ && !has_thread() ? worker_->programs_built() : 0;
    }
    /// Ends a healthy worker, for reopen() to replace.
    void retire_worker();

    [[nodiscard]] TexturePool& textures() { return textures_; }

    /// Lets the worker store its builds first.
    void close();
    /// A worker thread is stuck in a kernel for good.
    [[nodiscard]] bool has_abandoned_thread() const { return abandoned_thread_; }

private:
    void open(const LinkChoice& choice, const std::optional<request::Present>& trial);
    bool try_open(const LinkChoice& choice, const std::optional<request::Present>& trial);
    void give_up_isolation(const LinkChoice& choice, const std::optional<request::Present>& trial);
    Message exchange(const Message& request);
    void refuse(const DeviceSummary& device, Route route, const std::string& reason);
    void lose_worker(const WorkerLost& loss);
    void drop_worker();
    [[nodiscard]] bool has_thread() const { return worker_ && worker_->is_thread(); }

    Options options_;
    TexturePool textures_;
    std::unique_ptr<WorkerClient> worker_;
    bool configured_ = false;
    bool open_ = false;
    bool abandoned_thread_ = false;
    std::optional<LinkChoice> choice_;
    LinkSummary summary_;
    std::optional<LinkSummary> known_;  ///< What the next worker can take with no trial.
    std::vector<Refusal> refused_;
    std::optional<notice::Trying> trying_;
    std::set<int> shares_in_process_;  ///< The devices that can share only so.
};

}  // namespace klens
