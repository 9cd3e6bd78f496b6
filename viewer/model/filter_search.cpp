#include "model/filter_search.hpp"

#include "support/text.hpp"

namespace klens {
namespace {

/// A category or a word of a description, and what else people call that.
constexpr std::array<std::pair<std::string_view, std::string_view>, 5> synonyms{{
    {"Smoothing", "denoisers, denoising, noise reduction, blurring, softening"},
    {"Tone", "colours, colors, grading"},
    {"luma", "grey, greyscale, grayscale, monochrome"},
    {"size", "scaling, upscale, downscale"},
    {"sharpens", "sharpening"},
}};

/// Lower is better; unset if it does not match.
std::optional<int> rank_of(const Filter& filter, std::string_view search) {
    if (contains_ignoring_case(filter.name, search)) return 0;
    const std::string about = filter.category + '\n' + filter.description;
    for (const auto& [word, others] : synonyms) {
        const bool starts_one = std::ranges::any_of(
            split(others, ','), [&](std::string_view other) { return other.starts_with(lowercase(search)); });
        if (starts_one && contains_ignoring_case(about, word)) return 1;
    }
    return contains_ignoring_case(about, search) ? std::optional(2) : std::nullopt;
}

}  // namespace

std::vector<std::shared_ptr<const Filter>> search_filters(std::vector<std::shared_ptr<const Filter>> filters,
                                                          std::string_view search) {
    const auto rank = [&](const auto& filter) { return rank_of(*filter, trim(search)); };
    std::erase_if(filters, [&](const auto& filter) { return !rank(filter); });
    std::ranges::stable_sort(filters, {}, rank);
    return filters;
}

}  // namespace klens
