#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace klens {

/// A file compiled into the program by cmake/Embed.cmake, named relative to its folder.
struct EmbeddedFile {
    std::string_view name;
    std::string_view content;
};
using EmbeddedFiles = std::span<const EmbeddedFile>;

EmbeddedFiles embedded_assets();
EmbeddedFiles embedded_fonts();
EmbeddedFiles embedded_include();  ///< The reader's copy of clang's header.
EmbeddedFiles embedded_kernels();
EmbeddedFiles embedded_outlines();  ///< What the reader made of those.
EmbeddedFiles embedded_shaders();

inline std::optional<std::string_view> find_embedded(EmbeddedFiles files, std::string_view name) {
    for (const EmbeddedFile& file : files) {
        if (file.name == name) return file.content;
    }
    return std::nullopt;
}

}  // namespace klens
