#pragma once

#include <typeindex>

#include "process/packet_socket.hpp"
#include "protocol/messages.hpp"

// Messages to bytes and back. Both ends are the same program, so the format has no version.
//
// Whatever a message holds by shared_ptr, such as a picture or a filter, is sent once. Later messages give
// only its number, and the receiver gets the same pointer each time, until the sender's own object has gone.
namespace klens {

class DamagedMessage : public Error {
public:
    explicit DamagedMessage(const std::string& cause) : Error("a message is damaged: " + cause) {}
};

struct Encoded {
    Packet packet;
    std::vector<std::span<const std::byte>> blobs;  ///< They point into the message.
};

class Encoder {
public:
    Encoded encode(const Message& message);

    /// The object's number, and whether it has yet to be sent.
    std::pair<std::uint64_t, bool> number_for(const std::shared_ptr<const void>& object);

private:
    struct Sent {
        std::weak_ptr<const void> object;
        std::uint64_t number = 0;
    };

    std::map<const void*, Sent> sent_;
    std::uint64_t count_ = 0;
};

class Decoder {
public:
    /// `read_blob` gives the next bytes of the packet's blobs. Throws DamagedMessage, and allocates
    /// only in step with its size.
    Message decode(const Packet& packet, const std::function<void(std::span<std::byte>)>& read_blob);

    struct Received {
        std::shared_ptr<const void> object;
        std::type_index type;
    };
    std::map<std::uint64_t, Received> received;
};

}  // namespace klens
