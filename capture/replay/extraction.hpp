#pragma once

#include "format/sources.hpp"
#include "replay/comparison.hpp"

// From a capture to ordinary files. These throw Error, and replace no file that has other content.
namespace klens::capture {

/// Without its #line directives, so that a compiler names the lines of the file that it is saved as.
std::string editable_source(std::string_view source);

/// Does nothing if the file already has that content.
void write_unless_other(const std::filesystem::path& file, std::string_view content);

/// KERNEL.cl for each kernel, and options.txt. Returns the sources' files.
std::vector<std::filesystem::path> extract_sources(const Recording& recording,
                                                   const std::filesystem::path& folder);

struct ExportedLaunch {
    std::filesystem::path launch_file;
    std::string picture;  ///< To run it on.
};

/// A launch file, with its source and the contents of its memory, that gives the launch's results.
ExportedLaunch export_launch(const Recording& recording, std::size_t launch, const Edits& edits,
                             const LaunchInfo& arguments, const std::filesystem::path& folder);

}  // namespace klens::capture
