#pragma once

#include "debugger/examination.hpp"
#include "pipeline/runner.hpp"

namespace klens::debug {

/// Answers questions about the last stage of a chain. It keeps that stage's launches, with their memory, so
/// that another pixel costs only its own work-group.
class StageDebugger {
public:
    explicit StageDebugger(const std::shared_ptr<KernelCache>& kernels)
        : kernels_(kernels), programs_(kernels->context()) {}

    /// Faults are sought in the users' earlier stages too. Throws Error or Cancelled.
    Answer ask(const View& view, const Question& question);
    /// Frees the launches' memory.
    void forget();

private:
    void run_chain(const View& view, const Question& question);
    void take_over(const Plan& plan, const Segment& segment, const BoundLaunch& bound,
                   const std::function<void()>& launch, const Question& question);

    std::shared_ptr<KernelCache> kernels_;
    Programs programs_;
    std::optional<std::pair<View, Question>> prepared_;
    std::vector<std::unique_ptr<Examination>> launches_;
    std::vector<std::string> pass_names_;
    Size size_;
    Answer found_;  ///< While the chain ran.
};

/// For `klens check`: the faults that show on its test charts. `has_run` says that the plain kernel has come
/// through those.
void find_faults_on_charts(const Stage& stage, const Context& context, bool has_run,
                           const CheckListener& listener);
/// Hands an answer's faults on, or says that there are none.
void report_faults(const Answer& answer, bool has_run, const CheckListener& listener);

}  // namespace klens::debug
