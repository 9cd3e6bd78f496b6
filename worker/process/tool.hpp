#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace klens {

struct ToolRun {
    std::string output;   ///< With its standard error.
    std::string failure;  ///< As Child::failure() has it.
};

/// Runs another program to its end. Each of `files`, which must not be empty, becomes one more argument: the
/// path of a file with that content. Throws Error if it cannot be started, or takes over 20 s.
ToolRun run_tool(std::vector<std::string> command, const std::vector<std::string_view>& files);

}  // namespace klens
