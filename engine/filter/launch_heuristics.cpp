#include <fmt/format.h>

#include "filter/binding_heuristics.hpp"

namespace klens {
namespace {

using enum Provenance;

/// How the pictures that it reads, or writes, are addressed.
Usage picture_usage(const LaunchContext& launch, bool outputs) {
    Usage all;
    for (std::size_t i = 0; i < launch.kernel.arguments.size(); ++i) {
        const ArgumentOutline& argument = launch.kernel.arguments[i];
        if (argument.type.adapts || !holds_picture(launch, i, annotation_of(launch, argument)) ||
            is_output(launch, i) != outputs)
            continue;
        all.straight = all.straight || argument.usage.straight;
        all.swapped = all.swapped || argument.usage.swapped;
        all.scaled = all.scaled || argument.usage.scaled;
    }
    return all;
}

void propose_items(const LaunchContext& launch, bool turns, LaunchProposal& proposal) {
    const Pass& pass = launch.pass;
    const Coverage found = coverage_of(launch.code);
    if (turns) {
        proposal.coverage = picture_usage(launch, true).swapped || pass.has_local_memory
                                ? Coverage::Transposed
                                : Coverage::Grid;
    } else if (launch.is_foreign() && !launch.is_sized_in_source) {
        proposal.coverage = found;
    } else if (found == Coverage::Grid || pass.size) {
        return;
    }
    if (proposal.coverage == Coverage::Grid && (found == Coverage::Grid || turns) &&
        !launch.code.mentions({"get_work_dim"}) && !uses_third_axis(launch.code.all))
        return;
    constexpr std::array<std::pair<const char*, const char*>, 5> launches{
        {{"output_width, output_height", "is launched once for each pixel, in two dimensions"},
         {"output_height, output_width", "is launched with rows first"},
         {"output_width * output_height", "is launched once for each pixel, in one dimension"},
         {"output_height", "is launched once for each row"},
         {"output_width", "is launched once for each column"}}};
    const auto [axes, reason] = launches.at(static_cast<std::size_t>(proposal.coverage));
    proposal.attributes.add(fmt::format("@global({})", axes), Guessed);
    proposal.reasons.emplace_back(reason);
}

/// For a kernel with a fixed work-group and no bounds check.
void propose_padding(const LaunchContext& launch, LaunchProposal& proposal) {
    const Pass& pass = launch.pass;
    const bool can_pad = launch.is_only && pass.result() != nullptr && !pass.is_for_arrays() && !pass.size &&
                         !pass.item && pass.global.empty();
    proposal.padded = can_pad && (proposal.group || !pass.local.empty()) && !checks_bounds(launch.code.own);
    const auto takes_size = [](const Argument& argument) {
        return argument.number() != nullptr && !argument.number()->formulas.empty();
    };
    const bool sees_size = pass.shows_array() || std::ranges::any_of(pass.arguments, takes_size) ||
                           launch.code.mentions({"get_image_width", "get_image_height", "get_image_dim",
                                                 "get_global_size", "get_num_groups"});
    if (!proposal.padded || pass.padded || !sees_size) return;
    proposal.attributes.add("@padded", Guessed);
    proposal.reasons.emplace_back(
        "checks no bounds, and is right for a picture that is padded to whole work-groups");
}

}  // namespace

Proposal propose_size(const LaunchContext& launch) {
    const bool is_declared =
        launch.pass.size ||
        std::ranges::any_of(launch.kernel.arguments, [&](const ArgumentOutline& argument) {
            return annotation_of(launch, argument).has("size");
        });
    if (is_declared || launch.is_in_pyramid() || launch.dialect == Dialect::Engine ||
        count_pictures(launch, true) == 0)
        return {};
    const Usage reads = picture_usage(launch, false);
    const Usage writes = picture_usage(launch, true);
    const bool is_mixed = (reads.straight || writes.straight) && (reads.swapped || writes.swapped);
    const bool turns = is_mixed && reads.straight != reads.swapped && writes.straight != writes.swapped;
    // Through a tile in local memory, the axes cannot be followed.
    const bool turns_tiles =
        launch.pass.has_local_memory &&
        (has_part(launch.kernel.name, {"transpos"}) ||
         (strides_by_height(launch.code.own) && coverage_of(launch.code) == Coverage::Grid));
    if ((turns || turns_tiles) && launch.is_foreign()) return {"@size(input_height, input_width)", Guessed};
    const bool hints_at_size =
        launch.is_foreign() && (reads.straight || writes.straight) &&
        has_part(launch.kernel.name, {"pad", "crop", "resiz", "resampl", "upscal", "downscal", "upsampl",
                                      "downsampl", "pyr", "rotat"});
    if (is_mixed || hints_at_size ||
        ((reads.scaled || writes.scaled) && !launch.pass.item && launch.pass.global.empty()))
        return {"@size(input_width, input_height)", Guessed};
    return {};
}

LaunchProposal propose_launch(const LaunchContext& launch, const Proposal& size) {
    const Pass& pass = launch.pass;
    LaunchProposal proposal{size};
    const bool turns = size.declaration.starts_with("@size(input_height");
    if (size.source == Guessed)
        proposal.reasons.emplace_back(turns ? "swaps rows and columns, so that its result is turned"
                                            : "has a result of the input's size");
    if (pass.adapts() || launch.dialect == Dialect::Engine) return proposal;
    if (pass.global.empty() && !pass.item) propose_items(launch, turns, proposal);
    if (pass.knows_groups && pass.local.empty() && !pass.group) {
        if (launch.is_foreign()) proposal.group = assumed_group(launch.code.all);
        const bool is_flat = proposal.coverage > Coverage::Transposed || pass.global.size() == 1;
        const Size shown = proposal.group.value_or(is_flat ? Size{64, 1} : Size{16, 16});
        proposal.attributes.add(fmt::format("@local({}, {})", shown.width, shown.height), Guessed);
        proposal.reasons.push_back(
            proposal.group ? fmt::format("needs work-groups of {}x{}", shown.width, shown.height)
                           : "can take whatever work-group the driver chooses, although it uses its shape");
    }
    propose_padding(launch, proposal);
    return proposal;
}

}  // namespace klens
