#pragma once

#include "executor/transfer.hpp"
#include "pipeline/pipeline.hpp"

namespace klens {

/// Filters pictures that live in host memory, with no GL.
class Runner {
public:
    explicit Runner(const Context& context) : Runner(std::make_shared<KernelCache>(context)) {}
    /// With kernels that others on this thread use too.
    explicit Runner(const std::shared_ptr<KernelCache>& kernels)
        : context_(kernels->context()), transfers_(context_), pipeline_(kernels) {}

    /// Uploads the picture that later runs start from.
    void load(const Image& image);
    /// For a part of a picture, which must be treated as the whole is.
    void load(const Image& part, Traits whole);
    /// The same for a frame, which must be frame_bytes() long. `profile` says what its colours mean.
    void load(std::string_view frame, Size size, const FrameEncoding& encoding,
              const std::string& profile = "");

    /// Needs a loaded picture. Waits for the kernels, and leaves the result on the device, as a raw frame
    /// if `format` is given.
    RunReport run(const Chain& chain, const RunOptions& options = {},
                  const std::optional<FrameEncoding>& format = {});

    /// Downloads the picture that was loaded.
    Image source();
    /// These download what the last run left.
    Image result();
    [[nodiscard]] std::string result_frame() const;
    /// The same, into memory that is used again.
    void result_frame(std::string& into) const;
    /// `into` must have the room.
    void result_frame(std::span<std::byte> into) const;
    /// On the device, until the next run.
    [[nodiscard]] Surface result_surface() const {
        return {std::get<Layout>(target_.shape.value()), target_.memory};
    }
    [[nodiscard]] Size source_size() const { return task_.value().source.size; }
    [[nodiscard]] Size result_size() const { return result_size_; }

    /// Loads, runs and downloads.
    Image apply(const Image& image, const Chain& chain);

    [[nodiscard]] const Context& context() const { return context_; }
    [[nodiscard]] Pipeline& pipeline() { return pipeline_; }

private:
    /// Device memory that is kept while its shape stays the same.
    struct Slot {
        std::optional<ResourceShape> shape;
        cl::Memory memory;

        void fit(const Context& context, const ResourceShape& wanted);
    };

    void set_profile(const std::string& profile);

    Context context_;
    Transfers transfers_;
    Pipeline pipeline_;
    std::optional<Task> task_;
    Slot source_;
    Slot target_;
    Size result_size_;
    std::string profile_;
    Transfer transfer_;  ///< The profile's.
};

/// Runs that many frames of a still from the start, if the chain remembers, and leaves them in the context's
/// history. Returns the next one.
Moment advance_still(const std::shared_ptr<KernelCache>& kernels, const Image& picture, const Chain& chain,
                     std::int64_t frames);

}  // namespace klens
