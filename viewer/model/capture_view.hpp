#pragma once

#include <set>

#include "device/device.hpp"
#include "format/summary.hpp"
#include "model/capture_pictures.hpp"
#include "model/viewport.hpp"
#include "replay/dataflow.hpp"

namespace klens {

/// A source file whose saves are replayed.
struct EditedFile {
    capture::SourceEdit edit;  ///< Its text is empty while the file is as it was extracted.
    std::vector<std::string> folders;
    std::vector<std::string> headers;
    std::string fault;
};

/// An open capture: what is looked at, what has been edited, and what came of that.
struct CaptureView {
    /// Throws Error. Earlier edits that lie in its sources' folder apply again.
    explicit CaptureView(const std::filesystem::path& file,
                         const std::vector<capture::Replacement>& replacements = {});

    std::filesystem::path path;
    std::shared_ptr<const capture::Recording> recording;
    std::vector<std::vector<std::optional<capture::Producer>>> producers;
    std::vector<capture::KernelSummary> kernels;

    bool is_shown = true;  ///< Otherwise the filters are.
    bool by_kernel = false;
    std::string search;
    std::vector<std::size_t> listed;  ///< The launches whose kernels match it.
    std::size_t selected = 0;
    bool wants_scroll = false;
    std::optional<std::size_t> argument;  ///< Unset: the launch's main one.
    ContentsView contents = ContentsView::After;
    bool as_numbers = false;
    std::uint64_t first_entry = 0;  ///< Of those numbers.
    Viewport viewport;
    Rect tile;
    ChosenLayouts layouts = std::make_shared<const LayoutMap>();

    std::map<std::filesystem::path, EditedFile> files;
    std::vector<capture::ValueEdit> values;
    bool edits_whole_kernel = false;
    bool replays_all = false;
    std::string device;  ///< As for `--device`.
    int reruns = 0;      ///< Raising it replays again.
    bool wants_stop = false;
    bool wants_export = false;

    std::map<std::size_t, std::shared_ptr<const Replayed>> replayed;
    std::map<std::size_t, std::string> verdicts;
    std::map<std::size_t, LaunchCard> cards;
    std::vector<std::size_t> wanted_cards;  ///< Those on screen. Panels fill this in anew for each frame.
    std::shared_ptr<const ShownContents> shown;
    std::optional<Clock::time_point> replaying_since;
    std::size_t replayed_up_to = 0;
    std::string fault;
    bool has_lost_kernel = false;  ///< That is a crash or a stop.
    std::string replay_device;
    std::vector<DeviceSummary> devices;

    /// There must be one.
    [[nodiscard]] const capture::RecordedLaunch& launch() const { return recording->launches.at(selected); }
    [[nodiscard]] std::shared_ptr<const Replayed> replay_of(std::size_t index) const;
    /// Null until it has been made.
    [[nodiscard]] const LaunchCard* card_of(std::size_t index) const;
    [[nodiscard]] CardRecipe recipe_for(std::size_t index) const {
        return {index, replay_of(index), layouts};
    }
    [[nodiscard]] capture::Edits edits() const;
    [[nodiscard]] std::set<std::filesystem::path> watched_files() const;
    /// Beside the capture, for its extracted sources and exported launches.
    [[nodiscard]] std::filesystem::path work_folder() const { return path.string() + ".src"; }
    /// Those of the selected launch's sources that are being followed.
    [[nodiscard]] std::vector<std::filesystem::path> files_of_launch() const;
    /// What keeps an edit or the selected launch from running; empty if nothing does.
    [[nodiscard]] std::string trouble() const;
    [[nodiscard]] std::string failure_text(const capture::Outcome& outcome) const;
    /// For example "run.klcap    12 launches by ffmpeg".
    [[nodiscard]] std::string summary() const;
    /// The command that runs the program with the selected kernel's edit.
    [[nodiscard]] std::string command_with_edit() const;

    /// From an earlier capture of the same name.
    void take_choices_of(const CaptureView& earlier);
    void select(std::size_t index);
    /// Through the listed launches.
    void step(std::ptrdiff_t by);
    /// To the next launch that differs or fails. False if there is none.
    bool go_to_difference();
    void step_argument(int direction);
    void set_search(std::string text);
    /// Writes the selected launch's sources, unless they are there, and follows them. Throws Error.
    void extract_sources();
    /// Reads the files that depend on those again.
    void reload(const std::set<std::filesystem::path>& saved);
    /// Of the selected launch.
    void set_value(std::size_t index, std::size_t offset, const std::string& bytes);
    void reset_values();
    /// For that argument in all launches of the selected one's kernel. Unset shows it as a list.
    void set_layout(std::size_t index, const std::optional<capture::PixelLayout>& layout);
    void forget_layout(std::size_t index);

private:
    std::vector<std::filesystem::path> follow_sources(const capture::Launch& of, bool only_existing);
    void read_edit(const std::filesystem::path& file, EditedFile& edited) const;
};

}  // namespace klens
