#include "replay/comparison.hpp"

#include <fmt/format.h>

#include <cmath>

#include "support/text.hpp"

namespace klens::capture {
namespace {

bool is_tolerated(double recorded, double replayed, NumberType type, bool is_picture, double tolerance) {
    if (recorded == replayed || (std::isnan(recorded) && std::isnan(replayed))) return true;
    double scale = type.scalar == Scalar::Float ? std::max(std::abs(recorded), 1.0) : 1;
    if (is_picture && type.scalar == Scalar::Uint && type.bytes <= 2 && tolerance < 1)
        scale = type.bytes == 1 ? 255 : 65535;
    return std::isfinite(recorded) && std::abs(recorded - replayed) <= tolerance * scale * (1 + 1e-9);
}

}  // namespace

Record numbers_of(const ArgumentInfo& argument) {
    return argument.layout ? Record(argument.layout->element) : argument.record;
}

std::string number_text(double number, NumberType type) {
    if (type.scalar != Scalar::Float) return fmt::format("{:.0f}", number);
    return type.bytes == 8 ? fmt::format("{}", number) : fmt::format("{}", static_cast<float>(number));
}

std::string place_text(const ArgumentInfo& argument, std::uint64_t offset) {
    if (const std::optional<PixelLayout>& layout = argument.layout; layout && offset >= layout->offset) {
        const std::uint64_t in_row = (offset - layout->offset) % layout->pitch;
        const char channel = layout->order[in_row % layout->pixel_bytes() / layout->element.bytes];
        return fmt::format("pixel ({}, {}){}", in_row / layout->pixel_bytes(),
                           (offset - layout->offset) / layout->pitch,
                           layout->order.size() > 1 ? fmt::format(", channel {}", channel) : "");
    }
    const Record& record = argument.record;
    std::string part;
    for (const Member& member : record.members) {
        const std::uint64_t inside = offset % record.bytes - member.offset;
        if (inside >= static_cast<std::uint64_t>(member.type.size())) continue;
        part = member.path +
               (member.type.components > 1 ? fmt::format(".s{:x}", inside / member.type.bytes) : "");
    }
    return fmt::format("{}[{}]{}", argument.name, offset / record.bytes, part);
}

std::optional<Mismatch> compare_contents(std::string_view recorded, std::string_view replayed,
                                         const ArgumentInfo& argument, std::optional<double> tolerance) {
    if (recorded == replayed) return std::nullopt;
    const Record record = numbers_of(argument);
    std::vector<std::pair<NumberType, std::size_t>> places;  // Of each number in an entry.
    for (const Member& member : record.members) {
        for (int c = 0; c < member.type.components; ++c)
            places.emplace_back(member.type.component(), member.offset + c * member.type.bytes);
    }
    Mismatch mismatch{argument.name};
    std::string first;
    const std::size_t block = record.bytes * (1 + 4096 / record.bytes);
    for (std::size_t start = 0; start < recorded.size(); start += block) {
        if (recorded.substr(start, block) == replayed.substr(start, block)) continue;
        const std::vector<double> was = decode_records(record, recorded.substr(start, block));
        const std::vector<double> now = decode_records(record, replayed.substr(start, block));
        for (std::size_t i = 0; i < was.size(); ++i) {
            const auto [type, inside] = places[i % places.size()];
            const std::size_t at = start + i / places.size() * record.bytes + inside;
            if (recorded.substr(at, type.bytes) == replayed.substr(at, type.bytes) ||
                (tolerance && is_tolerated(was[i], now[i], type, argument.layout.has_value(), *tolerance)))
                continue;
            const double distance = std::abs(was[i] - now[i]);
            mismatch.largest = std::max(mismatch.largest, std::isnan(distance) ? HUGE_VAL : distance);
            if (mismatch.numbers++ != 0) continue;
            mismatch.offset = at;
            first = fmt::format("{}: {} instead of {}", place_text(argument, at), number_text(now[i], type),
                                number_text(was[i], type));
        }
    }
    if (mismatch.numbers == 0) {
        // Padding, or a part of an entry at the end.
        const std::size_t tail = recorded.size() / record.bytes * record.bytes;
        if (tolerance && recorded.substr(tail) == replayed.substr(tail)) return std::nullopt;
        mismatch.offset = std::ranges::mismatch(recorded, replayed).in1 - recorded.begin();
        mismatch.text =
            fmt::format("'{}' differs outside its numbers, first at byte {}", argument.name, mismatch.offset);
        return mismatch;
    }
    mismatch.text = fmt::format("'{}' differs first at {}", argument.name, first);
    if (mismatch.numbers > 1)
        mismatch.text +=
            fmt::format("; {} numbers differ, by up to {:.4g}", mismatch.numbers, mismatch.largest);
    return mismatch;
}

}  // namespace klens::capture
