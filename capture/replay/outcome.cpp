#include "replay/outcome.hpp"

#include <fmt/format.h>

#include <set>

#include "format/sources.hpp"
#include "klens/error.hpp"
#include "support/text.hpp"

namespace klens::capture {

bool ValueEdit::applies_to(const Recording& recording, std::size_t index) const {
    const RecordedLaunch& edited = recording.launches.at(launch);
    const RecordedLaunch& other = recording.launches.at(index);
    return launch == index || (whole_kernel && edited.build == other.build && edited.kernel == other.kernel);
}

bool Edits::change_source_of(const Recording& recording, const Launch& launch) const {
    return std::ranges::any_of(sources, [&](const SourceEdit& edit) {
        return edit.original
                   ? std::ranges::count(recording.build_of(launch).units, *edit.original, &Unit::source) != 0
                   : edit.kernel == launch.kernel;
    });
}

bool Edits::change_values_of(const Recording& recording, std::size_t launch) const {
    return std::ranges::any_of(values,
                               [&](const ValueEdit& edit) { return edit.applies_to(recording, launch); });
}

ProgramSources Edits::sources_for(const Recording& recording, const Launch& launch) const {
    const Build& build = recording.build_of(launch);
    ProgramSources program = sources_of(recording, build);
    for (const SourceEdit& edit : sources) {
        if (!edit.original && edit.kernel == launch.kernel) replace_kernel(program, edit.kernel, edit.text);
        for (std::size_t i = 0; i < build.units.size(); ++i) {
            if (edit.original == build.units[i].source) program.units[i].text = edit.text;
        }
    }
    return program;
}

void Edits::apply_values(const Recording& recording, std::size_t launch, std::size_t argument,
                         std::string& bytes) const {
    for (const ValueEdit& edit : values) {
        if (edit.argument == argument && edit.applies_to(recording, launch) &&
            edit.offset + edit.bytes.size() <= bytes.size())
            bytes.replace(edit.offset, edit.bytes.size(), edit.bytes);
    }
}

std::vector<std::string> folders_of(const Recording& recording, const std::string& kernel) {
    std::set<std::string> kernels;
    std::set<Id> builds;
    for (const RecordedLaunch& launch : recording.launches) {
        kernels.insert(launch.kernel);
        if (launch.kernel == kernel) builds.insert(launch.build);
    }
    if (builds.empty())
        throw UsageError(fmt::format("{} has no launch of '{}' to replace; its kernels are {}",
                                     recording.name, kernel,
                                     kernels.empty() ? "none" : join({kernels.begin(), kernels.end()})));
    std::vector<std::string> folders;
    for (const Id build : builds) {
        for (const Unit& unit : recording.builds.at(build).units)
            std::ranges::copy(unit.folders, std::back_inserter(folders));
    }
    return folders;
}

SourceEdit edit_from(const Recording& recording, const Replacement& replacement) {
    return {replacement.kernel, {}, replacement.resolved(folders_of(recording, replacement.kernel))};
}

}  // namespace klens::capture
