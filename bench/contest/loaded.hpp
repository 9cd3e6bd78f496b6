#pragma once

#include <dlfcn.h>

#include <map>
#include <string>

#include "klens/error.hpp"

// For peers that are found at run time, so that the contest builds without their headers.
namespace klens::bench {

inline bool load_library(const std::string& file) {
    return dlopen(file.c_str(), RTLD_NOW | RTLD_GLOBAL) != nullptr;
}

template <typename Signature>
Signature* loaded_function(const std::string& name) {
    static std::map<std::string, void*> found;
    void*& function = found[name];
    if (function == nullptr) function = dlsym(RTLD_DEFAULT, name.c_str());
    if (function == nullptr) throw Error(name + " is missing");
    return reinterpret_cast<Signature*>(function);
}

}  // namespace klens::bench
