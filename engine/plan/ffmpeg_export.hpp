#pragma once

#include "graph/chain.hpp"

namespace klens {

/// A kernel for FFmpeg's program_opencl filter, on RGBA frames.
struct FfmpegKernel {
    std::string name;
    std::string source;  ///< It needs no other file.
};

/// The stage with its settings baked in. FFmpeg gives a kernel no timestamps, so time follows the frames at
/// `rate` a second. Throws Error, saying why, for what FFmpeg cannot run.
FfmpegKernel export_for_ffmpeg(const Stage& stage, double rate);

/// The argument of `-vf` that runs the kernel from `file`.
std::string ffmpeg_filter_graph(const FfmpegKernel& kernel, const std::filesystem::path& file);

}  // namespace klens
