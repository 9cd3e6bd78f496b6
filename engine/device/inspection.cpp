#include "device/inspection.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "device/context.hpp"
#include "device/property_table.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

template <typename T>
std::vector<T> as_array(std::string_view bytes) {
    std::vector<T> items(bytes.size() / sizeof(T));
    if (!items.empty()) std::memcpy(items.data(), bytes.data(), items.size() * sizeof(T));
    return items;
}

cl_ulong as_integer(std::string_view bytes) {
    if (bytes.size() == sizeof(cl_ulong)) return as_array<cl_ulong>(bytes)[0];
    return bytes.size() == sizeof(cl_uint) ? as_array<cl_uint>(bytes)[0] : 0;
}

std::string code_name(std::span<const NamedCode> names, cl_ulong code) {
    const auto found = std::ranges::find(names, code, &NamedCode::code);
    return found != names.end() ? std::string(found->name) : fmt::format("{:#x}", code);
}

std::string version_text(cl_ulong version) {
    return fmt::format("{}.{}.{}", CL_VERSION_MAJOR(version), CL_VERSION_MINOR(version),
                       CL_VERSION_PATCH(version));
}

std::vector<std::string> list_items(const PropertyDefinition& definition, std::string_view bytes) {
    std::vector<std::string> items;
    if (definition.type == PropertyType::Flags) {
        for (const NamedCode& flag : definition.names) {
            if ((as_integer(bytes) & flag.code) != 0) items.emplace_back(flag.name);
        }
    } else if (definition.type == PropertyType::EnumList) {
        for (const std::intptr_t code : as_array<std::intptr_t>(bytes)) {
            if (code != 0) items.push_back(code_name(definition.names, code));
        }
    } else if (definition.type == PropertyType::NamedVersions) {
        for (const cl_name_version& entry : as_array<cl_name_version>(bytes)) {
            const std::string_view name(entry.name, strnlen(entry.name, sizeof entry.name));
            items.push_back(fmt::format("{} {}", name, version_text(entry.version)));
        }
    } else {
        for (const std::string_view word :
             split(bytes, bytes.find(';') != std::string_view::npos ? ';' : ' ')) {
            if (!word.empty()) items.emplace_back(word);
        }
    }
    return items;
}

std::string as_lines(const std::vector<std::string>& items) {
    return items.empty() ? "none" : join(items, "\n");
}

Property decode_property(const PropertyDefinition& definition, std::string_view bytes) {
    const std::string name(definition.key.name);
    const std::string text(trim(bytes.substr(0, bytes.find('\0'))));
    const cl_ulong number = as_integer(bytes);
    switch (definition.type) {
        case PropertyType::Text: return {name, text, text};
        case PropertyType::Words: return {name, as_lines(list_items(definition, text)), text};
        case PropertyType::Bool: return {name, number != 0 ? "yes" : "no", number != 0};
        case PropertyType::Count:
            return {name, std::string(trim(fmt::format("{} {}", number, definition.unit))), number};
        case PropertyType::Hex: return {name, fmt::format("{:#x}", number), number};
        case PropertyType::Bytes: return {name, format_bytes(number), number};
        case PropertyType::Version: return {name, version_text(number), number};
        case PropertyType::Enum:
            return {name, code_name(definition.names, number), code_name(definition.names, number)};
        case PropertyType::Sizes: {
            const std::vector<std::size_t> sizes = as_array<std::size_t>(bytes);
            return {name, fmt::format("{}", fmt::join(sizes, " x ")), sizes};
        }
        case PropertyType::Flags:
        case PropertyType::EnumList:
        case PropertyType::NamedVersions: break;
    }
    const std::vector<std::string> items = list_items(definition, bytes);
    return {name, as_lines(items), items};
}

/// 120 for "OpenCL 1.2 ...".
int version_number(std::string_view version) {
    const std::vector<std::string_view> words = split(version, ' ');
    return static_cast<int>(std::lround(100 * parse_number(words.size() > 1 ? words[1] : "").value_or(1.2)));
}

template <typename Query, typename Handle>
Properties read_properties(std::span<const PropertyDefinition> table, Query query, Handle handle,
                           std::string_view version) {
    Properties properties;
    for (const PropertyDefinition& definition : table) {
        const auto key = static_cast<cl_uint>(definition.key.code);
        std::size_t size = 0;
        if (definition.since > version_number(version) || query(handle, key, 0, nullptr, &size) != CL_SUCCESS)
            continue;
        std::string bytes(size, '\0');
        if (size == 0 || query(handle, key, size, bytes.data(), nullptr) == CL_SUCCESS) {
            properties.push_back(decode_property(definition, bytes));
        }
    }
    return properties;
}

Property read_image_formats(const cl::Context& context, const char* access_name, cl_mem_flags access) {
    std::vector<cl::ImageFormat> formats;
    context.getSupportedImageFormats(access, CL_MEM_OBJECT_IMAGE2D, &formats);
    std::vector<std::string> lines;
    Json value = Json::array();
    for (const cl::ImageFormat& format : formats) {
        const std::string order = code_name(channel_order_names(), format.image_channel_order);
        const std::string type = code_name(channel_type_names(), format.image_channel_data_type);
        lines.push_back(fmt::format("{} {}", order, type));
        value.push_back({{"order", order}, {"type", type}});
    }
    return {access_name, as_lines(lines), value};
}

DeviceReport report_device(const Device& device) {
    DeviceReport report{device.index, device.name,
                        read_properties(device_property_table(), clGetDeviceInfo, device.handle(),
                                        device.handle.getInfo<CL_DEVICE_VERSION>())};
    if (!device.has_images) return report;
    try {
        const cl::Context context(device.handle, context_properties(device.platform, {}).data());
        report.image_formats = {read_image_formats(context, "read_only", CL_MEM_READ_ONLY),
                                read_image_formats(context, "write_only", CL_MEM_WRITE_ONLY),
                                read_image_formats(context, "read_write", CL_MEM_READ_WRITE)};
    } catch (const cl::Error& error) {
        report.image_formats = {{"error", describe(error), describe(error)}};
    }
    return report;
}

}  // namespace

std::vector<PlatformReport> inspect(std::span<const Device> devices, bool empty_platforms) {
    std::vector<PlatformReport> reports;
    for (const cl::Platform& platform : list_platforms()) {
        PlatformReport report{read_properties(platform_property_table(), clGetPlatformInfo, platform(),
                                              platform.getInfo<CL_PLATFORM_VERSION>())};
        for (const Device& device : devices) {
            if (device.platform() == platform()) report.devices.push_back(report_device(device));
        }
        if (empty_platforms || !report.devices.empty()) reports.push_back(std::move(report));
    }
    return reports;
}

}  // namespace klens
