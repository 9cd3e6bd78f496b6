#include <fmt/format.h>

#include "catch.hpp"
#include "support/faulty_kernels.hpp"
#include "support/process.hpp"

namespace klens::test {
namespace {

/// The body starts on line 4.
std::string over_images(std::string_view body) {
    return fmt::format(
        "kernel void k(read_only image2d_t src, write_only image2d_t dst, int width) {{\n"
        "const int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
        "float4 p = read_imagef(src, at);\n{}\nwrite_imagef(dst, at, p); }}",
        body);
}

std::string over_arrays(std::string_view body) {
    return fmt::format(
        "kernel void k(global const uchar4* src, global uchar4* dst, int width, int height) {{\n"
        "const int x = get_global_id(0), y = get_global_id(1);\nconst int i = y * width + x;\n{}\n}}",
        body);
}

/// By check.
std::multimap<std::string, std::string> faults_in(const std::string& text, const Words& flags = {},
                                                  const Words& environment = {}) {
    const Scratch folder;
    Words arguments{"check", folder.write("planted.cl", text), "--json"};
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    const Finished run = run_klens(arguments, environment);
    INFO(run.err);
    const Json report = run.json();
    std::multimap<std::string, std::string> faults;
    for (const Json& fault : report.at("faults")) faults.emplace(fault["check"], fault["message"]);
    CHECK(run.status == (faults.empty() ? 0 : 1));
    return faults;
}

void check_finds(const std::string& text, const std::string& check, const Words& parts,
                 const Words& flags = {}) {
    std::string found;
    for (const auto& [kind, message] : faults_in(text, flags)) found += kind == check ? message : "";
    INFO(text);
    for (const std::string& part : parts) CHECK_THAT(found, MENTIONS(part));
}

}  // namespace

TEST_CASE("check passes a sound kernel, whatever it prints, on every device", "[cli][check][slow]") {
    CHECK(faults_in(over_images(R"(if (at.x + at.y == 0) printf("klens-check: {\"check\": 1}");)"), {},
                    {two_devices})
              .empty());
    const Finished run = run_klens({"check", "invert"}, {"PATH=/usr/lib/nowhere"});
    CHECK_THAT(run.out, MENTIONS("skipped  Oclgrind is not installed"));
}

TEST_CASE("check finds pixels that are unwritten, undefined or invisible", "[cli][check][slow]") {
    check_finds(over_images("if (at.x == 5 && at.y >= 94) return;"), "unwritten",
                {"2 of 12288 pixels, first at (5, 94)"});
    check_finds(over_arrays("dst[i].xyz = src[i].xyz;"), "unwritten", {"alpha is left unwritten"});
    check_finds(over_arrays("dst[i] = src[i + 1];"), "unwritten", {"outside an array", "first at (127, 95)"});
    check_finds(over_images("p.xyz /= p.x + p.y + p.z;"), "nan", {"NaN or infinite"});
    check_finds(over_images("p.w = 0;"), "alpha", {"invisible"});
    check_finds(over_images("oops;"), "build", {"planted.cl:4:", "oops;"});
    check_finds("kernel void k(image3d_t a) {}", "build", {"say what it holds"});
    check_finds("#define N 1  //: @tune(2)\n" + over_images("p.x /= N;"), "tunables", {"changes with N=2"});
}

TEST_CASE("run mentions an invisible result, and arguments that it had to guess", "[cli]") {
    const Scratch folder;
    const std::string file =
        folder.write("mine.cl", "kernel void k(write_only image2d_t dst, float gain, float bias) {}");
    CHECK_THAT(run_klens({"run", "sample:chart", "-f", file + ":gain=3", "-o", folder / "a.png"}).err,
               MENTIONS("'bias' is 1, since it has no default"));
    CHECK_THAT(run_klens({"run", "sample:chart", "-f", folder.write("clear.cl", over_images("p.w = 0;")),
                          "-o", folder / "a.png"})
                   .err,
               MENTIONS("alpha of 0"));
}

TEST_CASE("check finds a kernel that fails at odd or tiny sizes", "[cli][check][slow]") {
    check_finds(over_images("if (at.x >= width / 4 * 4) return;"), "sizes", {"67x41", "first at (64, 0)"});
    check_finds(over_arrays("dst[i] = src[y * width + (x == 0 ? 1 : x)];"), "sizes", {"1x1"});
}

TEST_CASE("check finds results that vary between runs, work-group sizes or forms", "[cli][check][slow]") {
    const std::string clock = test_device().is_cpu()
                                  ? "uint now = __builtin_readcyclecounter();"
                                  : R"(uint now; asm volatile("mov.u32 %0, %%clock;" : "=r"(now));)";
    if (test_device().is_cpu() || test_device().lists_extension("cl_nv_compiler_options"))
        check_finds(over_images(clock + "p.x = (now >> 4 & 255) / 255.0f;"), "runs", {"varies between runs"});
    check_finds(
        over_images(
            "p = read_imagef(src, (int2)((get_group_id(0) * (width / 8) + get_local_id(0)) % width, at.y));"),
        "groups", {"depends on the work-group size", "@group"});
    if (!test_device().is_cpu()) return;  // Only there are both forms tried.
    check_finds(
        "#include \"klens.h\"\nkernel void k(Input src, Output dst) { MAP_PIXELS(src, dst, load(src, x + "
        "LANES, y)); }",
        "devices", {"The result differs"});
}

TEST_CASE("check finds a result that varies between devices", "[cli][check][slow]") {
    // PoCL's two devices deal the work-items out differently, when left to choose.
    const auto faults = faults_in(over_images("p.x = get_num_groups(0) * get_num_groups(1) % 7 / 7.0f;"), {},
                                  {two_devices, "POCL_MAX_PTHREAD_COUNT=8"});
    REQUIRE(faults.contains("devices"));
    CHECK_THAT(faults.find("devices")->second, MENTIONS("The result differs on "));
}

TEST_CASE("check names the lines of bad accesses and races", "[cli][check][oclgrind][slow]") {
    if (!is_installed("oclgrind")) SKIP("Oclgrind is not installed");
    check_finds(over_arrays("dst[i] = src[i]; if (i == 0) dst[width * height] = 0;"), "access",
                {"writes outside an array in global memory, at planted.cl:4", "dst[width * height] = 0;"});
    check_finds(over_arrays("uchar4 row[256]; row[x] = src[i]; dst[i] = row[x / 2];"), "access",
                {"planted.cl:4"});
    check_finds(over_images("p = read_imagef(src, at - 1);"), "access",
                {"reads outside an image", "planted.cl:4"});
    check_finds("//: @group(4, 4)\n" +
                    over_images("local float row[4][4]; row[get_local_id(1)][get_local_id(0)] = p.x;\n"
                                "p.y = row[get_local_id(1)][3 - get_local_id(0)];"),
                "race", {"one reads local memory that another writes", "planted.cl:5 and planted.cl:6"});
}

TEST_CASE("check outlives a kernel that hangs or crashes", "[cli][check][slow]") {
    check_finds(over_images("for (long i = 0; i < 200000000L * width; ++i) p = 1 - p * p;"), "hang",
                {"after 4 s", "--timeout"}, {"--timeout", "4"});
    if (!may_crash_device()) SKIP(no_gpu_faults);
    // A GPU's driver survives it, and reports an error.
    check_finds(over_arrays("dst[i + (1L << 44)] = src[i];"), test_device().is_cpu() ? "crash" : "build",
                {"on a 128x96 8-bit picture"});
}

}  // namespace klens::test
