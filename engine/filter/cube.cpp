#include "filter/cube.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>

#include "klens/error.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

using Words = std::span<const std::string_view>;
using Triple = std::array<float, 3>;

struct Table {
    std::size_t size = 0;
    Triple from{0, 0, 0};
    Triple to{1, 1, 1};
};

struct Cube {
    Table curves;
    Table lattice;
    std::vector<float> entries;

    [[nodiscard]] std::size_t declared() const {
        return curves.size + lattice.size * lattice.size * lattice.size;
    }
    [[nodiscard]] std::vector<float> numbers() const {
        std::vector all{static_cast<float>(curves.size), static_cast<float>(lattice.size)};
        for (const Triple& bound : {curves.from, curves.to, lattice.from, lattice.to})
            all.insert(all.end(), bound.begin(), bound.end());
        all.insert(all.end(), entries.begin(), entries.end());
        return all;
    }
};

Triple read_numbers(Words words, std::size_t count) {
    Triple numbers{};
    for (std::size_t i = 0; i < std::min(words.size(), count); ++i) {
        const std::optional<double> number = parse_number(words[i]);
        if (!number || std::abs(*number) > std::numeric_limits<float>::max()) {
            const bool comma = words[i].find(',') != std::string_view::npos;
            throw Error(fmt::format("'{:.40}' is not a number{}", words[i],
                                    comma ? "; write decimals with a point, and spaces between" : ""));
        }
        numbers.at(i) = static_cast<float>(*number);
    }
    if (words.size() != count) throw Error(fmt::format("expected {} numbers, found {}", count, words.size()));
    return numbers;
}

void read_size(Table& table, Words words, float most) {
    const float size = read_numbers(words, 1)[0];
    if (table.size != 0) throw Error("the size is given twice");
    if (size < 2 || size > most || size != std::floor(size))
        throw Error(fmt::format("the size must be a whole number from 2 to {}, not {}", most, size));
    table.size = static_cast<std::size_t>(size);
}

void read_range(Table& table, Words words) {
    const Triple range = read_numbers(words, 2);
    table.from.fill(range[0]);
    table.to.fill(range[1]);
}

/// Others, such as TITLE, say nothing about colours.
void read_keyword(Cube& cube, const std::string& keyword, Words values) {
    if (keyword == "lut_1d_size") read_size(cube.curves, values, 65536);
    if (keyword == "lut_3d_size") read_size(cube.lattice, values, 256);
    if (keyword == "lut_1d_input_range") read_range(cube.curves, values);
    if (keyword == "lut_3d_input_range") read_range(cube.lattice, values);
    if (keyword == "domain_min") cube.curves.from = cube.lattice.from = read_numbers(values, 3);
    if (keyword == "domain_max") cube.curves.to = cube.lattice.to = read_numbers(values, 3);
    if (keyword == "lut_in_video_range" || keyword == "lut_out_video_range")
        throw Error("tables for video levels are not supported; export this one for full range");
}

void read_line(Cube& cube, std::string_view line) {
    const std::vector<std::string_view> words = words_of(line.substr(0, line.find('#')), " \t");
    if (words.empty()) return;
    const bool numeric = std::string_view("0123456789+-.").find(words[0][0]) != std::string_view::npos;
    if (!numeric && cube.entries.empty()) {
        read_keyword(cube, lowercase(words[0]), Words(words).subspan(1));
        return;
    }
    if (cube.declared() == 0) throw Error("LUT_3D_SIZE or LUT_1D_SIZE must come before the entries");
    const Triple entry = read_numbers(words, 3);
    if (cube.entries.size() == 3 * cube.declared())
        throw Error(fmt::format("the size calls for {} entries, and this is one more", cube.declared()));
    cube.entries.insert(cube.entries.end(), entry.begin(), entry.end());
}

std::vector<double> widened(const std::vector<float>& numbers) {
    return {numbers.begin(), numbers.end()};
}

}  // namespace

std::vector<float> parse_cube(std::string_view text) {
    Cube cube;
    const std::string plain = plain_text(text);
    std::size_t number = 0;
    for (const std::string_view line : lines_of(plain)) {
        ++number;
        try {
            read_line(cube, line);
        } catch (const Error& error) {
            throw Error(fmt::format("line {}: {}", number, error.what()));
        }
    }
    if (cube.declared() == 0)
        throw Error("it has no LUT_3D_SIZE or LUT_1D_SIZE line, so it is not a .cube file");
    if (cube.entries.size() != 3 * cube.declared()) {
        throw Error(fmt::format("its size calls for {} entries, but it ends after {}", cube.declared(),
                                cube.entries.size() / 3));
    }
    for (const Table& table : {cube.curves, cube.lattice}) {
        if (!std::ranges::equal(table.from, table.to, std::less()))
            throw Error("its domain's minimum must be below its maximum");
    }
    return cube.numbers();
}

AttachmentRef load_cube(const std::filesystem::path& path) {
    if (path.empty())
        return std::make_shared<const Attachment>(Attachment{.numbers = widened(Cube().numbers())});
    const std::string content = read_file(path, 1U << 29U);
    try {
        return std::make_shared<const Attachment>(Attachment{.text = std::filesystem::absolute(path).string(),
                                                             .digest = digest(content),
                                                             .numbers = widened(parse_cube(content))});
    } catch (const Error& error) {
        throw Error(fmt::format("cannot use {}: {}", path.string(), error.what()));
    }
}

}  // namespace klens
