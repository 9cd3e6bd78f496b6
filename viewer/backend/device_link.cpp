#include "backend/device_link.hpp"

#include <fmt/format.h>

#include <csignal>

namespace klens {

DeviceLink::DeviceLink(Options options, std::unique_ptr<WorkerClient> started)
    : options_(std::move(options)), worker_(std::move(started)) {
    options_.observer.notice = [this, forward = options_.observer.notice](const Message& message) {
        if (const auto* trial = std::get_if<notice::Trying>(&message)) trying_ = *trial;
        if (forward) forward(message);
    };
}

void DeviceLink::choose(const LinkChoice& choice, const std::optional<request::Present>& trial) {
    if (choice == choice_) return;
    const std::optional<LinkSummary> known = std::exchange(known_, std::nullopt);
    const std::vector<Refusal> refused = refused_;
    if (choice_) refused_.clear();
    if (has_thread()) drop_worker();
    // While the worker loads its drivers.
    if (uses_vulkan(choice.routes.front()) && !is_software_renderer()) textures_.prepare_vulkan();
    try {
        open(choice, trial);
        choice_ = choice;
    } catch (const std::exception&) {
        known_ = known;
        if (choice_) refused_ = refused;
        throw;
    }
}

void DeviceLink::open(const LinkChoice& choice, const std::optional<request::Present>& trial) {
    open_ = false;
    while (!try_open(choice, trial)) continue;
    open_ = true;
    summary_ = known_.value();
    summary_.gave_up_sharing = !summary_.is_shared() && shares_in_process_.contains(summary_.device.index);
}

/// False if something has been learnt that calls for another try.
bool DeviceLink::try_open(const LinkChoice& choice, const std::optional<request::Present>& trial) {
    trying_.reset();
    try {
        if (!worker_ && known_ && !known_->is_isolated()) {
            if (abandoned_thread_) throw Error("A kernel that was stopped is still running in this process.");
            worker_ = std::make_unique<WorkerClient>(options_.thread_context());
        }
        if (!worker_) worker_ = std::make_unique<WorkerClient>(options_.spawn);
        if (!configured_) exchange(options_.configure);
        configured_ = true;
        known_ =
            reply_from<LinkSummary>(exchange(request::Open{choice.device, choice.routes, refused_, known_}));
    } catch (const WorkerLost& loss) {
        if (loss.cause == WorkerLost::Cause::DamagedCache) return false;
        // A kill comes from outside, and says nothing of the route.
        const bool was_killed = loss.exit && loss.exit->signal == SIGKILL;
        if (!trying_ || loss.cause == WorkerLost::Cause::Stopped || was_killed) throw;
        refuse(trying_->device, trying_->route,
               fmt::format("{} cannot share textures: in a trial, {}.", trying_->device.name, loss.what()));
        return false;
    } catch (const Error& error) {
        if (!known_) throw;
        refuse(known_->device, known_->route, error.what());
        return false;
    }
    if (known_->is_isolated() || has_thread()) return true;
    give_up_isolation(choice, trial);
    return false;
}

void DeviceLink::give_up_isolation(const LinkChoice& choice, const std::optional<request::Present>& trial) {
    const LinkSummary found = known_.value();
    shares_in_process_.insert(found.device.index);
    try {
        if (trial && choice.routes.back() == Route::Copy) {
            exchange(request::Open{std::to_string(found.device.index), {Route::Copy}});
            exchange(*trial);
        }
    } catch (const WorkerLost& loss) {
        if (loss.cause != WorkerLost::Cause::DamagedCache)
            refuse(found.device, Route::InProcess,
                   fmt::format("{} shares only inside the window's process, which a kernel in use could end.",
                               found.device.name));
    } catch (const Error&) {
        // The frame itself will say what is wrong.
    }
    drop_worker();
}

void DeviceLink::refuse(const DeviceSummary& device, Route route, const std::string& reason) {
    refused_.push_back({device.index, route, reason});
    known_.reset();
    open_ = false;
    if (has_thread()) drop_worker();
}

Message DeviceLink::exchange(const Message& request) {
    try {
        return worker_->call(request, options_.observer, &textures_);
    } catch (const WorkerLost& loss) {
        lose_worker(loss);
        throw;
    }
}

Message DeviceLink::call(Message request) {
    const std::size_t refusals = refused_.size();
    for (bool repaired = false;;) {
        try {
            reopen();
        } catch (const Error&) {
            // The routes that have just failed may still serve another picture.
            refused_.resize(std::min(refusals, refused_.size()));
            throw;
        }
        if (auto* present = std::get_if<request::Present>(&request)) present->held = textures_.held();
        try {
            return exchange(request);
        } catch (const SharingError& error) {
            if (!summary_.is_shared()) throw;
            refuse(summary_.device, summary_.route,
                   fmt::format("{} stopped sharing textures: {}.", summary_.device.name, error.what()));
        } catch (const WorkerLost& loss) {
            if (loss.cause != WorkerLost::Cause::DamagedCache || std::exchange(repaired, true)) throw;
        }
    }
}

void DeviceLink::reopen() {
    if (!choice_) throw Error("no OpenCL device is ready");
    if (!open_) open(*choice_, std::nullopt);
}

Message DeviceLink::take_notice() {
    try {
        return worker_->take_notice();
    } catch (const WorkerLost& loss) {
        lose_worker(loss);
        throw;
    }
}

void DeviceLink::lose_worker(const WorkerLost& loss) {
    const bool was_thread = has_thread();
    if (loss.cause == WorkerLost::Cause::DeviceLost) options_.device_fault(loss.what());
    drop_worker();
    if (was_thread && known_)
        refuse(known_->device, Route::InProcess,
               fmt::format("{} shares only inside the window's process, where a kernel has failed.",
                           known_->device.name));
}

void DeviceLink::drop_worker() {
    if (has_thread() && !worker_->finish(std::chrono::seconds(worker_->is_abandoned() ? 0 : 10))) {
        abandoned_thread_ = true;
        textures_.leak_all();
    }
    worker_.reset();
    textures_.release_all();
    configured_ = open_ = false;
}

void DeviceLink::close() {
    if (worker_ && !has_thread()) worker_->finish(std::chrono::seconds(5));
    drop_worker();
}

void DeviceLink::retire_worker() {
    worker_->finish(std::chrono::milliseconds(200));
    drop_worker();
}

}  // namespace klens
