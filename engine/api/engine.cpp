#include "klens/engine.hpp"

#include <fmt/format.h>

#include <cstring>

#include "analysis/device_choice.hpp"
#include "api/boundary.hpp"
#include "api/frame_rows.hpp"
#include "pipeline/tiles.hpp"

namespace klens {
namespace {

void check_room(std::string_view which, std::size_t bytes, const FrameFormat& format) {
    if (bytes >= format.bytes()) return;
    throw UsageError(fmt::format("the {} has {} bytes, and a {}x{} frame of {} takes {}", which, bytes,
                                 format.size.width, format.size.height, format.layout, format.bytes()));
}

}  // namespace

struct Engine::State {
    explicit State(const EngineOptions& options)
        : runner(kernels_for(open_fastest(options.device, context_options_for(options)), options)),
          interactive(options.interactive) {}

    void load(std::span<const std::byte> in, const FrameRows& rows, Size size) {
        if (rows.is_tight()) {
            runner.load({reinterpret_cast<const char*>(in.data()), rows.tight_bytes()}, size, rows.raw());
            return;
        }
        tight_frame.resize(rows.tight_bytes());
        rows.for_each([&](std::size_t padded, std::size_t tight, std::size_t bytes) {
            std::memcpy(&tight_frame[tight], &in[padded], bytes);
        });
        runner.load(tight_frame, size, rows.raw());
    }

    void store(std::span<std::byte> out, const FrameRows& rows) {
        if (rows.is_tight()) {
            runner.result_frame(out);
            return;
        }
        runner.result_frame(tight_frame);
        rows.for_each([&](std::size_t padded, std::size_t tight, std::size_t bytes) {
            std::memcpy(&out[padded], &tight_frame[tight], bytes);
        });
    }

    Runner runner;
    bool interactive;
    std::string tight_frame;
    FrameTime picture_time;
    FrameTime next_frame;
    Milliseconds kernel_time{};
};

Engine::Engine(const EngineOptions& options)
    : state_(with_public_errors([&] { return std::make_unique<State>(options); })) {}
Engine::Engine(Engine&& other) noexcept = default;
Engine& Engine::operator=(Engine&& other) noexcept = default;
Engine::~Engine() = default;

Image Engine::apply(const FilterChain& chain, const Image& picture) {
    if (picture.bytes().empty()) throw UsageError("the picture is empty");
    return with_public_errors([&] {
        Filtered filtered =
            filter_any_size(state_->runner, picture, ChainAccess::to_run(chain, state_->picture_time),
                            run_options_for(state_->interactive, state_->picture_time));
        state_->kernel_time = filtered.report.kernel_time();
        return std::move(filtered.picture);
    });
}

void Engine::apply(const FilterChain& chain, std::span<const std::byte> in, const FrameFormat& in_format,
                   std::span<std::byte> out, const FrameFormat& out_format) {
    check_room("input", in.size(), in_format);
    check_room("output", out.size(), out_format);
    if (const Size size = result_size(chain, in_format.size); size != out_format.size)
        throw UsageError(fmt::format("the result is {}x{}, but the output's format says {}x{}", size.width,
                                     size.height, out_format.size.width, out_format.size.height));
    with_public_errors([&] {
        const FrameRows out_rows(out_format);
        state_->load(in, FrameRows(in_format), in_format.size);
        const RunReport report =
            state_->runner.run(ChainAccess::to_run(chain, state_->next_frame),
                               run_options_for(state_->interactive, state_->next_frame), out_rows.raw());
        state_->store(out, out_rows);
        state_->kernel_time = report.kernel_time();
        ++state_->next_frame.number;
    });
}

void Engine::set_frame(std::int64_t number, double frames_a_second) {
    state_->next_frame = state_->picture_time = checked_frame_time(number, frames_a_second);
}

Size Engine::result_size(const FilterChain& chain, Size input) const {
    return public_result_size(chain, input, state_->runner.context().form());
}

std::string Engine::device_name() const {
    return state_->runner.context().device.name;
}

Milliseconds Engine::kernel_time() const {
    return state_->kernel_time;
}

}  // namespace klens
