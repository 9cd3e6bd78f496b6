#include <fmt/format.h>

#include <csignal>
#include <fstream>

#include "catch.hpp"
#include "image/decode.hpp"
#include "layer/layer.hpp"
#include "reference/reference.hpp"
#include "support/faulty_kernels.hpp"
#include "support/os.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace klens::test {
namespace {

struct Workshop {
    Scratch folder;
    Image picture = patchy_picture({64, 48});
    std::string input = folder.write("in.png", picture);
    std::string output = folder / "out.png";

    /// `run`, `bench` or `tune`.
    [[nodiscard]] Words command(const std::string& name, const Words& more) const {
        Words words{name, input};
        if (name == "run") words.insert(words.end(), {"-o", output});
        words.insert(words.end(), more.begin(), more.end());
        return words;
    }
};

}  // namespace

TEST_CASE("a kernel that crashes ends a command with status 1 and its name", "[cli][worker][slow]") {
    if (!may_crash_device()) SKIP(no_gpu_faults);
    const Workshop shop;
    const std::string good = shop.folder.write("good.cl", painting(1));
    const std::string bad = shop.folder.write("bad.cl", painting(1, stray_write));
    for (const char* name : {"run", "bench", "tune"}) {
        const Finished run =
            run_klens(shop.command(name, {"-f", good, "-f", bad, "-f", "invert", "--timeout", "100"}));
        CAPTURE(name, run.err);
        CHECK(run.status == 1);
        CHECK_THAT(run.err, MENTIONS("the kernel 'paint' of bad.cl") && !MENTIONS("of good.cl"));
    }
    CHECK_FALSE(std::filesystem::exists(shop.output));
    CHECK(run_klens({"devices", "-f", bad}).status == 1);
    const Finished batch = run_klens({"run", shop.input, "-f", bad, "-o", shop.folder / "many/"});
    CHECK(batch.status == 1);
    CHECK_THAT(batch.err, MENTIONS("the batch has ended at " + shop.input));
    const std::string tunable =
        shop.folder.write("tuned.cl", "#define N 1  //: @tune(1, 4)\n" +
                                          painting(1, fmt::format("if (N == 4) {}", stray_write)));
    CHECK_THAT(run_klens(shop.command("tune", {"-f", tunable})).err, MENTIONS("tuned.cl (N=4)"));
}

TEST_CASE("an endless kernel ends at --timeout, or at tune's budget", "[cli][worker][slow]") {
    const Workshop shop;
    const std::string file = shop.folder.write("loop.cl", painting(1, endless_loop));
    for (const Words& command : {shop.command("run", {"-f", file, "--timeout", "1"}),
                                 shop.command("bench", {"-f", file, "--timeout", "1"}),
                                 shop.command("tune", {"-f", file, "--timeout", "1"}),
                                 shop.command("tune", {"-f", file, "--budget", "0.1"})}) {
        const Finished run = run_klens(command);
        CAPTURE(command, run.err);
        CHECK(run.status == 1);
        // On a busy machine, a build may be the first to take so long.
        CHECK_THAT(run.err, MENTIONS("timed out") &&
                                (MENTIONS("the kernel 'paint' of loop.cl") || MENTIONS("of packed")));
    }
    CHECK(run_klens(shop.command("run", {"-f", "gray", "--timeout", "100"})).status == 0);
    CHECK(run_klens(shop.command("run", {"-f", "gray", "--timeout", "0"})).status == 2);
}

TEST_CASE("no worker outlives a command that is killed", "[cli][worker][slow]") {
    const Workshop shop;
    const std::string file = shop.folder.write("loop.cl", painting(1, endless_loop));
    for (const Words& command :
         {shop.command("run", {"-f", file}), Words{"check", file, "--timeout", "1000"}}) {
        Process parent(klens_command(command));
        pid_t worker = 0;  // The reader is a child too, for a while.
        await("the kernel", [&] {
            for (const pid_t child : children_of(parent.id()))
                worker = processor_seconds(child) > 2 ? child : worker;
            return worker != 0;
        });
        kill(parent.id(), SIGKILL);
        parent.wait();
        CHECK_NOTHROW(await("the worker's end", [&] { return !is_alive(worker); }));
    }
}

TEST_CASE("a kernel with large private arrays runs at any size", "[cli][worker][slow]") {
    const Scratch folder;
    const std::string file = folder.write(
        "box.cl", R"(kernel void box(read_only image2d_t src, write_only image2d_t dst, sampler_t s) {
        const int2 at = (int2)(get_global_id(0), get_global_id(1));
        float4 w[225];
        for (int i = 0; i < 225; ++i) w[i] = read_imagef(src, s, at + (int2)(i % 15 - 7, i / 15 - 7));
        float4 sum = 0;
        for (int i = 0; i < 225; ++i) sum += w[(7 * i + at.x) % 225];
        write_imagef(dst, at, sum / 225);
    })");
    // PoCL makes its largest groups, of 4096, only where several of them divide the picture.
    const Image picture = patchy_picture({512, 512});
    REQUIRE(
        run_klens({"run", folder.write("in.bmp", picture), "-f", file, "-o", folder / "out.bmp"}).status ==
        0);
    CHECK(largest_difference(load_image(folder / "out.bmp"), reference::apply(picture, "box:radius=7")) <=
          1.01 / 255);
    CHECK(Runner(test_context()).apply(picture, chain_of({file})) == load_image(folder / "out.bmp"));
}

TEST_CASE("truncated files in PoCL's cache are removed, and the command goes on", "[cli][worker][slow]") {
    if (!has_cpu()) SKIP(no_cpu);
    const Workshop shop;
    const Words environment{"XDG_CACHE_HOME=" + shop.folder / "cache", "POCL_CACHE_DIR"};
    const Words command = shop.command("run", {"-f", "invert", "--device", "cpu"});
    REQUIRE(run_klens(command, environment).status == 0);
    const Image expected = load_image(shop.output);
    for (const auto& [extension, share] : {std::pair(".so", 0.4), {".so", 0.0}, {".bc", 0.5}}) {
        int cut = 0;
        for (const auto& entry : std::filesystem::recursive_directory_iterator(shop.folder / "cache/pocl")) {
            if (entry.path().extension() != extension) continue;
            std::filesystem::resize_file(
                entry, static_cast<std::size_t>(share * static_cast<double>(entry.file_size())));
            ++cut;
        }
        if (extension == std::string_view(".bc")) std::filesystem::remove_all(shop.folder / "cache/klens");
        std::filesystem::remove(shop.output);
        const Finished run = run_klens(command, environment);
        CAPTURE(extension, share, run.err);
        REQUIRE((cut > 0 && run.status == 0));
        CHECK(load_image(shop.output) == expected);
        CHECK(run_klens(command, environment).err.empty());
    }
}

TEST_CASE("an unusable cache folder is replaced, or else named", "[cli][worker]") {
    if (!has_cpu()) SKIP(no_cpu);
    const Workshop shop;
    const std::string in_the_way = shop.folder.write("a file", "");
    const Words command = shop.command("run", {"-f", "invert", "--device", "cpu"});
    // PoCL hands the folder's name to a shell.
    const std::filesystem::path temporary =
        fmt::format("{}/klens-tmp-{}", std::filesystem::temp_directory_path().string(), getpid());
    std::filesystem::create_directory(temporary);
    CHECK(run_klens(command, {"XDG_CACHE_HOME=" + in_the_way, "TMPDIR=" + temporary.string()}).status == 0);
    CHECK_FALSE(std::filesystem::is_empty(temporary));
    std::filesystem::remove_all(temporary);
    if (!test_device().is_cpu()) return;
    CHECK_THAT(
        run_klens(command, {"XDG_CACHE_HOME=" + in_the_way, "TMPDIR=" + in_the_way}).err,
        MENTIONS("cannot use its cache folder") && MENTIONS("Not a directory") && !MENTIONS("Install"));
}

TEST_CASE("running out of memory is an error that says so", "[cli][worker]") {
    if (!has_cpu()) SKIP(no_cpu);
    if (std::getenv("KLENS_SANITIZED") != nullptr) SKIP("a sanitizer cannot start under a limit");
    const Workshop shop;
    // There is no room for the driver, for the result of 765 MB on the device, or for that on the host too.
    const std::string kilobytes = GENERATE("150000", "1000000", "1850000");
    Words command{"sh", "-c", R"(ulimit -v "$0" && exec "$@")", kilobytes};
    const Words run = klens_command(shop.command("run", {"-f", "resize:scale=8", "-f", "resize:scale=8", "-f",
                                                         "resize:scale=3.9", "--device", "cpu"}));
    command.insert(command.end(), run.begin(), run.end());
    const Finished ended = Process(command, {"POCL_MAX_PTHREAD_COUNT=2"}).wait();
    CHECK(ended.status == 1);
    CHECK_THAT(ended.err, MENTIONS("out of memory"));
}

TEST_CASE("a compiler that runs out of memory ends the command, which does not hang", "[cli][worker]") {
    const Workshop shop;
    const auto run_playing = [&](const std::string& fault) {
        return run_klens(shop.command("run", {"-f", "invert"}),
                         {"OPENCL_LAYERS=" + layer::library_path(), "KLENS_LAYER=" + fault,
                          "XDG_CACHE_HOME=" + shop.folder / "cache"});
    };
    const auto check_ends = [&](const std::string& fault) {
        const Finished ended = run_playing(fault);
        CHECK(ended.status == 1);
        CHECK_THAT(ended.err, MENTIONS("bad_alloc") && MENTIONS("the driver's compiler crashed"));
    };
    check_ends("build_throws");
    check_ends("binary_throws");
    // And from klens's cache of builds.
    REQUIRE(run_playing("honest").status == 0);
    check_ends("build_throws");
}

TEST_CASE("a threshold that cannot be missed gets a warning", "[cli]") {
    const Workshop shop;
    const auto warnings = [&](const std::string& picture, const char* limit) {
        return run_klens({"bench", picture, "-f", "invert", "--against", "invert", "--max-diff", limit}).err;
    };
    CHECK_THAT(warnings(shop.input, "2"), MENTIONS("could never be missed") && MENTIONS("2/255"));
    CHECK(warnings(shop.input, "2/255").empty());
    CHECK(warnings(shop.folder.write("in.exr", convert_depth(shop.picture, Depth::F32)), "2").empty());
}

TEST_CASE("explain lists the launches that run makes, with their sizes and arguments", "[cli]") {
    const Workshop shop;
    const std::string file = shop.folder.write(
        "paint.cl", "//: @group(16, 5)\n" + painting(7, "if (get_global_id(1) >= height) return;"));
    const Words chain{"-f", "gray", "-f", "invert", "-f", file + ":green=3", "--json"};
    const Json plan = run_klens(shop.command("explain", chain)).json();
    const Json ran = run_klens(shop.command("run", chain)).json()["passes"];
    REQUIRE(plan["launches"].size() == ran.size());
    for (std::size_t i = 0; i < ran.size(); ++i) CHECK(plan["launches"][i]["kernel"] == ran[i]["name"]);

    const Json& paint = plan["launches"].at(2);
    CHECK((paint["kernel"] == "paint" && paint["global"] == Json{64, 50} && paint["local"] == Json{16, 5}));
    CHECK((paint["arguments"][1]["name"] == "width" &&
           paint["arguments"][1]["gets"] == "64 (the input's width)"));
    CHECK(paint["arguments"][3]["gets"] == "3 (a setting)");
    CHECK((plan["stages"][0]["fused"] == true && plan["stages"][2]["fused"] == false));

    // A fused kernel's arguments are told as their own files declare them.
    CHECK_THAT(run_klens({"explain", "-f", "adjust", "-f", "gray:weights=bt709"}).out,
               MENTIONS("Fused") && MENTIONS("by the formula") && MENTIONS("1 (the choice bt709"));

    // It launches nothing, and needs no picture.
    const Finished text = run_klens({"explain", "-f", shop.folder.write("bad.cl", painting(1, stray_write))});
    CHECK_THAT(text.out, MENTIONS("1920x1080") && MENTIONS("Not fused") && MENTIONS("Memory"));
    CHECK(
        run_klens({"explain", "-f", "box", "--size", "70000x9", "--form", "gpu", "--json"}).json()["tiles"] >
        1);
}

}  // namespace klens::test
