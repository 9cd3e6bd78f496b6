#pragma once

#include <array>
#include <variant>

#include "model/builds.hpp"
#include "model/drawers.hpp"
#include "model/file_dialog.hpp"
#include "model/inspection.hpp"
#include "model/playback.hpp"
#include "model/printed.hpp"
#include "model/study.hpp"
#include "model/timing_log.hpp"
#include "model/undo.hpp"
#include "model/viewport.hpp"

// Everything that the viewer shows, as plain data. Panels read and edit it; nothing here needs a window.
namespace klens {

struct Picture {
    std::filesystem::path path;  ///< Absolute, or a sample's name.
    std::shared_ptr<const Image> image;
    std::optional<Video> video;  ///< If it is a frame of one,
    std::int64_t frame = 0;      ///< and which.

    [[nodiscard]] std::string name() const { return path.filename().string(); }
    [[nodiscard]] bool is_sample() const { return !path.has_parent_path(); }
};

/// Of a video or camera, the first frame. Throws Error.
Picture load_picture(const std::filesystem::path& path);

/// Chains A and B.
using Chains = std::array<Chain, 2>;

/// What one side of a comparison shows.
struct Side {
    enum class Kind : std::uint8_t { Original, Result, Snapshot, File, OtherDevice, Build, Trial };

    Kind kind = Kind::Original;
    std::size_t index = 0;             ///< Which chain, snapshot, file, device, build or trial.
    std::optional<std::size_t> stage;  ///< Result: stop after this stage.

    bool operator==(const Side&) const = default;
};

inline constexpr std::array default_sides{Side{}, Side{Side::Kind::Result}};

struct Snapshot {
    Picture picture;
    Chain chain;
    std::optional<int> other_device;
};

enum class Mode : std::uint8_t { Flip, Wipe, SideBySide, Difference, Grid };
enum class Channel : std::uint8_t { All, Red, Green, Blue, Alpha };

inline constexpr std::array<std::string_view, 5> mode_names{"Flip", "Wipe", "Side by side", "Difference",
                                                            "Grid"};
inline constexpr std::array<std::string_view, 5> channel_names{"RGB", "R", "G", "B", "A"};

/// Variations of the selected stage: other filters in its place, or one parameter swept.
struct Grid {
    static constexpr int most_tiles = 9;

    std::vector<std::shared_ptr<const Filter>>
        filters;            ///< Empty until the user chooses; see grid_filters().
    std::string parameter;  ///< Empty, or one that the stage lacks: compare the filters.
    Range range;
    int count = 6;
};

inline constexpr double most_gain = 256;
inline constexpr double most_stops = 10;

/// How results are drawn. None of it changes them.
struct Display {
    Viewport viewport;
    double wipe = 0.5;  ///< As a share of the area's width.
    double gain = 8;    ///< Of the difference.
    double exposure_stops = 0;
    Channel channel = Channel::All;
    bool pixel_grid = true;
    bool flipped = false;  ///< The left side is shown in place of the right, while a key or button is held.
    Rect tile;             ///< The first tile as last laid out, for keys that zoom and pan.
};

struct Selection {
    std::size_t stage = 0;
    std::optional<std::size_t> parameter;

    bool operator==(const Selection&) const = default;
};

struct Notice {
    std::string text;
    bool is_error = false;
    bool lasts = false;  ///< Until it is replaced, instead of a few seconds.
    Clock::time_point since = Clock::now();
};

/// Things that the model cannot do itself. The application carries them out after each frame.
namespace intent {
struct UseFile {
    FilePurpose purpose;
    std::filesystem::path path;
};
struct StepFolder {
    int direction;
};
struct CopyText {
    std::string text;
};
struct CheckSharing {};
struct RankDevices {};
struct Quit {};
}  // namespace intent
using Intent = std::variant<intent::UseFile, intent::StepFolder, intent::CopyText, intent::CheckSharing,
                            intent::RankDevices, intent::Quit>;

struct Model {
    Model();

    // The user's work.
    Picture picture;
    std::vector<std::filesystem::path> playlist;  ///< Stepped through in place of the folder.
    Playback playback;
    Chains chains;
    std::size_t edited = 0;  ///< The chain in the editor.
    bool chain_b_begun = false;
    Selection selection;
    UndoHistory<Chains> history;
    std::vector<std::shared_ptr<const Filter>> library;  ///< The built-ins, then files opened so far.

    // What is compared, and how.
    Mode mode = Mode::Wipe;
    std::array<Side, 2> sides = default_sides;  ///< Left and right.
    std::vector<Snapshot> snapshots;
    std::vector<Picture> files;
    Grid grid;
    Display display;

    // Where it runs.
    std::string device;  ///< As for `--device`.
    TransportChoice transport = TransportChoice::Auto;
    bool apart = false;  ///< As in RunOptions.
    bool continuous = false;
    bool wants_rerun = false;

    // What is open.
    Drawer drawer = Drawer::Closed;
    bool inspector_open = false;
    bool help_open = false;
    bool wants_filter_list = false;
    bool wants_typing = false;  ///< Into the selected parameter's box.
    bool wants_worst_pixel = false;
    std::optional<FileDialog> dialog;
    std::filesystem::path last_folder;
    std::size_t side_for_file = 0;  ///< The side that a picture chosen for comparing goes to.
    Selection setting_for_file;     ///< The parameter that a chosen picture or table goes to.
    Notice notice;
    std::string warning;  ///< Lies over the picture until Escape or the next edit.
    std::vector<Intent> intents;

    // What came back.
    std::shared_ptr<const Frame> frame;
    std::optional<Clock::time_point> busy_since;
    std::optional<Progress> progress;
    TimingLog timings;
    std::vector<Build> builds;
    Study study;
    Printed printed;
    std::map<std::filesystem::path, std::string> file_faults;  ///< Why a saved file was not taken up.
    /// What saved files have included, even in versions that were not taken up.
    std::map<std::filesystem::path, std::vector<std::filesystem::path>> awaited_headers;
    std::map<int, double> copy_rates;  ///< Bytes a second, by device index.
    Inspection inspection;

    [[nodiscard]] Chain& chain() { return chains.at(edited); }
    [[nodiscard]] const Chain& chain() const { return chains.at(edited); }
    /// Null if the chain is empty.
    [[nodiscard]] Stage* selected_stage() {
        return selection.stage < chain().size() ? &chain()[selection.stage] : nullptr;
    }
    [[nodiscard]] const Stage* selected_stage() const {
        return selection.stage < chain().size() ? &chain()[selection.stage] : nullptr;
    }
    /// What is wrong with the files in use, or with the last frame; empty if nothing is.
    [[nodiscard]] std::string fault() const;
    /// The size that zoom and pan refer to: that of the last pane on screen.
    [[nodiscard]] Size shown_size() const;
};

}  // namespace klens
