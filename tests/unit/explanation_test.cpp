#include "analysis/device_rates.hpp"
#include "analysis/plot_axis.hpp"
#include "analysis/score_report.hpp"
#include "catch.hpp"
#include "device/build_log.hpp"
#include "device/inspection.hpp"
#include "image/display.hpp"
#include "support/fixtures.hpp"
#include "support/os.hpp"

namespace klens::test {

TEST_CASE("a kernel's limit follows from its time and the device's rates", "[timings]") {
    const DeviceRates rates{1e12, 1e13, 1e10, Milliseconds(0.002)};
    PassTiming pass{.pixels = 10'000'000, .bytes = 80'000'000};
    const auto summary = [&](double ms) { return find_bottleneck(pass, Milliseconds(ms), rates).summary; };
    CHECK(summary(0.005) == "Too little work");
    CHECK(summary(0.064) == "Cache: 1.25 TB/s");
    CHECK(summary(0.1) == "Memory: 80% of bandwidth");
    CHECK(summary(0.5) == "Compute: ~500 op/pixel");
    CHECK(summary(40.103) == "Compute: ~40000 op/pixel");
    pass.kernel = std::make_shared<const KernelInfo>(KernelInfo{.spill_bytes = 96});
    CHECK_THAT(summary(0.5), MENTIONS("Spills: 96"));
}

TEST_CASE("NVIDIA's report gives the kernel's registers, and leaves the log", "[filter]") {
    const std::string log =
        "a warning\n(): Warning: Function blur is a kernel, so overriding noinline attribute. The function "
        "may be inlined when called.\n\nptxas info    : 0 bytes gmem\n"
        "ptxas info    : Compiling entry function 'blur' for 'sm_90'\nptxas info    : Function properties "
        "for blur\n"
        "ptxas         .     104 bytes stack frame, 96 bytes spill stores, 128 bytes spill loads\n"
        "ptxas info    : Used 255 registers, used 0 barriers\n"
        "ptxas info    : Compiling entry function 'fast_blur' for 'sm_90'\nptxas info    : Function "
        "properties for fast_blur\n"
        "ptxas         .     0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\nptxas info    : "
        "Used 32 registers";
    const AssemblerReport report = split_assembler_report(log, "blur");
    CHECK((report.registers == 255U && report.spill_bytes == 96U && report.rest == "a warning"));
    CHECK_FALSE(split_assembler_report("a warning", "blur").registers);
}

TEST_CASE("a build log has a caret under the column that it names", "[filter]") {
    const std::string source = "#line 1 \"k.cl\"\n\tint \xC3\xA9 =\toops;\n";
    CHECK(readable_log("error: k.cl:1:11: no", source) ==
          "error: k.cl:1:11: no\n    int \xC3\xA9 =\toops;\n           \t^");
    CHECK(readable_log("error: k.cl:1:99: no", source) == "error: k.cl:1:99: no\n    int \xC3\xA9 =\toops;");
}

TEST_CASE("a plot's axes have round ticks", "[timings]") {
    const auto labels = [](const PlotAxis& axis, double count) {
        std::vector<std::string> all;
        for (const PlotAxis::Tick& tick : axis.ticks(count)) all.push_back(tick.label);
        return join(all, " ");
    };
    CHECK(labels({{27.4, 30.6, HUGE_VAL}, false}, 4) == "28 29 30");
    CHECK(labels({{0.2, 16, 0}, true}, 8) == "0.2 0.5 1 2 5 10 20");
    CHECK(labels({{0}, false}, 2) == "0 0.5 1");
    CHECK(PlotAxis({5}, false).place(5) == Approx(0.5));
    CHECK(PlotAxis({}, true).place(NAN) == 0);
}

TEST_CASE("users' text stays text in a report and in CSV", "[image]") {
    const std::vector<ScoreRow> rows{{"=1+<script>\"",
                                      "a:b=1,c=2",
                                      Metrics{.ssim = 1, .flip = 0},
                                      Milliseconds(2),
                                      "",
                                      "data:a",
                                      "data:b",
                                      {4, 3}},
                                     {.label = "gone", .error = "<b>"}};
    CHECK(scores_csv(rows) ==
          "name,settings,psnr_db,ssim,flip,max_diff,differing_pixels,kernel_ms,error\r\n"
          "\"'=1+<script>\"\"\",\"a:b=1,c=2\",inf,1.000000,0.000000,0,0,2.000000,\"\"\r\n\"gone\",\"\",,,,,,,"
          "\"<b>\"\r\n");
    const std::string html = report_html({.title = "<i>", .reference = "<u>", .rows = rows});
    CHECK_THAT(html, MENTIONS("=1+&#60;script&#62;&#34;") && !MENTIONS("<i>") && !MENTIONS("<u>") &&
                         !MENTIONS("<b><"));
}

TEST_CASE("halving weighs by alpha, and repeats the last row and column", "[image]") {
    Image image = flat_picture({3, 1}, Depth::U8, {0, 0, 1, 1});
    set_pixel(image, 0, 0, {1, 0, 0, 0});
    const Image half = halved(image);
    CHECK((half.size() == Size{2, 1} && get_pixel(half, 0, 0) == Rgba{0, 0, 1, 128 / 255.0} &&
           get_pixel(half, 1, 0) == Rgba{0, 0, 1, 1}));
}

// Users have files like this one. It must never be edited to suit a later format.
TEST_CASE("a version 1 device report is read, with or without its name", "[preset]") {
    const Scratch folder;
    Json report = Json::parse(read_file(test_file("data/devices-v1.json")));
    if (GENERATE(false, true)) report.erase("format");
    const DeviceReport device = load_device_reports(folder.write("theirs.json", report.dump())).at(0);
    CHECK(to_json(device) == report["platforms"][0]["devices"][0]);
    const auto found = [&](std::string_view search) {
        std::vector<std::string> names;
        for (const PropertyPair& pair : pair_up(device.properties, {}, search))
            names.push_back(pair.name + " " + pair.left);
        return join(names);
    };
    CHECK_THAT(found("max image size"), MENTIONS("CL_DEVICE_IMAGE2D_MAX_WIDTH 8192 pixels"));
    CHECK_THAT(found("Local  memory"), MENTIONS("CL_DEVICE_LOCAL_MEM_SIZE 512 KiB"));
    CHECK_THAT(found("fp16"), MENTIONS("CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF"));
    CHECK(format_matrix(device).access.at({"RGBA", "FLOAT"}) == "RW+");

    report["platforms"][0]["devices"][0]["properties"]["CL_DEVICE_LOCAL_MEM_SIZE"] = "much";
    CHECK_THROWS_WITH(load_device_reports(folder.write("theirs.json", report.dump())),
                      MENTIONS("theirs.json is not a whole report"));
    CHECK_THROWS_WITH(load_device_reports(test_file("data/state-v1.json")), MENTIONS("klens-devices"));
}

}  // namespace klens::test
