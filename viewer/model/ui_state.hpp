#pragma once

#include <array>
#include <variant>

#include "analysis/metric.hpp"
#include "graph/chain.hpp"
#include "model/drawers.hpp"
#include "model/file_dialog.hpp"
#include "model/frame.hpp"
#include "model/playback.hpp"
#include "model/viewport.hpp"

namespace klens {

/// What one side of a comparison shows.
struct Side {
    enum class Kind : std::uint8_t { Original, Result, Snapshot, File, OtherDevice, Build, Trial };

    Kind kind = Kind::Original;
    std::size_t index = 0;         ///< Which chain, snapshot, file, device, build or trial.
    std::optional<StageId> stage;  ///< Result: show this stage's,
    std::string tap;               ///< or this picture inside it, as in Outlet.

    bool operator==(const Side&) const = default;
};

inline const std::array default_sides{Side{}, Side{Side::Kind::Result}};

enum class Mode : std::uint8_t { Flip, Wipe, SideBySide, Difference, Grid };
enum class Channel : std::uint8_t { All, Red, Green, Blue, Alpha };

inline constexpr std::array<std::string_view, 5> mode_names{"Flip", "Wipe", "Side by side", "Difference",
                                                            "Grid"};
inline constexpr std::array<std::string_view, 5> channel_names{"RGB", "R", "G", "B", "A"};

/// Variations of the selected stage: other filters in its place, or one parameter swept.
struct Grid {
    static constexpr int most_tiles = 9;

    std::vector<std::shared_ptr<const Filter>>
        filters;  ///< Empty until the user chooses; see grid_filters().
    /// What each filter was last set to, for while it is not the selected stage's.
    std::vector<Stage> settings;
    std::string parameter;  ///< Empty, or one that the stage lacks: compare the filters.
    Range range;
    int count = 6;
};

/// What results are measured against, and how settings are searched for.
struct Scoring {
    std::optional<Side> reference;
    std::optional<Rect> region;    ///< In the picture's pixels.
    bool choosing_region = false;  ///< The next drag in the picture sets it.
    Metric metric = Metric::Psnr;
    int budget_seconds = 30;  ///< For each filter; also for tuning.
    std::optional<Milliseconds> most_time;
    /// The parameters that a fit leaves as they are, by their filter's and their own name.
    std::set<std::pair<std::string, std::string>> held;
};

/// How the result is saved. Its name gives the format.
struct SaveChoice {
    std::optional<Depth> depth;  ///< Unset: the result's own.
    SaveOptions options;
};

/// A picture of a part of the window, to be taken once that is drawn in full.
struct Capture {
    std::string part;                           ///< Its landmark.
    std::optional<std::filesystem::path> file;  ///< Unset: for the clipboard.
};

inline constexpr double most_gain = 256;
inline constexpr double most_stops = 10;

/// How results are drawn. None of it changes them.
struct Display {
    Viewport viewport;
    std::optional<double> wipe;  ///< As a share of the area's width. See wipe_position().
    bool flip_map = false;       ///< The difference is FLIP's.
    double gain = 8;             ///< Of the difference.
    double exposure_stops = 0;
    Channel channel = Channel::All;
    /// For floats. Unset: for those inside a stage, and those that a filter has made of whole numbers.
    std::optional<bool> false_colour;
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
    std::shared_ptr<const Filter> awaited;  ///< It tells of a save, whose build may yet fail.
    bool is_of_save = false;                ///< One whose build has succeeded.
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
struct SaveCapture {
    std::shared_ptr<const Image> image;
    std::optional<std::filesystem::path> file;  ///< As in Capture.
};
struct OpenEditor {
    SourceLine place;
};
struct CheckSharing {};
struct RankDevices {};
struct StopKernel {};
struct StopExport {};
/// Also what has crashed or been stopped.
struct RunAgain {};
struct Quit {};
}  // namespace intent
using Intent = std::variant<intent::UseFile, intent::StepFolder, intent::CopyText, intent::SaveCapture,
                            intent::OpenEditor, intent::CheckSharing, intent::RankDevices, intent::StopKernel,
                            intent::StopExport, intent::RunAgain, intent::Quit>;

/// How the document is looked at. Undo and presets know nothing of it.
struct UiState {
    // The editor.
    std::size_t edited = 0;  ///< Which chain.
    bool chain_b_begun = false;
    Selection selection;
    std::set<StageId> collapsed;
    Playback playback;

    // What is compared, and how.
    Mode mode = Mode::Wipe;
    std::array<Side, 2> sides = default_sides;  ///< Left and right.
    Grid grid;
    Display display;
    Scoring scoring;

    // Where it runs.
    LinkChoice link;
    bool apart = false;  ///< As in RunOptions.
    bool continuous = false;
    bool wants_rerun = false;

    // What is open.
    PanelLayout panels;
    bool shows_code_changes = false;  ///< In the Code panel.
    std::size_t shown_array = 0;      ///< In the Arrays panel,
    bool plots_points = false;        ///< which may plot an entry's second number against its first.
    bool inspector_open = false;
    bool help_open = false;
    bool wants_filter_list = false;
    bool wants_typing = false;  ///< Into the selected parameter's box.
    bool wants_worst_pixel = false;
    std::optional<FileDialog> dialog;
    std::filesystem::path last_folder;
    std::vector<std::filesystem::path> recent_pictures;  ///< These two have the newest first.
    std::vector<std::filesystem::path> recent_presets;
    SaveChoice saving;
    std::string part_for_file;  ///< What the dialog saves a picture of.
    std::optional<Capture> capture;
    std::size_t side_for_file = 0;  ///< The side that a picture chosen for comparing goes to.
    Selection setting_for_file;     ///< The parameter that a chosen picture or table goes to.
    Notice notice;
    std::vector<Intent> intents;
};

}  // namespace klens
