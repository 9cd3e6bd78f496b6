#pragma once

#include "syntax/record.hpp"

// NumPy's file format.
namespace klens {

struct NumberArray {
    NumberType type;                 ///< Of one number.
    std::vector<std::size_t> shape;  ///< The slowest axis first.
    std::vector<double> numbers;
};

/// The most numbers in a table from a file, or in an array that is read back.
inline constexpr std::size_t max_array_length = std::size_t{1} << 24U;

/// A file's array, with its numbers as they are stored.
struct NpyFile {
    NumberType type;
    std::vector<std::size_t> shape;
    bool is_boolean = false;
    bool is_big_endian = false;
    bool is_fortran = false;  ///< The first axis is the fastest.
    std::string_view data;

    /// `count` of them from `first`, in the file's order.
    [[nodiscard]] std::vector<double> numbers(std::size_t first, std::size_t count) const;
};

/// Throws Error, also beyond `most` numbers.
NpyFile open_npy(std::string_view content, std::size_t most);
/// What comes before the numbers.
std::string npy_header(NumberType type, const std::vector<std::size_t>& shape);

bool is_npy(std::string_view content);
/// Throws Error.
NumberArray decode_npy(std::string_view content);
std::string encode_npy(const NumberArray& array);

}  // namespace klens
