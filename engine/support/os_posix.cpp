#include "support/os.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <random>
#include <system_error>

#include "klens/error.hpp"

namespace klens {
namespace {

namespace fs = std::filesystem;

/// An open file whose failures are reported as "cannot `verb` `shown`: reason".
class OpenFile {
public:
    OpenFile(const fs::path& path, int flags, std::string_view verb, const fs::path& shown)
        : failure_(fmt::format("cannot {} {}", verb, shown.string())),
          descriptor_(::open(path.c_str(), flags | O_CLOEXEC, 0666)) {
        check(descriptor_ >= 0);
    }
    OpenFile(const OpenFile&) = delete;
    OpenFile& operator=(const OpenFile&) = delete;
    ~OpenFile() { ::close(descriptor_); }

    [[nodiscard]] int descriptor() const { return descriptor_; }

    void check(bool succeeded) const {
        if (!succeeded) throw Error(fmt::format("{}: {}", failure_, std::generic_category().message(errno)));
    }

    void write(std::string_view content) const {
        while (!content.empty()) {
            const ssize_t written = ::write(descriptor_, content.data(), content.size());
            check(written >= 0 || errno == EINTR);
            if (written > 0) content.remove_prefix(static_cast<std::size_t>(written));
        }
    }

private:
    std::string failure_;
    int descriptor_;
};

fs::path xdg_directory(const char* variable, const char* under_home) {
    const char* base = std::getenv(variable);
    if (base != nullptr && base[0] == '/') return fs::path(base) / "klens";
    const char* home = std::getenv("HOME");
    if (home != nullptr && home[0] == '/') return fs::path(home) / under_home / "klens";
    return {};
}

}  // namespace

std::string read_file(const fs::path& path) {
    const OpenFile file(path, O_RDONLY, "read", path);
    std::string content;
    std::array<char, 1 << 16> block{};
    for (;;) {
        const ssize_t count = ::read(file.descriptor(), block.data(), block.size());
        if (count == 0) return content;
        file.check(count > 0 || errno == EINTR);
        if (count > 0) content.append(block.data(), static_cast<std::size_t>(count));
    }
}

void write_file(const fs::path& path, std::string_view content) {
    struct stat existing {};
    const bool exists = ::stat(path.c_str(), &existing) == 0;
    if (exists && !S_ISREG(existing.st_mode)) {
        // A pipe or a device must be written to, not replaced.
        OpenFile(path, O_WRONLY, "write", path).write(content);
        return;
    }
    const fs::path target = exists ? fs::canonical(path) : path;
    const fs::path temporary =
        target.parent_path() / fmt::format(".klens-{:08x}.tmp", std::random_device()());
    const OpenFile file(temporary, O_WRONLY | O_CREAT | O_EXCL, "write", path);
    try {
        if (exists) {
            file.check(::access(target.c_str(), W_OK) == 0);
            ::fchmod(file.descriptor(), existing.st_mode & 0777);  // Some file systems have no modes.
        }
        file.write(content);
        file.check(::fsync(file.descriptor()) == 0);
        file.check(::rename(temporary.c_str(), target.c_str()) == 0);
    } catch (const Error&) {
        ::unlink(temporary.c_str());
        throw;
    }
}

HeldFile::HeldFile(fs::path path)
    : path_(std::move(path)),
      descriptor_(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {
    if (descriptor_ < 0)
        throw Error(
            fmt::format("cannot write {}: {}", path_.string(), std::generic_category().message(errno)));
    ::flock(descriptor_, LOCK_EX);
}

HeldFile::~HeldFile() {
    ::unlink(path_.c_str());
    ::close(descriptor_);
}

void HeldFile::overwrite(std::string_view content) const {
    [[maybe_unused]] const ssize_t written = ::pwrite(descriptor_, content.data(), content.size(), 0);
}

std::string HeldFile::take_if_abandoned(const fs::path& path) {
    try {
        const OpenFile file(path, O_RDWR, "read", path);
        if (::flock(file.descriptor(), LOCK_EX | LOCK_NB) != 0) return "";
        std::string content = read_file(path);
        ::unlink(path.c_str());
        return content;
    } catch (const Error&) {
        return "";  // Another process has taken it.
    }
}

fs::path cache_directory() {
    return xdg_directory("XDG_CACHE_HOME", ".cache");
}

fs::path config_directory() {
    return xdg_directory("XDG_CONFIG_HOME", ".config");
}

void survive_broken_pipes() {
    std::signal(SIGPIPE, SIG_IGN);
}

void lower_thread_priority() {
#ifdef __linux__
    // Linux keeps the nice value per thread. Elsewhere this call would slow the whole process.
    ::setpriority(PRIO_PROCESS, 0, ::getpriority(PRIO_PROCESS, 0) + 10);
#endif
}

OutputCapture::OutputCapture(std::function<void(std::string_view)> receive) {
    std::fflush(stdout);
    std::array<int, 2> ends{};
    original_ = dup(STDOUT_FILENO);
    if (original_ < 0 || pipe(ends.data()) != 0) return;
    dup2(ends[1], STDOUT_FILENO);
    close(ends[1]);
    reader_ = std::thread([from = ends[0], receive = std::move(receive)] {
        std::string chunk(1U << 16U, '\0');
        for (ssize_t count = 0; (count = read(from, chunk.data(), chunk.size())) != 0;) {
            if (count > 0) receive({chunk.data(), static_cast<std::size_t>(count)});
            if (count < 0 && errno != EINTR) break;
        }
        close(from);
    });
}

OutputCapture::~OutputCapture() {
    if (original_ < 0) return;
    std::fflush(stdout);
    dup2(original_, STDOUT_FILENO);  // Closes the pipe, which ends the reader.
    close(original_);
    if (reader_.joinable()) reader_.join();
}

}  // namespace klens
