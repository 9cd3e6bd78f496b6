#pragma once

#include <future>
#include <list>

#include "backend.hpp"
#include "mailbox.hpp"
#include "model/model.hpp"

namespace klens {

/// Carries out the model's intents. Whatever takes time runs on another thread, and reports by mail.
class Errands {
public:
    Errands(Model& model, Window& window, Backend& backend, Mailbox& mailbox);

    /// Starts what the model asks for, and fetches what its open panels lack.
    void attend();
    [[nodiscard]] bool busy() const { return outstanding_ != 0; }
    [[nodiscard]] bool is_saving() const { return saves_ != 0; }

private:
    using Letter = Mailbox::Letter;

    void carry_out(const intent::UseFile& file);
    void carry_out(const intent::StepFolder& step);
    void carry_out(const intent::CopyText& copy);
    void carry_out(const intent::CheckSharing& check);
    void carry_out(const intent::RankDevices& rank);
    void carry_out(const intent::Quit& quit);

    void open_picture(const std::filesystem::path& path, bool to_compare);
    void open_setting(const std::filesystem::path& path);
    void save_result(const std::filesystem::path& path);
    Letter save_step(const std::function<Letter()>& step);
    void fetch_missing();

    // `work` returns what to do with its result on the window's thread. A failure becomes a notice.
    void in_background(std::function<Letter()> work);
    void on_backend(std::function<Letter(Session&)> work);
    void report(const std::function<Letter()>& work);

    Model& model_;
    Window& window_;
    Backend& backend_;
    Mailbox& mailbox_;
    int outstanding_ = 0;
    std::filesystem::path opening_;     ///< The picture last asked for; slower, earlier ones are dropped.
    std::filesystem::path stepped_to_;  ///< The place in the folder, which may be a broken file.
    int saves_ = 0;
    bool inspected_ = false;
    std::list<std::future<void>> threads_;
};

}  // namespace klens
