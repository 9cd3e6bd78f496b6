#pragma once

#include "debugger/answer.hpp"
#include "flags.hpp"

// After a kernel has crashed or timed out, the debugger looks for the line.
namespace klens {

/// It is called in a new worker.
using Diagnosis = std::function<debug::Answer(const KernelFailure&, const debug::Question&)>;

/// As DeviceFlags::in_worker(), with what `diagnosis` finds added to such a failure's message.
void in_diagnosed_worker(DeviceFlags& device, const std::optional<TimeLimit>& limit,
                         const std::function<void()>& command, const Diagnosis& diagnosis);

/// Of that chain on that picture. If it cannot be read again, as from a pipe, a test chart takes its place.
Diagnosis chain_diagnosis(const DeviceFlags& device, const ChainFlags& chain, const std::string& input);
/// Of the launch that failed.
Diagnosis capture_diagnosis(const DeviceFlags& device, const std::string& file,
                            const std::vector<std::string>& replacements);

}  // namespace klens
