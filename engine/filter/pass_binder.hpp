#pragma once

#include "filter/annotation.hpp"
#include "filter/filter.hpp"

namespace klens {

/// Adds the kernel to `filter` as its next of `count` passes, with its parameters and notes. An argument that
/// lacks a declaration only gets a note that says so. Throws Error, starting with the place, for a wrong one.
void add_pass(Filter& filter, const KernelOutline& kernel, std::size_t count, Dialect dialect);

/// Those of the `//:` lines above it. Throws Error likewise.
std::vector<Attribute> kernel_attributes(const KernelOutline& kernel);

/// Runs `step`, and puts the place in front of any failure. A fault in a file is never a usage error.
template <typename Step>
void reporting_at(const std::string& place, const Step& step) {
    try {
        step();
    } catch (const Error& error) {
        throw Error(place + ": " + error.what());
    }
}

}  // namespace klens
