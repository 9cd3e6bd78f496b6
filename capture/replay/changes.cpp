#include "replay/changes.hpp"

#include <algorithm>

namespace klens::capture {
namespace {

constexpr std::size_t page_bytes = 1U << 16U;

/// Calls `visit` for each run of the box that lies in one page: with the page, the place in it, the place in
/// the box's contents, and the length.
template <typename Visit>
void for_each_run(const Box& box, const Visit& visit) {
    std::uint64_t done = 0;
    for (std::uint64_t row = 0; row < box.rows * box.layers; ++row) {
        const std::uint64_t start =
            box.offset + row / box.rows * box.layer_pitch + row % box.rows * box.row_pitch;
        for (std::uint64_t at = start; at < start + box.row_bytes;) {
            const std::size_t length =
                std::min<std::uint64_t>(page_bytes - at % page_bytes, start + box.row_bytes - at);
            visit(at / page_bytes, at % page_bytes, done, length);
            at += length;
            done += length;
        }
    }
}

bool is_all_zero(std::string_view bytes) {
    return bytes.find_first_not_of('\0') == std::string_view::npos;
}

}  // namespace

Changes::Planes Changes::read(const Box& box) const {
    Planes planes{std::string(box.bytes(), '\0'), std::string(box.bytes(), '\0')};
    const auto& pages = pages_.at(box.allocation);
    for_each_run(box, [&](std::uint64_t number, std::size_t in_page, std::size_t at, std::size_t length) {
        const auto page = pages.find(number);
        if (page == pages.end()) return;
        page->second.recorded.copy(&planes.recorded[at], length, in_page);
        page->second.flipped.copy(&planes.flipped[at], length, in_page);
    });
    return planes;
}

/// Empty planes stand for no change.
void Changes::write(const Box& box, const Planes& planes) {
    auto& pages = pages_[box.allocation];
    for_each_run(box, [&](std::uint64_t number, std::size_t in_page, std::size_t at, std::size_t length) {
        if (planes.flipped.empty() || is_all_zero(std::string_view(planes.flipped).substr(at, length))) {
            if (pages.contains(number)) std::fill_n(&pages[number].flipped[in_page], length, '\0');
            return;
        }
        Planes& page = pages[number];
        page.recorded.resize(page_bytes);
        page.flipped.resize(page_bytes);
        planes.recorded.copy(&page.recorded[in_page], length, at);
        planes.flipped.copy(&page.flipped[in_page], length, at);
    });
    std::erase_if(pages, [](const auto& entry) { return is_all_zero(entry.second.flipped); });
    if (pages.empty()) pages_.erase(box.allocation);
}

void Changes::clear(const Box& box) {
    if (box.bytes() > most_argument_bytes) pages_.erase(box.allocation);
    if (touch(box)) write(box, {});
}

void Changes::note(const Box& box, std::string_view recorded, std::string_view replayed) {
    if (recorded == replayed) return clear(box);
    Planes planes{std::string(recorded), std::string(replayed)};
    for (std::size_t i = 0; i < recorded.size(); ++i) planes.flipped[i] ^= recorded[i];
    write(box, planes);
}

void Changes::follow(const Transfer& transfer) {
    if (transfer.from && touch(*transfer.from) && transfer.box.bytes() <= most_argument_bytes) {
        write(transfer.box, read(*transfer.from));
    } else if (transfer.overwrites()) {
        clear(transfer.box);
    }
}

bool Changes::apply(const Box& box, std::string& contents) {
    if (!touch(box)) return false;
    const Planes planes = read(box);
    for (std::size_t i = 0; i < contents.size(); ++i) {
        if (planes.flipped[i] == 0 || planes.recorded[i] == contents[i]) continue;
        clear(box);
        return false;
    }
    for (std::size_t i = 0; i < contents.size(); ++i) contents[i] ^= planes.flipped[i];
    return !is_all_zero(planes.flipped);
}

}  // namespace klens::capture
