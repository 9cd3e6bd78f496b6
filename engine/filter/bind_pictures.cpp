#include <fmt/format.h>

#include <cmath>
#include <set>

#include "filter/launch_context.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

bool names_plane(std::string_view attribute) {
    return is_among(attribute, {"y", "u", "v", "uv", "r", "g", "b", "a"});
}

/// As in PixelFormat::order. Empty for another attribute.
std::string order_named(std::string_view attribute) {
    if (attribute == "gray") return "l";
    if (attribute == "graya") return "la";
    const bool is_order = attribute.size() >= 2 && attribute.size() <= 4 &&
                          attribute.find_first_not_of("rgbax") == std::string_view::npos &&
                          std::ranges::all_of(attribute, [&](char c) {
                              return c == 'x' || std::ranges::count(attribute, c) == 1;
                          });
    return is_order ? std::string(attribute) : "";
}

Plane read_plane(const Attribute& attribute) {
    const bool is_chroma = attribute.name.find_first_of("uv") == 0;
    Plane plane{attribute.name, is_chroma ? Size{2, 2} : Size{1, 1}};
    for (const std::string& option : attribute.arguments) {
        if (is_among(option, {"420", "422", "444"})) {
            if (is_chroma) plane.subsampling = {option == "444" ? 1 : 2, option == "420" ? 2 : 1};
        } else if (is_among(option, {"bt709", "bt2020"})) {
            std::tie(plane.red_share, plane.blue_share) =
                option == "bt709" ? std::pair(0.2126, 0.0722) : std::pair(0.2627, 0.0593);
        } else if (is_among(option, {"limited", "full", "bt601"})) {
            plane.limited = plane.limited || option == "limited";
        } else {
            throw Error(fmt::format(
                "@{} takes 420, 422 or 444; bt601, bt709 or bt2020; and full or limited, not '{}'",
                attribute.name, option));
        }
    }
    return plane;
}

Range read_levels(const Attribute& attribute) {
    const std::vector<std::string>& ends = attribute.arguments;
    const std::optional<double> black = ends.size() == 2 ? parse_number(ends[0]) : 0;
    const std::optional<double> white =
        ends.empty() || ends.size() > 2 ? std::nullopt : parse_number(ends.back());
    if (!black || !white || *black == *white)
        throw Error("write @range(WHITE) or @range(BLACK, WHITE), as in @range(255)");
    return {*black, *white};
}

Range usual_levels(NumberType element) {
    if (element.scalar == Scalar::Float) return {0, 1};
    return {0, element.bytes > 2
                   ? 255
                   : std::exp2(8 * element.bytes - (element.scalar == Scalar::Int ? 1 : 0)) - 1};
}

std::optional<Formula> take_formula(Annotation& annotation, std::string_view name) {
    const std::optional<Attribute> attribute = annotation.take(name);
    return attribute ? std::optional<Formula>(attribute->text) : std::nullopt;
}

/// `format.order` is empty unless it was declared.
void read_array_format(const ArgumentType& type, Annotation& annotation, PixelFormat& format) {
    std::optional<NumberType> entry = type.record.plain();
    // A struct of like numbers, such as {r, g, b}, is a pixel too.
    const std::vector<Member>& members = type.record.members;
    if (!entry && !members.empty() && members.size() * members[0].type.bytes == type.record.bytes &&
        members.size() <= 4)
        entry = NumberType{members[0].type.scalar, static_cast<int>(members.size()), members[0].type.bytes};
    const std::optional<Attribute> stated = annotation.take("type");
    if (stated) entry = number_type(stated->text);
    if (!entry)
        throw Error("say what a channel is stored as, with the likes of @type(uchar) or @type(float)");
    format.planar = annotation.take("planar").has_value();
    if (format.plane) format.order = format.plane->channels == "uv" ? "rg" : "r";
    if (format.order.empty())
        format.order = std::array{"l", "la", "rgb", "rgba"}.at(std::min(entry->components, 4) - 1);
    if (format.order.size() == 3 && entry->components == 3 && (stated || type.record.plain()))
        format.order += 'x';
    const bool packs_bytes = !stated && !format.planar && entry->is_whole_scalar() && entry->bytes == 4 &&
                             format.order.size() == 4;
    format.element = packs_bytes ? NumberType{Scalar::Uint, 1, 1} : entry->component();
    format.range = usual_levels(*format.element);
    format.pitch = take_formula(annotation, "pitch");
    format.stride = take_formula(annotation, "stride");
    format.offset = take_formula(annotation, "offset");
    if (format.pitch && format.stride) throw Error("give @pitch in bytes or @stride in pixels, not both");
}

PixelFormat read_format(const ArgumentOutline& argument, Annotation& annotation) {
    PixelFormat format{.order = ""};
    std::erase_if(annotation.attributes, [&](const Attribute& attribute) {
        const std::string order = order_named(attribute.name);
        if (order.empty() && !names_plane(attribute.name)) return false;
        if (format.plane || !format.order.empty())
            throw Error(fmt::format("@{} is a second order of channels; keep one", attribute.name));
        format.order = order;
        if (order.empty()) format.plane = read_plane(attribute);
        return true;
    });
    if (argument.type.kind != ArgumentType::Kind::Image) read_array_format(argument.type, annotation, format);
    if (format.order.empty()) format.order = "rgba";
    if (const auto levels = annotation.take("range")) {
        format.range = read_levels(*levels);
        // read_imageui() multiplies by this.
        if (argument.usage.as_integers) format.range = {format.range.min / 255, format.range.max / 255};
    }
    return format;
}

}  // namespace

bool declares_format(const Annotation& annotation) {
    return std::ranges::any_of(annotation.attributes, [](const Attribute& attribute) {
        return names_plane(attribute.name) || !order_named(attribute.name).empty() ||
               is_among(attribute.name, {"type", "range"});
    });
}

bool declares_picture(const Annotation& annotation) {
    return annotation.bounds.empty() &&
           (declares_format(annotation) ||
            std::ranges::any_of(annotation.attributes, [](const Attribute& attribute) {
                return is_among(attribute.name,
                                {"input", "output", "inout", "result", "picture", "compact", "planar",
                                 "pitch", "stride", "offset", "size", "previous", "level", "export"});
            }));
}

gets::Picture bind_picture(LaunchContext& launch, const ArgumentOutline& argument, const std::string& name,
                           Annotation& annotation) {
    const ArgumentType& type = argument.type;
    if (type.adapts && declares_format(annotation))
        throw Error("an Input or Output is always RGBA from 0 to 1");
    if (type.kind == ArgumentType::Kind::Image && type.image != ImageKind::Plane &&
        type.image != ImageKind::PlaneArray && type.image != ImageKind::Volume)
        throw Error("a 1-D image cannot hold a picture; give it a table");
    gets::Picture picture{.name = name, .format = read_format(argument, annotation)};
    picture.in_place = annotation.take("inout").has_value();
    picture.is_result = annotation.take("result").has_value();
    picture.is_output = annotation.take("output") || picture.in_place || picture.is_result;
    if (picture.is_output ? !type.may_write : !type.may_read)
        throw Error(fmt::format("a {} cannot be an {}", type.text, picture.is_output ? "output" : "input"));
    if (picture.is_output) {
        picture.compact = annotation.take("compact").has_value();
        picture.exported = annotation.take("export").has_value();
        if (annotation.has("previous")) throw Error("@previous is for an input; it is only there to be read");
        if (const auto size = annotation.take("size")) launch.pass.size = read_shape(*size);
        return picture;
    }
    annotation.take("input");
    picture.level = take_formula(annotation, "level");
    if (const auto previous = annotation.take("previous")) {
        picture.previous = previous->text;
        picture.zeroed = annotation.take("zeroed").has_value();
    }
    if (const auto chosen = annotation.take("picture")) {
        if (!annotation.value.empty())
            throw Error("a file has no default here; drop it, or write @picture(FILE)");
        Parameter parameter{.name = name, .help = annotation.help, .kind = ParameterKind::Picture};
        parameter.default_value =
            parameter.parse(chosen->text, launch.filter.file.value_or("").parent_path());
        picture.parameter = launch.add_parameter(std::move(parameter));
    }
    return picture;
}

}  // namespace klens
