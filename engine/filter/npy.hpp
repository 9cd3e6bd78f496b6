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

bool is_npy(std::string_view content);
/// Throws Error.
NumberArray decode_npy(std::string_view content);
std::string encode_npy(const NumberArray& array);

}  // namespace klens
