#include "debugger/stage_debugger.hpp"

#include <fmt/format.h>

#include "debugger/plan_subject.hpp"
#include "image/pixels.hpp"
#include "image/samples.hpp"
#include "support/text.hpp"

namespace klens::debug {
namespace {

/// Whether it is the last launch that `wanted` names, or with no name the last of its pass.
bool is_chosen(const Filter& filter, const Evaluation& evaluation, std::size_t position,
               const std::string& wanted) {
    const auto matches = [&](const ActivePass& launch) {
        return wanted.empty() ? launch.index == evaluation.passes[position].index
                              : launch.is_named(wanted, filter.passes[launch.index].name);
    };
    return matches(evaluation.passes[position]) &&
           std::ranges::none_of(std::span(evaluation.passes).subspan(position + 1), matches);
}

/// Thrown to end a run early.
struct Enough : std::exception {};

}  // namespace

void StageDebugger::forget() {
    prepared_.reset();
    launches_.clear();
}

void StageDebugger::take_over(const Plan& plan, const Segment& segment, const BoundLaunch& bound,
                              const std::function<void()>& launch, const Question& question) {
    const Context& context = programs_.context();
    const Filter& filter = *plan.stages_of(segment).front().filter;
    const bool is_last = segment.first_stage + 1 == plan.tasks[segment.task].chain.size();
    const Evaluation& evaluation = segment.stages.front();
    if (is_last) pass_names_.push_back(bound.launch.pass().name);
    if (is_last && question.pass.empty()) size_ = evaluation.result.size;
    const bool is_kept = is_last && (question.at || question.picture) &&
                         is_chosen(filter, evaluation, bound.launch.position, question.pass);
    const bool is_searched = question.faults && (!filter.is_built_in() || (is_last && !question.patience));
    const bool is_vetted = !question.trusted && (!filter.is_built_in() || is_kept);
    if (!is_kept && !is_searched && !is_vetted) return launch();

    auto examination = std::make_unique<Examination>(
        programs_, subject_from(context, bound, *kernels_->get(bound.launch.program)));
    Subject& subject = examination->subject();
    if (const std::optional<int> turn = evaluation.passes[bound.launch.position].turn;
        turn && !evaluation.passes[bound.launch.position].level)
        subject.pass = fmt::format("{}[{}]", bound.launch.pass().name, *turn);
    const bool is_safe =
        is_searched ? examination->find_faults(question, found_) : !is_vetted || examination->vet(found_);
    if (!is_safe && question.patience) throw Enough();
    if (is_safe || question.trusted) {
        launch();
        keep_plain_results(context, bound, subject);
        if (is_safe && (is_searched || is_vetted)) examination->compare_results(found_);
    } else {
        adopt_results(context, bound, subject);
    }
    if (is_kept) launches_.push_back(std::move(examination));
}

void StageDebugger::run_chain(const View& view, const Question& question) {
    forget();
    found_ = {};
    pass_names_.clear();
    Runner runner(kernels_);
    runner.load(*view.picture);
    try {
        runner.run(view.chain,
                   {.recompute = true,
                    .apart = true,
                    .moment = view.moment,
                    .interceptor = [&](const auto&... launch) { take_over(launch..., question); }});
    } catch (const Enough&) {
        return;
    }
    if (!question.at && !question.picture) return;
    if (pass_names_.empty())
        throw Error(fmt::format("{} launches no kernel with these settings", view.chain.back().filter->name));
    const std::set<std::string> names(pass_names_.begin(), pass_names_.end());
    if (launches_.empty())
        throw UsageError(fmt::format("there is no launch '{}'; the passes that run are {}", question.pass,
                                     join({names.begin(), names.end()})));
    if (!question.pass.empty() && question.at) size_ = launches_.back()->size();
}

Answer StageDebugger::ask(const View& view, const Question& question) {
    if (view.chain.empty()) throw UsageError("there is no filter to debug");
    Question preparation = question;
    preparation.at = question.at || question.picture ? std::optional(Pixel{}) : std::nullopt;
    preparation.picture.reset();
    if (prepared_ != std::pair(view, preparation)) run_chain(view, preparation);
    prepared_ = {view, preparation};
    Answer answer = found_;
    examine(launches_, size_, question, answer);
    return answer;
}

void report_faults(const Answer& answer, bool has_run, const CheckListener& listener) {
    using enum Finding::Outcome;
    for (const auto& fault : answer.faults) {
        const bool is_only_long = has_run && fault.check == Check::Hang;
        listener.found(is_only_long ? Finding{Check::Undefined, Skipped, too_long_text(fault)}
                                    : Finding{fault.check, Fault, fault.sentence, fault.place});
    }
    if (answer.faults.empty())
        listener.found({Check::Undefined, Passed,
                        "On the device, no line strays, reads unwritten local memory, makes NaN or does what "
                        "is undefined."});
}

void find_faults_on_charts(const Stage& stage, const Context& context, bool has_run,
                           const CheckListener& listener) {
    std::vector<Image> charts{test_chart({67, 41}), convert_depth(test_chart({128, 96}), Depth::F32)};
    std::ranges::fill(charts[1].bytes().last(charts[1].bytes().size() / 3), std::byte{0});
    const std::size_t always = charts.size();
    for (const Size size : {Size{512, 384}, {1, 1}, {3, 2}, {1, 37}, {37, 1}})
        charts.push_back(test_chart(size));

    StageDebugger debugger(std::make_shared<KernelCache>(context));
    Answer all;
    for (std::size_t i = 0; i < charts.size() && (i < always || (!has_run && all.faults.empty())); ++i) {
        const std::string where = fmt::format("on a {}x{} {} picture", charts[i].size().width,
                                              charts[i].size().height, depth_name(charts[i].depth()));
        listener.running("under the debugger " + where);
        for (Fault& fault :
             debugger.ask({std::make_shared<const Image>(charts[i]), {stage}}, {.faults = true}).faults) {
            fault.sentence.insert(fault.sentence.find(".\n"), ", " + where);
            all.add(std::move(fault));
        }
    }
    report_faults(all, has_run, listener);
}

}  // namespace klens::debug
