#pragma once

#include "syntax/instrumentation.hpp"

namespace klens::instrument {

/// A source with its own macros expanded, and no directive but some pragmas. OpenCL's macros stay, since
/// their values are the driver's.
struct Expanded {
    std::string text;
    /// By the offset at which each begins. What a macro makes has the line of its use.
    std::map<std::size_t, SourceLine> lines;
    std::string expression;  ///< The watched one, as the macros at its line make it.

    [[nodiscard]] const SourceLine& line_at(std::size_t offset) const {
        return std::prev(lines.upper_bound(offset))->second;
    }
    void insert(std::size_t offset, const std::string& more);
};

/// Throws Error.
Expanded expand_macros(const InstrumentRequest& request);

}  // namespace klens::instrument
