#include <fmt/format.h>

#include "filter/launch_context.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

constexpr std::array addressing_names{"edge", "border", "repeat", "mirror", "none"};

std::vector<Formula> read_lengths(const Annotation& annotation) {
    if (annotation.bounds.empty() || annotation.bounds.size() > 3)
        throw Error("it needs one to three lengths, as in [256] or [height, width]");
    return {annotation.bounds.begin(), annotation.bounds.end()};
}

std::optional<gets::Attached> bind_attachment(LaunchContext& launch, const ArgumentType& type,
                                              const std::string& name, Annotation& annotation) {
    for (const auto& [word, kind] : {std::pair("matrix", ParameterKind::Matrix),
                                     {"cube", ParameterKind::Cube},
                                     {"file", ParameterKind::Table}}) {
        const std::optional<Attribute> attribute = annotation.take(word);
        if (!attribute) continue;
        Parameter parameter{.name = name, .help = annotation.help, .kind = kind};
        if (kind == ParameterKind::Table)
            parameter.type = type.record.plain().value_or(NumberType{}).component();
        if (kind == ParameterKind::Cube && type.record.plain() != NumberType{})
            throw Error("@cube is for a float*; for an image3d_t, write @file(NAME.cube)");
        if (parameter.names_file() && !annotation.value.empty())
            throw Error(fmt::format("a file has no default here; drop it, or write @{}(FILE)", word));
        parameter.default_value = parameter.parse(parameter.names_file() ? attribute->text : annotation.value,
                                                  launch.filter.file.value_or("").parent_path());
        return gets::Attached{launch.add_parameter(std::move(parameter))};
    }
    return std::nullopt;
}

}  // namespace

std::string SamplerMode::text() const {
    return fmt::format("{}, {}, {}", linear ? "linear" : "nearest", normalized ? "normalized" : "pixels",
                       addressing_names.at(static_cast<std::size_t>(addressing)));
}

SamplerMode bind_sampler(Annotation& annotation) {
    SamplerMode mode;
    for (const std::string& word : annotation.take("sampler").value_or(Attribute{}).arguments) {
        const auto* const addressing = std::ranges::find(addressing_names, word);
        if (addressing != addressing_names.end()) {
            mode.addressing = static_cast<SamplerMode::Addressing>(addressing - addressing_names.begin());
        } else if (!is_among(word, {"nearest", "linear", "pixels", "normalized"})) {
            throw Error(
                fmt::format("@sampler takes nearest or linear; pixels or normalized; and edge, border, "
                            "repeat, mirror or none, not '{}'",
                            word));
        }
        mode.linear = mode.linear || word == "linear";
        mode.normalized = mode.normalized || word == "normalized";
    }
    if (!mode.normalized && (mode.addressing == SamplerMode::Addressing::Repeat ||
                             mode.addressing == SamplerMode::Addressing::Mirror))
        throw Error("OpenCL repeats and mirrors only normalized coordinates; add that word");
    return mode;
}

bool declares_memory(const Annotation& annotation) {
    return !annotation.bounds.empty() || annotation.has("matrix") || annotation.has("cube") ||
           annotation.has("file") || annotation.has("null");
}

void bind_memory(LaunchContext& launch, const ArgumentOutline& outline, const std::string& name,
                 Annotation& annotation, Argument& argument) {
    const ArgumentType& type = outline.type;
    const bool is_image = type.kind == ArgumentType::Kind::Image;
    if (type.kind == ArgumentType::Kind::Local) {
        argument.binding = gets::Local{read_lengths(annotation)};
        return;
    }
    if (annotation.take("null")) {
        if (is_image) throw Error("an image cannot be null; [1] = 0 gives it one pixel");
        argument.binding = gets::Null{};
        return;
    }
    if (const auto stated = annotation.take("type")) {
        const std::optional<NumberType> entry = number_type(stated->text);
        if (!entry || is_image) throw Error("@type takes the likes of uchar or float4, for a pointer");
        argument.type.record = Record(*entry);
    }
    if (is_image) argument.type.record = Record({Scalar::Float, 4, 4});
    if (const auto attached = bind_attachment(launch, argument.type, name, annotation)) {
        argument.binding = *attached;
    } else if (!annotation.formula.empty()) {
        argument.binding = gets::Table{read_lengths(annotation), Formula(annotation.formula)};
    } else {
        gets::Buffer buffer{name, read_lengths(annotation), annotation.take("zeroed").has_value()};
        if (!buffer.zeroed && type.kind == ArgumentType::Kind::Constant)
            throw Error("a table needs its length and the formula for entry i, as in [16] = exp(-i)");
        if (outline.usage.written && !argument.type.record.members.empty())
            buffer.shown = gets::Buffer::Shown::IfSmall;
        if (annotation.take("output")) buffer.shown = gets::Buffer::Shown::Always;
        argument.binding = std::move(buffer);
    }
    const auto* buffer = argument.as<gets::Buffer>();
    if (argument.type.record.members.empty() &&
        (buffer == nullptr || buffer->shown != gets::Buffer::Shown::Never))
        throw Error(
            "its entries hold more than numbers, or over 4096 of them; treat them as numbers with the likes "
            "of @type(float)");
    if (buffer == nullptr && (outline.usage.written || !type.may_read))
        throw Error(
            "the kernel writes to it, and a table is only for reading; declare a buffer, as in [256] "
            "@zeroed");
}

}  // namespace klens
