#pragma once

#include "executor/transfer.hpp"
#include "sharing/presentation.hpp"
#include "sharing/transport.hpp"

namespace klens {

/// Turns views into the host's textures, by one route. Use it on one thread. If the route needs a GL context,
/// that must be current there, and outlive this.
class Presenter {
public:
    /// Receives each view's result in the context's form, to measure it on the device.
    using Analysis = std::function<void(std::span<const Surface>)>;

    /// `on_built` is called, on another thread, when an interactive run is worth repeating; without it
    /// nothing is built in the background. Throws SharingError.
    Presenter(const Context& context, Route route, TextureHost& host, std::function<void()> on_built = {});

    /// Waits for the kernels. On Route::Copy the host has yet to upload the fresh panes. Views that were in
    /// the last call are not computed again, and no `held` texture is written. Throws Error, SharingError or
    /// Cancelled.
    Presentation present(std::span<const View> views, std::span<const TextureId> held,
                         const RunOptions& options = {}, const Analysis& analysis = {});

    /// After present(): shows what its analysis has made too, and adds the cost to `result`.
    TextureId present_map(const Surface& map, std::span<const TextureId> held, Presentation& result);

    /// Has a kernel write a small texture of that format, and the host read it. Throws SharingError unless
    /// the pixels are right.
    void check_round_trip(std::size_t format);

    [[nodiscard]] const Context& context() const { return context_; }
    [[nodiscard]] const std::shared_ptr<KernelCache>& kernels() const { return pipeline_.kernels(); }

private:
    struct Source {
        Surface surface;
        Task task;
    };

    struct Shown {
        View view;
        std::shared_ptr<const Target> target;
        std::vector<PassTiming> passes;
        /// Its pixels, where kernels may read them while GL draws the texture.
        std::optional<Surface> readable;
        MemoryRef borrowed;
        bool fresh = false;
        std::vector<PassTiming> probes;
    };

    const Source& load(const std::shared_ptr<const Image>& picture);
    [[nodiscard]] Shown reuse(const View& view, const RunOptions& options, bool analysed) const;
    std::shared_ptr<const Target> spare_target(Shape shape, std::span<const TextureId> held);
    void drop_spare_targets(std::span<const TextureId> held);
    void compute(std::vector<Shown>& shown, std::span<const TextureId> held, const RunOptions& options,
                 bool analysed, Presentation& result);
    RunReport run(Pipeline& pipeline, std::span<const cl::Memory> externals,
                  const std::vector<cl::Memory>& written);

    Context context_;
    Route route_;
    TextureHost& host_;
    std::unique_ptr<Transport> transport_;
    Transfers transfers_;
    std::map<std::shared_ptr<const Image>, Source> sources_;
    std::vector<std::shared_ptr<const Target>> targets_;
    MemoryPool readable_pool_;
    std::vector<Shown> shown_;
    std::pair<bool, bool> shown_with_;  ///< RunOptions::apart and RunOptions::thumbnails.
    Pipeline pipeline_;
    std::optional<Pipeline> map_pipeline_;  ///< The other would drop its stages' results and pending builds.
    std::shared_ptr<const Target> map_;
    std::set<std::size_t> probed_{0};  ///< Formats. The first is tried as a route is opened.
};

}  // namespace klens
