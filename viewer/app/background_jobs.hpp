#pragma once

#include <future>
#include <list>

#include "backend/backend.hpp"
#include "backend/callback_queue.hpp"
#include "model/model.hpp"

namespace klens {

/// Carries out the model's intents. Whatever takes time runs on another thread, or in the worker.
class BackgroundJobs {
public:
    BackgroundJobs(Model& model, Window& window, Backend& backend, CallbackQueue& callbacks);

    /// Starts what the model asks for, and fetches what its open panels lack.
    void poll();
    [[nodiscard]] bool busy() const { return outstanding_ != 0; }
    [[nodiscard]] bool is_saving() const { return saves_ != 0 || !after_scoring_.empty(); }

private:
    void handle(const intent::UseFile& file);
    void handle(const intent::StepFolder& step);
    void handle(const intent::CopyText& copy);
    void handle(const intent::SaveCapture& capture);
    void handle(const intent::OpenEditor& editor);
    void handle(const intent::CheckSharing& check);
    void handle(const intent::RankDevices& rank);
    void handle(const intent::StopKernel& stop);
    void handle(const intent::StopExport& stop);
    void handle(const intent::RunAgain& again);
    void handle(const intent::Quit& quit);

    void open_picture(const std::filesystem::path& path, FilePurpose purpose = FilePurpose::OpenPicture);
    void open_setting(const std::filesystem::path& path);
    void save_result(const std::filesystem::path& path);
    void save_clip(const std::filesystem::path& path);
    void save_scores(const std::filesystem::path& path, bool as_csv);
    /// The window stays open until write_in_background() has ended, or fail_save() is called.
    void begin_save(const std::filesystem::path& path);
    void write_in_background(const std::filesystem::path& path, std::function<void()> write);
    void fail_save(const std::string& cause);
    void fetch_missing();
    void fetch_rates(int device);

    // A failure of either goes to `on_failure`, or else becomes a notice.
    using OnFailure = std::function<void(const std::string&)>;
    /// `work` returns what to do with its result on the window's thread.
    void in_background(std::function<Callback()> work, OnFailure on_failure = {});
    template <typename Job>
    void in_worker(Job job, std::function<void(const typename Job::Reply&)> on_reply,
                   OnFailure on_failure = {});
    void end_job();
    void report_failure(const OnFailure& on_failure, const std::string& cause);

    Model& model_;
    Window& window_;
    Backend& backend_;
    CallbackQueue& callbacks_;
    int outstanding_ = 0;
    std::filesystem::path opening_;     ///< The picture last asked for; slower, earlier ones are dropped.
    std::filesystem::path stepped_to_;  ///< The place in the folder, which may be a broken file.
    int saves_ = 0;
    std::vector<Intent> after_scoring_;
    std::atomic<bool> stops_export_ = false;
    bool inspected_ = false;
    std::list<std::future<void>> threads_;
};

}  // namespace klens
