#include "catch.hpp"
#include "filter/library.hpp"
#include "image/raw_format.hpp"
#include "support/process.hpp"

namespace klens::test {
namespace {

/// Oclgrind's check for uninitialised values is left out: it misreads what compilers make of `a && b`.
void check_clean(const Words& arguments, const Words& forms = {"gpu", "cpu"}) {
    for (const std::string& form : forms) {
        Words command{"oclgrind", "--check-api", "--data-races", "--max-errors", "1"};
        for (const std::string& word : klens_command(arguments)) command.push_back(word);
        command.insert(command.end(), {"--form", form});
        const Finished run = Process(command, {"OPENCL_LAYERS"}).wait();
        CAPTURE(arguments, form, run.err);
        CHECK(run.status == 0);
        CHECK(run.err.empty());
    }
}

}  // namespace

TEST_CASE("every built-in is clean under Oclgrind", "[oclgrind][slow]") {
    if (!is_installed("oclgrind")) SKIP("Oclgrind is not installed");
    const Scratch folder;
    const std::string plain = folder.write("plain.png", patchy_picture({19, 11}));
    const std::string deep = folder.write("deep.png", patchy_picture({5, 3}, Depth::U16, Alpha::Varied));
    for (const std::string& name : built_in_filter_names()) {
        // The interpreter is slow, and a smaller search takes the same paths.
        const std::string spec = name == "nlmeans" ? "nlmeans:search=1" : name;
        check_clean({"run", plain, "-f", spec, "-o", folder / "out.png"});
        // Only in the CPU form does the depth change how memory is reached.
        check_clean({"run", deep, "-f", spec, "-o", folder / "out.png"}, {"cpu"});
    }
    for (const std::string& spec :
         Words{"box:radius=1", "box:radius=100", "gaussian:sigma=20", "median:radius=3", "median:radius=4",
               "resize:scale=2.5", "threshold:method=otsu", "blend:with=" + deep,
               "lut:file=" + test_file("../assets/teal-orange.cube").string()})
        check_clean({"run", plain, "-f", spec, "-o", folder / "out.png"});
    // PoCL has no images of gray and alpha, so only here does CI run those.
    const Image gray = grayed(patchy_picture({19, 11}, Depth::U8, Alpha::Varied));
    check_clean({"run", folder.write("gray.png", gray), "-f", "dilate", "-f", "blend:with=" + deep, "-o",
                 folder / "out.png"},
                {"cpu", "gpu"});
    CHECK(largest_difference(
              load_image(folder / "out.png"),
              Runner(test_context()).apply(gray, chain_of({"dilate", "blend:with=" + deep}))) <= 1.001 / 255);
}

TEST_CASE("the conversions and measurements are clean under Oclgrind", "[oclgrind]") {
    if (!is_installed("oclgrind")) SKIP("Oclgrind is not installed");
    const Scratch folder;
    for (const RawLayout& layout : raw_layouts()) {
        const std::string name(layout.name);
        const std::string frame = folder.write("in.raw", std::string(layout.frame_bytes({35, 3}), 'x'));
        check_clean({"run", frame, "--in-format", name, "--size", "35x3", "--out-format", name, "-o",
                     folder / "out.raw"});
    }
    check_clean({"compare", folder.write("a.png", patchy_picture({19, 13})),
                 folder.write("b.png", patchy_picture({19, 13}, Depth::U16, Alpha::Varied)), "--diff",
                 folder / "diff.png"});
}

}  // namespace klens::test
