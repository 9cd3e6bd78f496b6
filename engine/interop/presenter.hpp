#pragma once

#include <functional>
#include <list>
#include <memory>

#include "interop/link.hpp"
#include "interop/transport.hpp"
#include "pipeline/pipeline.hpp"

namespace klens {

/// A picture seen through a chain. An empty chain shows the picture itself.
struct View {
    std::shared_ptr<const Image> picture;
    Chain chain;  ///< With no bypassed stages.

    bool operator==(const View&) const = default;
};

/// A view's result. It stays unchanged for as long as the texture is held. Finish drawing it (glFinish)
/// before letting go, since the presenter then hands it to OpenCL again.
struct Pane {
    std::shared_ptr<const Texture> texture;
    std::vector<PassTiming> passes;
};

/// Where the time of one update went, by the host's clock.
struct TransportTimes {
    Milliseconds upload{};   ///< New pictures to the device and the display.
    Milliseconds sharing{};  ///< What acquiring and releasing added to the kernels. Their own events mislead.
    Milliseconds read_back{};
    Milliseconds texture_upload{};
    Milliseconds building{};
    Milliseconds analysis{};
};

struct Presentation {
    std::vector<Pane> panes;  ///< One for each view.
    TransportTimes times;
    Clock::time_point enqueued;  ///< Just before the first kernel was.
    std::size_t host_copy_bytes = 0;
    bool times_suspect = false;

    /// The sum over the passes that ran.
    [[nodiscard]] Milliseconds kernel_time() const;
    /// Whether any pass is `provisional`, say.
    [[nodiscard]] bool has_pass(bool PassTiming::*that_is) const;
};

/// Turns views into textures. Use it on one thread, whose GL context is the link's and outlives it.
class Presenter {
public:
    /// Receives each view's result in the context's form, to measure it on the device.
    using Analysis = std::function<void(std::span<const Surface>)>;

    /// If sharing fails later on, it goes over to copying, unless `must_share`. `on_specialized` is called,
    /// on another thread, when an interactive run is worth repeating; without it nothing is built behind the
    /// scenes.
    Presenter(Link link, bool must_share, std::function<void()> on_specialized = {});

    /// Waits until the textures are ready. Views that were in the last call are not computed again.
    Presentation present(std::span<const View> views, RunOptions options = {}, const Analysis& analysis = {});

    /// The view's result in host memory, equal to what Runner gives.
    Image render(const View& view);

    [[nodiscard]] const Link& link() const { return link_; }
    [[nodiscard]] const std::shared_ptr<KernelCache>& kernels() const { return pipeline_.kernels(); }

private:
    struct Loaded {
        std::shared_ptr<const Image> picture;
        Canvas canvas;
        Source source;
        std::shared_ptr<const Texture> display;  ///< GL may not draw the canvas's own while kernels read it.
    };
    struct Shown {
        View view;
        Canvas canvas;
        std::vector<PassTiming> passes;
        std::shared_ptr<const Surface> readable;  ///< Its pixels, where kernels may read them while GL draws.
        bool fresh = false;
    };

    template <typename Work>
    auto with_fallback(const Work& work);
    Presentation try_present(std::span<const View> views, RunOptions options, const Analysis& analysis);
    Loaded& load(const std::shared_ptr<const Image>& picture);
    Shown prepare(const View& view, RunOptions options, bool readable);
    [[nodiscard]] Shape shape_of(const View& view) const;
    Canvas spare_target(Shape shape);
    void forget_others(std::span<const View> views);

    Link link_;
    bool must_share_;
    std::unique_ptr<Transport> transport_;
    Pipeline pipeline_;
    SurfacePool readable_pool_;
    // Lists, because erasing from a vector assigns over a Canvas.
    std::list<Loaded> loaded_;
    std::list<Canvas> targets_;
    std::list<Shown> shown_;
    bool shown_apart_ = false;
    std::size_t display_bytes_ = 0;
};

}  // namespace klens
