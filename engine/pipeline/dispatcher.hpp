#pragma once

#include "pipeline/kernel_cache.hpp"
#include "pipeline/pacer.hpp"
#include "pipeline/plan.hpp"
#include "pipeline/pool.hpp"
#include "pipeline/timing.hpp"
#include "pipeline/transfer.hpp"

namespace klens {

using SurfaceRef = std::shared_ptr<const Surface>;

struct RunOptions {
    /// Use the general kernel until a specialised one has been built, instead of waiting for it.
    bool interactive = false;
    /// Run the stages that are unchanged, too.
    bool recompute = false;
    /// Give each stage its own kernel and time, where neighbours would be fused.
    bool apart = false;
    /// What kernels find in memory that nothing has written, to expose those that depend on it.
    std::optional<float> stale_level;
    /// Null: every kernel is compiled as it is, and runs to its end.
    const Pacing* pacing = nullptr;
};

/// A picture on its way through a chain.
struct Step {
    std::size_t task = 0;
    std::size_t stage = 0;
    SurfaceRef original;
    SurfaceRef current;
    Depth depth = Depth::U8;  ///< The picture's own; `current` may hold it more precisely.
    bool opaque = false;
    bool fusing = false;
    bool converting = false;  ///< The engine's own kernels are at work on it.
};

struct Launch {
    PassTiming timing;
    std::vector<cl::Event> events;
};

/// What a run has enqueued so far.
struct Dispatched {
    std::vector<Launch> launches;
    std::vector<BuildWish> wishes;  ///< The specialised builds that it did without.
    Clock::time_point last_launch_began;
    Milliseconds building{};
    std::size_t uploaded_bytes = 0;  ///< Of pictures that settings name.
};

/// Turns stages into launches: it finds memory and a kernel for each pass.
class Dispatcher {
public:
    Dispatcher(Context context, KernelCache& kernels);

    void begin_run(RunOptions options);
    /// Applies `stage` and advances `step` to its result, which is `target` if there is one.
    void enqueue(const Stage& stage, Step& step, const SurfaceRef& target = nullptr);
    /// The same for a stage that stands for `count`. False if its kernel does not build, or is only wished
    /// for so far.
    bool enqueue_fused(const Stage& stage, std::size_t count, Step& step, const SurfaceRef& target);
    void enqueue_copy(Step& step, const SurfaceRef& target) { enqueue(helper("copy"), step, target); }
    /// Frees what has gone out of use.
    void end_run();

    Dispatched run;

private:
    /// What the passes of one stage have left for later ones, by name.
    struct Shelf {
        std::map<std::string, SurfaceRef> pictures;
        std::map<std::string, std::shared_ptr<const cl::Buffer>> buffers;
    };
    struct Uploaded {
        SurfaceRef picture;
        cl::Buffer numbers;
        int idle_runs = 0;
    };

    /// One of the engine's own kernels.
    const Stage& helper(const std::string& file, const std::string& kernel = "");
    void enqueue_passes(const Stage& stage, Step& step, const SurfaceRef& target);
    void reframe(Size size, Step& step, const SurfaceRef& target);
    SurfaceRef input_for(const Argument& argument, const Stage& stage, const Step& step, const Shelf& shelf);
    void bind_buffers(const Pass& pass, Shelf& shelf, Bindings& bindings);
    const Uploaded& uploaded(const Attachment& attachment, const Argument& argument);
    SurfaceRef as_taken(const Variant& variant, const Argument& input, const SurfaceRef& surface,
                        const Step& step);
    void prepare(const Filter& filter, const Argument& output, const SurfaceRef& surface, const Step& step);
    void convert(const SurfaceRef& from, const SurfaceRef& to, Step step);
    std::shared_ptr<Kernel> fused_kernel(const Variant& variant, const Bindings& bindings);
    void launch(Variant variant, const Bindings& bindings, const Step& step, bool ends_chain);

    Context context_;
    KernelCache& kernels_;
    SurfacePool surfaces_;
    BufferPool buffers_;
    std::map<std::string, Uploaded> uploaded_;  ///< By digest.
    std::map<std::string, Stage> helpers_;
    Pacer pacer_;
    RunOptions options_;
};

}  // namespace klens
