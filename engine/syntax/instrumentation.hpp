#pragma once

#include "syntax/outline.hpp"

// A copy of a kernel that reports on itself. reader/instrument/ makes it, and kernels/include/klens_debug.h
// is what it calls.
namespace klens {

/// By name, with their text. Unset for one that is not defined.
using Macros = std::map<std::string, std::optional<std::string>>;

struct SourceLine {
    std::string file;
    int line = 0;

    /// With no folder, as in "mine.cl:12".
    [[nodiscard]] std::string text() const {
        return file.substr(file.find_last_of('/') + 1) + ':' + std::to_string(line);
    }
    bool operator==(const SourceLine&) const = default;
    bool operator<(const SourceLine& other) const {
        return file != other.file ? file < other.file : line < other.line;
    }
};

/// Whatever its purpose, the copy keeps inside its memory and leaves a loop that does not end.
struct Instrumentation {
    enum class Purpose : std::uint8_t {
        Trace,     ///< One work-item's values, and which work-item writes each pixel.
        Faults,    ///< NaN, unwritten local memory, and what is undefined.
        Barriers,  ///< Counts the arrivals at each barrier, and waits at none.
        Watch,     ///< For each pixel: the value of `expression` after `line`,
        Count,     ///< how often that line ran,
        Branches,  ///< or a hash of the branches taken; on that line, if there is one.
    };

    Purpose purpose = Purpose::Trace;
    SourceLine line;
    std::string expression;

    [[nodiscard]] bool makes_picture() const { return purpose >= Purpose::Watch; }
    bool operator==(const Instrumentation&) const = default;
};

struct InstrumentRequest {
    std::string source;  ///< With its includes resolved.
    std::vector<std::string> options;
    Macros device;
    std::string kernel;
    Instrumentation wanted;
};

/// A place at which the copy reports.
struct Site {
    enum class Kind : std::uint8_t {
        Statement,
        Value,      ///< `text` is its name.
        Pointer,    ///< Likewise.
        Call,       ///< Of klens.h, which reports under this site. `text` names its first argument.
        PixelTurn,  ///< A turn begins, or the last ends, of a loop that may write pixels.
        Check,      ///< `text` is the operation, or what would be undefined.
    };

    struct Operand {
        std::string text;
        NumberType type;
    };

    Kind kind = Kind::Statement;
    SourceLine place;
    int last_line = 0;
    std::string function;
    std::string text;
    Record record;
    std::vector<Operand> operands;
};

/// A kernel's argument, or a variable that something points into.
struct NamedArray {
    std::string name;
    std::size_t entry_bytes = 1;
    bool is_global = false;
};

struct InstrumentedSource {
    /// To follow klens_debug.h. Its kernel takes that header's three buffers after its own arguments. It is
    /// empty if there is nothing to find: no barrier under a condition, or no code on the line.
    std::string text;
    std::vector<Site> sites;
    std::vector<NamedArray> arrays;     ///< The kernel's arguments come first.
    std::size_t local_bytes = 0;        ///< Of the kernel's own local variables.
    std::vector<std::size_t> barriers;  ///< Their sites.
    bool has_lanes = false;             ///< It is in klens.h's CPU form.
};

}  // namespace klens
