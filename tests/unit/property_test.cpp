#include <random>

#include "catch.hpp"
#include "fuzz/parsers.hpp"
#include "support/fixtures.hpp"

namespace klens::test {
namespace {

std::string mutated(std::string text, std::mt19937& random) {
    const std::array<std::string, 14> pieces{
        "-", "0",  "1e99", "99999999999", "nan", "(",    ")",
        ",", "\"", "\n",   "=",           "#",   "\xff", std::string(1, '\0')};
    for (auto edits = 1 + random() % 3; edits > 0 && !text.empty(); --edits) {
        const std::size_t place = random() % text.size();
        const auto kind = random() % 3;
        if (kind == 0) text.erase(place, 1 + random() % 4);
        if (kind == 1) text.insert(place, pieces.at(random() % pieces.size()));
        if (kind == 2) text.insert(place, text.substr(random() % text.size(), random() % 12));
    }
    return text;
}

}  // namespace

TEST_CASE("damaged text is refused with an Error, or read so that it can be written back", "[filter]") {
    const Scratch folder;
    for (const auto& [name, parser] : parsers()) {
        INFO(name);
        REQUIRE_NOTHROW(parser.exercise(parser.sample, folder / "scrap"));
        std::mt19937 random(7);
        int refused = 0;
        for (int i = 0; i < 500; ++i) {
            const std::string text = mutated(parser.sample, random);
            INFO(text);
            try {
                parser.exercise(text, folder / "scrap");
            } catch (const Error&) {
                ++refused;
            }
        }
        CHECK((refused > 0 && refused < 500));
    }
}

}  // namespace klens::test
