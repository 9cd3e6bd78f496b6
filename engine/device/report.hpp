#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/json.hpp"
#include "support/text.hpp"

// What the inspector found, as plain data, and the ways to show it.
namespace klens {

struct Property {
    std::string name;  ///< As in the OpenCL headers.
    std::string text;  ///< For people: sizes in units, and a line for each item of a list.
    Json value;        ///< For programs: sizes in bytes, bit fields as arrays of names.
};
using Properties = std::vector<Property>;

struct DeviceReport {
    int index = 0;
    std::string name;
    Properties properties;
    Properties image_formats;  ///< The 2D formats, by access: read_only, write_only and read_write.
};

struct PlatformReport {
    Properties properties;
    std::vector<DeviceReport> devices;
};

inline constexpr std::string_view devices_format = "klens-devices";
inline constexpr int devices_version = 1;

Json to_json(const Properties& properties);
Json to_json(const DeviceReport& device);
Json to_json(const std::vector<PlatformReport>& platforms);

/// Two columns, each line indented by `indent`.
std::string to_text(const Properties& properties, int indent);
std::string to_text(const std::vector<PlatformReport>& platforms);

/// The device's properties, followed by its image formats.
Properties all_properties(const DeviceReport& device);

/// One line of a comparison of two lists of properties. A side that lacks the property is empty.
struct PropertyPair {
    std::string name;
    std::string left;
    std::string right;

    [[nodiscard]] bool differs() const { return left != right; }
};
/// Which accesses each 2D image format allows.
struct FormatMatrix {
    std::vector<std::string> orders;  ///< These two are without "CL_", in the driver's order.
    std::vector<std::string> types;
    /// By order and type: "R" to read, "W" to write, "RW" for either, and "RW+" for both in one kernel.
    std::map<std::pair<std::string, std::string>, std::string> access;
};

FormatMatrix format_matrix(const DeviceReport& device);

/// Only what matches `search`: whole properties by their names, or else the lines of their values. Its words
/// may come in any order, and the likes of "memory" and "fp16" also find the headers' "MEM" and "HALF".
std::vector<PropertyPair> pair_up(const Properties& left, const Properties& right, std::string_view search);

}  // namespace klens
