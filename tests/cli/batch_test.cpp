#include "catch.hpp"
#include "image/decode.hpp"
#include "support/os.hpp"
#include "support/process.hpp"

namespace klens::test {
namespace {

std::ptrdiff_t files_in(const std::filesystem::path& folder) {
    return std::distance(std::filesystem::directory_iterator(folder), {});
}

}  // namespace

TEST_CASE("a batch goes on after a bad file, and resumes", "[cli]") {
    const Scratch folder;
    const Image image = patchy_picture({20, 10});
    const Words names{"a b.png", "50%d: x,y.TIF", "\xe5\x86\x99\xe7\x9c\x9f.png", "\xff.bmp"};
    for (const std::string& name : names) folder.write("in/" + name, image);
    folder.write("in/bad.png", "nothing");
    folder.write("in/notes.txt", "");
    folder.write("in/gray.pgm", "P2 1 1 5 1");
    Words command{"run", folder / "in", "-f", "invert", "-o", folder / "out/new/"};
    const Finished first = run_klens(command);
    CHECK(first.status == 1);
    CHECK_THAT(first.err, MENTIONS("bad.png: it is not a PNG") && MENTIONS("5 written, 0 skipped, 1 failed"));
    for (const std::string& name : names)
        CHECK(load_image(folder / ("out/new/" + name)) ==
              Runner(test_context()).apply(image, chain_of({"invert"})));
    CHECK(get_pixel(load_image(folder / "out/new/gray.png"), 0, 0)[0] == 0.8);

    folder.write("in/bad.png", image);
    folder.write("out/new/a b.png", "kept");
    command.insert(command.end(), {"--skip-existing", "--json"});
    const Finished second = run_klens(command);
    CHECK(second.status == 0);
    for (const Json& file : Json(second.json()["files"]))
        CHECK(file["status"] == (file["input"] == folder / "in/bad.png" ? "written" : "skipped"));
    CHECK(read_file(folder / "out/new/a b.png") == "kept");
}

TEST_CASE("a batch that would lose a file does not start", "[cli]") {
    const Scratch folder;
    const Image image = patchy_picture({4, 4});
    const std::string a = folder.write("one/a.png", image);
    const std::string out = folder / "out/";
    std::filesystem::create_directory_symlink(folder / "one", folder / "link");
    const std::vector<std::pair<Words, std::string>> cases{
        {{a, folder.write("two/a.png", image), "-o", out}, "would both become"},
        {{a, folder.write("two/A.bmp", image), "-o", out, "--extension", "jpg", "--force"},
         "would both become"},
        {{a, "-o", folder / "link"}, "add --force"},
        {{a, folder / "two/A.bmp", "-o", folder / "b.png"}, "name a folder"},
        {{a, "-o", out, "--extension", "heic"}, ".png, .jpg"}};
    for (auto [arguments, message] : cases) {
        arguments.insert(arguments.begin(), {"run", "-f", "invert"});
        const Finished run = run_klens(arguments);
        CHECK(run.status == 2);
        CHECK_THAT(run.err, MENTIONS(message));
    }
    CHECK((files_in(folder.path()) == 3 && load_image(a) == image));
    CHECK(run_klens({"run", a, a, "-f", "invert", "-o", folder / "one", "--force"}).status == 0);
    CHECK(load_image(a) == Runner(test_context()).apply(image, chain_of({"invert"})));
}

TEST_CASE("a kill or a full disk leaves the old file, and nothing beside it", "[cli]") {
    const Scratch folder;
    const std::string old = folder.write("out/old.y4m", "old");
    const std::string program = klens_command({})[0];
    // The stream never ends, so the kill comes while the output is being written.
    const std::string feed = R"sh((printf 'YUV4MPEG2 W2 H2\n'; yes 'FRAME
12345' | tee "$2") | { exec 3<&0; "$0" run - -o "$1" <&3 & while [ "$(wc -c < "$2")" -lt 1200000 ]; do sleep 0.1; done; kill -9 $!; })sh";
    Process({"sh", "-c", feed, program, old, folder.write("fed", "")}).wait();
    CHECK(read_file(old) == "old");

    const std::string picture = folder.write("out/old.bmp", "old");
    const Finished full =
        Process({"sh", "-c", R"(trap '' XFSZ; ulimit -f 8; "$0" run sample:chart -o "$1")", program, picture})
            .wait();
    CHECK(full.status == 1);
    CHECK_THAT(full.err, MENTIONS("old.bmp: File too large"));
    CHECK((read_file(picture) == "old" && files_in(folder / "out") == 2));
}

TEST_CASE("what is beyond a limit is refused", "[cli]") {
    const Scratch folder;
    const auto huge = [&](const std::string& name, std::string_view start, std::uintmax_t bytes) {
        std::filesystem::resize_file(folder.write(name, start), bytes);  // It takes no room.
        return folder / name;
    };
    const std::string out = folder / "out.png";
    CHECK_THAT(run_klens({"run", huge("a.png", "\x89PNG", 5ULL << 30U), "-o", out}).err,
               MENTIONS("over the limit of 4096 MiB"));
    CHECK_THAT(run_klens({"run", "/dev/zero", "-o", out}).err, MENTIONS("it is not a PNG"));
    CHECK_THAT(run_klens({"run", "sample:chart", "-f", huge("a.cl", "", 1U << 30U), "-o", out}).err,
               MENTIONS("over the limit of 16 MiB"));
    Words long_chain{"run", "sample:chart", "-o", out};
    long_chain.resize(long_chain.size() + 1001, "-fgray");
    CHECK_THAT(run_klens(long_chain).err, MENTIONS("may have 1000 stages"));
}

TEST_CASE("a decimal-comma locale changes nothing", "[cli][slow]") {
    const Scratch folder;
    if (Process({"localedef", "-i", "de_DE", "-f", "UTF-8", folder / "de_DE.UTF-8"}).wait().status != 0)
        SKIP("the sources of locales are not installed");
    // LOCPATH cannot hold the colon in the folder's name.
    const auto in_german = [&](Words command) {
        command.insert(command.begin(), {"env", "-C", folder.path(), "LOCPATH=.", "LC_ALL=de_DE.UTF-8"});
        return Process(command).wait().out;
    };
    REQUIRE(in_german({"locale", "decimal_point"}) == ",\n");
    const Words arguments{"run", "sample:portrait",
                          "-f",  "lut:amount=0.5,file=" + test_file("../assets/teal-orange.cube").string(),
                          "-f",  "gaussian:sigma=1.5",
                          "-o",  "-"};
    CHECK(decode_image(in_german(klens_command(arguments)), "") ==
          decode_image(run_klens(arguments).out, ""));
}

}  // namespace klens::test
