#include <random>

#include "catch.hpp"
#include "filter/library.hpp"
#include "klens/error.hpp"
#include "support/embedded.hpp"
#include "support/fixtures.hpp"

namespace klens::test {
namespace {

std::string kernel_taking(const std::string& arguments) {
    return "kernel void k(read_only image2d_t src, write_only image2d_t dst,\n" + arguments + "\n) {}";
}

}  // namespace

TEST_CASE("a filter's comments declare its parameters", "[filter]") {
    const Stage stage = stage_from_text(R"(
        /// A helper's comment.
        float helper(float x) { return x; }
        /* kernel void hidden(int x) {} */
        /// Darkens
        /// the corners.
        __kernel __attribute__((vec_type_hint(float4))) void vignette(__read_only image2d_t src, __write_only image2d_t dst,
            const float strength,  //: 0.5 [0.01, 1] @log  How dark, in %,
                                   //: the corners get
            int shape,             //: square {round, square}
            unsigned int invert,   //: true
            float2 centre,         //: (0.25, 0.5) @point
            float4 tint) {         //: #ff000080
        })");
    const Filter& filter = *stage.filter;
    CHECK(filter.name == "mine");
    CHECK(filter.description == "Darkens the corners.");
    REQUIRE(filter.parameters.size() == 5);
    const Parameter& strength = filter.parameters[0];
    CHECK(strength.help == "How dark, in %, the corners get");
    CHECK((strength.logarithmic && strength.range.value().min == 0.01 && strength.range.value().max == 1));
    CHECK(filter.parameters[1].type_name() == "enum");
    CHECK(filter.parameters[2].type_name() == "bool");
    CHECK(filter.parameters[3].point);
    CHECK(stage.values == std::vector<Value>{{0.5}, {1}, {1}, {0.25, 0.5}, {1, 0, 0, 128 / 255.0}});
}

TEST_CASE("a fault in a filter file is named with its place", "[filter]") {
    const auto [text, message] = GENERATE(table<std::string, std::string>({
        {"int nothing;", "has no kernel"},
        {kernel_taking("float x //: 2 [0, 1]"), "mine.cl:2: argument 'x': x must be a number from 0 to 1"},
        {kernel_taking("float x //: 0 [1, 0]"), "the smaller first"},
        {kernel_taking("float x //: 0 [0, 1"), "lacks its closing ']'"},
        {kernel_taking("float x //: [0, 1]"), "the default must come first"},
        {kernel_taking("float x //: a {a, b}"), "only an int can have choices"},
        {kernel_taking("float x //: 1 @lgo"), "@lgo means nothing here"},
        {kernel_taking("float x //: = y + 1"), "uses 'y'"},
        {kernel_taking("float x //: = 1 +"), "cannot read the formula"},
        {kernel_taking("local float* x"), "--bind 'x=[256]'"},
        {kernel_taking("global float* x"), "mine.cl:2: argument 'x' is a global float*; say what it holds"},
        {kernel_taking("image3d_t x"), "--bind 'x=@file'"},

        {kernel_taking("constant float* x //: (1 2; 3) @matrix"), "row 2 has 1 numbers"},
        {"//: @when(y)\n" + kernel_taking("int x"), "uses 'y'"},
        {kernel_taking("constant float* x //: [3]"), "a table needs its length"},
        {kernel_taking("Input more"), "klens.h"},
        {"kernel void k(read_only image2d_t a) {}", "needs an output"},
        {"kernel void k(write_only image2d_t a", "expected ')'"},
        {"//: @item(2)\n" + kernel_taking("int x"), "write @item(ACROSS, DOWN)"},
        {kernel_taking("int x") + "kernel void second() {}", "put '//: @pass' above"},
        {"//: @pass\n" + kernel_taking("int x") +
             "\n//: @pass\nkernel void second(write_only image2d_t out) {}",
         "no later pass reads 'dst'"},
        {std::string("k\0e\0r\0", 6), "save it as UTF-8"},
    }));
    CHECK_THROWS_WITH(stage_from_text(text), MENTIONS(message));
}

TEST_CASE("damaged filter files give errors and nothing worse", "[filter]") {
    std::mt19937 random(7);
    int refused = 0;
    for (int round = 0; round < 300; ++round) {
        std::string text(find_embedded(embedded_kernels(),
                                       std::array{"gaussian.cl", "convolve.cl", "threshold.cl"}.at(round % 3))
                             .value());
        for (int edit = 0; edit < 4; ++edit)
            text.replace(random() % text.size(), random() % 9, 1, "(){}[],@=#\"/\n:*"[random() % 15]);
        try {
            stage_from_text(text);
        } catch (const Error&) {
            ++refused;
        }
    }
    CHECK(refused > 10);
    CHECK(refused < 300);
}

TEST_CASE("every built-in describes itself and its parameters", "[filter]") {
    CHECK(built_in_filter_names().size() >= 3);
    for (const std::string& name : built_in_filter_names()) {
        const auto filter = load_filter(name);
        INFO(name);
        CHECK_FALSE(filter->description.empty());
        CHECK_FALSE(filter->category.empty());
        CHECK(stage_from_text(standalone_copy(name)).guesses().empty());
        for (const Parameter& parameter : filter->parameters) CHECK_FALSE(parameter.help.empty());
    }
}

TEST_CASE("a SPEC sets values and prints back as itself", "[filter]") {
    CHECK(parse_spec("bilateral").values == std::vector<Value>{{5}, {3}, {0.1}, {0}});
    CHECK(parse_spec("bilateral: mode = channel , radius=7,").values ==
          std::vector<Value>{{7}, {3}, {0.1}, {1}});
    CHECK(format_spec(parse_spec("bilateral:sigma_range=0.30,radius=5")) == "bilateral:sigma_range=0.3");

    const Scratch folder;
    const std::string path =
        folder.write("a:b.cl", kernel_taking("float2 at, //: (0, 0)\nfloat3 tint //: #000000"));
    const Stage stage = parse_spec(path + ":at=0.1,-2e3,tint=#ff8000");
    CHECK(stage.values == std::vector<Value>{{0.1, -2000}, {1, 128 / 255.0, 0}});
    CHECK(parse_spec(format_spec(stage)) == stage);
}

TEST_CASE("a wrong SPEC is a usage error that says what is accepted", "[filter]") {
    const auto [spec, message] = GENERATE(table<std::string, std::string>({
        {"look.json", "give it with -f or --preset"},
        {"blur", "one of: adjust, bilateral"},
        {"gaussian:sgima=1", "it has sigma"},
        {"gaussian:2", "name=value"},
        {"gaussian:sigma=nan", "a number from 0 to 100"},
        {"gaussian:sigma=1,5", "write decimals with a point"},
        {"bilateral:radius=33", "a whole number from 0 to 32"},
        {"bilateral:radius=2.5", "a whole number"},
        {"convolve:matrix=1,2,3", "3 numbers do not fill a square"},
        {"convolve:matrix=1 x; 2 3", "'x' is not a number"},
        {"convolve:matrix=", "it has no numbers"},
        {"lut:file=\"a.cube", "lacks its closing quote"},
        {"gray:weights=bt2020", "one of bt601, bt709, fast"},
    }));
    CHECK_THROWS_AS(parse_spec(spec), UsageError);
    CHECK_THROWS_WITH(parse_spec(spec), MENTIONS(message));
}

TEST_CASE("a badly declared tunable is refused with its line", "[filter]") {
    const std::string kernel = "\nkernel void k(write_only image2d_t dst) {}";
    CHECK_THROWS_WITH(stage_from_text("\n#define A 1.5f //: @tune(1, 2)" + kernel),
                      MENTIONS("mine.cl:2: @tune takes whole numbers"));
    CHECK_THROWS_WITH(stage_from_text("#define A 1\n//: @tune(1, 2)" + kernel), MENTIONS("on one line"));
    CHECK_THROWS_WITH(stage_from_text("#define A 1 //: @tune" + kernel), MENTIONS("@tune(1, 2, 4, 8)"));
}

TEST_CASE("a copy of any built-in stands alone, and says the same of itself", "[filter]") {
    for (const std::string& name : built_in_filter_names()) {
        INFO(name);
        const std::string copy = standalone_copy(name);
        CHECK_THAT(copy, !MENTIONS("#include \"klens_"));
        CHECK(stage_from_text(copy).values == parse_spec(name).values);
        CHECK(stage_from_text(copy).filter->description == load_filter(name)->description);
    }
}

}  // namespace klens::test
