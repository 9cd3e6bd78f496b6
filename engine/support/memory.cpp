#include "support/memory.hpp"

#include <algorithm>
#include <cstring>
#include <future>
#include <vector>

namespace klens {

void copy_on_several_cores(std::byte* to, const std::byte* from, std::size_t bytes) {
    constexpr std::size_t least_share = 4U << 20U;
    const std::size_t shares = std::clamp<std::size_t>(
        bytes / least_share, 1, std::clamp(std::thread::hardware_concurrency(), 1U, 8U));
    const auto copy = [=](std::size_t i) {
        const std::size_t begin = bytes * i / shares;
        std::memcpy(to + begin, from + begin, bytes * (i + 1) / shares - begin);
    };
    std::vector<std::future<void>> others;
    for (std::size_t i = 1; i < shares; ++i) others.push_back(std::async(std::launch::async, copy, i));
    copy(0);
}

}  // namespace klens
