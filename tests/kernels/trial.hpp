#pragma once

#include <fmt/format.h>

#include "catch.hpp"
#include "filter/library.hpp"
#include "reference/reference.hpp"
#include "support/fixtures.hpp"

namespace klens::test {

/// How far a filter may be from its unrounded reference, beyond the rounding of its result.
struct Tolerance {
    double in_8_bits = 0.1 / 255;
    double deeper = 1e-5;   ///< Relative, for values above 1.
    double flips = 0;       ///< The share of pixels that may fall on the other side of a sharp decision.
    bool by_alpha = false;  ///< Colour counts only as far as it is opaque.
};

inline Tolerance tolerance_of(const std::string& filter) {
    // A variance in floats is a small difference of large numbers, and the weights that follow are steep.
    if (filter == "guided" || filter == "kuwahara" || filter == "skin_smooth") return {.deeper = 1e-4};
    // In a tile of a few pixels, a curve may rise a hundred times as steeply as the identity.
    if (filter == "clahe") return {.deeper = 2e-5};
    // It sums up to 961 terms, most of them tiny.
    if (filter == "nlmeans") return {.deeper = 3e-5};
    if (filter == "canny" || filter == "yuv") return {.flips = 0.001};
    // Where interpolation leaves next to no alpha, the colour is a ratio of two rounding errors.
    if (filter == "resize" || filter == "blend") return {.by_alpha = true};
    return {};
}

inline double error_at(const Image& result, const reference::Picture& expected, int x, int y, bool by_alpha) {
    const Rgba got = get_pixel(result, x, y);
    const double rounding =
        std::array{0.5 / 255, 0.5 / 65535, 0.0}.at(static_cast<std::size_t>(result.depth()));
    double worst = 0;
    for (std::size_t c = 0; c < 4; ++c) {
        const double wanted =
            result.depth() == Depth::F32 ? expected(x, y)[c] : std::clamp(expected(x, y)[c], 0.0, 1.0);
        const double error = (std::abs(got[c] - wanted) - rounding) / std::max(std::abs(wanted), 1.0);
        if (!std::isfinite(error)) return INFINITY;
        worst = std::max(worst, by_alpha && c < 3 ? error * expected(x, y)[3] : error);
    }
    return worst;
}

/// Each kind of picture has kernels of its own, and a CPU driver takes a second to build each.
inline bool is_thorough() {
    return std::getenv("KLENS_THOROUGH") != nullptr;
}

/// A filter's kernels in each form.
class Trial {
public:
    explicit Trial(bool only_cpu = false) {
        if (!only_cpu) runners_.try_emplace("GPU", test_context(Form::Gpu));
        if (has_cpu()) runners_.try_emplace("CPU", test_context(Form::Cpu));
        if (!only_cpu && is_thorough()) runners_.try_emplace("GPU buffer", test_context(Form::GpuBuffers));
    }
    explicit Trial(const Context& context) { runners_.try_emplace("given", context); }

    void check(const Stage& stage, const Image& image, RunOptions options = {}) {
        const reference::Picture expected = reference::apply(image, stage);
        const Tolerance tolerance = tolerance_of(stage.filter->name);
        const double limit = image.depth() == Depth::U8 ? tolerance.in_8_bits : tolerance.deeper;
        for (auto& [form, runner] : runners_) {
            if (spares(form, image)) continue;
            runner.load(image);
            runner.run({stage}, options);
            const Image result = runner.result();
            INFO(fmt::format("{} on {}x{}, {}, {}; {} form", format_spec(stage), image.size().width,
                             image.size().height, depth_name(image.depth()),
                             is_opaque(image) ? "opaque" : "with alpha", form));
            REQUIRE(result.size() == expected.size);
            double beyond = 0;
            double worst = 0;
            for (int y = 0; y < expected.size.height; ++y) {
                for (int x = 0; x < expected.size.width; ++x) {
                    const double error = error_at(result, expected, x, y, tolerance.by_alpha);
                    beyond += error > limit ? 1 : 0;
                    worst = std::max(worst, error);
                }
            }
            CAPTURE(worst, limit);
            CHECK(std::isfinite(worst));
            CHECK(beyond <= std::ceil(tolerance.flips * static_cast<double>(expected.size.area())));
        }
    }

    /// The results of each form.
    std::vector<Image> apply(const Stage& stage, const Image& image) {
        std::vector<Image> results;
        for (auto& [form, runner] : runners_) {
            if (spares(form, image)) continue;
            runner.load(image);
            runner.run({stage}, {.interactive = true});
            results.push_back(runner.result());
        }
        return results;
    }

private:
    /// The GPU form reads every depth alike, and its float kernels are left to a GPU or a thorough run.
    [[nodiscard]] static bool spares(const std::string& form, const Image& image) {
        return form == "GPU" && image.depth() == Depth::F32 && test_context().device.is_cpu() &&
               !is_thorough();
    }

    std::map<std::string, Runner> runners_;
};

/// Each built-in, and the settings that it takes to reach their other passes.
inline std::vector<std::string> specs_for_all_passes() {
    std::vector<std::string> specs = built_in_filter_names();
    // Interpreters are slow, and a smaller search takes the same paths.
    *std::ranges::find(specs, "nlmeans") += ":search=1";
    specs.insert(specs.end(),
                 {"box:radius=21", "dilate:radius=21", "gaussian:sigma=13", "guided:radius=21",
                  "median:radius=2", "median:radius=4", "resize:method=area", "resize:scale=0.1",
                  "resize:scale=1.5,method=bilinear", "threshold:method=otsu", "unsharp:sigma=8"});
    return specs;
}

}  // namespace klens::test
