#include "device/program.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "device/build_log.hpp"
#include "klens/error.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

constexpr std::uintmax_t build_cache_limit_bytes = 256U << 20U;

/// A cache file is this line, the build log, a zero byte and the driver's binary. Drivers may crash on a
/// damaged binary, hence the checksum.
std::string cache_header(std::string_view body) {
    return fmt::format("klens-build 1 {}\n", digest(body));
}

void drop_least_recently_used(const std::filesystem::path& directory) {
    std::vector<std::pair<std::filesystem::file_time_type, std::filesystem::path>> files;
    for (const auto& entry : std::filesystem::directory_iterator(directory)) {
        files.emplace_back(entry.last_write_time(), entry.path());
    }
    std::ranges::sort(files, std::greater());
    std::uintmax_t total = 0;
    for (const auto& [time, path] : files) {
        total += std::filesystem::file_size(path);
        if (total > build_cache_limit_bytes) std::filesystem::remove(path);
    }
}

/// For a call that may run the driver's compiler. LLVM throws std::bad_alloc through PoCL's C code, which
/// leaves the program locked, so that releasing it or any of its kernels would wait for ever.
template <typename Call>
auto in_compiler(const Call& call) {
    try {
        return call();
    } catch (const std::bad_alloc&) {
        std::terminate();
    }
}

}  // namespace

cl::Program program_from_binary(const Context& context, std::string_view binary, const std::string& options) {
    const std::vector devices{context.device.handle};
    const cl::Program::Binaries binaries{std::vector<unsigned char>(binary.begin(), binary.end())};
    cl::Program program = in_compiler([&] { return cl::Program(context.handle, devices, binaries); });
    in_compiler([&] { return program.build(devices, options.c_str()); });
    return program;
}

BuiltProgram::BuiltProgram(const Context& context, const std::string& source, const std::string& options,
                           std::string_view name) {
    if (context.options.cache_directory) {
        const std::string key = fmt::format("{}\n{}\n{}", context.device.identity, options, source);
        cache_file_ = *context.options.cache_directory / "builds" / digest(key);
        came_from_cache_ = load_cached(context, *cache_file_, options);
        if (came_from_cache_) return;
    }
    handle_ = cl::Program(context.handle, source);
    cl_device_id device = context.device.handle();
    const cl_int status =
        in_compiler([&] { return clBuildProgram(handle_(), 1, &device, options.c_str(), nullptr, nullptr); });
    if (const cl::Error error(status, "clBuildProgram"); reports_stray_access(error)) throw cl::Error(error);
    log_ = readable_log(trim(handle_.getBuildInfo<CL_PROGRAM_BUILD_LOG>(context.device.handle)), source);
    if (status != CL_SUCCESS) {
        const bool gives_a_cause = log_.find("error") != std::string::npos;
        throw BuildError(fmt::format("{} does not build on {}:\n{}{}", name, context.device.name,
                                     log_.empty() ? status_name(status) : log_,
                                     gives_a_cause ? "" : memory_limit_advice()));
    }
}

bool BuiltProgram::load_cached(const Context& context, const std::filesystem::path& file,
                               const std::string& options) {
    std::error_code ignored;
    if (!std::filesystem::exists(file, ignored)) return false;
    try {
        const std::string content = read_file(file);
        const std::string_view body = std::string_view(content).substr(content.find('\n') + 1);
        const std::size_t log_end = body.find('\0');
        if (!content.starts_with(cache_header(body)) || log_end == std::string_view::npos) return false;
        handle_ = program_from_binary(context, body.substr(log_end + 1), options);
        log_ = body.substr(0, log_end);
    } catch (const std::exception&) {
        return false;  // The build from source replaces the entry.
    }
    std::filesystem::last_write_time(file, std::filesystem::file_time_type::clock::now(), ignored);
    return true;
}

std::string BuiltProgram::binary() const {
    const auto binaries = in_compiler([&] { return handle_.getInfo<CL_PROGRAM_BINARIES>(); });
    return {binaries.at(0).begin(), binaries.at(0).end()};
}

void BuiltProgram::store() const {
    if (came_from_cache_ || !cache_file_) return;
    try {
        std::filesystem::create_directories(cache_file_->parent_path());
        const std::string compiled = binary();
        if (compiled.empty()) return;
        const std::string body = log_ + '\0' + compiled;
        write_file(*cache_file_, cache_header(body) + body);
        drop_least_recently_used(cache_file_->parent_path());
    } catch (const std::exception&) {
        return;  // The next start builds from source again.
    }
}

}  // namespace klens
