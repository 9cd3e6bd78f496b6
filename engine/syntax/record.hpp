#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Numbers as a device stores them.
namespace klens {

enum class Scalar : std::uint8_t { Int, Uint, Float };

/// An OpenCL C number or vector, such as float2.
struct NumberType {
    Scalar scalar = Scalar::Float;
    int components = 1;  ///< 1, 2, 3, 4, 8 or 16.
    int bytes = 4;       ///< Of one component.

    [[nodiscard]] std::string name() const;
    [[nodiscard]] bool is_whole_scalar() const { return scalar != Scalar::Float && components == 1; }
    /// A three-component vector takes the room of four.
    [[nodiscard]] int size() const { return bytes * (components == 3 ? 4 : components); }
    [[nodiscard]] NumberType component() const { return {scalar, 1, bytes}; }
    bool operator==(const NumberType&) const = default;
};

/// Unset unless `name` is the likes of "uchar" or "float4".
std::optional<NumberType> number_type(std::string_view name);

struct Member {
    std::string path;  ///< From the whole, as in ".curve.knots[2]". Empty for the whole itself.
    NumberType type;
    std::size_t offset = 0;

    bool operator==(const Member&) const = default;
};

/// A number, vector, array or struct, taken apart into its numbers and vectors.
struct Record {
    Record() = default;
    explicit Record(NumberType type) : members{{"", type}}, bytes(type.size()) {}

    std::vector<Member> members;
    std::size_t bytes = 0;

    /// Unset unless it is one number or vector.
    [[nodiscard]] std::optional<NumberType> plain() const;
    /// All components of all members.
    [[nodiscard]] std::size_t number_count() const;
    /// The bytes of as many records as `numbers` begins.
    [[nodiscard]] std::size_t bytes_for(std::size_t numbers) const;
    bool operator==(const Record&) const = default;
};

/// Fills records with `numbers`, in order. Whole numbers are rounded, and what is left over is zero.
std::string encode_records(const Record& record, std::span<const double> numbers);
std::vector<double> decode_records(const Record& record, std::string_view bytes);

}  // namespace klens
