#include "syntax/record.hpp"

#include <fmt/format.h>
#include <half.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace klens {
namespace {

/// Calls `use` with a value of the C++ type that holds one component.
template <typename Use>
void with_host_type(NumberType type, const Use& use) {
    const auto by_size = [&](auto... values) {
        ((sizeof values == static_cast<std::size_t>(type.bytes) ? use(values) : void()), ...);
    };
    if (type.scalar == Scalar::Float) by_size(Imath::half(), float(), double());
    if (type.scalar == Scalar::Int) by_size(std::int8_t(), std::int16_t(), std::int32_t(), std::int64_t());
    if (type.scalar == Scalar::Uint)
        by_size(std::uint8_t(), std::uint16_t(), std::uint32_t(), std::uint64_t());
}

/// Calls `visit` with the type and offset of each of the first `count` numbers.
template <typename Visit>
void for_each_number(const Record& record, std::size_t count, const Visit& visit) {
    for (std::size_t start = 0, i = 0; i < count; start += record.bytes) {
        for (const Member& member : record.members) {
            for (int c = 0; c < member.type.components && i < count; ++c)
                visit(i++, member.type, start + member.offset + c * member.type.bytes);
        }
    }
}

}  // namespace

std::string NumberType::name() const {
    constexpr std::array wholes{"char", "short", "int", "long"};
    constexpr std::array reals{"", "half", "float", "double"};
    return fmt::format(
        "{}{}{}", scalar == Scalar::Uint ? "u" : "",
        (scalar == Scalar::Float ? reals : wholes).at(std::countr_zero(static_cast<unsigned>(bytes))),
        components > 1 ? std::to_string(components) : "");
}

std::optional<NumberType> number_type(std::string_view name) {
    for (const Scalar scalar : {Scalar::Int, Scalar::Uint, Scalar::Float}) {
        for (int bytes = scalar == Scalar::Float ? 2 : 1; bytes <= 8; bytes *= 2) {
            for (const int components : {1, 2, 3, 4, 8, 16}) {
                if (const NumberType type{scalar, components, bytes}; type.name() == name) return type;
            }
        }
    }
    return std::nullopt;
}

std::optional<NumberType> Record::plain() const {
    if (members.size() != 1 || !members[0].path.empty()) return std::nullopt;
    return members[0].type;
}

std::size_t Record::number_count() const {
    std::size_t count = 0;
    for (const Member& member : members) count += member.type.components;
    return count;
}

std::size_t Record::bytes_for(std::size_t numbers) const {
    return (numbers + number_count() - 1) / number_count() * bytes;
}

std::string encode_records(const Record& record, std::span<const double> numbers) {
    std::string bytes(record.bytes_for(numbers.size()), '\0');
    for_each_number(record, numbers.size(), [&](std::size_t i, NumberType type, std::size_t offset) {
        with_host_type(type, [&]<typename T>(T value) {
            if constexpr (std::is_integral_v<T>) {
                value = static_cast<T>(std::llround(numbers[i]));
            } else if constexpr (std::is_same_v<T, double>) {
                value = numbers[i];
            } else {
                value = static_cast<float>(numbers[i]);
            }
            std::memcpy(&bytes[offset], &value, sizeof value);
        });
    });
    return bytes;
}

std::vector<double> decode_records(const Record& record, std::string_view bytes) {
    std::vector<double> numbers(bytes.size() / record.bytes * record.number_count());
    for_each_number(record, numbers.size(), [&](std::size_t i, NumberType type, std::size_t offset) {
        with_host_type(type, [&]<typename T>(T value) {
            std::memcpy(static_cast<void*>(&value), &bytes[offset], sizeof value);
            numbers[i] = static_cast<double>(value);
        });
    });
    return numbers;
}

}  // namespace klens
