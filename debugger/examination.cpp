#include "debugger/examination.hpp"

#include <fmt/format.h>

#include <cmath>

#include "device/build_log.hpp"
#include "executor/run_control.hpp"
#include "image/pixels.hpp"
#include "support/text.hpp"

namespace klens::debug {
namespace {

using Purpose = Instrumentation::Purpose;

constexpr std::string_view change_note = "The debugger's code changes";

/// How an instrumented kernel's pixels differ from the plain one's.
struct Change {
    std::size_t pixels = 0;
    double largest = 0;  ///< Of floats, as a share of their size if that is above 1.

    /// One plane's bytes of a pixel. Returns whether they differ.
    bool add(const Geometry& picture, std::string_view own, std::string_view plain) {
        if (own == plain) return false;
        const std::vector<double> ours = decode_records(Record(picture.element), own);
        const std::vector<double> theirs = decode_records(Record(picture.element), plain);
        bool differs = false;
        for (std::size_t i = 0; i < ours.size(); ++i) {
            if (ours[i] == theirs[i] || (std::isnan(ours[i]) && std::isnan(theirs[i]))) continue;
            const double unit = picture.element.scalar == Scalar::Float
                                    ? std::max(std::abs(theirs[i]), 1.0)
                                    : std::exp2(8 * picture.element.bytes) - 1;
            const double apart = std::abs(ours[i] - theirs[i]) / unit;
            largest = std::max(largest, std::isfinite(apart) ? apart : 1);
            differs = true;
        }
        return differs;
    }

    void report(const std::string& what, Answer& answer) const {
        answer.largest_change = std::max(answer.largest_change.value_or(0), largest);
        // One sentence is enough, though a loop may have many launches.
        std::erase_if(answer.notes, [&](const std::string& note) {
            return note.starts_with(change_note) && largest == answer.largest_change;
        });
        if (largest < answer.largest_change) return;
        answer.notes.push_back(fmt::format(
            "{} {}{}. The compiler may round otherwise with it, or the kernel may not be repeatable.",
            change_note, what, pixels != 0 ? fmt::format(", by up to {:.2g} of white", largest) : ""));
    }
};

Change change_between(const Geometry& picture, std::string_view own, std::string_view plain) {
    Change change;
    for (std::size_t i = 0; i < picture.size.area(); ++i) {
        bool differs = false;
        for (std::size_t plane = 0; plane < picture.planes; ++plane) {
            const std::size_t at = picture.offset + i / picture.size.width * picture.pitch +
                                   i % picture.size.width * picture.step + plane * picture.plane_bytes;
            differs =
                change.add(picture, own.substr(at, picture.step), plain.substr(at, picture.step)) || differs;
        }
        change.pixels += static_cast<std::size_t>(differs);
    }
    return change;
}

/// The share of its neighbours that have another hash.
float unlike_neighbours(std::span<const std::uint32_t> hashes, Size size, int x, int y) {
    int all = 0;
    int unlike = 0;
    for (const auto& [column, row] : {std::pair(x - 1, y), {x + 1, y}, {x, y - 1}, {x, y + 1}}) {
        if (column < 0 || row < 0 || column >= size.width || row >= size.height) continue;
        ++all;
        unlike += static_cast<int>(hashes[row * std::size_t(size.width) + column] !=
                                   hashes[y * std::size_t(size.width) + x]);
    }
    return static_cast<float>(unlike) / static_cast<float>(std::max(all, 1));
}

Image picture_from(const InstrumentedLaunch& launch, Purpose purpose) {
    const Size size = launch.size();
    Image picture(size, Depth::F32);
    if (purpose == Purpose::Watch) {
        launch.read_map(0, picture.bytes());
        return picture;
    }
    std::vector<std::uint32_t> words(size.area());
    launch.read_map(0, std::as_writable_bytes(std::span(words)));
    const std::span<float> levels = channels<float>(picture);
    for (std::size_t i = 0; i < words.size(); ++i) {
        const float level = purpose == Purpose::Count
                                ? static_cast<float>(std::max(words[i], 1U) - 1)
                                : unlike_neighbours(words, size, static_cast<int>(i % size.width),
                                                    static_cast<int>(i / size.width));
        std::ranges::copy(std::array{level, level, level, 1.0F}, levels.subspan(4 * i).begin());
    }
    return picture;
}

/// With the last launch that has code on the line.
void paint_last(std::span<const std::unique_ptr<Examination>> launches, const Question& question,
                Answer& answer) {
    const Instrumentation& wanted = question.picture.value();
    for (auto launch = launches.rbegin(); launch != launches.rend(); ++launch) {
        if ((*launch)->paint(wanted, answer)) return;
    }
    const SourceLine line{wanted.line.file.empty() ? launches.back()->subject().file : wanted.line.file,
                          wanted.line.line};
    throw UsageError(fmt::format("{} has no {} at {}", question.pass.empty() ? "what runs" : question.pass,
                                 wanted.purpose == Purpose::Branches ? "branch" : "code", line.text()));
}

}  // namespace

InstrumentedLaunch& Examination::tracer() {
    if (!tracer_) tracer_.emplace(programs_.context(), subject_, programs_.get(subject_, {Purpose::Trace}));
    return *tracer_;
}

bool Examination::goes_on() const {
    const ActivityBoard* board = programs_.context().options.activity;
    if (board != nullptr && board->cancelled) throw Cancelled();
    return true;
}

bool Examination::run_guarded(InstrumentedLaunch& launch, Answer& answer,
                              std::optional<Milliseconds> patience) {
    std::optional<Clock::time_point> started;
    const double share = launch.run_all([&](std::size_t, std::size_t) {
        // The first slice includes some drivers' compiling.
        if (!started) started = Clock::now();
        return goes_on() && (!patience || Clock::now() - *started <
                                              (launch.faulty_sites().empty() ? *patience : *patience / 20));
    });
    bool is_safe = share == 1;
    for (Fault& fault : describe_faults(launch)) {
        is_safe = is_safe && !fault.ends_kernel;
        answer.add(std::move(fault));
    }
    if (share < 1)
        answer.note(fmt::format("Cut short: {:.0f}% of the work-items of {} have run.",
                                std::floor(100 * share), subject_.pass));
    // Looking into faults has run parts of it again.
    if (!is_safe || !subject_.restore || answer.faults.empty()) return is_safe;
    launch.run_all([&](std::size_t, std::size_t) { return goes_on(); });
    return true;
}

bool Examination::vet(Answer& answer) {
    knows_all_writers_ = true;
    return run_guarded(tracer(), answer);
}

bool Examination::find_faults(const Question& question, Answer& answer) {
    const bool may_wait = subject_.source.find("barrier") != std::string::npos;
    if (const auto program = may_wait ? programs_.get(subject_, {Purpose::Barriers}) : nullptr) {
        InstrumentedLaunch launch(programs_.context(), subject_, program);
        const Clock::time_point start = Clock::now();
        std::optional<Fault> found;
        launch.run_all([&](std::size_t first, std::size_t count) {
            found = divergent_barrier(launch, first, count);
            return goes_on() && !found && (!question.patience || Clock::now() - start < *question.patience);
        });
        if (found) answer.add(*found);
        if (found) return false;
    }
    InstrumentedLaunch launch(programs_.context(), subject_, programs_.get(subject_, {Purpose::Faults}));
    return run_guarded(launch, answer, question.patience);
}

void Examination::compare_results(Answer& answer) const {
    for (std::size_t i = 0; i < subject_.parameters.size(); ++i) {
        const Parameter& parameter = subject_.parameters[i];
        const std::string own =
            parameter.result.empty() ? "" : contents_of(programs_.context(), parameter.memory);
        if (own == parameter.result) continue;
        if (!parameter.picture) {
            Change{}.report(fmt::format("what {} leaves in its argument {}", subject_.pass, i + 1), answer);
        } else if (const Change change = change_between(*parameter.picture, own, parameter.result);
                   change.pixels != 0) {
            change.report(fmt::format("{} of the {} pixels of {}", change.pixels,
                                      parameter.picture->size.area(), subject_.pass),
                          answer);
        }
    }
}

void Examination::compare_pixel(Pixel pixel, Answer& answer) const {
    if (!subject_.target || subject_.parameters[*subject_.target].result.empty()) return;
    Change change;
    const Parameter& target = subject_.parameters[*subject_.target];
    const Geometry& picture = target.picture.value();
    const cl::CommandQueue& queue = programs_.context().queue;
    std::string own(picture.step, '\0');
    for (std::size_t plane = 0; plane < picture.planes; ++plane) {
        const std::size_t at =
            picture.offset + pixel.y * picture.pitch + pixel.x * picture.step + plane * picture.plane_bytes;
        if (is_image(target.memory)) {
            queue.enqueueReadImage(cl::Image2D(target.memory(), true), CL_TRUE,
                                   Extent{std::size_t(pixel.x), std::size_t(pixel.y), 0}, Extent{1, 1, 1}, 0,
                                   0, own.data());
        } else {
            queue.enqueueReadBuffer(cl::Buffer(target.memory(), true), CL_TRUE, at, own.size(), own.data());
        }
        if (change.add(picture, own, std::string_view(target.result).substr(at, own.size())))
            change.pixels = 1;
    }
    if (change.pixels != 0) change.report("this pixel of " + subject_.pass, answer);
}

/// The work-group that lies over the pixel is tried first, and all of them only if it does not write it.
std::optional<std::uint32_t> Examination::writer_of(Pixel pixel, Answer& answer) {
    InstrumentedLaunch& launch = tracer();
    const Size size = launch.size();
    const std::size_t index = pixel.y * std::size_t(size.width) + pixel.x;
    const Extent& items = subject_.items;
    if (!subject_.target)
        return index < items[0] * items[1] * items[2] ? std::optional<std::uint32_t>(index) : std::nullopt;
    const auto known = [&]() -> std::optional<std::uint32_t> {
        std::uint32_t entry = 0;
        launch.read_map(index, std::as_writable_bytes(std::span(&entry, 1)));
        return entry != 0 ? std::optional(entry - 1) : std::nullopt;
    };
    if (known() || knows_all_writers_) return known();
    const Size block = subject_.block.value_or(Size{static_cast<int>(divide_up(size.width, items[0])),
                                                    static_cast<int>(divide_up(size.height, items[1]))});
    const std::size_t guess = items[1] == 1 && size.height > 1
                                  ? index / divide_up(size.area(), items[0])
                                  : pixel.y / block.height * items[0] + pixel.x / block.width;
    launch.run_around(std::min(guess, items[0] * items[1] - 1), false);
    if (!known()) vet(answer);
    return known();
}

void Examination::trace(Pixel pixel, Size whole, Answer& answer) {
    InstrumentedLaunch& launch = tracer();
    const auto scaled = [](int at, int from, int to) { return static_cast<int>((at + 0.5) * to / from); };
    const Size own = launch.size();
    // A picture that is only padded keeps its places.
    if (std::abs(own.width - whole.width) * 4 > whole.width || !subject_.target || own.width < whole.width ||
        own.height < whole.height)
        pixel = {scaled(pixel.x, whole.width, own.width), scaled(pixel.y, whole.height, own.height)};
    Trace trace{subject_.pass, pixel};
    if (const std::optional<std::uint32_t> item = writer_of(pixel, answer)) {
        if (launch.run_traced(*item, pixel))
            answer.note(
                fmt::format("The work-item of {} writes many pixels. The turns of its loops that do not "
                            "write this one are left out.",
                            subject_.pass));
        trace.work_item = launch.place_of(*item);
        read_trace(launch, trace);
        compare_pixel(pixel, answer);
        for (Fault& fault : describe_faults(launch)) answer.add(std::move(fault));
    } else {
        answer.note(
            fmt::format("No work-item of {} writes pixel ({}, {}).", subject_.pass, pixel.x, pixel.y));
    }
    if (trace.cut_short)
        answer.note(
            fmt::format("The trace of {} is cut short after {} steps.", subject_.pass, trace.steps.size()));
    answer.traces.push_back(std::move(trace));
}

bool Examination::paint(Instrumentation wanted, Answer& answer) {
    const std::string asked = wanted.line.file;
    wanted.line.file = asked.empty() ? subject_.file : asked;
    for (const std::string& file : asked.empty() ? std::vector<std::string>() : files_in(subject_.source)) {
        if (file.ends_with('/' + std::filesystem::path(asked).lexically_normal().string()))
            wanted.line.file = file;
    }
    const std::shared_ptr<InstrumentedProgram> program = programs_.get(subject_, wanted);
    if (!program) return false;
    InstrumentedLaunch launch(programs_.context(), subject_, program);
    if (run_guarded(launch, answer)) compare_results(answer);
    answer.picture = std::make_shared<const Image>(picture_from(launch, wanted.purpose));
    return true;
}

std::string too_long_text(const Fault& loop) {
    return fmt::format("The loop at {} is too long for the debugger to follow.", loop.place.text());
}

void examine(std::span<const std::unique_ptr<Examination>> launches, Size size, const Question& question,
             Answer& answer) {
    if (const std::optional<Pixel>& at = question.at) {
        if (at->x < 0 || at->y < 0 || at->x >= size.width || at->y >= size.height)
            throw UsageError(fmt::format("pixel ({}, {}) is outside the picture, which is {}x{}", at->x,
                                         at->y, size.width, size.height));
        for (const std::unique_ptr<Examination>& launch : launches) launch->trace(*at, size, answer);
    }
    if (question.picture) paint_last(launches, question, answer);
    const auto is_only_long = [&](const Fault& fault) {
        return question.trusted && fault.check == Check::Hang;
    };
    for (const Fault& fault : answer.faults) {
        if (is_only_long(fault)) answer.note(too_long_text(fault));
    }
    std::erase_if(answer.faults, is_only_long);
}

}  // namespace klens::debug
