#include "process/packet_socket.hpp"

#include <sys/socket.h>

#include <array>
#include <cstring>

#include "support/os.hpp"

namespace klens {
namespace {

constexpr std::size_t most_descriptors = 4;
/// Pictures are not part of it. A filter's source may have 16 MiB.
constexpr std::uint64_t most_body_bytes = std::uint64_t{1} << 30U;

struct PacketHeader {
    std::uint64_t body_bytes = 0;
    std::uint64_t blob_bytes = 0;
    std::uint64_t descriptors = 0;
};

struct alignas(cmsghdr) ControlBuffer {
    std::array<char, CMSG_SPACE(most_descriptors * sizeof(int))> bytes{};
};

}  // namespace

std::pair<PacketSocket, PacketSocket> PacketSocket::make_pair() {
    std::array ends{-1, -1};
    ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
    const auto wrap = [](int end) {
        Descriptor socket(end, "make", "a socket for the worker");
        const int buffer_bytes = 4 << 20;
        ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDBUF, &buffer_bytes, sizeof buffer_bytes);
        return PacketSocket(std::move(socket));
    };
    return {wrap(ends[0]), wrap(ends[1])};
}

void PacketSocket::poll_while_waiting(Milliseconds interval, std::function<void()> check) {
    const timeval limit{0, static_cast<suseconds_t>(1000 * interval.count())};
    for (const int direction : {SO_RCVTIMEO, SO_SNDTIMEO})
        ::setsockopt(socket_.get(), SOL_SOCKET, direction, &limit, sizeof limit);
    check_ = std::move(check);
}

void PacketSocket::after_failed_call() const {
    if (errno == EINTR) return;
    if (errno != EAGAIN || !check_) throw ConnectionClosed();
    check_();
}

void PacketSocket::write_all(std::span<const std::byte> bytes, std::span<const Descriptor> descriptors) {
    while (!bytes.empty()) {
        iovec piece{const_cast<std::byte*>(bytes.data()), bytes.size()};
        msghdr message{.msg_iov = &piece, .msg_iovlen = 1};
        ControlBuffer control;
        if (!descriptors.empty()) {
            std::vector<int> numbers;
            for (const Descriptor& descriptor : descriptors) numbers.push_back(descriptor.get());
            const std::size_t length = numbers.size() * sizeof(int);
            message.msg_control = control.bytes.data();
            message.msg_controllen = CMSG_SPACE(length);
            cmsghdr& header = *CMSG_FIRSTHDR(&message);
            header.cmsg_len = CMSG_LEN(length);
            header.cmsg_level = SOL_SOCKET;
            header.cmsg_type = SCM_RIGHTS;
            std::memcpy(CMSG_DATA(&header), numbers.data(), length);
        }
        const ssize_t sent = ::sendmsg(socket_.get(), &message, MSG_NOSIGNAL);
        if (sent < 0) {
            after_failed_call();
            continue;
        }
        bytes = bytes.subspan(sent);
        descriptors = {};
    }
}

void PacketSocket::read_blob(std::span<std::byte> into) {
    while (!into.empty()) {
        iovec piece{into.data(), into.size()};
        ControlBuffer control;
        msghdr message{.msg_iov = &piece,
                       .msg_iovlen = 1,
                       .msg_control = control.bytes.data(),
                       .msg_controllen = control.bytes.size()};
        const ssize_t count = ::recvmsg(socket_.get(), &message, MSG_CMSG_CLOEXEC);
        if (count == 0) throw ConnectionClosed();
        if (count < 0) {
            after_failed_call();
            continue;
        }
        if (const cmsghdr* header = CMSG_FIRSTHDR(&message);
            header != nullptr && header->cmsg_type == SCM_RIGHTS) {
            std::vector<int> numbers((header->cmsg_len - CMSG_LEN(0)) / sizeof(int));
            std::memcpy(numbers.data(), CMSG_DATA(header), numbers.size() * sizeof(int));
            for (const int number : numbers) arrived_.emplace_back(number, "receive", "a file descriptor");
        }
        into = into.subspan(count);
    }
}

void PacketSocket::send(const Packet& packet, std::span<const std::span<const std::byte>> blobs) {
    if (packet.descriptors.size() > most_descriptors || packet.body.size() > most_body_bytes)
        throw Error("a message for the worker is over the limit of 1 GiB");
    const PacketHeader header{packet.body.size(), packet.blob_bytes, packet.descriptors.size()};
    const std::string start =
        std::string(reinterpret_cast<const char*>(&header), sizeof header) + packet.body;
    write_all(std::as_bytes(std::span(start)), packet.descriptors);
    for (const std::span<const std::byte> blob : blobs) write_all(blob);
}

Packet PacketSocket::receive() {
    PacketHeader header;
    read_blob(std::as_writable_bytes(std::span(&header, 1)));
    if (header.body_bytes > most_body_bytes || header.descriptors != arrived_.size())
        throw ConnectionClosed();
    Packet packet{std::string(header.body_bytes, '\0'), std::exchange(arrived_, {}), header.blob_bytes};
    read_blob(std::as_writable_bytes(std::span(packet.body)));
    return packet;
}

void PacketSocket::shut_down() const {
    ::shutdown(socket_.get(), SHUT_RDWR);
}

}  // namespace klens
