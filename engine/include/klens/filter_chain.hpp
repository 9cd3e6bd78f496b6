#pragma once

#include <cstddef>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <string_view>

#include "klens/error.hpp"

namespace klens {

/// Filters and their settings, in the order in which they apply.
///
/// It is a value: copies are cheap and independent, need no device, and serve any engine. Threads may share
/// one that none of them changes. Files are read when they are named, and not again. A call that throws
/// leaves the chain as it was.
class KLENS_API FilterChain {
public:
    /// No filter. An engine then only copies or converts.
    FilterChain() = default;
    /// As add() does for each: `FilterChain{"gray", "gaussian:sigma=1.5"}`.
    FilterChain(std::initializer_list<std::string_view> specs);
    /// Reads a preset that the viewer saved. Its bypassed stages count in size(), and do not run.
    static FilterChain from_preset(const std::filesystem::path& path);

    /// Reads a graph as `--graph` does: "[in]gaussian:sigma=8[soft];[in][soft]blend:mode=screen". Its stages
    /// count in the order of the text, except that each comes after those that it reads. Throws as add()
    /// does.
    static FilterChain from_graph(std::string_view graph);

    /// Appends a built-in's name or a .cl path, with optional settings: "bilateral:radius=5,sigma_range=0.1".
    /// A preset's path appends all of its stages.
    /// Throws UsageError for a wrong name or value, and Error for a file that cannot be used. A kernel that
    /// does not compile is found out later, by the engine that first runs it.
    void add(std::string_view spec);

    /// Changes a setting of a stage, counted from 0. Text is spelt as in a SPEC: "channel", "#ff8000",
    /// "0.2,0.8". Throws UsageError, saying what is accepted; nothing is clamped.
    void set(std::size_t stage, std::string_view name, std::string_view value);
    void set(std::size_t stage, std::string_view name, double value);

    [[nodiscard]] std::size_t size() const;

private:
    friend struct ChainAccess;
    struct Stages;
    std::shared_ptr<const Stages> stages_;
};

}  // namespace klens
