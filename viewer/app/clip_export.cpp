#include "app/clip_export.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>

#include "graph/preset.hpp"
#include "process/descriptor.hpp"
#include "support/child.hpp"
#include "support/text.hpp"

namespace klens {

std::optional<std::string> export_clip(const ClipExport& job, const std::atomic<bool>& stops,
                                       const std::function<void(std::int64_t, std::int64_t)>& progress) {
    const std::string text = preset_text(job.chain);
    const SharedMemory preset(text.size());
    std::ranges::copy(std::as_bytes(std::span(text)), preset.bytes().begin());
    std::vector<std::string> command{own_program().string(),
                                     "run",
                                     job.input.string(),
                                     "--progress",
                                     "--preset",
                                     fmt::format("/proc/{}/fd/{}", ::getpid(), preset.descriptor().get()),
                                     "-o",
                                     job.output.string()};
    if (job.device) command.insert(command.end(), {"--device", std::to_string(*job.device)});
    Child run(command);
    std::vector<std::string> messages;
    for (std::string unread; !stops;) {
        const std::optional<std::string> more = run.read(Clock::now() + std::chrono::milliseconds(50));
        if (more == "") break;
        unread += more.value_or("");
        for (std::size_t end = 0; (end = unread.find('\n')) != std::string::npos; unread.erase(0, end + 1)) {
            const std::string_view line = std::string_view(unread).substr(0, end);
            const std::vector<std::string_view> words = words_of(line, " ");
            const auto number = [&](std::size_t i) {
                return std::llround(parse_number(words[i]).value_or(0));
            };
            if (words.size() == 3 && words[0] == "progress") progress(number(1), number(2));
            // Kernels may print too.
            if (line.starts_with("klens: ")) messages.emplace_back(line.substr(line.find(' ') + 1));
        }
    }
    if (stops) return std::nullopt;
    if (const std::string failure = run.failure(); !failure.empty())
        throw Error(messages.empty() ? failure : messages.back());
    std::erase_if(messages, [](const std::string& message) { return !message.starts_with("warning: "); });
    return join(messages, "; ");
}

}  // namespace klens
