#pragma once

#include <variant>

#include "syntax/instrumentation.hpp"

// What the engine and the reader say to each other. Each message follows its length, as 8 bytes.
namespace klens {

struct SourceFile {
    std::string path;  ///< A built-in's is its bare name.
    std::string text;
};

/// Joins the files, and replaces each #include by the file's text, between #line directives that keep the
/// compiler's messages right. Drivers disagree on how -I takes a path with spaces, and their caches miss
/// edited headers. A header is sought beside the file that includes it, in `folders`, and in
/// kernels/include/.
struct SourceRequest {
    std::vector<SourceFile> files;
    std::vector<std::string> folders;
    std::vector<SourceFile> headers;  ///< As for clCompileProgram: found by name, before any file.
};

struct ResolvedSource {
    std::string text;
    std::vector<std::string> sought;  ///< Each place on disk that was tried.
};

struct OutlineRequest {
    std::string source;
    std::string definitions;           ///< Lines to put in front of it.
    std::string standard;              ///< As for -cl-std. Empty: the oldest that compiles.
    std::vector<std::string> kernels;  ///< Those whose bodies matter. Empty: all.
    std::string declarations;          ///< More text that may mention macros, as comments do.
    /// Without them it reads as for a device with every extension, in the GPU form.
    Macros device;
    bool opposite = false;  ///< Read for a device that is unlike that in each of Outline::device_macros.
};

using ReaderRequest = std::variant<SourceRequest, OutlineRequest, InstrumentRequest>;

struct ReaderReply {
    std::string failure;
    ResolvedSource source;
    Outline outline;
    InstrumentedSource instrumented;
};

std::string to_bytes(const ReaderRequest& request);
std::string to_bytes(const ReaderReply& reply);
ReaderRequest request_from_bytes(std::string_view bytes);
ReaderReply reply_from_bytes(std::string_view bytes);

/// `message` after its length.
std::string with_length(std::string_view message);

}  // namespace klens
