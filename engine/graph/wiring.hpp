#pragma once

#include "graph/chain.hpp"

// The edges between stages. A wire is the text "in", a stage's label, or LABEL.PASS[.OUTPUT] for a picture
// inside that stage. docs/graphs.md is the manual.
namespace klens {

inline constexpr std::string_view input_label = "in";

/// A picture that a wire can start from.
struct Outlet {
    std::optional<std::size_t> stage;  ///< Unset for the chain's input.
    std::string tap;  ///< PASS[.OUTPUT], or a picture's or buffer's name. Empty for the result.

    bool operator==(const Outlet&) const = default;
};

/// Whether it is more than a straight chain.
bool is_graph(std::span<const Stage> chain);

/// For messages: its number, its filter and its label, as in "stage 2 (gaussian[soft])".
std::string stage_title(std::span<const Stage> chain, std::size_t index);

bool is_label(std::string_view text);

/// Unset if no stage has the wire's label.
std::optional<Outlet> find_outlet(std::span<const Stage> chain, std::string_view wire);
/// What feeds a stage's input, or its side input `port`. Unset for a side input with no wire or with a file
/// of its own, and for a loose wire.
std::optional<Outlet> find_source(std::span<const Stage> chain, std::size_t index,
                                  const std::string& port = "");
/// Whether a side input with no wire would read the chain's picture, and not a file or the last frame.
bool reads_original(const Stage& stage, const std::string& port);
/// Throws UsageError, naming the stage, unless each wire starts before its end.
void check_wires(std::span<const Stage> chain);
Outlet result_of(std::span<const Stage> chain);

/// The wire that starts there. The stage gets a label if it has none.
std::string wire_from(Chain& chain, const Outlet& outlet);

/// With a wire to each stage's input, and its result marked, so that the order no longer matters.
Chain with_all_wires(Chain chain);
/// The other way: without the wires and labels that its order makes needless.
Chain with_fewest_wires(Chain chain);

/// Orders stages that have all their wires so that each follows its sources, with as few moves as that takes.
/// Throws UsageError, naming the stages, for a cycle or a missing label.
Chain in_running_order(Chain chain);

/// The chain with that as its result.
Chain showing(Chain chain, const Outlet& outlet);
/// With `port` of that stage fed from `from`, or with its wire cut. Throws as in_running_order().
Chain rewired(Chain chain, std::size_t index, const std::string& port, const std::optional<Outlet>& from);
/// What read the stage reads its input instead.
Chain without_stage(Chain chain, std::size_t index);

/// Readies a chain to stand in another: `input` is the wire that feeds it, and it takes no label of `taken`,
/// which gains its own. It has all its wires then, and none of its stages is marked. Returns the wire from
/// its result.
std::string embed_chain(Chain& inner, const std::string& input, std::set<std::string>& taken);
/// `more` filters the result of `chain`, as if that were its picture.
Chain followed_by(Chain chain, Chain more);
/// One stage, whose side inputs still default to the whole chain's picture.
Chain followed_by(Chain chain, Stage stage);

/// Reads STAGE[.PASS[.OUTPUT]], where STAGE is a label, a filter's name or a number from 1. Throws
/// UsageError.
Outlet parse_outlet(std::span<const Stage> chain, std::string_view text);

/// Whether each stage leads to the result.
std::vector<bool> stages_in_use(std::span<const Stage> chain);

}  // namespace klens
