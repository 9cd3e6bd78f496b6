#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace klens {

/// A compiler's messages about `source`, each with the user's file and line, and that line's text.
std::string readable_log(std::string_view log, std::string_view source);

/// What `source` has from that line of a file with that name, in any folder; trimmed, and empty if nothing.
std::string_view source_line(std::string_view source, std::string_view file_name, long number);

/// The files that the #line directives of `source` name, in order.
std::vector<std::string> files_in(std::string_view source);
/// One of them, with empty lines where it had an #include.
std::string file_in_source(std::string_view source, std::string_view file);

/// What NVIDIA's assembler adds to a log under -cl-nv-verbose.
struct AssemblerReport {
    std::optional<std::size_t> registers;
    std::optional<std::size_t> spill_bytes;
    std::string rest;  ///< The log without those lines.
};

AssemblerReport split_assembler_report(std::string_view log, std::string_view kernel);

}  // namespace klens
