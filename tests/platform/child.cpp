// What platform_test.cpp starts.
#include <cstdio>

#include "support/child.hpp"
#include "support/os.hpp"

int main(int argc, char** argv) {
    using namespace klens;
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (words[0] == "hold") {
        OutputFile().write("held");
        std::this_thread::sleep_for(std::chrono::minutes(1));
    }
    std::fputs("a complaint", stderr);
    const OutputFile out;
    for (const std::string& word : words) out.write(word + "\n");
    return 3;
}
