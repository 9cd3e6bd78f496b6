// Stand-ins for the GPUs that are not at hand. scripts/test-rusticl runs the survey too.
#include "image/decode.hpp"
#include "kernels/trial.hpp"
#include "layer/layer.hpp"
#include "support/os.hpp"
#include "support/process.hpp"

namespace klens::test {
namespace {

/// Runs one of this program's tests on the device that Oclgrind's `options` describe.
void check_under_oclgrind(const Words& options, const std::string& test) {
    Words command{"oclgrind", "--check-api", "--data-races", "--max-errors", "3"};
    command.insert(command.end(), options.begin(), options.end());
    command.insert(command.end(), {std::filesystem::read_symlink("/proc/self/exe"), test});
    const Finished run = Process(command, {"OPENCL_LAYERS"}).wait();
    CAPTURE(options, run.out, run.err);
    CHECK((run.status == 0 && run.err.empty()));
    CHECK_THAT(run.out, MENTIONS("All tests passed"));
}

void survey(std::optional<Form> form, const Image& picture) {
    Trial trial(Context(test_device(), {form}));
    for (const std::string& spec : specs_for_all_passes()) trial.check(parse_spec(spec), picture);
}

}  // namespace

TEST_CASE("survey of the built-ins on 8-bit pixels", "[.][survey]") {
    survey(std::nullopt, patchy_picture({36, 10}));
}

TEST_CASE("survey of the built-ins over buffers", "[.][survey][buffers]") {
    survey(Form::GpuBuffers, patchy_picture({10, 6}, Depth::U16, Alpha::Varied));
}

TEST_CASE("the built-ins are right with groups of 192 and 16 KiB of local memory", "[oclgrind][slow]") {
    if (!is_installed("oclgrind")) SKIP("Oclgrind is not installed");
    check_under_oclgrind({"--max-wgsize", "192", "--local-mem-size", "16384"},
                         "survey of the built-ins on 8-bit pixels");
}

TEST_CASE("the built-ins are right over buffers, with groups of 64", "[oclgrind][slow]") {
    if (!is_installed("oclgrind")) SKIP("Oclgrind is not installed");
    check_under_oclgrind({"--max-wgsize", "64"}, "survey of the built-ins over buffers");
}

TEST_CASE("a small device works in tiles, or says what it is short of", "[oclgrind][slow]") {
    if (!is_installed("oclgrind")) SKIP("Oclgrind is not installed");
    const Scratch folder;
    const Image picture = patchy_picture({400, 200});
    const auto run = [&, input = folder.write("in.png", picture)](const std::string& spec) {
        return Process({"oclgrind", "--global-mem-size", "600000", "--local-mem-size", "16384",
                        klens_command({})[0], "run", input, "-f", spec, "-o", folder / "out.png"},
                       {"OPENCL_LAYERS"})
            .wait();
    };
    const Finished tiled = run("sobel");
    INFO(tiled.err);
    REQUIRE(tiled.status == 0);
    CHECK(largest_difference(load_image(folder / "out.png"),
                             convert_depth(reference::apply(picture, "sobel"), Depth::U8)) <= 1.001 / 255);
    const std::string greedy = folder.write("greedy.cl", R"(//: @reach(0)
        kernel void greedy(write_only image2d_t dst) {
            local float all[5120];
            all[get_local_id(0)] = 1;
            barrier(CLK_LOCAL_MEM_FENCE);
            write_imagef(dst, (int2)(get_global_id(0), get_global_id(1)), all[get_global_id(1)]);
        })");
    CHECK_THAT(run(greedy).err, MENTIONS("needs 20 KiB of local memory") && MENTIONS("has 16 KiB"));
}

TEST_CASE("a GPU without images gets the GPU form over buffers", "[kernels][slow]") {
    const Scratch folder;
    const Words no_images{"OPENCL_LAYERS=" + layer::library_path(), "KLENS_LAYER=no_images"};
    const auto klens = [&](const Words& arguments) {
        Finished run = run_klens(arguments, no_images);
        CAPTURE(arguments, run.err);
        CHECK(run.status == 0);
        return run;
    };
    const std::string out = folder / "out.tif";
    for (const Image& picture :
         {patchy_picture({37, 9}), grayed(patchy_picture({37, 9}, Depth::U16, Alpha::Varied)),
          grayed(patchy_picture({37, 9}, Depth::F32))}) {
        klens({"run", folder.write("in.tif", picture), "-f", "dilate", "-f", "invert", "-o", out});
        CHECK(largest_difference(load_image(out),
                                 reference::apply(reference::apply(picture, "dilate"), "invert")) < 1e-5);
    }
    CHECK_THAT(klens({"explain", "-f", "bilateral"}).out, MENTIONS("in the GPU form over buffers"));
    CHECK(klens({"compare", out, out, "--json"}).json()["max_diff"] == 0);
    CHECK_THAT(klens({"debug", folder.write("flat.png", flat_picture({8, 8}, Depth::U8, {0.2, 0.2, 0.2, 1})),
                      "-f", "invert", "--at", "3,3"})
                   .out,
               MENTIONS("is written by work-item (3, 3)"));
    const std::string plain = folder.write("plain.cl", "kernel void k(write_only image2d_t dst) {}");
    CHECK_THAT(run_klens({"run", out, "-f", plain, "-o", folder / "no.png"}, no_images).err,
               MENTIONS("does not support image2d_t"));
}

TEST_CASE("on rusticl a trial chooses the GPU form, and Clover is refused by name", "[.][survey]") {
    const char* vendors = std::getenv("KLENS_MESA_VENDORS");
    REQUIRE(vendors != nullptr);
    const Scratch folder;
    CHECK_THAT(run_klens({"explain", "-f", "box"}, {"XDG_CACHE_HOME=" + folder / "cache"}).out,
               MENTIONS("in the GPU form"));
    CHECK_THAT(read_file(folder / "cache/klens/measurements.json"), MENTIONS("cpu_form_ms"));
    const Words command{
        "run", folder.write("in.png", patchy_picture({20, 9})), "-f", "invert", "-o", folder / "out.png"};
    const Finished clover = run_klens(command, {fmt::format("OCL_ICD_VENDORS={}/mesa.icd", vendors)});
    CHECK(clover.status == 1);
    CHECK_THAT(clover.err, MENTIONS("through Clover") && MENTIONS("RUSTICL_ENABLE"));
    CHECK(run_klens(command, {fmt::format("OCL_ICD_VENDORS={}", vendors)}).status == 0);
    Trial(test_context(Form::Cpu)).check(parse_spec("median"), patchy_picture({20, 9}));
}

}  // namespace klens::test
