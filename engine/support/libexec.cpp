#include "support/libexec.hpp"

#include <fmt/format.h>

#include "klens/error.hpp"
#include "support/child.hpp"

namespace klens {

std::filesystem::path libexec_file(std::string_view name, std::string_view otherwise) {
    const std::filesystem::path relative = std::filesystem::path(KLENS_LIBEXEC) / name;
    std::filesystem::path folder = own_module().parent_path();
    std::error_code ignored;
    for (int level = 0; level < 3; ++level, folder = folder.parent_path()) {
        if (std::filesystem::exists(folder / relative, ignored)) return folder / relative;
    }
    if (std::filesystem::exists(KLENS_BUILD_FOLDER / relative, ignored)) return KLENS_BUILD_FOLDER / relative;
    throw Error(fmt::format("{} without {}, which belongs in a folder above {}", otherwise,
                            relative.generic_string(), own_module().string()));
}

const void* module_symbol(std::string_view module, const char* symbol, std::string_view otherwise) {
    const std::filesystem::path file =
        libexec_file(fmt::format("klens-{}{}", module, KLENS_MODULE_SUFFIX), otherwise);
    try {
        return library_symbol(file, symbol);
    } catch (const Error& error) {
        throw Error(fmt::format("{}: {}", otherwise, error.what()));
    }
}

}  // namespace klens
