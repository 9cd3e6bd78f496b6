#include "process/crash_report.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "device/driver_cache.hpp"
#include "support/os.hpp"

namespace klens {
namespace {

std::string what_crashed(const ActivityBoard& board, const std::string& how) {
    const std::vector<Activity> activities = board.current();
    const std::optional<KernelName> earlier = board.last_users_kernel();
    const std::string after = earlier ? fmt::format(", after {} had run", earlier->text()) : "";
    if (activities.empty()) return fmt::format("the worker process crashed ({}){}", how, after);
    const Activity& activity = activities.front();
    if (activity.phase == Phase::Building)
        return fmt::format("the driver's compiler crashed ({}) on {}", how, activity.name.text());
    return fmt::format("{} crashed ({}){}", activity.name.text(), how, activity.name.is_users ? "" : after);
}

std::string crash_advice(const ExitStatus& status, const ActivityBoard& board) {
    if (status.signal == SIGKILL) return ". It was killed, most likely because the machine ran out of memory";
    if (std::string advice = memory_limit_advice(); !advice.empty()) return advice;
    return board.last_users_kernel() ? ". Look for an access outside an array ('klens check' may find its "
                                       "line), or for private arrays over 128 KiB"
                                     : "";
}

/// Looking through the cache takes a while, so it is not done after the usual stray access.
bool may_be_the_cache(const ExitStatus& status, const ActivityBoard& board) {
    const std::vector<Activity> activities = board.current();
    return status.signal != SIGKILL &&
           (status.signal != SIGSEGV || activities.empty() || activities.front().phase != Phase::Running);
}

}  // namespace

CrashReport investigate_crash(const std::optional<ExitStatus>& ending, const ActivityBoard& board) {
    if (!ending) return {what_crashed(board, "it has stopped answering")};
    const ExitStatus& status = *ending;
    const std::string crash = what_crashed(board, status.text());
    CrashReport report = may_be_the_cache(status, board) ? repair_driver_cache(crash) : CrashReport{crash};
    if (!report.cache_repaired) report.text += crash_advice(status, board);
    return report;
}

CrashReport repair_driver_cache(const std::string& failure) {
    const std::vector<std::filesystem::path> removed = remove_truncated_builds(pocl_cache_directory());
    if (removed.empty()) return {failure};
    // PoCL packs whole folders of its cache into the binaries that klens keeps.
    std::error_code ignored;
    if (const auto cache = cache_directory()) std::filesystem::remove_all(*cache / "builds", ignored);
    return {fmt::format("{}, since {} in PoCL's cache was cut short. That has been removed", failure,
                        removed.front().string()),
            true};
}

void provide_driver_cache() {
    if (!pocl_cache_obstacle()) return;
    std::error_code error;
    const std::filesystem::path folder =
        std::filesystem::temp_directory_path(error) / fmt::format("klens-pocl-{}", ::geteuid());
    if (error) return;
    ::mkdir(folder.c_str(), S_IRWXU);
    // Its content is run, so nobody else may have put any there.
    struct stat status {};
    if (::lstat(folder.c_str(), &status) == 0 && status.st_uid == ::geteuid() &&
        status.st_mode == (S_IFDIR | S_IRWXU))
        ::setenv("POCL_CACHE_DIR", folder.c_str(), 1);
}

}  // namespace klens
