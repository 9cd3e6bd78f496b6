#pragma once

#include <array>
#include <variant>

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
    std::optional<StageId> stage;  ///< Result: stop after this stage.

    bool operator==(const Side&) const = default;
};

inline constexpr std::array default_sides{Side{}, Side{Side::Kind::Result}};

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
struct StopKernel {};
/// Also what has crashed or been stopped.
struct RunAgain {};
struct Quit {};
}  // namespace intent
using Intent = std::variant<intent::UseFile, intent::StepFolder, intent::CopyText, intent::CheckSharing,
                            intent::RankDevices, intent::StopKernel, intent::RunAgain, intent::Quit>;

/// How the document is looked at. Undo and presets know nothing of it.
struct UiState {
    // The editor.
    std::size_t edited = 0;  ///< Which chain.
    bool chain_b_begun = false;
    Selection selection;
    Playback playback;

    // What is compared, and how.
    Mode mode = Mode::Wipe;
    std::array<Side, 2> sides = default_sides;  ///< Left and right.
    Grid grid;
    Display display;

    // Where it runs.
    LinkChoice link;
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
    std::vector<Intent> intents;
};

}  // namespace klens
