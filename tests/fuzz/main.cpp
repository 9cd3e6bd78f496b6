// libFuzzer's entry. KLENS_PARSER names the parser; scripts/fuzz runs it in a scratch folder.
#include "parsers.hpp"

// NOLINTBEGIN(readability-identifier-naming): libFuzzer chooses these names.
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
    klens::test::write_scrap("corpus/sample", klens::test::parsers().at(std::getenv("KLENS_PARSER")).sample);
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    static const klens::test::Parser& parser = klens::test::parsers().at(std::getenv("KLENS_PARSER"));
    const std::string text(data, size);
    // Settings may name files, and a device would block.
    if (text.find("/dev") != std::string::npos || text.find("/proc") != std::string::npos) return 0;
    try {
        parser.exercise(text, "scrap");
    } catch (const klens::Error&) {
        return 0;
    }
    return 0;
}
// NOLINTEND(readability-identifier-naming)
