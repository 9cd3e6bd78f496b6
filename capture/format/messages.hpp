#pragma once

#include <atomic>
#include <map>

#include "format/records.hpp"

// What the recorder, inside a captured program, and the collector, in `klens capture`, say to each other.
namespace klens::capture {

/// It holds the name of the collector's abstract socket.
inline constexpr const char* collector_variable = "KLENS_COLLECTOR";

/// Timings go through memory that both have mapped. That costs no system call, and loses none to a crash.
struct TimingTable {
    static constexpr std::size_t capacity = 1024;

    std::atomic<std::uint32_t> count = 0;
    std::array<Timing, capacity> rows;
};

struct NamedText {
    std::string name;
    std::string text;
};

struct SourceText {
    std::string text;
    std::string options;
};

/// What to build a program from.
struct ProgramSources {
    std::vector<SourceText> units;
    bool linked = false;
    std::string link_options;
    Id id = 0;  ///< That launches of it are to name.
};

namespace message {

enum class Mode : std::uint8_t { Off, Times, Everything };

/// The collector's first message.
struct Settings {
    Id first_id = 0;
    Mode mode = Mode::Off;
    std::string timing_table;  ///< A path.
    std::vector<std::string> replaced;
    bool refuse_binaries = false;
};

/// The collector answers these with a Reply.
struct Compiled {
    Id program = 0;
    SourceText source;
    std::vector<NamedText> headers;
    std::string folder;  ///< The program's working directory.
};
struct AskToRecord {
    std::string kernel;
};
struct TimingTableFull {};

enum class Reply : std::uint8_t { Yes, No, NoMore };

/// It answers this with ProgramSources.
struct AskForEdit {
    Id program = 0;
    std::string kernel;
};

/// The collector then ends the program, and gives no answer.
struct EditFailed {
    std::string kernel;
    std::string cause;
    std::string log;
};

/// These need no answer.
struct Linked {
    Id program = 0;
    std::vector<Id> inputs;
    std::string options;
};
struct BuiltFromBinary {
    Id program = 0;
    std::string binary;
    std::string options;
};
/// The program has asked for it, perhaps for a cache.
struct BinaryTaken {
    Id program = 0;
    std::string binary;
};
/// A process numbers its pieces in the order in which it sends them.
struct Piece {
    std::string bytes;
};

}  // namespace message

using Message = std::variant<message::Settings, message::Compiled, message::AskToRecord,
                             message::TimingTableFull, message::Reply, message::AskForEdit, ProgramSources,
                             message::Linked, message::BuiltFromBinary, message::BinaryTaken, message::Piece,
                             message::EditFailed, Queue, Launch, Result, Transfer>;

/// One end of the socket. Once a call has failed, all do. Nothing throws, and nothing raises SIGPIPE.
class Channel {
public:
    /// Takes the descriptor over.
    explicit Channel(int descriptor) : descriptor_(descriptor) {}
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;
    ~Channel() { close(); }

    /// These give a descriptor, which is negative on failure.
    static int connect_to(const std::string& name);
    static int listen_at(const std::string& name);

    void send(const Message& message);
    std::optional<Message> receive();
    void close();

    [[nodiscard]] int descriptor() const { return descriptor_; }
    [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }

private:
    bool receive_all(char* into, std::size_t count);

    int descriptor_;
};

}  // namespace klens::capture
