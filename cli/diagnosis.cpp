#include "diagnosis.hpp"

#include <fmt/format.h>

#include "debugger/stage_debugger.hpp"
#include "image/samples.hpp"
#include "recording_flags.hpp"
#include "replay/launch_debugger.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

Image picture_or_chart(const std::string& input) {
    try {
        if (is_sample(input) || std::filesystem::is_regular_file(input)) return load_image(input);
    } catch (const Error&) {
        // It is a stream of frames.
    }
    return test_chart({640, 360});
}

}  // namespace

void in_diagnosed_worker(DeviceFlags& device, const std::optional<TimeLimit>& limit,
                         const std::function<void()>& command, const Diagnosis& diagnosis) {
    try {
        device.in_worker(limit, command);
    } catch (const KernelFailure& failure) {
        const std::string_view whole = failure.what();
        const std::string start(whole.substr(0, whole.find(". Look for")));
        try {
            // A worker's only way to hand text back is to fail with it.
            device.in_worker(TimeLimit{std::chrono::seconds(10)}, [&] {
                if (std::freopen("/dev/null", "w", stdout) == nullptr ||
                    std::freopen("/dev/null", "w", stderr) == nullptr)
                    return;
                throw Error(debug::with_causes(
                    failure.what(),
                    diagnosis(failure, {.faults = true, .patience = std::chrono::seconds(2)})));
            });
        } catch (const Error& diagnosed) {
            if (dynamic_cast<const KernelFailure*>(&diagnosed) == nullptr &&
                std::string_view(diagnosed.what()).starts_with(start))
                throw;
        }
        throw;
    }
}

Diagnosis chain_diagnosis(const DeviceFlags& device, const ChainFlags& chain, const std::string& input) {
    return [&device, &chain, input](const KernelFailure& failure, const debug::Question& question) {
        const View view{std::make_shared<const Image>(picture_or_chart(failure.input.value_or(input))),
                        at_frame(applied_stages(chain.read()), {})};
        return debug::StageDebugger(std::make_shared<KernelCache>(device.open())).ask(view, question);
    };
}

Diagnosis capture_diagnosis(const DeviceFlags& device, const std::string& file,
                            const std::vector<std::string>& replacements) {
    return [&device, file, replacements](const KernelFailure& failure, const debug::Question& question) {
        // Its file is the likes of "launch 12".
        const OpenCapture opened =
            LaunchFlags{std::string(words_of(failure.kernel.file, " ").at(1)), replacements}.open(file);
        capture::Replayer replayer = opened.replayer(device);
        return capture::LaunchDebugger(replayer).ask({opened.launches.at(0), opened.edits}, question);
    };
}

}  // namespace klens
