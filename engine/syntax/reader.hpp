#pragma once

#include "syntax/requests.hpp"

// Reads OpenCL C with libclang, in a process of its own: a second LLVM user in a driver's process may clash
// with it, and no source can then crash or stall the caller. The process starts at the first call, and stays.
// Any thread may call these. They throw Error.
namespace klens {

/// `sought` gains the places that were tried, even if this fails.
std::string resolve_source(const SourceRequest& request, std::vector<std::string>& sought);

Outline outline_source(const OutlineRequest& request);

InstrumentedSource instrument_source(const InstrumentRequest& request);

/// A file of kernels/, as it was read when klens was built.
ReaderReply built_in_source(std::string_view name);

}  // namespace klens
