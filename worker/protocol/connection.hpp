#pragma once

#include <mutex>

#include "process/worker_process.hpp"
#include "protocol/codec.hpp"

namespace klens {

/// One end's messages. Any thread may send, and one may receive. Calls throw ConnectionClosed or
/// DamagedMessage.
class Connection {
public:
    explicit Connection(WorkerEnd end) : end_(std::move(end)) {}

    void send(const Message& message) {
        const std::lock_guard lock(sending_);
        const Encoded encoded = encoder_.encode(message);
        end_.socket.send(encoded.packet, encoded.blobs);
    }

    Message receive() {
        return decoder_.decode(end_.socket.receive(),
                               [&](std::span<std::byte> into) { end_.socket.read_blob(into); });
    }

    [[nodiscard]] PacketSocket& socket() { return end_.socket; }
    [[nodiscard]] ActivityBoard& board() const { return end_.board(); }

private:
    WorkerEnd end_;
    std::mutex sending_;
    Encoder encoder_;
    Decoder decoder_;
};

/// `message` as the reply that is expected. Throws what a Failure stands for, or DamagedMessage.
template <typename Reply>
Reply reply_from(Message message) {
    if (const auto* failure = std::get_if<Failure>(&message)) throw_failure(*failure);
    if (auto* reply = std::get_if<Reply>(&message)) return std::move(*reply);
    throw DamagedMessage("it is not the reply that was due");
}

}  // namespace klens
