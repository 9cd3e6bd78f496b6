// How long it takes to read a saved filter file. Arguments: more SPECs to time.
#include <fmt/format.h>

#include "filter/library.hpp"
#include "graph/chain.hpp"
#include "support/fixtures.hpp"
#include "support/os.hpp"
#include "support/time.hpp"

int main(int argc, char** argv) try {
    using namespace klens;
    const test::Scratch folder;
    std::vector<std::string> specs{folder.write("starter.cl", starter_filter("starter"))};
    for (const char* name : {"gaussian", "bilateral"})
        specs.push_back(folder.write(fmt::format("{}.cl", name), standalone_copy(name)));
    specs.insert(specs.end(), argv + 1, argv + argc);
    fmt::print("starting the reader, and its first file: {:.0f} ms\n",
               host_time([&] { parse_spec(specs[0]); }).count());
    for (const std::string& spec : specs) {
        std::vector<Milliseconds> times;
        for (int save = 0; save < 21; ++save) {
            // No answer can be remembered for a file of our own.
            if (spec.starts_with(folder.path().string())) write_file(spec, read_file(spec) + "\n");
            times.push_back(host_time([&] { parse_spec(spec); }));
        }
        fmt::print("{}: {:.1f} ms\n", std::filesystem::path(spec).filename().string(), median(times).count());
    }
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
