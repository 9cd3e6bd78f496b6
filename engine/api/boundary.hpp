#pragma once

#include "executor/kernel_cache.hpp"
#include "graph/chain.hpp"
#include "klens/engine.hpp"
#include "pipeline/pipeline.hpp"

// Between the public classes and the engine behind them.
namespace klens {

struct FilterChain::Stages {
    Chain chain;
    ParameterNames given;  ///< By a SPEC or set(). These do not follow the frames, even at 0.
};

struct ChainAccess {
    static FilterChain::Stages copy_of(const FilterChain& chain) {
        return chain.stages_ ? *chain.stages_ : FilterChain::Stages{};
    }
    /// The stages that run, with their values for that frame.
    static Chain to_run(const FilterChain& chain, FrameTime frame = {}) {
        if (!chain.stages_) return {};
        Chain stages = at_frame(chain.stages_->chain, frame, chain.stages_->given);
        // A caller may make its chain anew for each frame, and the history goes by the stages' IDs.
        for (std::size_t i = 0; i < stages.size(); ++i) stages[i].id = StageId{i};
        return applied_stages(std::move(stages));
    }
    static void replace(FilterChain& chain, FilterChain::Stages stages) {
        chain.stages_ = std::make_shared<const FilterChain::Stages>(std::move(stages));
    }
};

/// Runs `work`, and turns the exceptions of OpenCL and other libraries into Error.
template <typename Work>
decltype(auto) with_public_errors(const Work& work) {
    try {
        return work();
    } catch (const Error&) {
        throw;
    } catch (const std::bad_alloc&) {
        throw;
    } catch (const std::exception& error) {
        throw Error(describe(error));
    }
}

inline ContextOptions context_options_for(const EngineOptions& options) {
    return options.use_user_folders ? user_context_options() : ContextOptions{};
}

inline std::shared_ptr<KernelCache> kernels_for(const Context& context, const EngineOptions& options) {
    // Without a listener, nothing is built in the background.
    return options.interactive ? std::make_shared<KernelCache>(context, [] {})
                               : std::make_shared<KernelCache>(context);
}

/// For one frame of the caller's stream.
inline RunOptions run_options_for(bool interactive, FrameTime frame) {
    return {.interactive = interactive, .moment = {frame.number}, .keeps_history = true};
}

/// Throws UsageError unless it is a place in a video.
FrameTime checked_frame_time(std::int64_t number, double frames_a_second);

/// Throws UsageError unless a picture may have this size.
void check_size(Size size);

Size public_result_size(const FilterChain& chain, Size input, Form form);

}  // namespace klens
