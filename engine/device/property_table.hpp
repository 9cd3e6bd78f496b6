#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "device/opencl.hpp"

namespace klens {

struct NamedCode {
    cl_ulong code;
    std::string_view name;
};

/// How a property's bytes are read. Integers may have any width.
enum class PropertyType : std::uint8_t {
    Text,
    Words,  ///< Text that is a list, separated by spaces or semicolons.
    Bool,
    Count,
    Hex,
    Bytes,
    Sizes,  ///< An array of size_t.
    Enum,
    Flags,
    EnumList,  ///< An array of intptr_t.
    Version,
    NamedVersions,
};

struct PropertyDefinition {
    NamedCode key;
    int since;  ///< The OpenCL version that brought it, as in 120.
    PropertyType type;
    std::string_view unit;
    std::span<const NamedCode> names;  ///< For Enum, Flags and EnumList.
};

/// Every property that the inspector shows. Those that are handles (the platform, the parent) are left out.
std::span<const PropertyDefinition> platform_property_table();
std::span<const PropertyDefinition> device_property_table();

std::span<const NamedCode> channel_order_names();
std::span<const NamedCode> channel_type_names();

}  // namespace klens
