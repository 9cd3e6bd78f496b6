// What is read from a kernel's source, and what is guessed, with no device.
#include <fmt/format.h>

#include "catch.hpp"
#include "filter/binding_notes.hpp"
#include "filter/library.hpp"
#include "plan/planner.hpp"
#include "support/fixtures.hpp"
#include "support/text.hpp"

namespace klens::test {
namespace {

const std::string two_images = "read_only image2d_t src, write_only image2d_t dst";
const std::string item_place = "const int x = get_global_id(0), y = get_global_id(1);";
const std::string copy_pixel = "write_imagef(dst, (int2)(x, y), read_imagef(src, (int2)(x, y)));";

std::string kernel_of(const std::string& arguments, const std::string& body = copy_pixel) {
    return fmt::format("kernel void k({}\n) {{ {} {} }}", arguments, item_place, body);
}

/// The --binds that would settle them.
std::string guesses_in(const Stage& stage) {
    std::vector<std::string> binds;
    for (const BindingNote* note : stage.guesses())
        binds.push_back(bind_for(*stage.filter, *note, note->declaration).text());
    return fmt::format("{}", fmt::join(binds, " | "));
}

Launch users_launch(const Stage& stage, Size size = {40, 24}) {
    FusedFilters fused;
    std::optional<Launch> found;
    for_each_launch(make_plan({{.source = {size}, .chain = {stage}}}, {}, {}, fused).segments.at(0),
                    [&](const Launch& launch) {
                        if (launch.purpose == Launch::Purpose::Stage) found = launch;
                    });
    return found.value();
}

double number_given(const Stage& stage, std::size_t argument) {
    return std::get<binding::Numbers>(users_launch(stage).arguments.at(argument)).values.at(0);
}

}  // namespace

TEST_CASE("signatures follow the real preprocessor", "[filter]") {
    const auto [head, options, name] = GENERATE(table<std::string, std::string, std::string>({
        {"#define FLAGS 1\n#if FLAGS & 2", "", "no"},
        {"#define FLAGS 6\n#if (FLAGS >> 1) % 2 ? 'a' == 97 : 0", "", "yes"},
        {"#if defined(WIDE) && WIDE > 3", "-DWIDE=4", "yes"},
        {"#define SAME(x) x\n#if SAME(MODE) == 0x10", "-D MODE=16", "yes"},
        {"/* #define A\n#include \"none.h\" */\n#ifdef A", "", "no"},
        {"#if __OPENCL_C_VERSION__ >= 200", "-cl-std=CL2.0", "yes"},
    }));
    const std::string text = fmt::format("{}\n#define NAME yes\n#else\n#define NAME no\n#endif\n{}", head,
                                         kernel_of(two_images + ", float NAME"));
    CHECK(stage_from_text(text, {}, options).filter->parameters.at(0).name == name);
}

TEST_CASE("each guess has the declaration that settles it", "[filter]") {
    const std::string indexed = "dst[y * width + x] = src[y * width + x];";
    const auto [text, expected] = GENERATE_COPY(table<std::string, std::string>({
        {kernel_of(two_images + ", int width, int height, float gain //: 1"), ""},
        {kernel_of(two_images, "write_imagef(dst, (int2)(x, y), read_imagef(src, (int2)(x + 1, y - 2)));"),
         ""},
        {kernel_of(two_images + ", float div"), "div=1"},
        {kernel_of(two_images,
                   "float4 p = read_imagef(src, (int2)(x, y)); write_imagef(dst, (int2)(x, y), (float4)(2 * "
                   "p.x));"),
         "src=@rgba"},
        {kernel_of(
             two_images,
             "float4 p = read_imagef(src, (int2)(x, y)); p.x *= 2; write_imagef(dst, (int2)(x, y), p);"),
         ""},
        {"kernel void pad(" + two_images + ") {" + item_place + copy_pixel + "}",
         "@size(input_width, input_height)"},
        {kernel_of(two_images + ", int width", "for (int i = -width / 2; i <= width / 2; ++i)" + copy_pixel),
         "width== input_width"},
        {kernel_of(two_images,
                   "float2 p = (float2)(x, y); write_imagef(dst, (int2)(x, y), read_imagef(src, "
                   "convert_int2(p * 2.0f)));"),
         "@size(input_width, input_height)"},
        {kernel_of(two_images + ", float zoom //: 1",
                   "float2 p = (float2)(x, y) / zoom; write_imagef(dst, (int2)(x, y), read_imagef(src, "
                   "convert_int2(p * 2.0f)));"),
         ""},
        {"__attribute__((reqd_work_group_size(16, 16, 1))) " +
             kernel_of(two_images,
                       "write_imagef(dst, (int2)(x, y), read_imagef(src, (int2)(get_image_width(src) - 1 - "
                       "x, y)));"),
         "@padded"},
        {kernel_of(two_images + ", int width, int w"), "w=1"},
        {kernel_of(two_images + ", int w, int dst_h"), "w== input_width | dst_h== output_height"},
        {kernel_of(two_images + ", float time, sampler_t s"),
         "time=0 @seconds | s=@sampler(nearest, pixels, edge)"},
        {kernel_of(two_images + ", read_only image2d_t previous"), "previous=@picture"},
        {kernel_of("global const uchar4* src, global uchar4* dst, int width", indexed),
         "src=@rgba | dst=@output @rgba"},
        {kernel_of("global const uchar* a, int a_step, int a_offset, global uchar* b",
                   "global uchar* p = b + y * a_step; p[x] = a[a_offset + x];"),
         "a=@gray | a_step== a.pitch | a_offset== a.offset | b=@output @gray"},
        {kernel_of(two_images, "write_imagef(dst, (int2)(y, x), read_imagef(src, (int2)(x, y)));"),
         "@size(input_height, input_width) @global(output_height, output_width)"},
        {kernel_of(two_images, "int2 p = (int2)(x, y); write_imagef(dst, p, read_imagef(src, p.yx));"),
         "@size(input_height, input_width)"},
        {kernel_of(two_images, "write_imagef(dst, (int2)(x, y), read_imagef(src, (int2)(2 * x, 2 * y)));"),
         "@size(input_width, input_height)"},
        {"kernel void k(" + two_images +
             ") { int x = get_group_id(0) * 16 + get_local_id(0), y = 8 * get_group_id(1) + "
             "get_local_id(1);" +
             copy_pixel + "}",
         "@local(16, 8)"},
        {"//: @pass\nkernel void a(read_only image2d_t src, write_only image2d_t mid) {}\n"
         "//: @pass\nkernel void b(read_only image2d_t mid, read_only image2d_t src, read_only image2d_t "
         "mdi, write_only image2d_t dst) {}",
         "mdi=@input"},
    }));
    INFO(text);
    const Stage guessed = stage_from_text(text);
    CHECK(guesses_in(guessed) == expected);
    std::vector<std::string> binds;
    for (const BindingNote* note : guessed.guesses())
        binds.push_back(bind_for(*guessed.filter, *note, note->declaration).text());
    const Stage settled = stage_from_text(text, binds);
    CHECK(guesses_in(settled).empty());
    CHECK(users_launch(settled, {32, 16}).global() == users_launch(guessed, {32, 16}).global());
}

TEST_CASE("an array that is looked up by data is no picture", "[filter]") {
    const std::string name = GENERATE("palette", "colours");
    const std::string text = kernel_of(
        fmt::format("global const uchar* src, global const uint* {}, global uint* dst, int width", name),
        fmt::format("dst[y * width + x] = {}[src[y * width + x]];", name));
    CHECK_THROWS_WITH(stage_from_text(text),
                      MENTIONS("argument '" + name + "' is a") && MENTIONS(name + "=@file"));
    CHECK_THROWS_WITH(
        stage_from_text(kernel_of("read_only image2d_t src, global uint* counts",
                                  "atomic_inc(counts + (int)read_imagef(src, (int2)(x, y)).x);")),
        MENTIONS("'counts=[256] @zeroed @output'"));
}

TEST_CASE("work-items beyond the picture are not counted into an array", "[filter]") {
    const Stage stage =
        stage_from_text(kernel_of("read_only image2d_t src, global uint* counts",
                                  "atomic_inc(counts + (int)read_imagef(src, (int2)(x, y)).x);"),
                        {"counts=[2]", "@local(8, 8)"});
    CHECK(users_launch(stage).global() == Size{40, 24});
    CHECK_THROWS_WITH(users_launch(stage, {41, 24}), MENTIONS("must fill whole work-groups of 8x8"));
}

TEST_CASE("any bound number can be set, and a setting settles its guess", "[filter]") {
    Stage stage = stage_from_text(kernel_of(two_images + ", int dst_w, float div, int twice //: = 2 * N"), {},
                                  "-D N=4");
    CHECK(number_given(stage, 2) == 40);
    CHECK(number_given(stage, 4) == 8);
    stage.set("dst_w", "7");
    stage.set("div", "1");
    stage.set("N", "5");
    CHECK(number_given(stage, 2) == 7);
    CHECK(number_given(stage, 4) == 10);
    CHECK(stage.guesses().empty());
    CHECK(format_spec(stage) == "/nowhere/mine.cl:div=1,N=5,dst_w=7");
    CHECK_THROWS_WITH(stage.set("dst_w", "1.5"), MENTIONS("a whole number"));
}

TEST_CASE("formulas know a source's macros", "[filter]") {
    const Stage stage = stage_from_text("#define TILE 16\n#define HALF (TILE / 2)\n//: @group(TILE, HALF)\n" +
                                        kernel_of(two_images));
    CHECK(users_launch(stage).local == Size{16, 8});
}

TEST_CASE("a missing macro is named", "[filter]") {
    CHECK_THROWS_WITH(
        stage_from_text(kernel_of(two_images + ", T1 level", "T v = level;")),
        MENTIONS("mine.cl:1: unknown type name 'T1'") && MENTIONS("defines T1, T") && MENTIONS("-D T1="));
    CHECK_THROWS_WITH(stage_from_text("#ifdef WANTED\n" + kernel_of(two_images) + "\n#endif"),
                      MENTIONS("ask about WANTED"));
    const Stage stage = stage_from_text("#if cn == 3\n#endif\n" + kernel_of(two_images));
    REQUIRE(stage.guesses().size() == 1);
    CHECK_THAT(guess_text(*stage.filter, *stage.guesses()[0]), MENTIONS("'cn' is 0") && MENTIONS("-D cn=0"));
}

TEST_CASE("a wrong declaration is refused with its argument", "[filter]") {
    const std::string text =
        kernel_of("global const float* src, global float* dst, sampler_t s, float2 v", "dst[x] = src[x];");
    const auto [bind, message] = GENERATE(table<std::string, std::string>({
        {"src=@bgra @gray", "argument 'src': @gray is a second order"},
        {"src=@output", "a const global float* cannot be an output"},
        {"src=@gray @type(real)", "@type(uchar)"},
        {"src=@gray @range(3, 3)", "@range(WHITE)"},
        {"src=@u(411)", "takes 420, 422 or 444"},
        {"src=@gray @pitch(nothing)", "uses 'nothing'"},
        {"dst=[4] = i", "the kernel writes to it"},
        {"s=@sampler(repeat)", "only normalized"},
        {"v== (1, 2, 3)", "it has 2 components"},
        {"@global(1, 2, 3, 4)", "write @global(X)"},
        {"@locale(2)", "unknown attribute @locale"},
        {"src=bgra", "'bgra' declares nothing"},
        {"src", "--bind takes ARGUMENT=DECLARATION"},
        {"local=16,16", "@local(16, 16)"},
    }));
    CHECK_THROWS_WITH(stage_from_text(text, {bind}), MENTIONS(message));
    CHECK_THROWS_WITH(users_launch(stage_from_text(text, {"src=@gray @pitch(src.width)"})),
                      MENTIONS("a row takes 160"));
    CHECK_THROWS_WITH(users_launch(stage_from_text(text, {"@local(64, 64)"})),
                      MENTIONS("end at 256 work-items"));
}

TEST_CASE("build options are split as a host's are, and stay text", "[filter]") {
    HostSetup setup;
    setup.add_build_options("-D A -DB=2 -D \"C=unsigned int\" -I 'my headers' -cl-mad-enable -D B=3",
                            "/base");
    CHECK(setup.definitions() == "#define A 1\n#define B 3\n#define C unsigned int\n");
    CHECK(setup.include_folders == std::vector<std::string>{"/base/my headers"});
    CHECK(setup.options == std::vector<std::string>{"-cl-mad-enable"});
    for (const char* wrong : {"-D", "-D 1A", "-D 'A=1", "stray", "-cl-std=CL9", "-D A=\\", "-D A=/*"})
        CHECK_THROWS_AS(setup.add_build_options(wrong, {}), UsageError);
    CHECK_THROWS_AS(setup.add_define("A=1\n#define B"), UsageError);
}

TEST_CASE("source that exhausts the compiler gives an error, and the next is read", "[slow]") {
    const std::string nested = std::string(200000, '!') + '1';
    CHECK_THROWS_WITH(stage_from_text("#define A(x) x x x x x x x x x x\nA(A(A(A(A(A(A(A(A(1)))))))))"),
                      MENTIONS("expand to too much"));
    CHECK_THROWS_WITH(stage_from_text(kernel_of(two_images, "int n = " + nested + ';')),
                      MENTIONS("mine.cl") && MENTIONS("gives up"));
    CHECK(stage_from_text(kernel_of(two_images)).filter->passes.size() == 1);
}

TEST_CASE("a file's digest stays as it was, since stored tunings are found by it", "[filter]") {
    // As version 0.1.0 resolved it.
    const std::string resolved =
        "#line 1 \"/nowhere/mine.cl\"\n#if 0\n#error cannot find the included file \"gone.h\"\n"
        "#line 3 \"/nowhere/mine.cl\"\n#endif \n#line 4 \"/nowhere/mine.cl\"// why\n" +
        kernel_of(two_images) + '\n';
    CHECK(stage_from_text("#if 0\n#include \"gone.h\"\n#endif // why\n" + kernel_of(two_images))
              .filter->source_digest == digest(resolved));
}

}  // namespace klens::test
