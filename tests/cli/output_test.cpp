// Outputs that fail, and inputs that are no files.
#include <sys/stat.h>

#include "catch.hpp"
#include "image/decode.hpp"
#include "support/os.hpp"
#include "support/process.hpp"

namespace klens::test {
namespace {

/// Runs `line` in a folder that has a.png, with the program as $k.
struct Shell {
    Scratch folder;
    Image picture = patchy_picture({200, 200});
    std::string input = folder.write("a.png", picture);

    [[nodiscard]] Finished run(const std::string& line) const {
        return Process({"timeout", "100", "bash", "-c", R"(cd "$0" && k=$1 && )" + line, folder.path(),
                        klens_command({})[0]})
            .wait();
    }
};

}  // namespace

TEST_CASE("a full or closed standard output is an error under its own name", "[cli]") {
    const Shell shell;
    for (const std::string& command : Words{"compare a.png a.png --json", "compare a.png a.png",
                                            "run a.png -o -", "run a.png -o b.png --json", "filters",
                                            "devices --list", "--version", "--help", "explain -f invert"}) {
        for (const char* stream : {" >/dev/full", " >&-"}) {
            const Finished run = shell.run(R"("$k" )" + command + stream);
            CAPTURE(command, stream);
            CHECK(run.status == 1);
            CHECK_THAT(run.err, MENTIONS("cannot write to standard output"));
        }
    }
    CHECK_THAT(shell.run(R"("$k" run - -o b.png <&-)").err, MENTIONS("cannot read standard input"));
    CHECK(shell.run(R"("$k" run a.png -o c.png >&- 2>&-)").status == 0);
    CHECK(load_image(shell.folder / "c.png") == shell.picture);
}

TEST_CASE("a batch goes on past a limit on file sizes, and past pipes", "[cli]") {
    const Shell shell;
    shell.folder.write("in/large.png", shell.picture);
    shell.folder.write("in/small.png", patchy_picture({4, 4}));
    REQUIRE(::mkfifo((shell.folder / "in/pipe.png").c_str(), 0600) == 0);
    const Finished limited = shell.run(R"(ulimit -f 20 && "$k" run in -o out/)");
    CHECK(limited.status == 1);
    CHECK_THAT(limited.err,
               MENTIONS("large.png: File too large") && MENTIONS("1 written, 0 skipped, 1 failed"));
    CHECK(shell.run("ls -A out").out == "small.png\n");
    CHECK_THAT(shell.run(R"("$k" run in/* -o out/)").err,
               MENTIONS("pipe.png is a pipe") && MENTIONS("2 written"));
}

TEST_CASE("an output that is a link stays one", "[cli]") {
    const Shell shell;
    CHECK(
        shell
            .run(
                R"(mkdir d && ln -s d/two.png one.png && ln -s real.png d/two.png && "$k" run a.png -o one.png && test -L one.png -a -L d/two.png)")
            .status == 0);
    CHECK(load_image(shell.folder / "d/real.png") == shell.picture);
    CHECK_THAT(shell.run(R"(ln -s loop.png loop.png && "$k" run a.png -o loop.png)").err,
               MENTIONS("symbolic links"));
}

TEST_CASE("an error quotes only the ends of a huge text", "[cli]") {
    const Shell shell;
    const std::string huge(1'000'000, 'x');
    for (const std::string& comment :
         {"= 1 + " + huge, "= (" + huge, "@" + huge, "0 {" + huge + "?}", huge + " [0, 1]"}) {
        shell.folder.write("k.cl",
                           "kernel void k(write_only image2d_t dst, float f //: " + comment + "\n) {}");
        const Finished run = shell.run(R"("$k" run a.png -f k.cl:g=1 -o b.png)");
        CAPTURE(comment.substr(0, 9), run.err.substr(0, 300));
        CHECK((run.status != 0 && !run.err.empty() && run.err.size() < 4000));
    }
}

}  // namespace klens::test
