#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace klens {

/// Replaces each #include by the file's text, between #line directives that keep the compiler's messages
/// right. Drivers disagree on how -I takes a path with spaces, and their caches miss edited headers.
/// A header is sought beside the file that includes it, then in the built-in kernels/include/.
/// `sought` gets each place on disk that was tried.
std::string resolve_includes(std::string_view text, const std::filesystem::path& path,
                             std::vector<std::filesystem::path>& sought);

}  // namespace klens
