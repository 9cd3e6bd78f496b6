#pragma once

#include "format/recording.hpp"
#include "replay/outcome.hpp"

namespace klens::capture {

/// The source of the launch's kernel as the debugger sees it, with #line directives. Unless it has been
/// edited, its file is KERNEL.cl. It is empty if the capture has only a binary.
std::string placed_source(const Recording& recording, const RecordedLaunch& launch, const Edits& edits);
/// Which file of that names the kernel.
std::string kernel_file(std::string_view source, const std::string& kernel);

}  // namespace klens::capture
