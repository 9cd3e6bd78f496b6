#include "debugger/examination.hpp"

#include <fmt/format.h>

#include "device/build_log.hpp"
#include "executor/run_control.hpp"
#include "image/pixels.hpp"
#include "support/text.hpp"

namespace klens::debug {
namespace {

using Purpose = Instrumentation::Purpose;

constexpr std::string_view why_results_change =
    "The compiler may round otherwise with it, or the kernel may not be repeatable.";

bool is_same_pixel(const Geometry& picture, std::string_view a, std::string_view b, std::size_t at) {
    for (std::size_t plane = 0; plane < picture.planes; ++plane, at += picture.plane_bytes) {
        if (a.substr(at, picture.step) != b.substr(at, picture.step)) return false;
    }
    return true;
}

std::size_t count_differing(const Geometry& picture, std::string_view a, std::string_view b) {
    std::size_t count = 0;
    for (int y = 0; y < picture.size.height; ++y) {
        for (int x = 0; x < picture.size.width; ++x)
            count += static_cast<std::size_t>(
                !is_same_pixel(picture, a, b, picture.offset + y * picture.pitch + x * picture.step));
    }
    return count;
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
        const std::size_t count =
            parameter.picture ? count_differing(*parameter.picture, own, parameter.result) : 0;
        if (parameter.picture && count == 0) continue;
        answer.changes_pixels = true;
        answer.note(fmt::format(
            "The debugger's code changes the result of {}{}. {}", subject_.pass,
            parameter.picture ? fmt::format(" in {} of {} pixels", count, parameter.picture->size.area())
                              : "",
            why_results_change));
    }
}

bool Examination::has_plain_result_at(Pixel pixel) const {
    if (!subject_.target || subject_.parameters[*subject_.target].result.empty()) return true;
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
        if (target.result.compare(at, own.size(), own) != 0) return false;
    }
    return true;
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
        launch.run_around(*item, true);
        trace.work_item = launch.place_of(*item);
        read_trace(launch, trace);
        if (!has_plain_result_at(pixel)) {
            answer.changes_pixels = true;
            answer.note(fmt::format("The debugger's code changes this pixel of {}. {}", subject_.pass,
                                    why_results_change));
        }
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
    answer.pass = subject_.pass;
    return true;
}

void examine(std::span<const std::unique_ptr<Examination>> launches, Size size, const Question& question,
             Answer& answer) {
    if (const std::optional<Pixel>& at = question.at) {
        if (at->x < 0 || at->y < 0 || at->x >= size.width || at->y >= size.height)
            throw UsageError(fmt::format("pixel ({}, {}) is outside the picture, which is {}x{}", at->x,
                                         at->y, size.width, size.height));
        for (const std::unique_ptr<Examination>& launch : launches) launch->trace(*at, size, answer);
    }
    if (!question.picture) return;
    for (auto launch = launches.rbegin(); launch != launches.rend(); ++launch) {
        if ((*launch)->paint(*question.picture, answer)) return;
    }
    const SourceLine& line = question.picture->line;
    throw UsageError(fmt::format(
        "{} has no {} at {}", question.pass.empty() ? "what runs" : question.pass,
        question.picture->purpose == Purpose::Branches ? "branch" : "code",
        SourceLine{line.file.empty() ? launches.back()->subject().file : line.file, line.line}.text()));
}

}  // namespace klens::debug
