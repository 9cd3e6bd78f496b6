// With no argument, this answers the engine's requests on standard input and output. Given a file's name, it
// writes the outlines of the built-in kernels there, as C++.
#include <fmt/format.h>

#include <condition_variable>
#include <cstdlib>
#include <thread>

#include "includes.hpp"
#include "instrument/instrumenter.hpp"
#include "outliner.hpp"
#include "support/embedded.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// Ends the process if a request takes too much time or memory, as a few nested macros can.
class Watchdog {
public:
    Watchdog() : thread_([this](const std::stop_token& stop) { watch(stop); }) {}

private:
    void watch(const std::stop_token& stop) {
        constexpr std::chrono::seconds longest(20);
        constexpr std::size_t most_bytes = std::size_t{1} << 30U;
        const Clock::time_point deadline = Clock::now() + longest;
        std::unique_lock lock(mutex_);
        while (!stopped_.wait_for(lock, stop, std::chrono::milliseconds(50),
                                  [&] { return stop.stop_requested(); })) {
            if (Clock::now() < deadline && peak_memory_bytes() < most_bytes) continue;
            fmt::print(stderr, "it takes over {} s or {} to read; do its macros expand to too much?\n",
                       longest.count(), format_bytes(most_bytes));
            std::_Exit(1);
        }
    }

    std::mutex mutex_;
    std::condition_variable_any stopped_;
    std::jthread thread_;
};

ReaderReply answer(const ReaderRequest& request) {
    const Watchdog watchdog;
    ReaderReply reply;
    try {
        if (const auto* sources = std::get_if<SourceRequest>(&request)) {
            resolve_includes(*sources, reply.source);
        } else if (const auto* instrumenting = std::get_if<InstrumentRequest>(&request)) {
            reply.instrumented = instrument::instrumented_copy(*instrumenting);
        } else {
            reply.outline = make_outline(std::get<OutlineRequest>(request));
        }
    } catch (const std::exception& error) {
        reply.failure = error.what();
    }
    return reply;
}

void serve() {
    InputFile input;
    const OutputFile output;
    for (std::uint64_t length = 0;
         input.read({reinterpret_cast<char*>(&length), sizeof length}) == sizeof length;) {
        std::string request(length, '\0');
        if (input.read(request) != length) return;
        output.write(with_length(to_bytes(answer(request_from_bytes(request)))));
    }
}

std::string string_literal(std::string_view bytes) {
    std::string literal = "\"";
    for (const unsigned char byte : bytes) {
        if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?') {
            literal += static_cast<char>(byte);
        } else {
            literal += byte == '\n' ? "\\n" : fmt::format("\\{:03o}", byte);
        }
    }
    return literal + '"';
}

void write_built_ins(const std::filesystem::path& path) {
    std::string text =
        "#include \"support/embedded.hpp\"\nklens::EmbeddedFiles klens::embedded_outlines() {\n"
        "static constexpr EmbeddedFile files[] = {\n";
    for (const EmbeddedFile& file : embedded_kernels()) {
        const bool is_kernel = file.name.ends_with(".cl");
        if (!is_kernel && file.name != "include/klens_fused.h") continue;
        ReaderReply reply;
        resolve_includes(
            {{{std::filesystem::path(file.name).filename().string(), std::string(file.content)}}},
            reply.source);
        if (is_kernel) reply.outline = make_outline({reply.source.text});

        if (!reply.outline.device_macros.empty())
            throw Error(
                fmt::format("{}: a built-in's signature must be the same on every device", file.name));
        const std::string bytes = to_bytes(reply);
        text += fmt::format("{{\"{}\", {{{}, {}}}}},\n", file.name, string_literal(bytes), bytes.size());
    }
    write_file(path, text + "};\nreturn files;\n}\n");
}

}  // namespace
}  // namespace klens

int main(int argc, char** argv) {
    int status = 0;
    try {
        argc == 2 ? klens::write_built_ins(argv[1]) : klens::serve();
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        status = 1;
    }
    // libclang keeps memory to the end, which a leak checker would report.
    std::_Exit(status);
}
