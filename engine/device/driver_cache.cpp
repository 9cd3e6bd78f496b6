#include "device/driver_cache.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "support/os.hpp"

namespace klens {
namespace {

template <typename Number>
std::uint64_t number_at(std::string_view bytes, std::size_t offset) {
    Number number = 0;
    std::memcpy(&number, &bytes[offset], sizeof number);
    return number;
}

/// The linker puts the table of sections last, and the header says where that ends.
bool is_truncated_library(InputFile& file) {
    constexpr std::size_t header_bytes = 64;
    const std::string_view header = file.peek(header_bytes);
    if (header.size() < header_bytes) return true;
    return header.starts_with("\177ELF\2") &&
           file.size() < number_at<std::uint64_t>(header, 40) +
                             number_at<std::uint16_t>(header, 58) * number_at<std::uint16_t>(header, 60);
}

/// After its four-byte signature come at least three blocks, each with its length in words.
bool is_truncated_bitcode(InputFile& file) {
    const std::string content = file.read_rest(std::size_t{1} << 30U);
    std::size_t end = 4;
    int blocks = 0;
    for (; end + 8 <= content.size(); ++blocks) end += 8 + 4 * number_at<std::uint32_t>(content, end + 4);
    return content.size() < 4 || (content.starts_with("BC\xC0\xDE") && (end > content.size() || blocks < 3));
}

/// PoCL names the two folders above a program's files by its hash, in the letters A to P.
bool is_cache_entry(const std::filesystem::path& path) {
    return std::ranges::all_of(path.filename().string(), [](char c) { return c >= 'A' && c <= 'P'; });
}

}  // namespace

std::filesystem::path pocl_cache_directory() {
    const auto variable = [](const char* name) {
        const char* value = std::getenv(name);
        return std::filesystem::path(value != nullptr ? value : "");
    };
    if (std::getenv("POCL_CACHE_DIR") != nullptr) return variable("POCL_CACHE_DIR");
    if (!variable("XDG_CACHE_HOME").empty()) return variable("XDG_CACHE_HOME") / "pocl/kcache";
    return (std::getenv("HOME") != nullptr ? variable("HOME") / ".cache" : "/tmp") / "pocl/kcache";
}

std::optional<std::string> pocl_cache_obstacle() {
    const std::filesystem::path directory = pocl_cache_directory();
    const std::error_code error = check_writable_directory(directory);
    if (!error) return std::nullopt;
    return fmt::format("PoCL cannot use its cache folder {}: {}", directory.string(), error.message());
}

std::vector<std::filesystem::path> remove_truncated_builds(const std::filesystem::path& directory) {
    std::vector<std::filesystem::path> removed;
    std::error_code error;
    for (std::filesystem::recursive_directory_iterator entry(directory, error), end; entry != end;
         entry.increment(error)) {
        const std::filesystem::path path = entry->path();
        if (entry.depth() < 2 && !is_cache_entry(path)) entry.disable_recursion_pending();
        if (entry.depth() < 2 || (path.extension() != ".so" && path.extension() != ".bc")) continue;
        try {
            InputFile file(path);
            if (path.extension() == ".so" ? is_truncated_library(file) : is_truncated_bitcode(file))
                removed.push_back(path);
        } catch (const Error&) {
            continue;  // Another process has removed it.
        }
    }
    std::erase_if(removed,
                  [&](const std::filesystem::path& path) { return !std::filesystem::remove(path, error); });
    return removed;
}

}  // namespace klens
