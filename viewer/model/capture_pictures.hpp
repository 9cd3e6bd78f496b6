#pragma once

#include "format/sources.hpp"
#include "replay/comparison.hpp"

// What the viewer shows of a captured launch. Making it takes time, so that is done on another thread.
namespace klens {

/// By program, kernel and argument. Unset: a list.
using LayoutMap =
    std::map<std::tuple<capture::Id, std::string, std::size_t>, std::optional<capture::PixelLayout>>;
using ChosenLayouts = std::shared_ptr<const LayoutMap>;

struct Replayed {
    capture::Outcome outcome;
    bool has_contents =
        true;            ///< Beyond a limit they are dropped, and replayed again when they are looked at.
    int generation = 0;  ///< Of the replay that it came from.
};

/// All that a card depends on.
struct CardRecipe {
    std::size_t launch = 0;
    std::shared_ptr<const Replayed> replayed;
    ChosenLayouts layouts;

    bool operator==(const CardRecipe&) const = default;
};

struct LaunchCard {
    CardRecipe recipe;
    capture::LaunchInfo arguments;
    std::vector<std::string> settings;         ///< The recorded bytes of those that are controls.
    std::optional<std::size_t> main_argument;  ///< The memory that it most likely is for.
    std::shared_ptr<const Image> thumbnail;
};

LaunchCard make_card(const CardRecipe& recipe, const capture::Recording& recording,
                     capture::Signatures& signatures);

enum class ContentsView : std::uint8_t {
    Before,
    After,
    Recorded,    ///< After, as it was recorded.
    Difference,  ///< From that, or where they are the same, from before.
};

inline constexpr std::array<std::string_view, 4> contents_view_names{"Before", "After", "Recorded",
                                                                     "Difference"};

struct ContentsRecipe {
    CardRecipe card;
    std::size_t argument = 0;
    ContentsView view = ContentsView::After;

    bool operator==(const ContentsRecipe&) const = default;
};

/// One argument's contents.
struct ShownContents {
    ContentsRecipe recipe;
    capture::ArgumentInfo info;
    std::string before;
    std::string after;     ///< Empty if the launch has no result.
    std::string recorded;  ///< Empty unless it differs from `after`.
    std::shared_ptr<const Image> picture;
    std::string caption;
    std::string legend;
};

/// Throws Error if the capture is damaged.
ShownContents make_contents(const ContentsRecipe& recipe, const capture::ArgumentInfo& info,
                            const capture::Recording& recording);

/// A picture of the debugger's, as if it were an argument.
ShownContents watched_contents(const Image& values, const std::string& title);

/// `layout` with rows that follow each other closely, and as many as fit.
capture::PixelLayout tightly_filling(capture::PixelLayout layout, std::uint64_t bytes);

}  // namespace klens
