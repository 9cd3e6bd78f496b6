#include "catch.hpp"
#include "support/process.hpp"
#include "support/screen.hpp"
#include "support/text.hpp"

namespace klens::test {

TEST_CASE("every command's help has examples, and they work", "[cli][slow]") {
    const Scratch folder;
    const Screen screen({640, 480});
    for (const char* name : {"photo.jpg", "photos/a.jpg", "a.png", "b.png"})
        folder.write(name, patchy_picture({40, 30}));
    folder.write("look.json", R"({"format": "klens-preset", "version": 1, "chain": [{"filter": "gray"}]})");
    for (const char* name : {"mine", "old"}) REQUIRE(run_klens({"new", folder / name}).status == 0);
    std::filesystem::copy(test_file("data/capture-1.klcap"), folder / "run.klcap");
    folder.write("add.cl",
                 "kernel void add(global const int* a, global int* sum, int n) { sum[get_global_id(0)] = n + "
                 "a[get_global_id(0)]; }");
    if (!is_installed("ffmpeg")) SKIP("FFmpeg is not installed");
    REQUIRE(Process({"ffmpeg", "-v", "error", "-f", "lavfi", "-i", "testsrc=s=32x24:r=1:d=110",
                     "file:" + folder / "in.mp4"})
                .wait()
                .status == 0);
    std::size_t tried = 0;
    for (const std::string_view name :
         words_of("--help run bench filters compare fit devices new check tune export replay", " ")) {
        const std::string help = run_klens({std::string(name), "--help"}).out;
        REQUIRE_THAT(help, MENTIONS("Examples:"));
        for (const std::string_view line :
             words_of(std::string_view(help).substr(help.find("Examples:")), "\n")) {
            const std::string command(trim(line));
            // check's own help has the second of its kind.
            if (!command.starts_with("klens") || (name == "--help" && command.starts_with("klens check")))
                continue;
            const bool opens_window = command == "klens" || command.starts_with("klens photo");
            const Finished run = Process({"sh", "-c",
                                          R"(program=$1; klens() { "$program" "$@"; }; cd "$0" && )" +
                                              command + (opens_window ? " --frames 1" : ""),
                                          folder.path(), klens_command({})[0]},
                                         {screen.variable()})
                                     .wait();
            CAPTURE(command, run.err);
            CHECK(run.status == 0);
            ++tried;
        }
    }
    CHECK(tried >= 15);
}

TEST_CASE("bash completes commands, flags, filters and their settings", "[cli]") {
    const Scratch folder;
    folder.write("my kernels/grain.cl", "kernel void k(write_only image2d_t dst, float amount) {}");
    folder.write("my kernels/grain.png", "");
    folder.write("record.png", "");
    const auto [line, expected] = GENERATE(table<std::string, std::string>({
        {"r", "record.png|replay|run|"},
        {"__", "|"},
        {"run x.png --sk", "--skip-existing|"},
        {"--transport ", "auto|copy|shared|"},
        {"bench --out-format i", "i420|i422|"},
        {"run -f bil", "bilateral|bilateral_fast|"},
        {"run -f bilateral:radius=3,mo", "3,mode=|"},
        {"check bilateral:mode=ch", "channel|"},
        {"-f my\\ kernels/gr", "my kernels/grain.cl|"},
        {"-f my\\ kernels/grain.cl:", "amount=|"},
        {"-f nothing:", "|"},
        {"run -o ", "|"},
    }));
    const Finished run =
        Process(
            {"bash", "-c",
             R"sh(cd "$0" && . "$1" && COMP_LINE="klens $3" && COMP_POINT=${#COMP_LINE} && _klens "$2"; printf '%s|' "${COMPREPLY[@]}")sh",
             folder.path(), test_file("../packaging/klens.bash"), klens_command({})[0], line})
            .wait();
    CAPTURE(line);
    CHECK(run.out == expected);
}

TEST_CASE("bench takes a size", "[cli]") {
    const Json json =
        run_klens({"bench", "sample:portrait", "--size", "700x30", "--runs", "1", "--json"}).json();
    CHECK((json["width"] == 700 && json["height"] == 30));
}

}  // namespace klens::test
