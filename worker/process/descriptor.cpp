#include "process/descriptor.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/memory.hpp"
#include "support/os.hpp"

namespace klens {
namespace {

Descriptor make_memory_file(std::size_t bytes) {
    // The system would answer with a signal.
    if (rlimit limit{}; ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur)
        throw Error(
            "cannot share memory with the worker: it counts as a file, and is over the limit of ulimit -f");
    Descriptor file(::memfd_create("klens", MFD_CLOEXEC), "make", "shared memory");
    if (::ftruncate(file.get(), static_cast<off_t>(bytes)) != 0)
        throw system_failure("make", "shared memory");
    return file;
}

}  // namespace

Descriptor::Descriptor(int number, std::string_view verb, std::string_view what) {
    if (number < 0) throw system_failure(verb, what);
    // A standard stream may be closed, and a worker gets its own at 3 and 4. Neither must be mistaken for
    // this.
    constexpr int lowest = 10;
    if (number < lowest) {
        const int moved = ::fcntl(number, F_DUPFD_CLOEXEC, lowest);
        ::close(std::exchange(number, moved));
        if (number < 0) throw system_failure(verb, what);
    }
    number_ = {new int(number), [](const int* held) {
                   ::close(*held);
                   delete held;
               }};
}

int Descriptor::duplicate() const {
    const int copy = ::fcntl(get(), F_DUPFD_CLOEXEC, 3);
    if (copy < 0) throw system_failure("copy", "a file descriptor");
    return copy;
}

SharedMemory::SharedMemory(std::size_t bytes) : SharedMemory(make_memory_file(bytes), bytes) {}

SharedMemory::SharedMemory(Descriptor descriptor, std::size_t bytes) : descriptor_(std::move(descriptor)) {
    const int kind = descriptor_.get() < 0 ? MAP_SHARED | MAP_ANONYMOUS : MAP_SHARED;
    void* start = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, kind, descriptor_.get(), 0);
    if (start == MAP_FAILED) throw system_failure("map", "shared memory");
    bytes_ = {static_cast<std::byte*>(start), bytes};
    prefer_huge_pages(bytes_);
}

SharedMemory::~SharedMemory() {
    ::munmap(bytes_.data(), bytes_.size());
}

}  // namespace klens
