#pragma once

#include "model/model.hpp"
#include "support/os.hpp"

// Coming back from a kernel that ended the process.
namespace klens {

/// Keeps the name of the running filter in a file, which stays behind only if the process ends abruptly.
class CrashMark {
public:
    /// With an empty or unwritable folder it keeps nothing.
    explicit CrashMark(const std::filesystem::path& folder);

    void set(const Filter& filter) const;
    void clear() const;

private:
    std::optional<HeldFile> file_;
};

/// Bypasses the filters that marks in `folder` blame, says so in the notice, and removes those marks. If the
/// command line `named_chain_a`, a file that has been edited since gets another chance there.
void recover_from_crashes(Model& model, const std::filesystem::path& folder, bool named_chain_a);

}  // namespace klens
