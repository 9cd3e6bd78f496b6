#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "support/fixtures.hpp"
#include "support/json.hpp"

namespace klens::test {

using Words = std::vector<std::string>;

struct Finished {
    int status = 0;  ///< 128 plus the signal, if one ended it.
    std::string out;
    std::string err;

    [[nodiscard]] Json json() const { return Json::parse(out); }
};

/// A child that is terminated, at the latest, when this goes.
class Process {
public:
    /// `environment` holds NAME=VALUE, or a bare NAME to unset.
    explicit Process(const Words& command, const Words& environment = {});
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process();

    [[nodiscard]] pid_t id() const { return id_; }
    [[nodiscard]] Finished so_far() const;
    bool is_running();
    Finished wait();

private:
    void reap(int flags);

    Scratch streams_;
    pid_t id_ = 0;
    std::optional<int> status_;
};

/// Whether a program of this name is on the PATH.
bool is_installed(const std::string& program);

/// The built program, then `arguments`.
Words klens_command(const Words& arguments);
Finished run_klens(const Words& arguments, const Words& environment = {});

/// Other than the reader of kernels. Those that have ended and not been waited for count too.
std::vector<pid_t> children_of(pid_t parent);
bool is_alive(pid_t process);
/// These are 0 once it has gone.
double processor_seconds(pid_t process);
std::size_t resident_bytes(pid_t process);

/// Polls for up to two minutes; throws Error, naming `what`, if it never comes true.
void await(const std::string& what, const std::function<bool()>& condition);

/// Makes PoCL offer two devices.
inline const std::string two_devices = "POCL_DEVICES=pthread basic";

}  // namespace klens::test
