#pragma once

#include "pipeline/pipeline.hpp"
#include "pipeline/transfer.hpp"

namespace klens {

/// Filters pictures that live in host memory, with no GL.
class Runner {
public:
    explicit Runner(const Context& context) : context_(context), transfers_(context), pipeline_(context) {}

    /// Uploads the picture that later runs start from.
    void load(const Image& image);
    /// Needs a loaded picture. Waits for the kernels, and leaves the result on the device.
    RunReport run(const Chain& chain, RunOptions options = {});
    /// Downloads what the last run left.
    Image result();

    /// All three steps.
    Image apply(const Image& image, const Chain& chain);

private:
    Context context_;
    Transfers transfers_;
    Pipeline pipeline_;
    std::optional<Task> task_;
};

}  // namespace klens
