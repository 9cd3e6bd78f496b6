#include "device/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "support/text.hpp"

namespace klens {
namespace {

/// What people type, and what the headers have for it.
constexpr std::array<std::pair<std::string_view, std::string_view>, 14> header_words{
    {{"memory", "mem"},
     {"size", "width"},
     {"size", "height"},
     {"size", "depth"},
     {"fp16", "half"},
     {"half", "fp16"},
     {"fp64", "double"},
     {"double", "fp64"},
     {"fp32", "single"},
     {"maximum", "max"},
     {"cores", "compute_units"},
     {"workgroup", "work_group"},
     {"texture", "image"},
     {"allocation", "alloc"}}};

bool matches_search(std::string_view text, std::string_view search) {
    const std::string lower = lowercase(search);
    return std::ranges::all_of(words_of(lower, " \t"), [&](std::string_view word) {
        return contains_ignoring_case(text, word) || std::ranges::any_of(header_words, [&](const auto& pair) {
                   return pair.first == word && contains_ignoring_case(text, pair.second);
               });
    });
}

std::string matching_lines(std::string_view text, std::string_view search) {
    std::vector<std::string> lines;
    for (const std::string_view line : lines_of(text)) {
        if (matches_search(line, search)) lines.emplace_back(line);
    }
    return join(lines, "\n");
}

}  // namespace

Json to_json(const Properties& properties) {
    Json json = Json::object();
    for (const Property& property : properties) json[property.name] = property.value;
    return json;
}

Json to_json(const DeviceReport& device) {
    return {{"index", device.index},
            {"properties", to_json(device.properties)},
            {"image_formats", to_json(device.image_formats)}};
}

Json to_json(const std::vector<PlatformReport>& platforms) {
    Json list = Json::array();
    for (const PlatformReport& platform : platforms) {
        Json devices = Json::array();
        for (const DeviceReport& device : platform.devices) devices.push_back(to_json(device));
        list.push_back({{"properties", to_json(platform.properties)}, {"devices", devices}});
    }
    return {{"format", devices_format}, {"version", devices_version}, {"platforms", list}};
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
            text += fmt::format("\n  Device {}: {}\n{}", device.index, device.name,
                                to_text(device.properties, 4));
            if (!device.image_formats.empty())
                text += "    2D image formats\n" + to_text(device.image_formats, 6);
        }
    }
    return text;
}

Properties all_properties(const DeviceReport& device) {
    Properties all = device.properties;
    for (const Property& access : device.image_formats)
        all.push_back({"image formats, " + access.name, access.text, access.value});
    return all;
}

std::vector<PropertyPair> pair_up(const Properties& left, const Properties& right, std::string_view search) {
    std::vector<PropertyPair> pairs;
    for (const Property& property : left) pairs.push_back({property.name, property.text});
    for (const Property& property : right) {
        auto pair = std::ranges::find(pairs, property.name, &PropertyPair::name);
        if (pair == pairs.end()) pair = pairs.insert(pair, {property.name});
        pair->right = property.text;
    }
    for (PropertyPair& pair : pairs) {
        if (matches_search(pair.name, search)) continue;
        const std::string left_lines = matching_lines(pair.left, search);
        const std::string right_lines = matching_lines(pair.right, search);
        if (left_lines.empty() && right_lines.empty()) pair.name.clear();
        // A single value stays, to be compared with the one that matched.
        if (pair.left.find('\n') != std::string::npos) pair.left = left_lines;
        if (pair.right.find('\n') != std::string::npos) pair.right = right_lines;
    }
    std::erase_if(pairs, [](const PropertyPair& pair) { return pair.name.empty(); });
    return pairs;
}

FormatMatrix format_matrix(const DeviceReport& device) {
    FormatMatrix matrix;
    const auto listed = [](std::vector<std::string>& names, const Json& constant) {
        std::string name = constant.get<std::string>();
        if (name.starts_with("CL_")) name.erase(0, 3);
        if (std::ranges::count(names, name) == 0) names.push_back(name);
        return name;
    };
    for (const auto& [access, mark] :
         {std::pair("read_only", 'R'), std::pair("write_only", 'W'), std::pair("read_write", '+')}) {
        const auto formats = std::ranges::find(device.image_formats, access, &Property::name);
        if (formats == device.image_formats.end() || !formats->value.is_array()) continue;
        for (const Json& format : formats->value) {
            std::string& marks = matrix.access[{listed(matrix.orders, format.at("order")),
                                                listed(matrix.types, format.at("type"))}];
            if (!marks.ends_with(mark)) marks += mark;
        }
    }
    return matrix;
}

}  // namespace klens
