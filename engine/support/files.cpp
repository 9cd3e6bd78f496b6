// What the files of all systems have in common.
#include <fmt/format.h>

#include <cerrno>
#include <random>
#include <system_error>

#include "support/os.hpp"

namespace klens {

Error system_failure(std::string_view verb, std::string_view name) {
    return Error{fmt::format("cannot {} {}: {}", verb, name, std::generic_category().message(errno))};
}

std::size_t InputFile::read(std::span<char> into) {
    std::size_t filled = peeked_.copy(into.data(), into.size());
    peeked_.erase(0, filled);
    while (filled < into.size()) {
        const std::ptrdiff_t count = read_some(into.subspan(filled));
        if (count == 0) break;
        if (count < 0 && errno != EINTR) throw system_failure("read", name_);
        if (count > 0) filled += static_cast<std::size_t>(count);
    }
    return filled;
}

std::string_view InputFile::peek(std::size_t count) {
    std::string start(std::max(count, peeked_.size()), '\0');
    start.resize(read(start));
    peeked_ = std::move(start);
    return std::string_view(peeked_).substr(0, count);
}

std::string InputFile::read_rest(std::size_t most_bytes) {
    std::string content;
    for (std::size_t wanted = size().value_or(0);; wanted = std::min(2 * wanted + 4096, most_bytes)) {
        const std::size_t before = content.size();
        if (std::max(wanted, before) > most_bytes)
            throw Error(
                fmt::format("cannot read {}: it is over the limit of {} MiB", name_, most_bytes >> 20U));
        content.resize(wanted + 1);
        content.resize(before + read(std::span(content).subspan(before)));
        if (content.size() <= wanted) return content;
    }
}

void OutputFile::check(bool succeeded) const {
    if (!succeeded) throw system_failure("write", name_);
}

void OutputFile::write(std::string_view content) const {
    while (!content.empty()) {
        const std::ptrdiff_t written = write_some(content);
        check(written >= 0 || errno == EINTR);
        if (written > 0) content.remove_prefix(static_cast<std::size_t>(written));
    }
}

std::filesystem::path OutputFile::temporary_beside(const std::filesystem::path& target) {
    return target.parent_path() / fmt::format(".klens-{:08x}.tmp", std::random_device()());
}

void flush_standard_output() {
    if (std::fflush(stdout) != 0) throw system_failure("write", "to standard output");
    if (std::ferror(stdout) != 0) throw Error("cannot write to standard output");
}

bool is_special_file(const std::filesystem::path& path) {
    std::error_code ignored;
    return std::filesystem::is_other(path, ignored);
}

std::string read_file(const std::filesystem::path& path, std::size_t most_bytes) {
    return InputFile(path).read_rest(most_bytes);
}

void write_file(const std::filesystem::path& path, std::string_view content) {
    OutputFile file(path);
    file.write(content);
    file.commit();
}

std::filesystem::path set_aside(const std::filesystem::path& path) {
    std::error_code error;
    for (int number = 1;; ++number) {
        const std::filesystem::path copy = fmt::format("{}.kept-{}", path.string(), number);
        if (std::filesystem::exists(copy, error)) continue;
        std::filesystem::rename(path, copy, error);
        return error ? "" : copy;
    }
}

}  // namespace klens
