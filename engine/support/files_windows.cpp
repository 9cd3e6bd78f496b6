#include <fcntl.h>
#include <io.h>
#include <share.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "support/os.hpp"

// Last, for its macros.
#include <windows.h>

namespace klens {
namespace {

int open_file(const std::filesystem::path& path, int flags, int sharing = _SH_DENYNO) {
    return _wsopen(path.c_str(), flags | _O_BINARY | _O_NOINHERIT, sharing, _S_IREAD | _S_IWRITE);
}

int binary_copy_of(int descriptor) {
    const int copy = _dup(descriptor);
    if (copy >= 0) _setmode(copy, _O_BINARY);
    return copy;
}

unsigned portion(std::size_t bytes) {
    return static_cast<unsigned>(std::min<std::size_t>(bytes, 1U << 30U));
}

}  // namespace

InputFile::InputFile(const std::filesystem::path& path)
    : name_(path.string()), descriptor_(open_file(path, _O_RDONLY)) {
    if (descriptor_ < 0) throw system_failure("read", name_);
}

InputFile::InputFile() : name_("standard input"), descriptor_(binary_copy_of(0)) {
    if (descriptor_ < 0) throw system_failure("read", name_);
}

InputFile::~InputFile() {
    _close(descriptor_);
}

std::ptrdiff_t InputFile::read_some(std::span<char> into) const {
    return _read(descriptor_, into.data(), portion(into.size()));
}

std::optional<std::size_t> InputFile::size() const {
    struct _stat64 status {};
    if (_fstat64(descriptor_, &status) != 0 || (status.st_mode & _S_IFMT) != _S_IFREG) return std::nullopt;
    return status.st_size;
}

OutputFile::OutputFile(const std::filesystem::path& path)
    : name_(path.string()), target_(path), temporary_(temporary_beside(path)) {
    descriptor_ = open_file(temporary_, _O_WRONLY | _O_CREAT | _O_EXCL);
    check(descriptor_ >= 0);
    is_named_ = true;
}

OutputFile::OutputFile() : name_("to standard output"), descriptor_(binary_copy_of(1)) {
    check(descriptor_ >= 0);
    _dup2(2, 1);
}

OutputFile::~OutputFile() {
    if (descriptor_ >= 0) _close(descriptor_);
    if (is_named_) _wunlink(temporary_.c_str());
}

std::ptrdiff_t OutputFile::write_some(std::string_view content) const {
    return _write(descriptor_, content.data(), portion(content.size()));
}

std::int64_t OutputFile::seek(std::int64_t offset, int whence) const {
    return target_.empty() ? -1 : _lseeki64(descriptor_, offset, whence);
}

void OutputFile::commit() {
    if (target_.empty()) return;
    check(_commit(descriptor_) == 0);
    check(_close(std::exchange(descriptor_, -1)) == 0);  // An open file cannot be moved.
    if (MoveFileExW(temporary_.c_str(), target_.c_str(),
                    MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH) == 0)
        throw Error("cannot write " + name_ + ": " +
                    std::system_category().message(static_cast<int>(GetLastError())));
    is_named_ = false;
}

}  // namespace klens
