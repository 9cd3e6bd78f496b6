#include "analysis/result_audit.hpp"

#include <fmt/format.h>

#include <cmath>

#include "graph/wiring.hpp"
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
        return fmt::format("{} of {} pixels, first at ({}, {})", count, size.area(), first % size.width,
                           first / size.width);
    }
};

/// Whether what was filled in could reach the result as another level.
bool may_hide_fills(const Filter& filter) {
    const auto hides = [](const Argument& argument) {
        return argument.is_picture()
                   ? argument.as<gets::Picture>()->format.plane.has_value()
                   : argument.as<gets::Numbers>() == nullptr && argument.as<gets::Sampler>() == nullptr;
    };
    return filter.passes.size() > 1 || std::ranges::any_of(filter.passes[0].arguments, hides);
}

/// The --binds that make white 255 in each of its pictures that has no range yet.
std::string binds_for_bytes(const Filter& filter) {
    std::string binds;
    for (const Pass& pass : filter.passes) {
        for (const Argument& argument : pass.arguments) {
            if (argument.is_picture() && !argument.type.adapts &&
                argument.as<gets::Picture>()->format.range.max == 1)
                binds += " --bind " + shell_word(argument.name + "=@range(255)");
        }
    }
    return binds;
}

/// What a result that is all black, or only red, suggests; or nothing. `highest` has each channel's.
std::string remark_on_levels(const Filter& filter, const Argument& result,
                             const std::array<float, 4>& highest) {
    const bool reads_input = std::ranges::any_of(filter.passes[0].arguments, &Argument::is_input);
    if (result.type.adapts || !reads_input || std::max(highest[1], highest[2]) > 1.5F / 255) return "";
    if (highest[0] <= 1.5F / 255)
        return fmt::format(
            "{} gives black everywhere. If it expects other levels, declare its pictures' @range.",
            filter.name);
    return fmt::format(
        "{} writes only the first channel, which shows as red. If that is gray, add --bind {}.", filter.name,
        shell_word(result.name + "=@gray"));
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
    std::array<float, 4> highest{};
    bool may_be_unwritten = may_hide_fills(filter);
    for (std::size_t pixel = 0; pixel < size.area(); ++pixel) {
        const auto channels = values.subspan(4 * pixel, 4);
        const auto [least, most] = std::ranges::minmax(channels.first(3));
        const bool is_finite = std::ranges::all_of(channels, [](float v) { return std::isfinite(v); });
        not_finite.add_if(!is_finite, pixel);
        clipped.add_if(is_finite && (least < -0.25F || most > 1.25F || channels[3] > 16), pixel);
        std::ranges::transform(highest, channels, highest.begin(),
                               [](float a, float b) { return std::fmax(a, b); });
        if (is_finite)
            seen = {std::min<double>(seen.min, least), std::max<double>({seen.max, most, channels[3]})};
        may_be_unwritten = may_be_unwritten || std::ranges::any_of(channels, [](float v) {
                               return std::abs(v - filled_levels[0]) < 0.003F;
                           });
    }
    if (may_be_unwritten) {
        const Image second = run_with(filled_levels[1]);
        Tally unwritten;
        for (std::size_t pixel = 0; pixel < size.area(); ++pixel) {
            // An array's alpha starts opaque, and many kernels rely on that.
            const auto differs = [&](std::size_t c) {
                return std::abs(values[4 * pixel + c] - channels_of(second)[4 * pixel + c]) > 0.02F;
            };
            unwritten.add_if(differs(0) || differs(1) || differs(2), pixel);
        }
        if (unwritten.count != 0)
            warnings.push_back(fmt::format(
                "{} leaves {}, unwritten, or reads memory for them that is unwritten or beyond an array. "
                "Check its tables' lengths, and its @global, @local and @size.",
                filter.name, unwritten.text(size)));
    }
    if (not_finite.count != 0)
        warnings.push_back(
            fmt::format("{} gives NaN or infinity in {}.", filter.name, not_finite.text(size)));
    // A first frame may well be black, with nothing before it to differ from.
    if (std::string remark = remark_on_levels(filter, *last_result(filter), highest);
        !remark.empty() && !filter.remembers() && not_finite.count == 0 && clips)
        warnings.push_back(std::move(remark));
    if (!clips || clipped.count * 4 < size.area()) return;
    const std::string binds = seen.max > 16 ? binds_for_bytes(filter) : "";
    const std::string remedy = binds.empty() ? "" : fmt::format(" If white is 255 there, add{}.", binds);
    warnings.push_back(fmt::format(
        "{} is clipped in {}: its values go from {:.4g} to {:.4g}, and a picture's from 0 to 1.{}",
        filter.name, clipped.text(size), seen.min, seen.max, remedy));
}

}  // namespace

std::vector<std::string> audit_results(Runner& runner, const Chain& chain, Depth picture) {
    std::vector<std::string> warnings;
    Chain so_far;
    const std::vector<bool> used = stages_in_use(chain);
    for (const Stage& stage : chain) {
        so_far.emplace_back(stage).shown.reset();
        if (!used[so_far.size() - 1] || stage.filter->is_built_in() || last_result(*stage.filter) == nullptr)
            continue;
        try {
            const bool keeps_floats =
                result_shape(so_far, {runner.source_size(), picture}, runner.context().form()).depth ==
                Depth::F32;
            audit_last_stage(runner, so_far, !keeps_floats, warnings);
        } catch (const TooLarge&) {
            break;
        }
    }
    return warnings;
}

}  // namespace klens
