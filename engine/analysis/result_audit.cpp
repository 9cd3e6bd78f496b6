#include "analysis/result_audit.hpp"

#include <fmt/format.h>

#include <cmath>

#include "support/text.hpp"

namespace klens {
namespace {

/// No kernel is likely to compute these, and an 8-bit array holds them exactly.
constexpr std::array filled_levels{83.0F / 255, 171.0F / 255};

std::span<const float> channels_of(const Image& image) {
    return {reinterpret_cast<const float*>(image.bytes().data()), image.bytes().size() / sizeof(float)};
}

struct Tally {
    std::size_t count = 0;
    std::size_t first = 0;

    void add_if(bool meets, std::size_t pixel) {
        if (meets && count++ == 0) first = pixel;
    }
    [[nodiscard]] std::string text(Size size) const {
        return fmt::format("{} of {} pixels, first at ({}, {})", count, size.area(), first % size.width, first / size.width);
    }
};

bool writes_planes(const Filter& filter) {
    return std::ranges::any_of(filter.passes, [](const Pass& pass) { return pass.result() != nullptr && pass.result()->as<gets::Picture>()->format.plane; });
}

const Argument* last_result(const Filter& filter) {
    const Argument* result = nullptr;
    for (const Pass& pass : filter.passes) result = pass.result() != nullptr ? pass.result() : result;
    return result;
}

void audit_last_stage(Runner& runner, const Chain& chain, bool clips, std::vector<std::string>& warnings) {
    const Filter& filter = *chain.back().filter;
    const auto run_with = [&](float level) {
        runner.run(chain, {.recompute = true, .stale_level = level, .unclipped = true});
        return runner.result();
    };
    const Image first = run_with(filled_levels[0]);
    const Size size = first.size();
    const std::span<const float> values = channels_of(first);
    Tally not_finite;
    Tally clipped;
    Range seen{0, 0};
    bool may_be_unwritten = writes_planes(filter) || filter.passes.size() > 1;
    for (std::size_t pixel = 0; pixel < size.area(); ++pixel) {
        const auto channels = values.subspan(4 * pixel, 4);
        const auto [least, most] = std::ranges::minmax(channels.first(3));
        const bool is_finite = std::ranges::all_of(channels, [](float v) { return std::isfinite(v); });
        not_finite.add_if(!is_finite, pixel);
        clipped.add_if(is_finite && (least < -0.25F || most > 1.25F), pixel);
        if (is_finite) seen = {std::min<double>(seen.min, least), std::max<double>(seen.max, most)};
        may_be_unwritten = may_be_unwritten || std::ranges::any_of(channels, [](float v) { return std::abs(v - filled_levels[0]) < 0.003F; });
    }
    if (may_be_unwritten) {
        const Image second = run_with(filled_levels[1]);
        Tally unwritten;
        for (std::size_t pixel = 0; pixel < size.area(); ++pixel) {
            // An array's alpha starts opaque, and many kernels rely on that.
            const auto differs = [&](std::size_t c) { return std::abs(values[4 * pixel + c] - channels_of(second)[4 * pixel + c]) > 0.02F; };
            unwritten.add_if(differs(0) || differs(1) || differs(2), pixel);
        }
        if (unwritten.count != 0)
            warnings.push_back(fmt::format("{} leaves {}, unwritten or at the mercy of unwritten memory. If it expects another launch or result, "
                                           "give it @global, @local or @size.", filter.name, unwritten.text(size)));
    }
    if (not_finite.count != 0) warnings.push_back(fmt::format("{} gives NaN or infinity in {}.", filter.name, not_finite.text(size)));
    if (!clips || clipped.count * 4 < size.area()) return;
    const Argument& result = *last_result(filter);
    const std::string remedy = seen.max > 16 && !result.type.adapts
                                   ? fmt::format(" If white is 255 there, add --bind {}.", shell_word(result.name + "=@range(255)")) : "";
    warnings.push_back(fmt::format("{} is clipped in {}: its values go from {:.4g} to {:.4g}, and a picture's from 0 to 1.{}", filter.name,
                                   clipped.text(size), seen.min, seen.max, remedy));
}

}  // namespace

std::vector<std::string> audit_results(Runner& runner, const Chain& chain, Depth picture) {
    std::vector<std::string> warnings;
    Chain so_far;
    for (const Stage& stage : chain) {
        so_far.push_back(stage);
        if (stage.filter->is_built_in() || last_result(*stage.filter) == nullptr) continue;
        try {
            const bool keeps_floats = result_shape(so_far, {runner.source_size(), picture}, runner.context().form()).depth == Depth::F32;
            audit_last_stage(runner, so_far, !keeps_floats, warnings);
        } catch (const TooLarge&) {
            break;
        }
    }
    return warnings;
}

}  // namespace klens
