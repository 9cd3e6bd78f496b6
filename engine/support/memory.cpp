#include "support/memory.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <future>
#include <vector>

namespace klens {

void on_all_cores(std::size_t count, const std::function<void(std::size_t)>& work) {
    std::atomic<std::size_t> next;
    const auto take_turns = [&] {
        for (std::size_t i = next++; i < count; i = next++) work(i);
    };
    std::vector<std::future<void>> others;
    while (others.size() + 1 < std::min<std::size_t>(count, std::thread::hardware_concurrency()))
        others.push_back(std::async(std::launch::async, take_turns));
    take_turns();
    for (std::future<void>& other : others) other.get();
}

void copy_on_several_cores(std::byte* to, const std::byte* from, std::size_t bytes) {
    constexpr std::size_t least_share = 4U << 20U;
    const std::size_t shares = std::clamp<std::size_t>(bytes / least_share, 1, 8);
    on_all_cores(shares, [=](std::size_t i) {
        const std::size_t begin = bytes * i / shares;
        std::memcpy(to + begin, from + begin, bytes * (i + 1) / shares - begin);
    });
}

}  // namespace klens
