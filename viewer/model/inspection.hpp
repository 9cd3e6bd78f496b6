#pragma once

#include "analysis/benchmark.hpp"
#include "device/report.hpp"
#include "sharing/sharing_check.hpp"

namespace klens {

enum class InspectorPage : std::uint8_t { Table, Sharing, Fastest };

/// A device, a platform or the GL renderer.
struct Subject {
    std::string name;
    Properties properties;
    Json json;
};

/// Devices first, in the order of their indices.
std::vector<Subject> list_subjects(const std::vector<PlatformReport>& platforms, const Properties& gl);

/// What the inspector shows, and has been told so far.
struct Inspection {
    InspectorPage page = InspectorPage::Table;

    std::vector<Subject> subjects;
    std::size_t subject = 0;
    std::optional<std::size_t> against;
    std::string search;
    bool only_differences = false;

    std::vector<SharingCheck> sharing;
    std::vector<DeviceBenchmark> ranking;
    std::string ranked;  ///< The chain and size that the ranking is for.
    bool checking_sharing = false;
    bool ranking_devices = false;

    /// Moves on to the next subject, or the next to compare it with.
    void cycle(bool compared);
    /// The properties that pass the search. There must be subjects.
    [[nodiscard]] std::vector<PropertyPair> rows() const;
};

}  // namespace klens
