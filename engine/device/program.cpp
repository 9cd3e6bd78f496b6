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

}  // namespace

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
    const cl_int status = clBuildProgram(handle_(), 1, &device, options.c_str(), nullptr, nullptr);
    if (const cl::Error error(status, "clBuildProgram"); reports_stray_access(error)) throw cl::Error(error);
    log_ = readable_log(trim(handle_.getBuildInfo<CL_PROGRAM_BUILD_LOG>(context.device.handle)), source);
    if (status != CL_SUCCESS) {
        throw BuildError(fmt::format("{} does not build on {}:\n{}", name, context.device.name,
                                     log_.empty() ? status_name(status) : log_));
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
        const std::string_view binary = body.substr(log_end + 1);
        const std::vector devices{context.device.handle};
        handle_ =
            cl::Program(context.handle, devices, {std::vector<unsigned char>(binary.begin(), binary.end())});
        handle_.build(devices, options.c_str());
        log_ = body.substr(0, log_end);
    } catch (const std::exception&) {
        return false;  // The build from source replaces the entry.
    }
    std::filesystem::last_write_time(file, std::filesystem::file_time_type::clock::now(), ignored);
    return true;
}

void BuiltProgram::store() const {
    if (came_from_cache_ || !cache_file_) return;
    try {
        std::filesystem::create_directories(cache_file_->parent_path());
        const std::vector<unsigned char> binary = handle_.getInfo<CL_PROGRAM_BINARIES>().at(0);
        if (binary.empty()) return;
        std::string body = log_ + '\0';
        body.append(binary.begin(), binary.end());
        write_file(*cache_file_, cache_header(body) + body);
        drop_least_recently_used(cache_file_->parent_path());
    } catch (const std::exception&) {
        return;  // The next start builds from source again.
    }
}

}  // namespace klens
