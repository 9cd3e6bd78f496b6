#include "debugger/answer.hpp"

#include <fmt/format.h>

#include <cmath>

#include "support/text.hpp"

namespace klens::debug {

std::string place_text(std::span<const std::size_t> place) {
    std::vector<std::string> parts;
    for (const std::size_t number : place) parts.push_back(std::to_string(number));
    return parts.size() == 1 ? parts[0] : '(' + join(parts) + ')';
}

std::string number_text(double number, NumberType type) {
    if (std::isnan(number)) return "NaN";
    if (type.scalar != Scalar::Float) return fmt::format("{:.0f}", number);
    return type.bytes == 8 ? fmt::format("{}", number) : fmt::format("{}", static_cast<float>(number));
}

std::string Value::text(bool rounded) const {
    if (!array.empty())
        return fmt::format("{} {} {}", array, numbers.at(0) < 0 ? '-' : '+', std::abs(numbers[0]));
    std::vector<std::string> members;
    auto number = numbers.begin();
    for (const Member& member : record.members) {
        std::vector<std::string> parts(member.type.components);
        for (std::string& part : parts) {
            const bool rounds = rounded && member.type.scalar == Scalar::Float && !std::isnan(*number);
            part = rounds ? fmt::format("{:.4g}", *number++) : number_text(*number++, member.type);
        }
        const std::string label = member.path.starts_with('.') ? member.path.substr(1) + ' ' : "";
        members.push_back(label + (parts.size() == 1 ? parts[0] : '(' + join(parts) + ')'));
    }
    return record.plain() ? members[0] : '{' + join(members) + '}';
}

std::optional<std::array<double, 3>> Value::colour() const {
    const bool has_channels = record.members.size() >= 3 && record.members[0].path == ".r";
    if (numbers.size() < 3 || numbers.size() > 4 || !(record.plain() || has_channels)) return std::nullopt;
    const NumberType type = record.members[0].type;
    if (type.scalar == Scalar::Int) return std::nullopt;
    const double white = type.scalar == Scalar::Float ? 1 : 255 * (type.bytes == 2 ? 257 : 1);
    const std::array channels{numbers[0] / white, numbers[1] / white, numbers[2] / white};
    if (!std::ranges::all_of(channels, [](double level) { return level > -0.05 && level < 1.5; }))
        return std::nullopt;
    return channels;
}

std::string with_causes(const std::string& message, const Answer& answer) {
    std::string causes;
    for (const Fault& fault : answer.faults) causes += fault.ends_kernel ? '\n' + fault.sentence : "";
    return causes.empty() ? message : message.substr(0, message.find(". Look for")) + causes;
}

void Answer::add(Fault fault) {
    const auto is_known = [&](const Fault& known) {
        return known.check == fault.check && known.place == fault.place;
    };
    if (std::ranges::none_of(faults, is_known)) faults.push_back(std::move(fault));
}

void Answer::note(std::string sentence) {
    if (std::ranges::count(notes, sentence) == 0) notes.push_back(std::move(sentence));
}

}  // namespace klens::debug
