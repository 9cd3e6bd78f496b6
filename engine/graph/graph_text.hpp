#pragma once

#include "graph/chain.hpp"

// Graphs as FFmpeg writes them. docs/graphs.md has the syntax.
namespace klens {

/// As in "[in]gaussian[soft];[in][soft]blend". Each filter is a SPEC or a preset. Throws UsageError, naming
/// the stage.
Chain parse_graph(std::string_view text, const HostSetup& given = {},
                  BrokenFiles broken = BrokenFiles::Refuse);

/// The other way, for stages that are not bypassed. With `bare_names` it is for people, and files have no
/// folders.
std::string format_graph(const Chain& chain, bool bare_names = false);

}  // namespace klens
