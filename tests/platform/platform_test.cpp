// The platform files' contract. It uses nothing else of the engine, so that scripts/test-windows can build it
// with MinGW.
#include <cstdio>
#include <random>

#include "catch.hpp"
#include "support/child.hpp"
#include "support/os.hpp"

namespace klens::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

std::string helper() {
    return (own_program().parent_path() / "platform_child").string();
}

struct Folder {
    Folder() { fs::create_directory(path); }
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;
    ~Folder() { fs::remove_all(path); }

    [[nodiscard]] auto entries() const {
        return std::distance(fs::directory_iterator(path), fs::directory_iterator());
    }

    fs::path path = fs::temp_directory_path() / ("klens " + std::to_string(std::random_device()()));
};

}  // namespace

TEST_CASE("a file is replaced whole or not at all") {
    const Folder folder;
    const fs::path file = folder.path / u8"\u0436 %.bin";
    const std::string bytes("a\r\n\x1a\0b\n", 7);
    write_file(file, bytes);
    OutputFile(file).write("abandoned");
    CHECK(read_file(file) == bytes);
    CHECK(InputFile(file).size() == bytes.size());
    CHECK_THROWS_WITH(read_file(file, 3), MENTIONS("over the limit"));
    write_file(file, "new");
    CHECK(read_file(file) == "new");
    CHECK(folder.entries() == 1);
    CHECK_THROWS_WITH(write_file(folder.path / "no" / "file", ""), MENTIONS("cannot write"));
    CHECK_THROWS_WITH(read_file(folder.path / "none"), MENTIONS("No such file"));
}

TEST_CASE("a child gets its arguments as they are, and its end is reported") {
    const std::vector<std::string> words{"echo", "a b", "", R"(a "quote" \" and \\)", "$HOME %PATH% ;"};
    std::vector<std::string> command{helper()};
    std::string expected;
    for (const std::string& word : words) expected += command.emplace_back(word) + "\n";
    Child child(command, Child::Errors::Apart);
    std::string printed;
    for (std::string more; !(more = child.read(Clock::now() + 60s).value()).empty();) printed += more;
    CHECK(printed == expected);
    CHECK(child.errors() == "a complaint");
    CHECK(child.failure() == "exit status 3");
    CHECK_THROWS_WITH(Child({"no-such-program"}), MENTIONS("cannot start no-such-program"));
}

TEST_CASE("a silent child does not hold up its reader") {
    const Child child({helper(), "hold"});
    REQUIRE(child.read(Clock::now() + 60s) == "held");
    CHECK(!child.read(Clock::now() + 20ms));
}

TEST_CASE("standard output can be captured") {
    std::string heard;
    {
        const OutputCapture capture([&](std::string_view text) { heard += text; });
        std::fputs("from a kernel", stdout);
    }
    CHECK(heard == "from a kernel");
}

}  // namespace klens::test
