#pragma once

#include <fmt/format.h>

#include <cstdlib>
#include <string>

#include "support/fixtures.hpp"

namespace klens::test {

/// The kernel `paint`, which fills the picture with `red` and the setting `green` after running `statement`.
inline std::string painting(int red, std::string_view statement = "") {
    return fmt::format(R"(kernel void paint(global uchar4* dst, int width, int height,
                                            int green) {{  //: 0 [0, 4]
        const int i = get_global_id(1) * width + get_global_id(0);
        {}
        dst[i] = (uchar4)({}, 51 * green, 0, 255);
    }})",
                       statement, red);
}

/// Shows `index`, `frame` and 20 times `time`.
inline constexpr std::string_view counting_kernel =
    R"(kernel void count(global uchar4* dst, int width, int index, uint frame, float time) {
    dst[get_global_id(1) * width + get_global_id(0)] = (uchar4)(index, frame, round(20 * time), 255);
})";

inline constexpr std::string_view stray_write = "dst[i + (1L << 44)].x = 1;";
inline constexpr std::string_view endless_loop =
    "while (width > 0) ((global volatile uchar*)dst)[4 * i] += 1;";

/// Whether `stray_write` may be run. On a GPU it can hang the graphics of the whole machine.
inline bool may_crash_device() {
    return test_device().is_cpu() || std::getenv("KLENS_TEST_GPU_FAULTS") != nullptr;
}

inline constexpr std::string_view no_gpu_faults = "a stray write on a GPU needs KLENS_TEST_GPU_FAULTS=1";

}  // namespace klens::test
