#include "device/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "support/text.hpp"

namespace klens {

Json to_json(const Properties& properties) {
    Json json = Json::object();
    for (const Property& property : properties) json[property.name] = property.value;
    return json;
}

Json to_json(const DeviceReport& device) {
    return {{"index", device.index}, {"properties", to_json(device.properties)}, {"image_formats", to_json(device.image_formats)}};
}

Json to_json(const std::vector<PlatformReport>& platforms) {
    Json list = Json::array();
    for (const PlatformReport& platform : platforms) {
        Json devices = Json::array();
        for (const DeviceReport& device : platform.devices) devices.push_back(to_json(device));
        list.push_back({{"properties", to_json(platform.properties)}, {"devices", devices}});
    }
    return {{"platforms", list}};
}

std::string to_text(const Properties& properties, int indent) {
    constexpr int value_column = 56;
    std::string text;
    for (const Property& property : properties) {
        std::string_view label = property.name;
        for (const std::string_view line : lines_of(property.text)) {
            text += fmt::format("{:{}}{:{}}{}\n", "", indent, label, value_column - indent, line);
            label = "";
        }
    }
    return text;
}

std::string to_text(const std::vector<PlatformReport>& platforms) {
    std::string text;
    for (const PlatformReport& platform : platforms) {
        text += fmt::format("{}Platform\n{}", text.empty() ? "" : "\n", to_text(platform.properties, 2));
        for (const DeviceReport& device : platform.devices) {
            text += fmt::format("\n  Device {}: {}\n{}", device.index, device.name, to_text(device.properties, 4));
            if (!device.image_formats.empty()) text += "    2D image formats\n" + to_text(device.image_formats, 6);
        }
    }
    return text;
}

std::optional<Property> matching_part(const Property& property, std::string_view search) {
    std::string as_identifier(trim(search));
    std::ranges::replace(as_identifier, ' ', '_');
    if (contains_ignoring_case(property.name, as_identifier)) return property;
    std::vector<std::string> lines;
    for (const std::string_view line : lines_of(property.text)) {
        if (contains_ignoring_case(line, trim(search)) || contains_ignoring_case(line, as_identifier)) lines.emplace_back(line);
    }
    if (lines.empty()) return std::nullopt;
    return Property{property.name, join(lines, "\n"), property.value};
}

std::vector<PropertyPair> pair_up(const Properties& left, const Properties& right) {
    std::vector<PropertyPair> pairs;
    for (const Property& property : left) pairs.push_back({property.name, property.text});
    for (const Property& property : right) {
        auto pair = std::ranges::find(pairs, property.name, &PropertyPair::name);
        if (pair == pairs.end()) pair = pairs.insert(pair, {property.name});
        pair->right = property.text;
    }
    return pairs;
}

std::string format_bytes(std::uint64_t bytes) {
    constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB"};
    auto amount = static_cast<double>(bytes);
    std::size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < units.size(); ++unit) amount /= 1024;
    return fmt::format("{:.4g} {}", amount, units.at(unit));
}

}  // namespace klens
