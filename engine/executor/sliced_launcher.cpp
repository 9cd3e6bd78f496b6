#include "executor/sliced_launcher.hpp"

#include <cmath>

#include "executor/speed_history.hpp"

namespace klens {
namespace {

constexpr Milliseconds slice_time{120};

/// That share of its area, around its middle.
Region middle_of(const Region& goal, double share) {
    const double x = (goal.left + goal.right) / 2;
    const double y = (goal.top + goal.bottom) / 2;
    const double scale = std::sqrt(share);
    return {std::lerp(x, goal.left, scale), std::lerp(y, goal.top, scale), std::lerp(x, goal.right, scale),
            std::lerp(y, goal.bottom, scale)};
}

cl_int4 items_in(Region region, Size items, Coverage coverage) {
    if (coverage == Coverage::Transposed) region = {region.top, region.left, region.bottom, region.right};
    if (coverage == Coverage::Pixels || coverage == Coverage::Rows)
        region = {region.top, 0, region.bottom, 1};
    const auto side = [](double item) { return static_cast<cl_int>(item); };
    return {{side(region.left * items.width), side(region.top * items.height),
             side(std::ceil(region.right * items.width)), side(std::ceil(region.bottom * items.height))}};
}

/// A smaller slice would leave the device partly idle, and take no less time.
double least_share(const DeviceDescription& device, const Kernel& kernel, const Launch& launch) {
    constexpr std::size_t threads_of_a_gpu_unit = 2048;
    const std::size_t group = kernel.local_size(launch).value_or(Size{16, 16}).area();
    return static_cast<double>(device.compute_units * (device.is_cpu ? 2 * group : threads_of_a_gpu_unit)) /
           static_cast<double>(launch.items.area());
}

/// What a preview leaves out is black. The plan has filled the other kinds of output already.
void clear_outputs(const Context& context, const BoundLaunch& bound) {
    const std::vector<Argument>& arguments = bound.launch.pass().arguments;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        if (!arguments[i].is_output() || !arguments[i].type.adapts) continue;
        const ResourceId id = std::get<binding::Memory>(bound.launch.arguments[i]).resource;
        enqueue_fill(context, bound.resources[id].shape, *bound.memory[id], {id, 0, 1});
    }
}

}  // namespace

SlicedLaunch launch_in_slices(const Context& context, Kernel& kernel, const BoundLaunch& bound,
                              const RunControl& control) {
    const Launch& launch = bound.launch;
    // The whole picture follows, so much of it is not worth doing twice.
    const bool previews =
        launch.slicing.value().may_preview && control.visible && control.visible->area() < 0.5;
    const Region goal = previews ? *control.visible : Region{};
    if (previews) clear_outputs(context, bound);
    context.queue.finish();

    const double least = least_share(context.description, kernel, launch);
    SlicedLaunch launched{.share = 0};
    cl_int4 done{};
    const auto extend_to = [&](const Region& region) {
        const cl_int4 box = items_in(region, launch.items, launch.pass().coverage);
        launched.slices.push_back(kernel.enqueue(context.queue, bound, Slice{box, std::exchange(done, box)}));
    };
    Milliseconds spent{};
    for (double step = 1.0 / 1024; launched.share < goal.area();) {
        launched.share = std::min(launched.share + std::max(step, least), goal.area());
        const Milliseconds waited = host_time([&] {
            extend_to(middle_of(goal, launched.share / goal.area()));
            wait_for_launch(context, launched.slices.back(), kernel.name());
        });
        // The host's time may hold a driver's compiling, and a driver's time may be missing.
        PassTiming timing;
        read_times(timing, std::span(launched.slices).last(1));
        spent += timing.duration().count() > 0 ? std::min(timing.duration(), waited) : waited;
        const Milliseconds whole = spent / launched.share;
        if (launched.share < 1 && (whole < slow_kernel || whole - spent < slice_time)) {
            extend_to({});
            launched.share = 1;
        } else if (launched.share < goal.area()) {
            if (control.cancelled()) throw Cancelled();
            control.progress(launch.name, launched.share / goal.area());
            step = std::min(slice_time / whole, 4 * launched.share);
        }
    }
    return launched;
}

}  // namespace klens
