#include "plan/ffmpeg_export.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "filter/lexer.hpp"
#include "filter/macros.hpp"
#include "plan/evaluation.hpp"
#include "plan/variant.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

std::string literal(double number, NumberType type) {
    if (type.scalar != Scalar::Float) return fmt::format("{}", std::llround(number));
    return type.bytes == 8 ? fmt::format("{:#}", number) : fmt::format("{:#}f", static_cast<float>(number));
}

std::string literal(const Value& value, NumberType type) {
    std::vector<std::string> parts(type.components);
    for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = literal(value[i], type);
    return parts.size() == 1 ? parts[0] : fmt::format("({})({})", type.name(), join(parts));
}

/// Adds the table to `declarations`, and returns its name.
std::string declare_table(const Argument& argument, const std::vector<float>& entries,
                          std::string& declarations) {
    std::vector<std::string> numbers;
    numbers.reserve(entries.size());
    for (const float entry : entries) numbers.push_back(literal(entry, argument.type));
    declarations += fmt::format("constant {} klens_{}[] = {{\n{}}};\n", argument.type.name(), argument.name,
                                wrap(join(numbers), 4, 110));
    return "klens_" + argument.name;
}

/// What the wrapping kernel passes for an argument.
std::string value_of(const Argument& argument, const Stage& stage, const Evaluation& evaluation,
                     std::string& declarations) {
    const auto refusal = [&](std::string_view what) {
        return Error(fmt::format("'{}' is {}", argument.name, what));
    };
    const Value value = argument.parameter ? stage.values[*argument.parameter] : Value();
    const bool is_global = std::string_view(stage.filter->source)
                               .substr(argument.text.begin, argument.text.end - argument.text.begin)
                               .find("global") != std::string_view::npos;
    if (argument.packed) throw refusal("an array of pixels, and FFmpeg passes images");
    switch (argument.role) {
        case Role::Input:
            if (value.attachment) throw refusal("a second picture from a file");
            return "klens_src";
        case Role::Output: return "klens_dst";
        case Role::Sampler: return "klens_nearest";
        case Role::Width: return "klens_size.x";
        case Role::Height: return "klens_size.y";
        case Role::Size: return fmt::format("convert_{}(klens_size)", argument.type.name());
        case Role::Parameter:
            if (stage.filter->parameters[argument.parameter.value()].counter != Counter::Frames)
                return literal(value, argument.type);
            return fmt::format("({})(klens_index) + {}", argument.type.name(), literal(value, argument.type));
        case Role::Derived: return literal(evaluation.variables.at(argument.name), argument.type);
        case Role::Table:
            return declare_table(argument, table_entries(argument, evaluation.variables), declarations);
        case Role::Attached:
            if (!is_global) return declare_table(argument, value.attachment->numbers, declarations);
            break;
        case Role::Scratch:
        case Role::Local:
        case Role::Buffer: break;
    }
    throw refusal("a buffer, which FFmpeg cannot supply");
}

void check_launch(const Variant& variant) {
    const Pass& pass = variant.pass();
    if (pass.coverage == Coverage::Transposed)
        throw Error("it counts rows first, and FFmpeg counts columns first");
    if (pass.coverage != Coverage::Grid) throw Error("it runs in one dimension, and FFmpeg launches two");
    const Expansion code = expand_macros(tokenize(variant.filter->source));
    for (const Token& token : code.tokens) {
        if (token.begin < pass.text.begin || token.begin >= pass.text.end) continue;
        if (token.is("local") || token.is("__local") || token.is("reqd_work_group_size"))
            throw Error("it depends on its work-groups, whose size FFmpeg leaves to the driver");
    }
}

FfmpegKernel export_at(const Stage& stage, Size size) {
    const Evaluation evaluation = evaluate_stage(stage, {size}, Form::Gpu);
    if (evaluation.passes.size() != 1)
        throw Error(fmt::format("it runs {} passes with these settings, and FFmpeg runs one",
                                evaluation.passes.size()));
    if (evaluation.result.size != size) throw Error("it changes the picture's size");
    Variant variant{.filter = stage.filter, .pass_index = evaluation.passes[0].index};
    variant.fix_values(evaluation.variables);
    for (const Argument& argument : variant.pass().arguments) {
        if (argument.is_image()) variant.image_depths[argument.name] = Depth::U8;
    }
    check_launch(variant);

    std::string declarations;
    std::vector<std::string> values;
    for (const Argument& argument : variant.pass().arguments)
        values.push_back(value_of(argument, stage, evaluation, declarations));
    FfmpegKernel kernel{.name = variant.pass().name + "_ffmpeg", .source = "#define KLENS_FOREIGN_LAUNCH\n"};
    const std::string source = variant.source();
    for (const std::string_view line : lines_of(source)) {
        if (!line.starts_with("#line ")) kernel.source.append(line).push_back('\n');
    }
    kernel.source += fmt::format(R"(// For FFmpeg's program_opencl filter, with the settings baked in.
constant sampler_t klens_nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
{}
kernel void {}(write_only image2d_t klens_dst, unsigned int klens_index, read_only image2d_t klens_src) {{
    const int2 klens_size = get_image_dim(klens_dst);
    if (get_global_id(0) * {} >= klens_size.x || get_global_id(1) * {} >= klens_size.y) return;
    {}({});
}}
)",
                                 declarations, kernel.name, variant.item.width, variant.item.height,
                                 variant.pass().name, join(values));
    return kernel;
}

std::string escaped(std::string_view text, std::string_view special) {
    std::string result;
    for (const char c : text)
        result.append(special.find(c) != std::string_view::npos ? 1 : 0, '\\').push_back(c);
    return result;
}

}  // namespace

FfmpegKernel export_for_ffmpeg(const Stage& stage) {
    try {
        FfmpegKernel kernel = export_at(stage, {1920, 1080});
        if (kernel.source != export_at(stage, {37, 101}).source)
            throw Error(
                "a formula depends on the picture's size, which is not known yet; compute that in the "
                "kernel");
        return kernel;
    } catch (const Error& error) {
        throw Error(fmt::format("cannot export {} to FFmpeg: {}", stage.filter->name, error.what()));
    }
}

std::string ffmpeg_filter_graph(const FfmpegKernel& kernel, const std::filesystem::path& file) {
    // Once as an option's value, and once more as part of the graph.
    const std::string source = escaped(escaped(file.string(), "\\':"), "\\'[],;");
    return fmt::format("format=rgba,hwupload,program_opencl=source={}:kernel={},hwdownload,format=rgba",
                       source, kernel.name);
}

}  // namespace klens
