#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "klens/image.hpp"

// The host's side of kernels/include/klens_debug.h, which explains the fields.
namespace klens::debug {

inline constexpr std::uint32_t no_item = UINT32_MAX;

struct Control {
    std::array<std::uint32_t, 64> scratch{};
    std::uint64_t offset = 0;
    std::uint64_t pitch = 0;
    std::uint64_t plane = UINT64_MAX;
    std::uint32_t step = 1;
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    Size block;
    std::uint32_t by_item = 0;
    std::uint32_t traced = no_item;
    std::array<std::int32_t, 2> pixel{};
    std::array<std::uint32_t, 4> path{};
    std::uint32_t keeps_to_path = 0;
    std::uint32_t logged = 0;
    std::uint32_t log_bytes = 0;
    std::uint32_t log_is_full = 0;
    std::uint32_t turn_limit = 0;
    std::uint32_t has_spun = 0;
    std::uint32_t forgives_alignment = 0;
    std::array<std::uint32_t, 3> first_item{};
    std::array<std::uint32_t, 3> items{};
    std::uint32_t words_a_group = 0;
    std::uint32_t arguments = 0;
    std::uint32_t table = 0;  ///< Its first word.
};

namespace span_flag {
inline constexpr std::uint32_t global = 1U << 16U;
inline constexpr std::uint32_t local = 1U << 17U;
inline constexpr std::uint32_t picture = 1U << 18U;
inline constexpr std::uint32_t target = 1U << 19U;
}  // namespace span_flag

inline constexpr std::uint32_t access_writes = 2;

/// An entry of the log.
struct Event {
    enum class Kind : std::uint8_t {
        Step,
        Value,
        Stored,
        Pointer,
        Operand,
        ReadPixels,
        ReadLanes,
        ReadBytes,
        WrotePixels,
        // Faults:
        OutsideArray,
        OutsideImage,
        Spun,
        Misaligned,
        Unwritten,
        BadSampler,
        Born,
        Undefined,
    };

    std::uint32_t site = 0;
    Kind kind = Kind::Step;
    std::string_view bytes;

    [[nodiscard]] bool is_fault() const { return kind >= Kind::OutsideArray; }
    /// Those that its bytes lack are zero.
    template <typename Number = std::int64_t, std::size_t Count = 5>
    [[nodiscard]] std::array<Number, Count> details() const {
        std::array<Number, Count> numbers{};
        std::memcpy(numbers.data(), bytes.data(), std::min(sizeof numbers, bytes.size()));
        return numbers;
    }
};

}  // namespace klens::debug
