#pragma once

#include "unit.hpp"

namespace klens {

/// A kernel's definition, and what its signature and comments say.
struct FoundKernel {
    CXCursor cursor;
    KernelOutline outline;
};

/// `tokens` are the source's, and `errors` the offsets of the compiler's complaints.
std::vector<FoundKernel> find_kernels(const Unit& unit, std::span<const Token> tokens,
                                      std::span<const std::size_t> errors);

/// Fills in the kernels' code, and their arguments' usage.
void read_bodies(std::span<FoundKernel* const> kernels, const Unit& unit, std::span<const Token> tokens);

/// The text after `//:`; unset for any other token.
std::optional<std::string_view> annotation_in(const Token& token);

}  // namespace klens
