#include "replay/launch_debugger.hpp"

#include <fmt/format.h>

#include "device/program.hpp"
#include "format/building.hpp"

namespace klens::capture {

debug::Subject LaunchDebugger::subject_for(const DebuggedLaunch& wanted) {
    const Recording& recording = replayer_.recording();
    const RecordedLaunch& recorded = recording.launches.at(wanted.launch);
    const ProgramSources sources = wanted.edits.sources_for(recording, recorded);
    if (sources.units.empty())
        throw Error(fmt::format("the capture has no source of {} to debug", recorded.kernel));
    const std::size_t unit = defining_unit(sources, recorded.kernel);
    const HostSetup setup = setup_from(sources.units[unit].options);
    DeviceLaunch& prepared = launch_.emplace(replayer_.prepare(wanted.launch, wanted.edits));
    prepared.restore();

    debug::Subject subject{.name = prepared.name(),
                           .pass = recorded.kernel,
                           .source = setup.definitions() + placed_source(recording, recorded, wanted.edits),
                           .options = setup.options,
                           .parameters = prepared.parameters(),
                           .axes = recorded.global.size()};
    subject.file = kernel_file(subject.source, recorded.kernel);
    std::ranges::copy(recorded.global, subject.items.begin());
    std::ranges::copy(recorded.offset, subject.offset.begin());
    if (!recorded.local.empty())
        std::ranges::copy(recorded.local, subject.group.emplace(debug::Extent{1, 1, 1}).begin());

    LaunchInfo arguments = replayer_.describe(wanted.launch);
    if (wanted.argument && wanted.layout) arguments.at(*wanted.argument).layout = wanted.layout;
    std::vector<std::size_t> changed;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const argument::Memory* memory = recorded.memory(i);
        if (memory != nullptr && (arguments[i].is_written || recorded.changed(i))) changed.push_back(i);
        const std::optional<PixelLayout>& layout = arguments[i].layout;
        if (memory == nullptr || !layout || !layout->fits(memory->box.bytes()) ||
            (memory->image && memory->image->kind != CL_MEM_OBJECT_IMAGE2D))
            continue;
        subject.parameters[i].picture = {layout->size, layout->element.component(), layout->offset,
                                         layout->pitch, layout->pixel_bytes()};
        if (arguments[i].is_written && !(subject.target && subject.target == wanted.argument))
            subject.target = i;
    }
    subject.restore = [&prepared, changed] { prepared.restore(changed); };
    if (sources.units.size() > 1)
        subject.link = [context = replayer_.context(), sources, unit](const std::string& text,
                                                                      const std::string& options) {
            ProgramSources own = sources;
            own.units[unit] = {text, options};
            const BuildOutcome outcome = build_on(context, own);
            if (outcome.program == nullptr)
                throw BuildError("the debugger's copy does not build:\n" + outcome.log);
            return cl::Program(outcome.program);
        };
    return subject;
}

void LaunchDebugger::prepare(const DebuggedLaunch& wanted, const debug::Question& question) {
    prepared_.reset();
    examination_.reset();
    found_ = {};
    examination_ = std::make_unique<debug::Examination>(programs_, subject_for(wanted));
    const bool is_safe = question.faults ? examination_->find_faults(question, found_)
                                         : question.trusted || examination_->vet(found_);
    if (is_safe) {
        DeviceLaunch plain = replayer_.prepare(wanted.launch, wanted.edits);
        plain.run();
        Contents results = plain.outputs();
        for (std::size_t i = 0; i < results.size(); ++i) {
            if (results[i] != plain.inputs()[i])
                examination_->subject().parameters[i].result = std::move(results[i]);
        }
        if (question.faults || !question.trusted) examination_->compare_results(found_);
    }
    prepared_ = {wanted, question.faults};
}

debug::Answer LaunchDebugger::ask(const DebuggedLaunch& wanted, const debug::Question& question) {
    if (prepared_ != std::pair(wanted, question.faults)) prepare(wanted, question);
    debug::Answer answer = found_;
    debug::examine({&examination_, 1}, question.at ? examination_->size() : Size{}, question, answer);
    return answer;
}

}  // namespace klens::capture
