#pragma once

#include "executor/kernel_cache.hpp"
#include "graph/chain.hpp"
#include "klens/engine.hpp"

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
        return chain.stages_ ? at_frame(applied_stages(chain.stages_->chain), frame, chain.stages_->given)
                             : Chain{};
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

/// Throws UsageError unless it is a place in a video.
FrameTime checked_frame_time(std::int64_t number, double frames_a_second);

/// Throws UsageError unless a picture may have this size.
void check_size(Size size);

Size public_result_size(const FilterChain& chain, Size input, Form form);

}  // namespace klens
