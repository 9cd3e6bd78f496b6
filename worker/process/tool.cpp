#include "process/tool.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <list>

#include "klens/error.hpp"
#include "process/descriptor.hpp"
#include "support/child.hpp"

namespace klens {

ToolRun run_tool(std::vector<std::string> command, const std::vector<std::string_view>& files) {
    std::list<SharedMemory> kept;
    for (const std::string_view content : files) {
        const SharedMemory& file = kept.emplace_back(content.size());
        std::ranges::copy(std::as_bytes(std::span(content)), file.bytes().begin());
        command.push_back(fmt::format("/proc/{}/fd/{}", ::getpid(), file.descriptor().get()));
    }
    Child child(command);
    ToolRun run;
    for (const Clock::time_point deadline = Clock::now() + std::chrono::seconds(20);;) {
        const std::optional<std::string> piece = child.read(deadline);
        if (!piece) throw Error(fmt::format("{} has not ended within 20 s", command.front()));
        if (piece->empty()) break;
        run.output += *piece;
    }
    run.failure = child.failure();
    return run;
}

}  // namespace klens
