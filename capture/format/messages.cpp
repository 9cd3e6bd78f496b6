#include "format/messages.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cereal/archives/portable_binary.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <cstring>
#include <sstream>
#include <utility>

#include "format/content_fields.hpp"

namespace klens::capture {

KLENS_FIELDS(Box, allocation, offset, row_bytes, rows, layers, row_pitch, layer_pitch)
KLENS_FIELDS(ImageFormat, kind, order, channel_type, width)
KLENS_FIELDS(Queue, id, process, program, device, driver)
KLENS_FIELDS(Launch, id, queue, build, kernel, global, local, offset, arguments, gap)
KLENS_FIELDS(Result, launch, after, gap, refused)
KLENS_FIELDS(Transfer, id, queue, kind, box, from)
KLENS_FIELDS(NamedText, name, text)
KLENS_FIELDS(SourceText, text, options)
KLENS_FIELDS(ProgramSources, units, linked, link_options, id)

namespace argument {
KLENS_NO_FIELDS(Unknown)
KLENS_FIELDS(Value, bytes)
KLENS_FIELDS(Local, bytes)
KLENS_FIELDS(Sampler, normalized, addressing, filter)
KLENS_FIELDS(Memory, box, image, before)
}  // namespace argument

namespace message {
KLENS_FIELDS(Settings, first_id, mode, timing_table, replaced, refuse_binaries)
KLENS_FIELDS(Compiled, program, source, headers, folder)
KLENS_FIELDS(AskToRecord, kernel)
KLENS_NO_FIELDS(TimingTableFull)
KLENS_FIELDS(AskForEdit, program, kernel)
KLENS_FIELDS(Linked, program, inputs, options)
KLENS_FIELDS(BuiltFromBinary, program, binary, options)
KLENS_FIELDS(BinaryTaken, program, binary)
KLENS_FIELDS(Piece, bytes)
KLENS_FIELDS(EditFailed, kernel, cause, log)
}  // namespace message

namespace {

/// `use` is connect() or bind().
int socket_for(const std::string& name, int (*use)(int, const sockaddr*, socklen_t)) {
    sockaddr_un address{AF_UNIX};
    const std::size_t length = name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
    const int descriptor = ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (use(descriptor, reinterpret_cast<const sockaddr*>(&address),
            offsetof(sockaddr_un, sun_path) + 1 + length) == 0)
        return descriptor;
    ::close(descriptor);
    return -1;
}

}  // namespace

int Channel::connect_to(const std::string& name) {
    return socket_for(name, ::connect);
}

int Channel::listen_at(const std::string& name) {
    const int descriptor = socket_for(name, ::bind);
    ::listen(descriptor, SOMAXCONN);
    return descriptor;
}

void Channel::close() {
    if (is_open()) ::close(std::exchange(descriptor_, -1));
}

void Channel::send(const Message& message) {
    std::uint64_t length = 0;
    std::ostringstream stream(std::string(sizeof length, '\0'), std::ios::ate);
    cereal::PortableBinaryOutputArchive{stream}(message);
    std::string bytes = std::move(stream).str();
    length = bytes.size() - sizeof length;
    std::memcpy(bytes.data(), &length, sizeof length);
    for (std::string_view left = bytes; is_open() && !left.empty();) {
        const ssize_t count = ::send(descriptor_, left.data(), left.size(), MSG_NOSIGNAL);
        if (count > 0) left.remove_prefix(count);
        // The program may have closed the socket, and its number may now be another file's.
        if (count < 0 && (errno == ENOTSOCK || errno == EBADF)) descriptor_ = -1;
        if (count < 0 && errno != EINTR) close();
    }
}

bool Channel::receive_all(char* into, std::size_t count) {
    while (is_open() && count != 0) {
        const ssize_t got = ::recv(descriptor_, into, count, 0);
        if (got == 0 || (got < 0 && errno != EINTR)) close();
        if (got <= 0) continue;
        into += got;
        count -= got;
    }
    return is_open();
}

std::optional<Message> Channel::receive() {
    std::uint64_t length = 0;
    if (!receive_all(reinterpret_cast<char*>(&length), sizeof length)) return std::nullopt;
    try {
        std::string bytes(length, '\0');
        if (!receive_all(bytes.data(), length)) return std::nullopt;
        std::istringstream stream(std::move(bytes));
        Message message;
        cereal::PortableBinaryInputArchive{stream}(message);
        return message;
    } catch (const std::exception&) {
        close();  // A stray write of the program's has spoilt it.
        return std::nullopt;
    }
}

}  // namespace klens::capture
