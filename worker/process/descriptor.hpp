#pragma once

#include <memory>
#include <span>
#include <string_view>

namespace klens {

/// An open file descriptor, which is closed when the last copy goes. Children do not inherit it.
class Descriptor {
public:
    Descriptor() = default;
    /// Takes `number` over. Throws Error, saying "cannot VERB WHAT", if it is negative.
    Descriptor(int number, std::string_view verb, std::string_view what);

    /// Negative if there is none.
    [[nodiscard]] int get() const { return number_ ? *number_ : -1; }
    /// For a call that takes a descriptor over. Throws Error.
    [[nodiscard]] int duplicate() const;

private:
    std::shared_ptr<const int> number_;
};

/// Memory that several processes can map. It lasts while any of them has it, and has no name to leave behind.
class SharedMemory {
public:
    /// Filled with zeros. Both throw Error.
    explicit SharedMemory(std::size_t bytes);
    SharedMemory(Descriptor descriptor, std::size_t bytes);
    /// With no descriptor, so only for threads and for the children of fork(). `ulimit -f` does not apply to
    /// it.
    struct Anonymous {};
    SharedMemory(Anonymous, std::size_t bytes) : SharedMemory(Descriptor(), bytes) {}
    SharedMemory(const SharedMemory&) = delete;
    SharedMemory& operator=(const SharedMemory&) = delete;
    ~SharedMemory();

    [[nodiscard]] const Descriptor& descriptor() const { return descriptor_; }
    [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

private:
    Descriptor descriptor_;
    std::span<std::byte> bytes_;
};

}  // namespace klens
