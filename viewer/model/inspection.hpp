#pragma once

#include "analysis/benchmark.hpp"
#include "device/report.hpp"
#include "sharing/sharing_check.hpp"

namespace klens {

enum class InspectorPage : std::uint8_t { Summary, Table, Formats, Sharing, Fastest };

/// A device, a platform or the GL renderer.
struct Subject {
    std::string name;
    Properties properties;
    Json json;
    std::optional<DeviceReport> device;
    bool is_saved = false;  ///< It comes from a file, and so cannot be measured.
};

/// Devices first, in the order of their indices.
std::vector<Subject> list_subjects(const std::vector<PlatformReport>& platforms, const Properties& gl);

/// What the inspector shows, and has been told so far.
struct Inspection {
    InspectorPage page = InspectorPage::Summary;
    std::vector<PlatformReport> platforms;

    std::vector<Subject> subjects;
    std::size_t subject = 0;
    std::optional<std::size_t> against;
    std::string search;
    bool only_differences = false;

    std::vector<SharingCheck> sharing;
    std::vector<DeviceBenchmark> ranking;
    std::string ranked;  ///< The chain and size that the ranking is for.
    bool checking_sharing = false;
    std::vector<DeviceSummary> unranked;  ///< The first is being timed.

    /// Lists the devices of a saved report, and compares with the first of the same type. Throws Error.
    void add_saved(const std::filesystem::path& file);

    /// Moves on to the next subject, or the next to compare it with.
    void cycle(bool compared);
    /// The properties that pass the search. There must be subjects.
    [[nodiscard]] std::vector<PropertyPair> rows() const;
};

}  // namespace klens
