#include "service/compiled_code.hpp"

#include <fmt/format.h>

#include "process/tool.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

std::string listing_of(std::string_view binary) {
    binary = binary.substr(0, binary.find_last_not_of('\0') + 1);
    if (!binary.empty() && binary.find('\0') == std::string_view::npos) return std::string(binary);
    // PoCL's holds code for any work-group size, named 0-0-0, and then only perhaps for the sizes that have
    // run.
    const std::size_t general = binary.find("/0-0-0/");
    const std::size_t elf = binary.find("\177ELF", general == std::string_view::npos ? 0 : general);
    if (elf == std::string_view::npos) return "This driver's binary holds no code that can be listed.\n";
    try {
        // Zeros that were trimmed may belong to the file.
        const std::string object = std::string(binary.substr(elf)) + std::string(256, '\0');
        const ToolRun run =
            run_tool({"objdump", "--disassemble", "--section=.text", "--no-addresses", "--no-show-raw-insn"},
                     {object});
        const std::size_t start = run.output.find("\n<");
        if (run.failure.empty() && start != std::string::npos) return run.output.substr(start + 1);
        return "objdump cannot read this device's machine code.\n";
    } catch (const Error& error) {
        return fmt::format("Listing machine code needs objdump, from binutils: {}.\n", error.what());
    }
}

/// One added instruction shifts the offsets in every later jump and load, which would bury the change.
std::string without_offsets(std::string_view listing) {
    std::string plain;
    for (std::size_t at = listing.find("0x"); at != std::string_view::npos; at = listing.find("0x")) {
        const std::size_t end =
            std::min(listing.find_first_not_of("0123456789abcdef", at + 2), listing.size());
        const bool is_offset =
            listing.substr(end).starts_with('>') || listing.substr(end).starts_with("(%rip)");
        plain.append(listing.substr(0, is_offset ? at : end)).append(is_offset ? "..." : "");
        listing.remove_prefix(end);
    }
    return plain.append(listing);
}

}  // namespace

std::string compiled_code(const std::shared_ptr<KernelCache>& kernels, Task task) {
    Pipeline pipeline(kernels);
    std::string code;
    for (const Segment& segment : pipeline.prepare({std::move(task)}, {.apart = true}).segments) {
        for_each_launch(segment, [&](const Launch& launch) {
            if (launch.purpose != Launch::Purpose::Stage) return;
            code += fmt::format("{}// Kernel {}\n{}", code.empty() ? "" : "\n", launch.name,
                                listing_of(kernels->get(launch.program)->program().binary()));
        });
    }
    return code.empty() ? "No kernel runs with these settings.\n" : code;
}

std::string code_difference(const std::string& earlier, const std::string& later) {
    return run_tool({"diff", "-u", "--label=earlier", "--label=later"},
                    {without_offsets(earlier), without_offsets(later)})
        .output;
}

}  // namespace klens
