#pragma once

#include <functional>

#include "format/building.hpp"
#include "format/sources.hpp"
#include "replay/changes.hpp"
#include "replay/comparison.hpp"
#include "replay/device_launch.hpp"

namespace klens::capture {

/// `wanted` is as for `--device`. Among those, the device that the capture was made on, or else the fastest.
Device replay_device(const Recording& recording, std::string_view wanted, const ContextOptions& options);

BuildOutcome build_on(const Context& context, const ProgramSources& sources);

/// Runs a capture's launches on one device. Each starts from its own recorded inputs, so that one difference
/// does not spread to all later launches; only what an edit changes is passed on.
class Replayer {
public:
    Replayer(std::shared_ptr<const Recording> recording, Context context);

    /// In order. Throws Error if the capture is damaged or the device is lost.
    void replay(const ReplayOptions& options, const std::function<void(Outcome&)>& report);

    /// From its recorded inputs. Throws Error, or BuildError with the compiler's log.
    DeviceLaunch prepare(std::size_t launch, const Edits& edits, bool guarded = false);
    /// Of the arguments that it has written, here or in the recording.
    std::vector<Mismatch> compare(std::size_t launch, const Contents& inputs, const Contents& outputs,
                                  const Contents& expected, std::optional<double> tolerance);

    [[nodiscard]] const Recording& recording() const { return *recording_; }
    [[nodiscard]] const Context& context() const { return context_; }
    [[nodiscard]] LaunchInfo describe(std::size_t launch) {
        return signatures_.describe(recording_->launches.at(launch));
    }
    /// Empty where the capture has none.
    [[nodiscard]] Contents recorded_outputs(std::size_t launch) const;

private:
    [[nodiscard]] Contents recorded_inputs(std::size_t launch) const;
    DeviceLaunch prepare(std::size_t launch, const Edits& edits, Contents inputs, bool guarded);
    cl::Program program_for(const RecordedLaunch& launch, const Edits& edits, const KernelName& name);
    [[nodiscard]] cl::Program recorded_binary(const Build& build) const;
    std::optional<Outcome> replay_one(std::size_t index, const ReplayOptions& options, Changes& changes);
    void judge(Outcome& outcome, DeviceLaunch& prepared, const Contents& expected,
               const ReplayOptions& options, Changes& changes);

    /// The program, or why it does not build.
    using Built = std::variant<cl::Program, std::string>;

    std::shared_ptr<const Recording> recording_;
    Context context_;
    Signatures signatures_;
    std::map<Id, Built> recorded_programs_;
    std::map<std::string, Built> edited_programs_;  ///< By the digest of their sources and options.
};

}  // namespace klens::capture
