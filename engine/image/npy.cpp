#include "image/npy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "klens/error.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

constexpr std::string_view npy_signature = "\x93NUMPY";
constexpr std::string_view kind_letters = "iuf";  // In Scalar's order.

/// What follows `'key':` in the header, which is a Python dictionary.
std::string_view header_value(std::string_view header, std::string_view key) {
    const std::size_t colon = header.find(':', header.find(key));
    if (colon == std::string_view::npos) throw Error(fmt::format("its header lacks '{}'", key));
    return trim(header.substr(colon + 1));
}

NumberType element_type(std::string_view descr) {
    const std::size_t kind =
        descr.size() == 3 ? kind_letters.find(descr[1] == 'b' ? 'u' : descr[1]) : std::string_view::npos;
    const int bytes = descr.empty() ? 0 : descr.back() - '0';
    if (kind == std::string_view::npos || (bytes != 1 && bytes != 2 && bytes != 4 && bytes != 8) ||
        descr.ends_with("f1"))
        throw Error("it holds records, text, objects or complex numbers; save plain integers or floats");
    return {static_cast<Scalar>(kind), 1, bytes};
}

std::vector<std::size_t> shape_in(std::string_view text, std::size_t most) {
    std::vector<std::size_t> shape;
    double count = 1;
    for (const std::string_view word : words_of(text.substr(0, text.find(')')), "(, L")) {
        const double side = parse_number(word).value_or(-1);
        if (side < 0 || side != std::floor(side) || shape.size() == 32) throw Error("its shape is damaged");
        if (side == 0) throw Error("it holds no numbers");
        if ((count *= side) > static_cast<double>(most))
            throw Error(fmt::format("it holds over {} numbers", most));
        shape.push_back(static_cast<std::size_t>(side));
    }
    return shape;
}

/// From Fortran's order, in which the first axis is the fastest.
std::vector<double> in_row_order(const NumberArray& array) {
    std::vector<double> numbers(array.numbers.size());
    for (std::size_t i = 0; i < numbers.size(); ++i) {
        std::size_t to = 0;
        std::size_t rest = i;
        for (const std::size_t side : array.shape) {
            to = to * side + rest % side;
            rest /= side;
        }
        numbers[to] = array.numbers[i];
    }
    return numbers;
}

}  // namespace

bool is_npy(std::string_view content) {
    return content.starts_with(npy_signature);
}

NpyFile open_npy(std::string_view content, std::size_t most) {
    if (!is_npy(content) || content.size() < 12) throw Error("it is not in NumPy's format");
    const int length_bytes = content[6] == 1 ? 2 : 4;
    const std::size_t start = 8 + length_bytes;
    const auto length = static_cast<std::size_t>(
        decode_records(Record({Scalar::Uint, 1, length_bytes}), content.substr(8, length_bytes))[0]);
    if (start + length > content.size()) throw Error("it is cut short");
    const std::string_view header = content.substr(start, length);
    const std::string_view described = header_value(header, "descr");
    const std::string_view descr =
        described.empty() ? "" : described.substr(1, described.find(described[0], 1) - 1);

    NpyFile file{element_type(descr), shape_in(header_value(header, "shape"), most), descr[1] == 'b',
                 descr[0] == '>', header_value(header, "fortran_order").starts_with("True")};
    std::size_t bytes = file.type.bytes;
    for (const std::size_t side : file.shape) bytes *= side;
    file.data = content.substr(start + length, bytes);
    if (file.data.size() < bytes) throw Error("it is cut short");
    return file;
}

std::vector<double> NpyFile::numbers(std::size_t first, std::size_t count) const {
    std::string part(data.substr(first * type.bytes, count * type.bytes));
    for (auto number = part.begin(); is_big_endian && number != part.end(); number += type.bytes)
        std::reverse(number, number + type.bytes);
    return decode_records(Record(type), part);
}

NumberArray decode_npy(std::string_view content) {
    const NpyFile file = open_npy(content, max_array_length);
    NumberArray array{file.type, file.shape, file.numbers(0, file.data.size() / file.type.bytes)};
    if (file.is_fortran) array.numbers = in_row_order(array);
    return array;
}

std::string npy_header(NumberType type, const std::vector<std::size_t>& shape) {
    std::string header = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({},), }}",
                                     kind_letters.at(static_cast<std::size_t>(type.scalar)), type.bytes,
                                     fmt::join(shape, ", "));
    // The numbers start at a multiple of 64.
    header.append(63 - (10 + header.size()) % 64, ' ').push_back('\n');
    const std::array<double, 1> length{static_cast<double>(header.size())};
    return std::string(npy_signature) + '\1' + '\0' + encode_records(Record({Scalar::Uint, 1, 2}), length) +
           header;
}

std::string encode_npy(const NumberArray& array) {
    return npy_header(array.type, array.shape) + encode_records(Record(array.type), array.numbers);
}

}  // namespace klens
