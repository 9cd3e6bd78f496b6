#pragma once

#include "format/records.hpp"
#include "support/time.hpp"

// What to replay, and what came of it.
namespace klens::capture {

class Recording;
struct ProgramSources;
struct Replacement;

/// By argument: the bytes of a value or of memory. Empty for the others.
using Contents = std::vector<std::string>;

struct SourceEdit {
    std::string kernel;               ///< Every launch of a kernel of this name gets it,
    std::optional<Content> original;  ///< or else every launch of a program that has this source.
    std::string text;                 ///< With its includes resolved.

    bool operator==(const SourceEdit&) const = default;
};

struct ValueEdit {
    std::size_t launch = 0;
    bool whole_kernel = false;  ///< It is for every launch of that one's kernel and program.
    std::size_t argument = 0;
    std::size_t offset = 0;
    std::string bytes;

    [[nodiscard]] bool applies_to(const Recording& recording, std::size_t index) const;
    bool operator==(const ValueEdit&) const = default;
};

struct Edits {
    std::vector<SourceEdit> sources;
    std::vector<ValueEdit> values;

    [[nodiscard]] bool change_source_of(const Recording& recording, const Launch& launch) const;
    [[nodiscard]] bool change_values_of(const Recording& recording, std::size_t launch) const;
    [[nodiscard]] ProgramSources sources_for(const Recording& recording, const Launch& launch) const;
    /// To the contents of that argument of that launch.
    void apply_values(const Recording& recording, std::size_t launch, std::size_t argument,
                      std::string& bytes) const;
    bool operator==(const Edits&) const = default;
};

/// Where that kernel's includes were sought. Both throw UsageError if the capture has no launch of it.
std::vector<std::string> folders_of(const Recording& recording, const std::string& kernel);
SourceEdit edit_from(const Recording& recording, const Replacement& replacement);

struct ReplayOptions {
    Edits edits;
    std::optional<double> tolerance;  ///< As for compare_contents().
    /// Only the launches that are edited, or get what an edit has changed.
    bool only_changes = false;
    bool keeps_contents = false;
};

/// How one argument's contents differ from the recording's.
struct Mismatch {
    std::string argument;
    std::size_t numbers = 0;   ///< That differ by more than was tolerated.
    double largest = 0;        ///< Infinite if one side is not a number.
    std::uint64_t offset = 0;  ///< Of the first, in bytes.
    std::string text;          ///< For example "'dst' differs first at pixel (3, 7): 12 instead of 13".
};

struct Outcome {
    enum class Status : std::uint8_t {
        Matches,
        Differs,
        Failed,     ///< It does not build, or the device refuses it.
        Skipped,    ///< The capture lacks something that it needs.
        Unchecked,  ///< It ran, but the capture has no result of it.
    };

    std::size_t launch = 0;
    Status status = Status::Matches;
    Milliseconds time{};
    bool edited = false;
    bool downstream = false;  ///< An edit has changed its inputs.
    bool repeatable = true;   ///< Otherwise runs from the same inputs gave different results.
    std::vector<Mismatch> mismatches;
    std::string text;  ///< A phrase, unless it matches.
    /// With ReplayOptions::keeps_contents, the memory that is not as it was recorded.
    Contents before;
    Contents after;

    [[nodiscard]] bool has_gone_wrong() const {
        return status == Status::Differs || status == Status::Failed;
    }
};

}  // namespace klens::capture
