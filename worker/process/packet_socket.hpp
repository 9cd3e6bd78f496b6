#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "klens/error.hpp"
#include "process/descriptor.hpp"
#include "support/time.hpp"

namespace klens {

/// The other end has gone.
class ConnectionClosed : public Error {
public:
    ConnectionClosed() : Error("the other process has ended") {}
};

/// A message on its way. Pictures follow it as blobs, so that they are not copied into it.
struct Packet {
    std::string body;
    std::vector<Descriptor> descriptors;
    std::size_t blob_bytes = 0;
};

/// One end of a socket that carries packets. Its calls throw ConnectionClosed.
class PacketSocket {
public:
    explicit PacketSocket(Descriptor socket) : socket_(std::move(socket)) {}
    static std::pair<PacketSocket, PacketSocket> make_pair();

    /// Has `check` called about that often while a call waits. It may throw, which ends the use of the
    /// socket.
    void poll_while_waiting(Milliseconds interval, std::function<void()> check);

    void send(const Packet& packet, std::span<const std::span<const std::byte>> blobs);
    /// The packet's blobs must then be read.
    Packet receive();
    void read_blob(std::span<std::byte> into);

    /// The other end sees this as the end of the process.
    void shut_down() const;
    [[nodiscard]] const Descriptor& descriptor() const { return socket_; }

private:
    void write_all(std::span<const std::byte> bytes, std::span<const Descriptor> descriptors = {});
    void after_failed_call() const;

    Descriptor socket_;
    std::function<void()> check_;
    std::vector<Descriptor> arrived_;
};

}  // namespace klens
