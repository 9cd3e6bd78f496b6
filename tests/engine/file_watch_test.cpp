#include "support/file_watch.hpp"

#include "catch.hpp"
#include "support/os.hpp"
#include "support/process.hpp"

namespace klens::test {

TEST_CASE("a file that is only read is not taken for saved", "[support]") {
    const Scratch folder;
    const std::string read = folder.write("read.cl", "a");
    const std::string late = folder / "late.h";
    std::mutex mutex;
    FileWatch::Paths reported;
    FileWatch watch([&](const FileWatch::Paths& saved) {
        const std::lock_guard lock(mutex);
        reported.insert(saved.begin(), saved.end());
    });
    watch.watch({read, late});
    CHECK(read_file(read) == "a");
    write_file(late, "b");
    await("the new file", [&] {
        const std::lock_guard lock(mutex);
        return !reported.empty();
    });
    const std::lock_guard lock(mutex);
    CHECK(reported == FileWatch::Paths{late});
}

}  // namespace klens::test
