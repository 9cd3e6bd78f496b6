#pragma once

#include <filesystem>
#include <string_view>

#include "klens/export.hpp"

// The files that are installed beside klens. They are sought above the program or library that holds this
// code, so that an installation can be moved; a copy of the program alone uses the build's. These throw
// Error, whose message `otherwise` starts.
namespace klens {

std::filesystem::path libexec_file(std::string_view name, std::string_view otherwise);

/// Loads one of modules/, with the libraries that it links, for the rest of the process's life.
const void* module_symbol(std::string_view module, const char* symbol, std::string_view otherwise);

template <typename T>
const T& from_module(std::string_view module, const char* symbol, std::string_view otherwise) {
    return *static_cast<const T*>(module_symbol(module, symbol, otherwise));
}

}  // namespace klens

/// Declares an object that a module shows to from_module().
#define KLENS_MODULE_EXPORT extern "C" KLENS_API const
