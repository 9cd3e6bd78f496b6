#include "replay/placed_source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "device/build_log.hpp"
#include "format/sources.hpp"

namespace klens::capture {

std::string placed_source(const Recording& recording, const RecordedLaunch& launch, const Edits& edits) {
    const ProgramSources sources = edits.sources_for(recording, launch);
    if (sources.units.empty()) return "";
    return fmt::format("#line 1 \"{}.cl\"\n{}\n", launch.kernel,
                       sources.units[defining_unit(sources, launch.kernel)].text);
}

std::string kernel_file(std::string_view source, const std::string& kernel) {
    const std::vector<std::string> files = files_in(source);
    const auto found = std::ranges::find_if(files, [&](const std::string& file) {
        return file_in_source(source, file).find(kernel) != std::string::npos;
    });
    return found != files.end() ? *found : kernel + ".cl";
}

}  // namespace klens::capture
