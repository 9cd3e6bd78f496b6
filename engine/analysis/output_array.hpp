#pragma once

#include <filesystem>

#include "executor/timing.hpp"

// Showing and saving what kernels leave in buffers.
namespace klens {

using OutputArrays = std::vector<std::shared_ptr<const OutputArray>>;

OutputArrays arrays_of(std::span<const PassTiming> passes);

/// One for each number of an entry, as in "x" or "pos.y".
std::vector<std::string> column_names(const OutputArray& array);

/// The number at that index, in the shortest text that its type needs.
std::string number_text(const OutputArray& array, std::size_t index);

/// For example "256 uint".
std::string array_summary(const OutputArray& array);

bool is_array_path(const std::filesystem::path& path);

/// As .npy or .csv, by the name. The numbers of an entry are the last axis; if their types differ, all become
/// doubles.
std::string encode_array(const OutputArray& array, const std::filesystem::path& name);

}  // namespace klens
