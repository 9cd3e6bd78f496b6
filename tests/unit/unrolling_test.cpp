#include "catch.hpp"
#include "plan/evaluation.hpp"
#include "support/fixtures.hpp"

namespace klens::test {

TEST_CASE("a loop that is bound replaces the file's own", "[plan]") {
    const Scratch folder;
    const std::string file = folder.write(
        "loop.cl", "//: @repeat(5)\nkernel void a(read_only image2d_t src, write_only image2d_t dst) {}");
    HostSetup given;
    given.binds = {{.declaration = "@repeat(2)"}};
    CHECK(evaluate_stage(parse_spec(file, given), {{8, 8}}, Form::Gpu).passes.size() == 2);
}

TEST_CASE("a pyramid's levels halve, rounded up, and a wrong loop is named", "[plan]") {
    const Evaluation bloom = evaluate_stage(parse_spec("bloom:levels=3"), {{37, 5}}, Form::Gpu);
    std::vector<Size> sizes;
    for (const ActivePass& pass : bloom.passes) sizes.push_back(pass.size);
    CHECK(sizes == std::vector<Size>{{19, 3}, {10, 2}, {5, 1}, {10, 2}, {19, 3}, {37, 5}});

    const auto kernel = [](const std::string& name, const std::string& attributes,
                           const std::string& on_input = "@input") {
        return "//: @pass " + attributes + "\nkernel void " + name +
               "(read_only image2d_t src, //: " + on_input +
               "\nwrite_only image2d_t dst) //: @export\n"
               "{ write_imagef(dst, (int2)0, read_imagef(src, (int2)0)); }\n";
    };
    const std::vector<std::pair<std::string, std::string>> faults{
        {kernel("a", "@repeat"), "write @repeat(COUNT)"},
        {kernel("a", "@repeat(n)"), "uses 'n'"},
        {kernel("a", "@repeat(2, c)") + kernel("b", ""), "ends at 'c'"},
        {kernel("a", "@repeat(2, b)") + kernel("b", "@repeat(2, c)") + kernel("c", ""),
         "beyond the one around it"},
        {kernel("a", "@down(2) @up(2)"), "inside another pyramid"},
        {kernel("a", "@repeat(-1)"), "0 to 10000 turns, but '-1' gives -1"},
        {kernel("a", "@repeat(1000) @repeat(1000)"), "over 10000 launches"},
        {kernel("a", "@repeat(10000) @repeat(10000) @when(0)"), "over 10000 launches"},
        {kernel("a", "", "@level(0)"), "@level needs a pyramid"},
        {kernel("a", "@down(31)"), "0 to 30 levels"},
        {kernel("a", "@up(2)", "@level(level + 1)"), "reads level 2 of 'src', which no pass has written"},
        {kernel("a", "", "@previous(dts)"), "@previous(dts) names no picture or buffer; there is dst"}};
    for (const auto& [text, message] : faults)
        CHECK_THROWS_WITH(evaluate_stage(stage_from_text(text), {{8, 8}}, Form::Gpu), MENTIONS(message));
}

}  // namespace klens::test
