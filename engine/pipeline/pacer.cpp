#include "pipeline/pacer.hpp"

#include <cmath>

namespace klens {
namespace {

/// Anything quicker runs to its end, or a dragged slider would never show a result.
constexpr Milliseconds slow_kernel{300};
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

}  // namespace

/// Time may grow with the square of any setting, as it does with a radius. In a user's file, a whole number
/// may switch on anything at all.
std::optional<Milliseconds> Pacer::longest_expected(const Filter& filter, const Earlier& earlier,
                                                    const Bindings& bindings) {
    const std::vector<cl::Event>& events = earlier.launched.events;
    if (events.empty() || events.back().getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() != CL_COMPLETE)
        return std::nullopt;
    PassTiming timing;
    timing.read_times(events);
    const auto area = [](const Formula::Variables& of) {
        return of.at("input_width") * of.at("input_height");
    };
    double factor = std::max(area(bindings.variables) / area(earlier.variables), 1.0);
    for (std::size_t i = 0; i < bindings.parameters.size(); ++i) {
        const Value& now = bindings.parameters[i];
        const Value& before = earlier.parameters[i];
        const bool unbounded =
            now.attachment || (!filter.is_built_in() && filter.parameters[i].type.scalar != Scalar::Float);
        if (unbounded && now != before) return std::nullopt;
        for (std::size_t c = 0; c < now.numbers.size(); ++c) {
            const double ratio = (std::abs(now[c]) + 0.1) / (std::abs(before[c]) + 0.1);
            factor *= std::pow(std::max(ratio, 1 / ratio), 2);
        }
    }
    return timing.duration() * factor / earlier.launched.share;
}

Pacer::Launched Pacer::launch(Kernel& kernel, const Bindings& bindings, const Pacing& pacing,
                              bool ends_chain) {
    constexpr std::size_t most_remembered = 256;
    if (earlier_.size() > most_remembered) earlier_.clear();
    const Variant& variant = kernel.variant();
    Earlier& earlier = earlier_[variant.filter->source_digest + variant.pass().name];
    Launched launched;
    if (longest_expected(*variant.filter, earlier, bindings).value_or(slow_kernel) < slow_kernel) {
        launched = {{kernel.launch(context_.queue, bindings)}};
    } else {
        // The whole picture follows, so much of it is not worth doing twice.
        const bool previews = ends_chain && pacing.visible && pacing.visible->area() < 0.5;
        launched = launch_in_slices(kernel, bindings, pacing, previews ? *pacing.visible : Region{});
    }
    earlier = {launched, bindings.parameters, bindings.variables};
    return launched;
}

Pacer::Launched Pacer::launch_in_slices(Kernel& kernel, const Bindings& bindings, const Pacing& pacing,
                                        Region goal) const {
    const Pass& pass = kernel.variant().pass();
    const Size items = kernel.items_for(bindings.size);
    // A smaller slice would leave the device partly idle, and take no less time.
    const double least =
        static_cast<double>(kernel.items_to_fill_device(bindings)) / static_cast<double>(items.area());
    for (const Argument& argument : pass.arguments) {
        if (goal.area() < 1 && argument.role == Role::Output && argument.adapts)
            fill(context_, bindings.images.at(argument.name), 0, 1);
    }
    context_.queue.finish();

    Launched launched{.share = 0};
    cl_int4 done{};
    const auto extend_to = [&](const Region& region) {
        const cl_int4 box = items_in(region, items, pass.coverage);
        launched.events.push_back(
            kernel.launch(context_.queue, bindings, Slice{box, std::exchange(done, box)}));
    };
    Milliseconds spent{};
    for (double step = 1.0 / 1024; launched.share < goal.area();) {
        launched.share = std::min(launched.share + std::max(step, least), goal.area());
        const Milliseconds waited = host_time([&] {
            extend_to(middle_of(goal, launched.share / goal.area()));
            launched.events.back().wait();
        });
        // The host's time may hold a driver's compiling, and a driver's time may be missing.
        PassTiming timing;
        timing.read_times(launched.events.back());
        spent += timing.duration().count() > 0 ? std::min(timing.duration(), waited) : waited;

        const Milliseconds whole = spent / launched.share;
        if (launched.share < 1 && (whole < slow_kernel || whole - spent < slice_time)) {
            extend_to({});
            launched.share = 1;
        } else if (launched.share < goal.area()) {
            if (pacing.superseded()) throw Abandoned();
            pacing.progress(pass.name, launched.share / goal.area());
            step = std::min(slice_time / whole, 4 * launched.share);
        }
    }
    return launched;
}

}  // namespace klens
