#pragma once

#include "executor/executor.hpp"

namespace klens {

/// As in kernels/include/klens_partial.h.
struct Partial {
    float squared;
    float similarity;
    float worst;
    std::uint32_t worst_index;
    std::uint32_t differing;
    float flip;
};

/// Runs the engine's own measuring kernels, one at a time.
class HelperKernels {
public:
    struct Call {
        std::string file;    ///< In kernels/internal/.
        std::string kernel;  ///< If the file has several.
        Size size;
        std::vector<std::pair<std::string, Surface>> pictures;
        std::vector<std::pair<std::string, cl::Buffer>> buffers;
        std::vector<std::pair<std::string, Value>> numbers;
    };

    explicit HelperKernels(const std::shared_ptr<KernelCache>& kernels)
        : context_(kernels->context()), executor_(kernels) {}

    /// Waits for its end.
    void run(const Call& call);
    /// For a kernel whose work-items each write their entry of `partials`. Returns those, merged into a few.
    std::vector<Partial> run_for_partials(Call call);

    [[nodiscard]] const Context& context() const { return context_; }

private:
    [[nodiscard]] Plan plan_for(const Call& call) const;

    Context context_;
    Executor executor_;
    std::array<cl::Buffer, 2> partials_;
};

/// Replaces `buffer` if it is smaller than that.
const cl::Buffer& at_least(const Context& context, cl::Buffer& buffer, std::size_t bytes);

}  // namespace klens
