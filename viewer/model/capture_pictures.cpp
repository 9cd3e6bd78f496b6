#include "model/capture_pictures.hpp"

#include <fmt/format.h>

#include "image/allocation.hpp"

namespace klens {
namespace {

/// Empty unless a replay has given other contents than the recording has.
std::string_view replayed_bytes(const CardRecipe& recipe, capture::Contents capture::Outcome::*moment,
                                std::size_t argument) {
    if (!recipe.replayed || (recipe.replayed->outcome.*moment).empty()) return {};
    return (recipe.replayed->outcome.*moment).at(argument);
}

int step_to_fit(Size size, int side) {
    return (std::max(size.width, size.height) + side - 1) / side;
}

/// Each pixel is the mean of up to four by four, so that fine patterns do not alias.
Image thumbnail_of(std::string_view bytes, const capture::PixelLayout& layout) {
    constexpr int side = 112;
    const Image large = capture::shown_picture(bytes, layout, step_to_fit(layout.size, 4 * side)).image;
    const int factor = step_to_fit(large.size(), side);
    Image small({std::max(large.size().width / factor, 1), std::max(large.size().height / factor, 1)},
                Depth::U8);
    const std::span<const std::uint8_t> from = channels<std::uint8_t>(large);
    for (std::size_t i = 0; i < small.bytes().size(); ++i) {
        const int left = static_cast<int>(i / 4 % small.size().width) * factor;
        const int top = static_cast<int>(i / 4 / small.size().width) * factor;
        int sum = 0;
        for (int k = 0; k < factor * factor; ++k)
            sum += from[4 * (std::min(top + k / factor, large.size().height - 1) * large.size().width +
                             std::min(left + k % factor, large.size().width - 1)) +
                        i % 4];
        small.bytes()[i] = static_cast<std::byte>(sum / (factor * factor));
    }
    return small;
}

}  // namespace

LaunchCard make_card(const CardRecipe& recipe, const capture::Recording& recording,
                     capture::Signatures& signatures) {
    const capture::RecordedLaunch& launch = recording.launches[recipe.launch];
    LaunchCard card{recipe, signatures.describe(launch), std::vector<std::string>(launch.arguments.size())};
    std::tuple<bool, bool, std::uint64_t> best;
    try {
        for (std::size_t i = 0; i < card.arguments.size(); ++i) {
            capture::ArgumentInfo& info = card.arguments[i];
            const capture::argument::Memory* memory = launch.memory(i);
            if (info.is_setting(launch.arguments[i]))
                card.settings[i] = memory != nullptr
                                       ? recording.read(memory->before)
                                       : std::get<capture::argument::Value>(launch.arguments[i]).bytes;
            if (memory == nullptr) continue;
            const auto chosen = recipe.layouts->find({launch.build, launch.kernel, i});
            if (chosen != recipe.layouts->end() &&
                (!chosen->second || chosen->second->fits(memory->box.bytes())))
                info.layout = chosen->second;
            const std::tuple rank(info.is_written, info.layout.has_value(), memory->box.bytes());
            if (rank > best) card.main_argument = i;
            best = std::max(best, rank);
        }
        if (!card.main_argument || !card.arguments[*card.main_argument].layout) return card;
        const std::string_view own = replayed_bytes(recipe, &capture::Outcome::after, *card.main_argument);
        const capture::Content& content = launch.after.empty() ? launch.memory(*card.main_argument)->before
                                                               : launch.after[*card.main_argument];
        card.thumbnail = std::make_shared<const Image>(
            thumbnail_of(own.empty() ? recording.read(content) : std::string(own),
                         card.arguments[*card.main_argument].layout.value()));
    } catch (const std::exception&) {
        return card;  // The damage is reported when the launch is looked at.
    }
    return card;
}

ShownContents make_contents(const ContentsRecipe& recipe, const capture::ArgumentInfo& info,
                            const capture::Recording& recording) {
    const capture::RecordedLaunch& launch = recording.launches[recipe.card.launch];
    ShownContents shown{recipe, info,
                        std::string(replayed_bytes(recipe.card, &capture::Outcome::before, recipe.argument)),
                        std::string(replayed_bytes(recipe.card, &capture::Outcome::after, recipe.argument))};
    if (shown.before.empty()) shown.before = recording.read(launch.memory(recipe.argument)->before);
    if (!launch.after.empty())
        (shown.after.empty() ? shown.after : shown.recorded) = recording.read(launch.after[recipe.argument]);

    const ContentsView view = shown.after.empty() ? ContentsView::Before : recipe.view;
    const bool differs = !shown.recorded.empty();
    const std::array captions{"before", differs ? "after, as replayed" : "after", "after, as recorded",
                              differs ? "replayed against recorded" : "after against before"};
    shown.caption = fmt::format("{}, {}", info.name, captions.at(static_cast<std::size_t>(view)));
    if (!info.layout) return shown;
    // Every OpenGL device in use takes a texture of this size.
    const int step = step_to_fit(info.layout->size, 8192);
    const std::string& other = differs ? shown.recorded : shown.before;
    const std::array sides{&shown.before, &shown.after, differs ? &shown.recorded : &shown.after};
    capture::ShownPicture picture =
        view == ContentsView::Difference
            ? capture::shown_difference(shown.after, other, *info.layout, step)
            : capture::shown_picture(*sides.at(static_cast<std::size_t>(view)), *info.layout, step);
    shown.picture = std::make_shared<const Image>(std::move(picture.image));
    shown.legend = std::move(picture.legend);
    return shown;
}

ShownContents watched_contents(const Image& values, const std::string& title) {
    const capture::PixelLayout layout{
        {}, "rgba", values.size(), values.size().width * pixel_bytes(Depth::F32)};
    ShownContents shown{.info = {.name = title, .layout = layout}, .caption = title};
    shown.after.assign(reinterpret_cast<const char*>(values.bytes().data()), values.bytes().size());
    capture::ShownPicture picture =
        capture::shown_picture(shown.after, layout, step_to_fit(layout.size, 8192));
    shown.picture = std::make_shared<const Image>(std::move(picture.image));
    shown.legend = std::move(picture.legend);
    return shown;
}

capture::PixelLayout tightly_filling(capture::PixelLayout layout, std::uint64_t bytes) {
    layout.offset = std::min(layout.offset, bytes);
    const std::uint64_t pixels = (bytes - layout.offset) / layout.pixel_bytes();
    layout.size.width =
        static_cast<int>(std::clamp<std::uint64_t>(pixels, 1, std::max(layout.size.width, 1)));
    layout.pitch = layout.size.width * layout.pixel_bytes();
    layout.size.height = static_cast<int>(std::min<std::uint64_t>(pixels, max_pixels) / layout.size.width);
    return layout;
}

}  // namespace klens
