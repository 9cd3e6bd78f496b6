#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/os.hpp"

namespace klens {
namespace {

/// The usual 64 KiB would wake both ends of a pipe hundreds of times a frame.
void widen_if_pipe([[maybe_unused]] int descriptor) {
#ifdef F_SETPIPE_SZ
    ::fcntl(descriptor, F_SETPIPE_SZ, 1 << 20);
#endif
}

std::string link_to_descriptor(int descriptor) {
    return fmt::format("/proc/self/fd/{}", descriptor);
}

/// A file that has no name yet, and so leaves nothing behind after a kill. Negative where the system has
/// none.
int open_unnamed([[maybe_unused]] const std::filesystem::path& folder) {
#ifdef O_TMPFILE
    const int descriptor =
        ::open(folder.empty() ? "." : folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (descriptor < 0 || ::access(link_to_descriptor(descriptor).c_str(), F_OK) == 0) return descriptor;
    ::close(descriptor);
#endif
    return -1;
}

}  // namespace

InputFile::InputFile(const std::filesystem::path& path)
    : name_(path.string()), descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) throw system_failure("read", name_);
}

InputFile::InputFile() : name_("standard input"), descriptor_(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)) {
    if (descriptor_ < 0) throw system_failure("read", name_);
    widen_if_pipe(descriptor_);
}

InputFile::~InputFile() {
    ::close(descriptor_);
}

std::ptrdiff_t InputFile::read_some(std::span<char> into) const {
    return ::read(descriptor_, into.data(), into.size());
}

std::optional<std::size_t> InputFile::size() const {
    struct stat status {};
    if (::fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
    return status.st_size;
}

OutputFile::OutputFile(const std::filesystem::path& path) : name_(path.string()) {
    struct stat existing {};
    const bool exists = ::stat(path.c_str(), &existing) == 0;
    if (exists && !S_ISREG(existing.st_mode)) {
        descriptor_ = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
        check(descriptor_ >= 0);
        return;
    }
    check(exists || errno == ENOENT);
    // A link stays a link, even if what it names is not there yet.
    for (target_ = path; std::filesystem::is_symlink(target_);)
        target_ = target_.parent_path() / std::filesystem::read_symlink(target_);
    check(!exists || ::access(target_.c_str(), W_OK) == 0);
    temporary_ = temporary_beside(target_);
    descriptor_ = open_unnamed(target_.parent_path());
    is_named_ = descriptor_ < 0;
    if (is_named_) descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    check(descriptor_ >= 0);
    if (exists) ::fchmod(descriptor_, existing.st_mode & 0777);  // Some file systems have no modes.
}

OutputFile::OutputFile()
    : name_("to standard output"), descriptor_(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)) {
    check(descriptor_ >= 0);
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
    widen_if_pipe(descriptor_);
}

OutputFile::~OutputFile() {
    if (is_named_) ::unlink(temporary_.c_str());
    ::close(descriptor_);
}

std::ptrdiff_t OutputFile::write_some(std::string_view content) const {
    return ::write(descriptor_, content.data(), content.size());
}

std::int64_t OutputFile::seek(std::int64_t offset, int whence) const {
    return target_.empty() ? -1 : ::lseek(descriptor_, offset, whence);
}

void OutputFile::commit() {
    if (target_.empty()) return;
    check(::fsync(descriptor_) == 0);
    check(is_named_ || ::linkat(AT_FDCWD, link_to_descriptor(descriptor_).c_str(), AT_FDCWD,
                                temporary_.c_str(), AT_SYMLINK_FOLLOW) == 0);
    is_named_ = true;
    check(::rename(temporary_.c_str(), target_.c_str()) == 0);
    is_named_ = false;
}

}  // namespace klens
