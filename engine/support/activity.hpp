#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "support/time.hpp"

// Which kernels are being built or run. A worker keeps this in memory that its parent can read, even after a
// crash, so that nothing need be sent for each launch.
namespace klens {

struct KernelName {
    std::string kernel;
    std::string file;  ///< Without its folder, and with any tunable constants; a built-in's name.
    bool is_users = false;

    /// For example "the kernel 'blur' of mine.cl".
    [[nodiscard]] std::string text() const;
    bool operator==(const KernelName&) const = default;
};

enum class Phase : std::uint8_t {
    Idle,
    Building,
    Starting,  ///< Launched, but the driver may still be compiling it.
    Running,
};

struct Activity {
    Phase phase = Phase::Idle;
    KernelName name;
    Clock::time_point since;
};

/// It holds no pointers, and a writer that dies at any moment blocks no reader.
class ActivityBoard {
public:
    /// One for each thread that is at work; users' kernels come first, and then the oldest.
    [[nodiscard]] std::vector<Activity> current() const;
    /// A stray write may do its harm long after the kernel has ended.
    [[nodiscard]] std::optional<KernelName> last_users_kernel() const;

    /// Asks for the work in hand to end early. Whoever sets it clears it.
    std::atomic<bool> cancelled = false;
    /// From source or from a cache.
    std::atomic<std::uint32_t> programs_built = 0;

private:
    friend class ActivityReporter;

    struct Slot {
        std::atomic<bool> claimed = false;
        std::atomic<Phase> phase = Phase::Idle;
        std::atomic<bool> is_users = false;
        std::atomic<Clock::rep> since = 0;
        std::array<std::atomic<char>, 256> kernel{};
        std::array<std::atomic<char>, 256> file{};

        void write(Phase now, const KernelName& name);
        [[nodiscard]] Activity read() const;
    };

    std::array<Slot, 16> slots_;
    Slot last_users_;
};

/// One thread's line on a board, for as long as this lives. Without a board it does nothing.
class ActivityReporter {
public:
    explicit ActivityReporter(ActivityBoard* board);
    ActivityReporter(const ActivityReporter&) = delete;
    ActivityReporter& operator=(const ActivityReporter&) = delete;
    ~ActivityReporter();

    void report(Phase phase, const KernelName& name);

private:
    ActivityBoard* board_;
    ActivityBoard::Slot* slot_ = nullptr;
};

}  // namespace klens
