#include "analysis/checks.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analysis/device_choice.hpp"
#include "image/difference.hpp"
#include "image/pixels.hpp"
#include "image/samples.hpp"
#include "pipeline/runner.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// Every shape that is tried divides it.
constexpr Size usual_size{128, 96};
/// What unwritten memory holds in one run, and in another.
constexpr std::array stale_levels{0.25F, 0.75F};
/// A compiler may round otherwise for another shape, and a device in its own way.
constexpr double one_level = 1.01 / 255;

std::string size_text(Size size) {
    return fmt::format("{}x{}", size.width, size.height);
}

/// The pixels that meet a condition, for a sentence.
struct PixelCount {
    std::size_t count = 0;
    std::string text;

    PixelCount(Size size, const std::function<bool(int, int)>& meets) {
        std::string first;
        for (int y = 0; y < size.height; ++y) {
            for (int x = 0; x < size.width; ++x) {
                if (meets(x, y) && count++ == 0) first = fmt::format("({}, {})", x, y);
            }
        }
        text = fmt::format("{} of {} pixels, first at {}", count, size.area(), first);
    }
};

bool adapts(const Filter& filter) {
    return std::ranges::any_of(filter.passes, &Pass::adapts);
}

/// A kernel that states its shape may rely on it.
Stage in_groups_of(Size shape, Stage stage) {
    Tuning& tuning = stage.tuning.emplace();
    for (const Pass& pass : stage.filter->passes) {
        if (!pass.knows_groups || !pass.group) tuning.groups[pass.name] = shape;
    }
    return stage;
}

/// What a filter remembers shows only in a later frame.
int frames_to_try(const Stage& stage) {
    return stage.filter->remembers() ? 3 : 1;
}

/// What a check has found, as a sentence.
using FaultText = std::optional<std::string>;

class Checker {
public:
    Checker(Stage stage, const Context& context, const CheckListener& listener)
        : stage_(std::move(stage)), runner_(context), listener_(listener) {}

    FaultText build() {
        usual_ = run(test_chart(usual_size));
        return std::nullopt;
    }

    FaultText repeatability() {
        // Large enough for many work-groups to run at once.
        const Image picture = test_chart({512, 384});
        const Image first = run(picture);
        for (int i = 0; i < 6; ++i) {
            const Difference difference = difference_between(first, run(picture));
            if (difference.pixels == 0) continue;
            repeats_ = false;
            return fmt::format(
                "The result varies between runs: {}. Work-items may be racing for the same memory.",
                difference.text());
        }
        return std::nullopt;
    }

    FaultText coverage(Size size = usual_size) {
        const Image picture = test_chart(size);
        const Image low = run(picture, stale_levels[0]);
        const Image high = run(picture, stale_levels[1]);
        const auto unwritten = [&](int x, int y, std::size_t c) {
            return std::abs(get_pixel(low, x, y).at(c) - stale_levels[0]) < one_level &&
                   std::abs(get_pixel(high, x, y).at(c) - stale_levels[1]) < one_level;
        };
        const PixelCount colour(low.size(), [&](int x, int y) {
            return unwritten(x, y, 0) || unwritten(x, y, 1) || unwritten(x, y, 2);
        });
        const PixelCount alpha(low.size(), [&](int x, int y) { return unwritten(x, y, 3); });
        const PixelCount stale(low.size(),
                               [&](int x, int y) { return get_pixel(low, x, y) != get_pixel(high, x, y); });
        const std::string where = fmt::format("On a {} picture", size_text(size));
        if (colour.count != 0)
            return fmt::format("{}, the result is left unwritten in {}.", where, colour.text);
        if (alpha.count != 0) return fmt::format("{}, alpha is left unwritten in {}.", where, alpha.text);
        if (stale.count == 0 || !repeats_) return std::nullopt;
        return fmt::format("{}, the result depends on memory that is unwritten or outside an array, in {}.",
                           where, stale.text);
    }

    [[nodiscard]] FaultText visibility() const {
        const PixelCount seen(usual_.size(), [&](int x, int y) { return get_pixel(usual_, x, y)[3] != 0; });
        if (seen.count != 0) return std::nullopt;
        return "Every pixel gets an alpha of 0, so the result is invisible.";
    }

    FaultText finiteness() {
        Image picture = convert_depth(test_chart(usual_size), Depth::F32);
        for (const std::string_view kind : {"an opaque", "a partly transparent"}) {
            const Image result = run(picture);
            const PixelCount bad(result.size(), [&](int x, int y) {
                return !std::ranges::all_of(get_pixel(result, x, y),
                                            [](double v) { return std::isfinite(v); });
            });
            if (bad.count != 0) {
                return fmt::format(
                    "On {} float picture, the result is NaN or infinite in {}. Look for a division by "
                    "zero, or the root or logarithm of a negative number.",
                    kind, bad.text);
            }
            std::ranges::fill(picture.bytes().first(picture.bytes().size() / 3), std::byte{0});
        }
        return std::nullopt;
    }

    FaultText odd_sizes() {
        for (const Size size : {Size{67, 41}, Size{1, 1}, Size{3, 2}, Size{1, 37}, Size{37, 1}}) {
            if (FaultText fault = coverage(size)) return fault;
        }
        return std::nullopt;
    }

    FaultText group_shapes() {
        for (const Size shape : {Size{1, 1}, Size{4, 4}, Size{16, 8}, Size{64, 1}}) {
            const Image result = run_on(runner_, in_groups_of(shape, stage_), test_chart(usual_size),
                                        "in work-groups of " + size_text(shape));
            const Difference difference = difference_between(usual_, result, one_level);
            if (difference.pixels == 0) continue;
            return fmt::format(
                "The result depends on the work-group size: with {}, {}. If it needs one size, put "
                "//: @group(X, Y) above the kernel.",
                size_text(shape), difference.text());
        }
        return std::nullopt;
    }

    FaultText tunables() {
        for (const Tunable& tunable : stage_.filter->tunables) {
            for (const int choice : tunable.choices) {
                if (choice == tunable.value) continue;
                Stage stage = stage_;
                const std::string with =
                    "with " + stage.tuning.emplace(Tuning{{{tunable.name, choice}}}).text();
                const Difference difference = difference_between(
                    usual_, run_on(runner_, stage, test_chart(usual_size), with), one_level);
                if (difference.pixels != 0)
                    return fmt::format("The result changes {}, which @tune allows: {}.", with,
                                       difference.text());
            }
        }
        return std::nullopt;
    }

    FaultText elsewhere(const Context& other, const std::string& place) {
        Runner runner(other);
        const Image result = run_on(runner, stage_, test_chart(usual_size), place);
        // Rounding may tip a threshold here and there.
        const Difference difference = difference_between(usual_, result, 2 * one_level);
        if (difference.pixels <= usual_.size().area() / 100) return std::nullopt;
        const View view{std::make_shared<const Image>(test_chart(usual_size)), {stage_}};
        const std::string why =
            listener_.explain ? listener_.explain(runner_.context(), other, view, difference.x, difference.y)
                              : "";
        return fmt::format("The result differs {}, in {} of {} pixels: {}.{}{}", place, difference.pixels,
                           usual_.size().area(), difference.text(), why.empty() ? "" : "\n", why);
    }

private:
    Image run(const Image& picture, float stale_level = stale_levels[0]) {
        const std::string where =
            fmt::format("on a {} {} picture", size_text(picture.size()), depth_name(picture.depth()));
        return run_on(runner_, stage_, picture, where, stale_level);
    }

    Image run_on(Runner& runner, const Stage& stage, const Image& picture, const std::string& where,
                 float stale_level = stale_levels[0]) {
        listener_.running(where);
        try {
            runner.load(picture);

            for (std::int64_t frame = 0; frame < frames_to_try(stage); ++frame)
                runner.run({stage}, {.stale_level = stale_level, .moment = {frame}});
            return runner.result();
        } catch (const BuildError& error) {
            throw BuildError(fmt::format("It fails {}: {}", where, error.what()));
        } catch (const std::exception& error) {
            throw Error(fmt::format("It fails {}: {}", where, describe(error)));
        }
    }

    Stage stage_;
    Runner runner_;
    const CheckListener& listener_;
    Image usual_;
    bool repeats_ = true;
};

}  // namespace

void check_stage(const Stage& stage, std::span<const Device> devices, const ContextOptions& options,
                 const CheckListener& listener) {
    using enum Finding::Outcome;
    const Context context = open_device(devices.front(), options);
    Checker checker(stage, context, listener);
    bool failed = false;  // A device may be of no use after that.
    const auto check = [&](Check key, const std::string& if_passed, const std::function<FaultText()>& find) {
        if (failed) return false;
        Finding finding{key, Passed, if_passed};
        try {
            if (const FaultText fault = find()) finding = {key, Fault, *fault};
        } catch (const std::exception& error) {
            finding = {key, dynamic_cast<const BuildError*>(&error) != nullptr ? DoesNotBuild : Fault,
                       describe(error)};
            failed = true;
        }
        listener.found(finding);
        return finding.outcome == Passed;
    };
    const auto skip = [&](Check key, const std::string& why) {
        if (!failed) listener.found({key, Skipped, why});
    };

    check(Check::Build, fmt::format("It builds and runs on {}.", context.device.name),
          [&] { return checker.build(); });
    const bool repeats =
        check(Check::Runs, "The result is the same in every run.", [&] { return checker.repeatability(); });
    const bool covers =
        check(Check::Unwritten, "Every pixel is written.", [&] { return checker.coverage(); });
    check(Check::Alpha, "The result is visible.", [&] { return checker.visibility(); });
    check(Check::Nan, "No pixel is NaN or infinite.", [&] { return checker.finiteness(); });
    if (covers) check(Check::Sizes, "Odd and tiny sizes work.", [&] { return checker.odd_sizes(); });
    if (!covers) skip(Check::Sizes, "Odd and tiny sizes are tried once every pixel is written.");
    if (!repeats) {
        skip(Check::Groups,
             "Work-group sizes and devices are compared once the result is the same in every run.");
        return;
    }
    check(Check::Groups, "The work-group size makes no difference.", [&] { return checker.group_shapes(); });
    if (!stage.filter->tunables.empty())
        check(Check::Tunables, "Each tunable value gives the same result.",
              [&] { return checker.tunables(); });

    const auto compare = [&](const Device& device, std::optional<Form> form, const std::string& place) {
        check(Check::Devices, fmt::format("The result is the same {}.", place), [&] {
            return checker.elsewhere(open_device(device, {.form = form, .activity = options.activity}),
                                     place);
        });
    };
    for (const Device& device : devices.subspan(1)) {
        if (const std::optional<std::string> why = why_too_old(device)) {
            skip(Check::Devices, *why + '.');
        } else {
            compare(device, {}, "on " + device.name);
        }
    }
    const bool tries_gpu_form =
        context.form() == Form::Cpu && context.device.has_images && adapts(*stage.filter);
    if (tries_gpu_form) compare(context.device, Form::Gpu, "in the GPU form");
    if (devices.size() == 1) skip(Check::Devices, "There is no other device to compare with.");
}

void exercise_stage(const Stage& stage, const Device& oclgrind, const CheckListener& listener) {
    for (const Form form : {Form::Gpu, Form::Cpu}) {
        if (form == Form::Cpu && !adapts(*stage.filter)) continue;
        Runner runner(Context(oclgrind, {.form = form, .strict = true}));
        std::vector<Size> sizes{{16, 8}, {5, 3}};
        // Longer than most fixed arrays. Oclgrind is slow, and load() and store() stay inside at any size.
        if (!adapts(*stage.filter)) sizes.insert(sizes.end(), {{260, 4}, {4, 68}});
        for (const Size size : sizes) {
            listener.running(fmt::format("under Oclgrind on a {} picture", size_text(size)));
            // Left to itself, Oclgrind makes groups of one, which cannot race.
            runner.load(test_chart(size));
            for (std::int64_t frame = 0; frame < frames_to_try(stage); ++frame)
                runner.run({in_groups_of({4, 4}, stage)}, {.moment = {frame}});
        }
    }
}

}  // namespace klens
