#pragma once

#include <fmt/format.h>

#include <random>

namespace klens::test {

/// As for --graph: `count` stages, labelled s0, s1 and so on, that read any earlier pictures.
inline std::string random_graph(std::mt19937& random, std::size_t count) {
    const auto number = [&](std::size_t below) { return random() % below; };
    std::string text;
    for (std::size_t i = 0; i < count; ++i) {
        const auto source = [&] {
            const std::size_t from = number(2) == 0 ? i : number(i + 1);
            return from == 0 ? "[in]" : fmt::format("[s{}]", from - 1);
        };
        text += source();
        const std::size_t kind = number(5);
        if (kind < 2) text += source() + fmt::format("blend:opacity=0.{}", 1 + number(9));
        if (kind == 2) text += "invert";
        if (kind == 3) text += fmt::format("convolve:matrix=1 2 1; 0 {} 1; 1 0 0", 1 + number(9));
        if (kind == 4) text += "invert";
        text += fmt::format("[s{}];", i);
    }
    return text;
}

}  // namespace klens::test
