#include "replay/extraction.hpp"

#include <fmt/format.h>

#include <set>

#include "support/os.hpp"
#include "support/text.hpp"

namespace klens::capture {

std::string editable_source(std::string_view source) {
    std::vector<std::string> lines;
    for (const std::string_view line : lines_of(source)) {
        if (!line.starts_with("#line ")) lines.emplace_back(line);
    }
    return join(lines, "\n");
}

void write_unless_other(const std::filesystem::path& file, std::string_view content) {
    std::error_code failure;
    if (std::filesystem::exists(std::filesystem::symlink_status(file, failure))) {
        if (read_file(file) == content) return;
        throw Error(
            fmt::format("{} exists with other content, perhaps an edit; remove it, or choose another folder",
                        file.string()));
    }
    std::filesystem::create_directories(file.parent_path(), failure);
    if (failure)
        throw Error(
            fmt::format("cannot make the folder {}: {}", file.parent_path().string(), failure.message()));
    write_file(file, content);
}

std::vector<std::filesystem::path> extract_sources(const Recording& recording,
                                                   const std::filesystem::path& folder) {
    std::set<std::pair<Id, std::string>> seen;
    std::map<std::string, std::vector<std::string>> versions;  // The digests of each kernel's sources.
    std::vector<std::filesystem::path> files;
    std::string options;
    for (std::size_t index = 0; index < recording.launches.size(); ++index) {
        const RecordedLaunch& launch = recording.launches[index];
        const Build& build = recording.build_of(launch);
        if (build.units.empty() || !seen.emplace(launch.build, launch.kernel).second) continue;
        ProgramSources sources = sources_of(recording, build);
        std::swap(sources.units[0], sources.units[defining_unit(sources, launch.kernel)]);
        for (const auto& [text, unit_options] : sources.units) {
            std::vector<std::string>& known = versions[launch.kernel];
            const std::size_t version = std::ranges::find(known, digest(text)) - known.begin();
            const std::string name =
                launch.kernel + (version == 0 ? "" : fmt::format("-{}", version + 1)) + ".cl";
            options += fmt::format("{}, from launch {}: {}\n", name, index + 1, unit_options);
            if (version != known.size()) continue;
            known.push_back(digest(text));
            write_unless_other(files.emplace_back(folder / name), editable_source(text));
        }
    }
    if (files.empty())
        throw Error(fmt::format("{} holds no source{}", recording.name,
                                recording.opening.times_only ? ", since it was made with --times-only" : ""));
    write_unless_other(folder / "options.txt", options);
    return files;
}

}  // namespace klens::capture
