#include "catch.hpp"
#include "image/decode.hpp"
#include "reference/reference.hpp"
#include "support/os.hpp"
#include "support/process.hpp"

namespace klens::test {

TEST_CASE("run applies a chain, from flags or a preset, with no display", "[cli]") {
    const Scratch folder;
    const Image image = patchy_picture({40, 30});
    const std::string input = folder.write("in \xC3\xA9.png", image);
    const Finished run = run_klens(
        {"run", "-f", "gray", input, "-f", "gaussian", "-o", folder / "a.png", "--json"}, {"DISPLAY"});
    REQUIRE(run.status == 0);
    CHECK(run.err.empty());
    CHECK_THAT(run.json()["passes"].back()["name"].get<std::string>(), MENTIONS("gaussian"));
    CHECK(largest_difference(load_image(folder / "a.png"),
                             reference::apply(reference::apply(image, "gray"), "gaussian")) <= 0.6 / 255);

    const std::string preset = folder.write(
        "p.json",
        R"({"format": "klens-preset", "version": 1, "chain": [{"filter": "gray"}, {"filter": "bilateral", "bypassed": true}]})");
    CHECK(
        run_klens({"run", input, "--preset", preset, "-f", "gaussian", "-o", folder / "b.png"}).out.empty());
    CHECK(read_file(folder / "b.png") == read_file(folder / "a.png"));
}

TEST_CASE("mistakes get the right status and a message that names the cause", "[cli]") {
    const Scratch folder;
    const std::string input = folder.write("in.png", patchy_picture({4, 4}));
    const std::string output = folder / "out.png";
    const std::vector<std::tuple<Words, int, std::string>> cases{
        {{"run", input}, 2, "--output"},
        {{"run", input, "-o", output, "--bogus"}, 2, "--bogus"},
        {{"run", input, "-o", input, "-f", "gray"}, 2, "--force"},
        {{"run", input, "-o", folder / "out.heic"}, 2, ".png"},
        {{"run", input, "-o", output, "-f", "gaussian:sigma=-1"}, 2, "from 0 to 100"},
        {{"run", input, "-o", output, "-f", "gray", "--device", "nonesuch"}, 2, "Choose from"},
        {{"run", input, "-o", folder / "no/out.png"}, 1, "there is no folder"},
        {{"run", folder / "gone.png", "-o", output}, 1, "gone.png"},
        {{"run", input, "-o", output, "-f", "gone.cl"}, 1, "gone.cl"},
        {{"compare", input, "sample:chart"}, 1, "4x4 but sample:chart is 1280x720"},
        {{"compare", input, input, "--max-diff", "small"}, 2, "2/255"},
        {{"compare", input, input, "--max-diff", "2"}, 2, "did you mean 2/255"},
        {{"bench", input, "--runs", "0"}, 2, "--runs"},
        {{"device"}, 2, "neither a subcommand nor a file"},
        {{"-f", "gray", "run", input, "-o", output}, 2, "put 'run' first"},
        {{input, "--transport", "wire"}, 2, "--transport"},
        {{input}, 1, "'klens run' and 'klens bench' need no display"}};
    for (const auto& [arguments, status, message] : cases) {
        const Finished result = run_klens(arguments, {"DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR",
                                                      "XDG_CONFIG_HOME=" + folder / "config"});
        CHECK_THAT(result.err, MENTIONS(message));
        CHECK(result.status == status);
        CHECK(result.out.empty());
    }
    CHECK_FALSE(std::filesystem::exists(output));
    CHECK(load_image(input) == patchy_picture({4, 4}));
}

TEST_CASE("with no driver it says what to install, and can still convert", "[cli]") {
    const Scratch empty;
    const Words no_driver{"OCL_ICD_VENDORS=" + empty.path().string(), "OCL_ICD_FILENAMES"};
    const Finished result = run_klens({"bench", "sample:chart"}, no_driver);
    CHECK(result.status == 1);
    CHECK_THAT(result.err, MENTIONS("pocl-opencl-icd"));
    CHECK(run_klens({"run", "sample:chart", "-o", empty / "chart.jpg"}, no_driver).status == 0);
}

TEST_CASE("a plain PPM is opaque, whatever the heap held", "[cli]") {
    const Scratch folder;
    const Words command =
        klens_command({"run", folder.write("a.ppm", "P3 1 1 255 1 2 5"), "-o", folder / "a.png"});
    REQUIRE(Process(command, {"MALLOC_PERTURB_=190"}).wait().status == 0);
    CHECK(is_opaque(load_image(folder / "a.png")));
}

TEST_CASE("filters lists parameters with their defaults and limits", "[cli]") {
    const Json parameters =
        run_klens({"filters", "bilateral", "--json"}).json()["filters"].at(0)["parameters"];
    CHECK((parameters.at(0)["name"] == "radius" && parameters[0]["type"] == "int" &&
           parameters[0]["default"] == 5 && parameters[0]["min"] == 0 && parameters[0]["max"] == 32));
    CHECK((parameters.at(3)["default"] == "joint" && parameters[3]["min"].is_null() &&
           parameters[3]["choices"].size() == 2));
    if (!has_cpu()) SKIP(no_cpu);
    CHECK_THAT(run_klens({"filters", "--device", "cpu"}).out, MENTIONS("gaussian") && MENTIONS("sigma=3"));
}

TEST_CASE("bench reports each pass, and ranks devices", "[cli]") {
    const Json bench = run_klens({"bench", "sample:portrait", "-f", "gray", "-f", "invert", "--apart",
                                  "--runs", "1", "--json"})
                           .json();
    REQUIRE(bench["passes"].size() == 2);
    CHECK(bench["passes"][1]["name"] == "invert");
    CHECK(bench["kernel_ms"].get<double>() == Approx(bench["passes"][0]["median_ms"].get<double>() +
                                                     bench["passes"][1]["median_ms"].get<double>()));

    const Json ranking =
        run_klens({"bench", "sample:portrait", "-f", "gray", "--all-devices", "--runs", "2", "--json"},
                  {two_devices})
            .json()["devices"];
    if (ranking.size() < 2) SKIP("there is only one device");
    const auto together = [](const Json& d) {
        return d["host_ms"].get<double>() + d["upload_ms"].get<double>() + d["download_ms"].get<double>();
    };
    CHECK(together(ranking[0]) <= together(ranking[1]));
}

TEST_CASE("compare gives figures, thresholds and a heat map", "[cli]") {
    const Scratch folder;
    Image image = flat_picture({20, 20}, Depth::U8, {0, 0, 0, 1});
    const std::string a = folder.write("a.png", image);
    set_pixel(image, 3, 4, {0, 2 / 255.0, 0, 1});
    const std::string b = folder.write("b.png", image);
    const Json same = run_klens({"compare", a, a, "--json", "--min-psnr", "99", "--max-diff", "0"}).json();
    CHECK((same["psnr"].is_null() && same["ssim"] == 1 && same["max_diff"] == 0));

    const Finished differing =
        run_klens({"compare", a, b, "--max-diff", "2/255", "--min-psnr", "72", "--diff", folder / "d.png"});
    CHECK(differing.status == 0);
    CHECK_THAT(differing.out, MENTIONS("72.90 dB") && MENTIONS("2/255 at (3, 4)"));
    set_pixel(image, 3, 4, {1, 1, 1, 1});
    CHECK(load_image(folder / "d.png") == image);
    CHECK(run_klens({"compare", a, b, "--max-diff", "0.0078"}).status == 1);
    CHECK_THAT(run_klens({"compare", a, b, "--min-psnr", "73"}).err, MENTIONS("below 73"));
}

TEST_CASE("a verdict names unequal settings, and can fail on other pixels", "[cli]") {
    const auto against = [](const std::string& baseline) {
        return run_klens({"bench", "sample:portrait", "--size", "64x64", "-f", "gray:weights=bt709",
                          "--against", baseline, "--max-diff", "0"});
    };
    const Finished same = against("gray:weights=bt709");
    CHECK((same.status == 0 && same.err.empty()));
    const Finished other = against("gray");
    CHECK(other.status == 1);
    CHECK_THAT(other.err, MENTIONS("weights is bt709 against bt601") && MENTIONS("more than 0"));
}

}  // namespace klens::test
