#include "catch.hpp"
#include "image/decode.hpp"

#include "support/os.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace klens::test {
namespace {

/// Scales red by `gain`, and takes far longer if `slow` is set, which also gives a little green.
constexpr std::string_view gain_filter =
    R"(kernel void gain(global const uchar4* src, global uchar4* dst, int width,
    float gain,  //: 1 [0, 2]
    int slow) {  //: 0 [0, 1]
    const int i = get_global_id(1) * width + get_global_id(0);
    for (volatile int n = 0; n < slow * 40000; ++n) {}
    dst[i] = (uchar4)(convert_uchar_sat_rte(src[i].x * gain), src[i].y + slow, src[i].z, 255);
})";

}  // namespace

TEST_CASE("fit finds the settings that made the reference, and its spec reproduces its scores",
          "[cli][slow]") {
    if (!has_cpu()) SKIP(no_cpu);
    const Scratch folder;
    const std::string filter = folder.write("gain.cl", gain_filter);
    const std::string input =
        folder.write("in.png", flat_picture({40, 30}, Depth::U8, {200 / 255.0, 0.2, 0.4, 1}));
    const std::string clean =
        folder.write("clean.png", flat_picture({40, 30}, Depth::U8, {120 / 255.0, 52 / 255.0, 0.4, 1}));
    const auto fit = [&](Words more) {
        more.insert(more.begin(), {"fit", input, "--reference", clean, "--json", "--device", "cpu"});
        return run_klens(more);
    };
    for (const char* metric : {"psnr", "flip"}) {
        const Json exact = fit({"-f", filter, "--metric", metric}).json();
        CHECK(exact["spec"] == filter + ":gain=0.6,slow=1");
        CHECK(
            (exact["psnr"].is_null() && exact["ssim"] == 1 && exact["flip"] == 0 && exact["kernel_ms"] > 0));
    }
    const Json held = fit({"-f", filter + ":slow=0"}).json();
    CHECK(held["spec"] == filter + ":gain=0.6");
    const Json again =
        run_klens({"compare", clean, input, "-f", held["spec"], "--json", "--device", "cpu"}).json();
    CHECK((again["psnr"] == held["psnr"] && again["flip"] == held["flip"] &&
           again["differing_pixels"] == 1200 && again["kernel_ms"] > 0));

    const Finished impossible = fit({"-f", filter + ":slow=1,gain=1", "--max-ms", "0.000001"});
    CHECK((impossible.status == 1 && impossible.out.empty()));
    CHECK_THAT(impossible.err, MENTIONS("no setting of gain ran within"));

    const Json ranked =
        fit({"--each", "-f", "invert", "-f", filter + ":slow=0", "--report", folder / "r.html"}).json();
    CHECK((ranked["ranking"][0]["spec"] == held["spec"] && ranked["ranking"][1]["spec"] == "invert"));
    CHECK_THAT(read_file(folder / "r.html"),
               MENTIONS("1. gain") && MENTIONS("3. invert") && MENTIONS("class=front"));
    CHECK_THAT(run_klens({"fit", input, "--reference", "sample:chart", "-f", "invert"}).err,
               MENTIONS("differ in size"));
    CHECK(fit({"-f", filter, "--region", "1,2,3"}).status == 2);
}

TEST_CASE("compare pairs two folders, and its page holds their pictures", "[cli]") {
    const Scratch folder;
    const Image picture = patchy_picture({30, 20});
    Image other = picture;
    for (const int x : {3, 20}) set_pixel(other, x, 5, {0, 0, 0, 0.5});
    for (const char* name : {"a/same.png", "b/same.tif", "a/<changed>.png", "a/lost.png", "a/cut.png"})
        folder.write(name, picture);
    folder.write("b/<changed>.png", other);
    folder.write("b/cut.png", "not a picture");
    const Finished run = run_klens({"compare", folder / "a", folder / "b", "--json", "--max-flip", "0.0001",
                                    "--report", folder / "r.html"});
    CHECK(run.status == 1);
    CHECK_THAT(run.err, MENTIONS("<changed>.png: FLIP") && MENTIONS("lost.png: ") && MENTIONS("cut.png: ") &&
                            MENTIONS("3 of 4"));
    const Json pairs = run.json()["pairs"];
    CHECK(
        (pairs[0]["differing_pixels"] == 2 && pairs[3]["name"] == "same.tif" && pairs[3]["passed"] == true));

    // Python's own parser and decoder read the page.
    const Finished read = Process({"python3", "-c", R"py(
import base64, html.parser, re, sys
class Page(html.parser.HTMLParser):
    def handle_starttag(self, tag, attributes):
        assert tag != "changed" and all(name not in ("src", "href") or value[0] == "#" for name, value in attributes)
page = open(sys.argv[1] + "/r.html", encoding="utf-8").read()
Page().feed(page)
for i, data in enumerate(re.findall(r"url\(data:image/png;base64,(.*?)\)", page)):
    open(f"{sys.argv[1]}/{i}.png", "wb").write(base64.b64decode(data, validate=True))
)py",
                                   folder.path()})
                              .wait();
    CHECK(read.err.empty());
    CHECK((load_image(folder / "0.png") == picture && load_image(folder / "1.png") == other &&
           !std::filesystem::exists(folder / "2.png")));

    const Finished part = run_klens({"compare", folder / "a/<changed>.png", folder / "b/<changed>.png",
                                     "--region", "10,0,100,100", "--csv", "--flip-map", folder / "map.png"});
    CHECK(split(lines_of(part.out).at(1), ',').at(6) == "1");
    CHECK(get_pixel(load_image(folder / "map.png"), 3, 5) != Rgba{0, 0, 0, 1});
    CHECK_THAT(run_klens({"compare", folder / "a", folder / "0.png"}).err,
               MENTIONS("two pictures or two folders"));
    CHECK(run_klens({"compare", folder / "a", folder / "b", "--max-flip", "1"}).status == 2);
}

TEST_CASE("bench and tune take a threshold for FLIP", "[cli]") {
    const Scratch folder;
    const std::string picture = folder.write("in.png", patchy_picture({32, 32}));
    const std::string filter = folder.write("fill.cl", R"(#define LEVEL 100  //: @tune(101, 200)
kernel void fill(global uchar4* dst, int width) {
    for (volatile int n = 0; n < (LEVEL == 100) * 5000 + (LEVEL == 101) * 500; ++n) {}
    dst[get_global_id(1) * width + get_group_id(0) * get_local_size(0) + get_local_id(0)] = (uchar4)(LEVEL, LEVEL, LEVEL, 255);
})");
    const Json tuned = run_klens({"tune", picture, "-f", filter, "--max-flip", "0.1", "--json"},
                                 {"XDG_CONFIG_HOME=" + folder / "config"})
                           .json()["filters"][0];
    CHECK((tuned["trials"][1]["rejected"] == false && tuned["trials"][2]["rejected"] == true &&
           tuned["trials"][2]["flip"] > 0.1));

    const Finished missed =
        run_klens({"bench", picture, "-f", "gray", "--against", "invert", "--max-flip", "0.01", "--json"});
    CHECK((missed.status == 1 && missed.json()["flip"] > 0.01 && missed.json()["differing_pixels"] > 1000));
    CHECK(run_klens({"bench", picture, "-f", "gray", "--against", "gray", "--max-flip", "0"}).status == 0);
}

TEST_CASE("devices compares with a saved report, sums up, and says when nothing matches", "[cli]") {
    const Scratch folder;
    const Words environment{"POCL_MEMORY_LIMIT=1", "DISPLAY"};
    Json report = run_klens({"devices", "--json", "--device", "0"}, environment).json();
    report["platforms"][0]["devices"][0]["properties"]["CL_DEVICE_LOCAL_MEM_SIZE"] = 2048;
    Json differences =
        run_klens({"devices", "--against", folder.write("theirs.json", report.dump()), "--json"}, environment)
            .json()["differences"];
    if (differences.at(0)["name"] == "CL_DEVICE_MAX_CLOCK_FREQUENCY") differences.erase(0);
    CHECK((differences.size() == 1 && differences[0]["right"] == "2 KiB"));
    CHECK_THAT(run_klens({"devices", "--search", "nonesuch"}, environment).out,
               MENTIONS("No property's name or value matches 'nonesuch'"));
    CHECK_THAT(run_klens({"devices", "--summary"}, environment).out,
               MENTIONS("FLOP/s") && MENTIONS("of local memory"));
    CHECK_THAT(run_klens({"explain", "-f", "invert", "--code"}).out,
               MENTIONS("// Kernel invert") && MENTIONS("ret"));
}

}  // namespace klens::test
