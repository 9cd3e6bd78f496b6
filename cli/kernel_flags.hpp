#pragma once

#include <CLI/CLI.hpp>

#include "graph/chain.hpp"

namespace klens {

/// `-D`, `-I`, `--build-options`, `--bind` and `--strict`. They apply to each stage that is a file.
struct KernelFlags {
    HostSetup setup;
    bool strict = false;

    void add_to(CLI::App& command);
    /// Throws UsageError for a --bind that no stage takes.
    void check_binds(const Chain& chain) const;
    /// That, and it names each guess on standard error, or with --strict throws Error.
    void review(const Chain& chain) const;
    /// A SPEC that stands alone, reviewed.
    [[nodiscard]] Stage read(std::string_view spec) const;
};

}  // namespace klens
