#include "catch.hpp"
#include "filter/cube.hpp"
#include "graph/preset.hpp"
#include "support/fixtures.hpp"

namespace klens::test {

TEST_CASE("a matrix may be spelt in several ways", "[filter]") {
    const Stage wanted = parse_spec("convolve:matrix=(1 2; -3 4.5),offset=0.5");
    CHECK(wanted.values[0].attachment->numbers == std::vector<double>{1, 2, -3, 4.5});
    for (const std::string text :
         {"1,2,-3,4.5", "1 4/2; -3 9/2", "[[1, 2], [-3, 4.5]]", "1,2;-3,4.5;", "1\t2\r\n-3\t+4.5"})
        CHECK(parse_spec("convolve:matrix=" + text + ",offset=0.5") == wanted);
    for (const std::string text : {"1 2 3 4;", "[[1,2,3,4]]", "1;2;3;4", "7"}) {
        const Stage stage = parse_spec("convolve:matrix=" + text);
        CHECK(parse_spec(format_spec(stage)) == stage);
        CHECK(stage.values[0].attachment->facts.at("height") == (text == "1;2;3;4" ? 4 : 1));
    }
}

TEST_CASE("a .cube file may be saved in several ways", "[filter]") {
    const std::vector<float> wanted{2, 0, 0, 0, 0, 1, 1, 1, 0, 0, 0, 1, 1, 1, 0, 0.5, -0.25, 1, 1, 100};
    for (const std::string text :
         {"LUT_1D_SIZE 2\n0 0.5 -0.25\n1 1 100",
          "\xEF\xBB\xBFTITLE \"caf\xC3\xA9 #1\"\r\n\r\nlut_1d_size\t2\r\n0 .5 -2.5e-1\r\n1 +1 1E2\r\n\r\n",
          "# by someone\rLUT_1D_SIZE 2 # two\r  0  0.5\t-0.25  \r# between\r1 1 100\r"})
        CHECK(parse_cube(text) == wanted);
}

TEST_CASE("a fault in a .cube file is named with its line", "[filter]") {
    const auto [text, message] = GENERATE(table<std::string, std::string>({
        {"", "not a .cube file"},
        {"0 0 0", "line 1: LUT_3D_SIZE or LUT_1D_SIZE must come before"},
        {"LUT_3D_SIZE 1000000", "from 2 to 256"},
        {"LUT_3D_SIZE 2\n0 0 0", "calls for 8 entries, but it ends after 1"},
        {"LUT_1D_SIZE 2\n0 0 0\n1 1 1\n1 1 1", "line 4: the size calls for 2 entries"},
        {"LUT_1D_SIZE 2\n0 0 0\n0,5 1 1", "line 3: '0,5' is not a number; write decimals with a point"},
        {"LUT_1D_SIZE 2\n0 0 0\n1 nan 1", "'nan' is not a number"},
        {"LUT_1D_SIZE 2\n0 0 0\n1 1", "expected 3 numbers, found 2"},
        {"LUT_1D_SIZE 2\nDOMAIN_MAX 1 0 1\n0 0 0\n1 1 1", "minimum must be below its maximum"},
        {std::string("L\0U\0T\0", 6), "save it as UTF-8"},
    }));
    CHECK_THROWS_WITH(parse_cube(text), MENTIONS(message));
}

TEST_CASE("any path can be a setting, and prints back as itself", "[filter]") {
    const Scratch folder;
    for (const std::string name :
         {"a, b (2.cube", "x,amount=1.cube", "\"q\".cube", "old.cl:1.cube", "none"}) {
        Stage stage = parse_spec("lut:amount=0.5");
        stage.set("file", folder.write(name, "LUT_1D_SIZE 2\n0 0 0\n1 1 1"));
        CHECK(parse_spec(format_spec(stage)) == stage);
    }
    CHECK_THROWS_WITH(parse_spec("blend:with=" + folder / "gone.png"), MENTIONS("gone.png"));
}

TEST_CASE("a preset takes its pictures and tables along when its folder moves", "[preset]") {
    const Scratch folder;
    const Chain chain =
        chain_of({"lut:file=" + folder.write("old/looks/a.cube", "LUT_1D_SIZE 2\n0 0 0\n1 1 0.5"),
                  "blend:with=" + folder.write("old/b.png", patchy_picture({3, 2})),
                  "blend:with=sample:chart", "blend", "lut", "convolve:matrix=1 2 1;"});
    save_preset(chain, folder / "old/preset.json");
    std::filesystem::rename(folder / "old", folder / "new");
    const Chain moved = load_preset(folder / "new/preset.json");
    REQUIRE(moved.size() == chain.size());
    CHECK(moved[0].values[0].attachment->text == folder / "new/looks/a.cube");
    CHECK(moved[1].values[0].attachment->picture == patchy_picture({3, 2}));
    CHECK(std::equal(moved.begin() + 2, moved.end(), chain.begin() + 2));
}

}  // namespace klens::test
