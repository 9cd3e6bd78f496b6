#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

// What a capture holds, as plain data. docs/capture-format.md describes the file.
namespace klens::capture {

/// Unique within a capture: the process's number in the high half, and its own count in the low half.
using Id = std::uint64_t;

inline constexpr std::size_t piece_bytes = 1U << 20U;
inline constexpr std::uint64_t most_argument_bytes = std::uint64_t{4} << 30U;
inline constexpr std::size_t most_commands = 1'000'000;

/// Bytes, as the numbers of the pieces that hold them. Equal bytes have equal pieces.
struct Content {
    std::uint64_t bytes = 0;
    std::vector<std::uint32_t> pieces;

    bool operator==(const Content&) const = default;
};

/// Rows of bytes in one allocation. A sub-buffer, and an image that was made from a buffer, lie in their
/// parent's.
struct Box {
    Id allocation = 0;
    std::uint64_t offset = 0;
    std::uint64_t row_bytes = 0;
    std::uint64_t rows = 1;
    std::uint64_t layers = 1;
    std::uint64_t row_pitch = 0;
    std::uint64_t layer_pitch = 0;

    [[nodiscard]] std::uint64_t bytes() const { return row_bytes * rows * layers; }
    [[nodiscard]] std::uint64_t end() const {
        return offset + (layers - 1) * layer_pitch + (rows - 1) * row_pitch + row_bytes;
    }
    /// Gaps between rows count as part of a box.
    [[nodiscard]] bool overlaps(const Box& other) const {
        return allocation == other.allocation && offset < other.end() && other.offset < end();
    }
    bool operator==(const Box&) const = default;
};

/// In OpenCL's own numbers. The box gives the height and the depth.
struct ImageFormat {
    std::uint32_t kind = 0;
    std::uint32_t order = 0;
    std::uint32_t channel_type = 0;
    std::uint64_t width = 0;

    bool operator==(const ImageFormat&) const = default;
};

namespace argument {

/// The launch's gap says why.
struct Unknown {};

/// A number, a vector or a struct; also a null pointer, as zeros.
struct Value {
    std::string bytes;
};

/// A size with no value: local memory, or a null pointer.
struct Local {
    std::uint64_t bytes = 0;
};

struct Sampler {
    bool normalized = false;
    std::uint32_t addressing = 0;
    std::uint32_t filter = 0;
};

struct Memory {
    Box box;
    std::optional<ImageFormat> image;
    Content before;  ///< With no gaps between rows.
};

}  // namespace argument

using Argument =
    std::variant<argument::Unknown, argument::Value, argument::Local, argument::Sampler, argument::Memory>;

/// A queue of the captured program.
struct Queue {
    Id id = 0;
    std::uint64_t process = 0;
    std::string program;
    std::string device;
    std::string driver;
};

/// One source, with its includes resolved.
struct Unit {
    Content source;
    std::string options;
    std::vector<std::string> folders;  ///< Where its includes were sought.
};

struct Build {
    Id id = 0;
    std::vector<Unit> units;  ///< None if only its binary is known, or nothing.
    bool linked = false;      ///< The units were compiled apart.
    std::string options;      ///< For linking them, or for the binary.
    std::optional<Content> binary;
};

using Sizes = std::vector<std::uint64_t>;

struct Launch {
    Id id = 0;
    Id queue = 0;
    Id build = 0;
    std::string kernel;
    Sizes global;
    Sizes local;   ///< Empty: the driver chose.
    Sizes offset;  ///< Empty: zeros.
    std::vector<Argument> arguments;
    std::string gap;  ///< What could not be recorded, as a phrase. Such a launch cannot be replayed.
};

/// It is missing if the program ended during the launch.
struct Result {
    Id launch = 0;
    std::vector<Content> after;  ///< One for each argument; empty for those that are no memory.
    std::string gap;
    bool refused = false;  ///< The driver did not take the launch, so it counts as none.
};

struct Transfer {
    enum class Kind : std::uint8_t { Write, Read, Copy, Fill, Map, MapToOverwrite };

    Id id = 0;
    Id queue = 0;
    Kind kind = Kind::Write;
    Box box;                  ///< What is written, read or mapped.
    std::optional<Box> from;  ///< Of a copy.

    [[nodiscard]] bool overwrites() const { return kind != Kind::Read && kind != Kind::Map; }
};

inline constexpr std::array transfer_names{"write", "read", "copy", "fill", "map", "map-to-overwrite"};

/// When a launch or a transfer ran on the device, in nanoseconds.
struct Timing {
    Id command = 0;
    std::uint64_t start = 0;  ///< By the host's steady clock.
    std::uint64_t duration = 0;
};

struct Timings {
    std::vector<Timing> rows;
};

/// It comes first.
struct Opening {
    std::vector<std::string> command;
    /// No memory is recorded, and a launch or a transfer stands for as many as it has timings.
    bool times_only = false;
    std::vector<std::string> replaced;  ///< Kernels.
};

/// How the program ended.
struct Closing {
    std::string status;
};

using Entry = std::variant<Opening, Queue, Build, Launch, Result, Transfer, Timings, Closing>;

/// Why a capture ends where it does.
enum class Ending : std::uint8_t { Unfinished, Finished, SizeCap, WriteFailed, TooManyCommands };

}  // namespace klens::capture
