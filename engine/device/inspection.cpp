#include "device/inspection.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "device/context.hpp"
#include "device/property_table.hpp"
#include "klens/error.hpp"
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

Json decoded_value(const PropertyDefinition& definition, std::string_view bytes) {
    const cl_ulong number = as_integer(bytes);
    switch (definition.type) {
        case PropertyType::Text:
        case PropertyType::Words: return std::string(trim(bytes.substr(0, bytes.find('\0'))));
        case PropertyType::Bool: return number != 0;
        case PropertyType::Count:
        case PropertyType::Hex:
        case PropertyType::Bytes:
        case PropertyType::Version: return number;
        case PropertyType::Enum: return code_name(definition.names, number);
        case PropertyType::Sizes: return as_array<std::size_t>(bytes);
        case PropertyType::Flags:
        case PropertyType::EnumList:
        case PropertyType::NamedVersions: break;
    }
    return list_items(definition, bytes);
}

/// Throws Json::exception if the value is of another type.
std::string value_text(const PropertyDefinition& definition, const Json& value) {
    switch (definition.type) {
        case PropertyType::Text:
        case PropertyType::Enum: return value.get<std::string>();
        case PropertyType::Words: return as_lines(list_items(definition, value.get<std::string>()));
        case PropertyType::Bool: return value.get<bool>() ? "yes" : "no";
        case PropertyType::Count:
            return std::string(trim(fmt::format("{} {}", value.get<cl_ulong>(), definition.unit)));
        case PropertyType::Hex: return fmt::format("{:#x}", value.get<cl_ulong>());
        case PropertyType::Bytes: return format_bytes(value.get<cl_ulong>());
        case PropertyType::Version: return version_text(value.get<cl_ulong>());
        case PropertyType::Sizes:
            return fmt::format("{}", fmt::join(value.get<std::vector<std::size_t>>(), " x "));
        case PropertyType::Flags:
        case PropertyType::EnumList:
        case PropertyType::NamedVersions: break;
    }
    return as_lines(value.get<std::vector<std::string>>());
}

Property property_of(const PropertyDefinition& definition, const Json& value) {
    return {std::string(definition.key.name), value_text(definition, value), value};
}

/// `formats` is a list of orders and types, or else an error's text.
Property formats_property(const std::string& access, const Json& formats) {
    if (formats.is_string()) return {access, formats.get<std::string>(), formats};
    std::vector<std::string> lines;
    for (const Json& format : formats)
        lines.push_back(format.at("order").get<std::string>() + ' ' + format.at("type").get<std::string>());
    return {access, as_lines(lines), formats};
}

DeviceReport device_from_json(const Json& json) {
    const Json& properties = json.at("properties");
    DeviceReport device{json.at("index").get<int>(), properties.at("CL_DEVICE_NAME").get<std::string>()};
    for (const PropertyDefinition& definition : device_property_table()) {
        const auto value = properties.find(definition.key.name);
        if (value != properties.end()) device.properties.push_back(property_of(definition, *value));
    }
    for (const auto& access : json.at("image_formats").items())
        device.image_formats.push_back(formats_property(access.key(), access.value()));
    return device;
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
            properties.push_back(property_of(definition, decoded_value(definition, bytes)));
        }
    }
    return properties;
}

Property read_image_formats(const cl::Context& context, const char* access_name, cl_mem_flags access) {
    std::vector<cl::ImageFormat> formats;
    context.getSupportedImageFormats(access, CL_MEM_OBJECT_IMAGE2D, &formats);
    Json value = Json::array();
    for (const cl::ImageFormat& format : formats) {
        value.push_back({{"order", code_name(channel_order_names(), format.image_channel_order)},
                         {"type", code_name(channel_type_names(), format.image_channel_data_type)}});
    }
    return formats_property(access_name, value);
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

std::vector<DeviceReport> load_device_reports(const std::filesystem::path& path) {
    const Json json = read_versioned_json(path, devices_format, devices_version, "platforms");
    std::vector<DeviceReport> devices;
    try {
        for (const Json& platform : json.at("platforms")) {
            for (const Json& device : platform.at("devices")) devices.push_back(device_from_json(device));
        }
    } catch (const Json::exception& error) {
        throw Error(fmt::format("{} is not a whole report of 'klens devices --json': {}", path.string(),
                                error.what()));
    }
    if (devices.empty()) throw Error(fmt::format("{} lists no device", path.string()));
    return devices;
}

}  // namespace klens
