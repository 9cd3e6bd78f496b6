#include "plan/ffmpeg_export.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "filter/binding_notes.hpp"
#include "plan/evaluation.hpp"
#include "plan/variant.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

std::string literal(double number, NumberType type) {
    if (type.scalar != Scalar::Float) return fmt::format("{}", std::llround(number));
    return type.bytes == 8 ? fmt::format("{:#}", number) : fmt::format("{:#}f", static_cast<float>(number));
}

/// Adds the table to `declarations`, and returns its name.
std::string declare_table(const Argument& argument, const std::vector<double>& entries,
                          std::string& declarations) {
    const NumberType type = argument.type.record.plain().value();
    std::vector<std::string> numbers;
    numbers.reserve(entries.size());
    for (const double entry : entries) numbers.push_back(literal(entry, type));
    declarations += fmt::format("constant {} klens_{}[] = {{\n{}}};\n", type.name(), argument.name,
                                wrap(join(numbers), 4, 110));
    return "klens_" + argument.name;
}

std::string number_of(const Argument& argument, const Stage& stage, const Formula::Variables& variables) {
    const Field& field = *argument.number();
    const std::vector<double> numbers = argument_numbers(argument, stage, variables);
    std::vector<std::string> parts;
    for (std::size_t i = 0; i < numbers.size(); ++i) {
        const std::string formula =
            field.parameter || stage.overrides.contains(field.name) ? "" : field.formulas[i].text();
        const bool is_width = is_among(formula, {"input_width", "output_width"});
        parts.push_back(is_width || is_among(formula, {"input_height", "output_height"})
                            ? fmt::format("klens_size.{}", is_width ? 'x' : 'y')
                            : literal(numbers[i], field.type));
    }
    return parts.size() == 1 ? parts[0] : fmt::format("({})({})", field.type.name(), join(parts));
}

/// For an argument that follows the frames: what the wrapping kernel passes, from its value in `stage` on.
std::optional<std::string> counter_of(const Argument& argument, const Stage& stage, double rate) {
    const Field* field = argument.number();
    if (field == nullptr || !field->parameter) return std::nullopt;
    const Counter counter = stage.filter->parameters[*field->parameter].counter;
    if (counter == Counter::None) return std::nullopt;
    return fmt::format("({})(klens_index{}) + {}", field->type.name(),
                       counter == Counter::Seconds ? " / " + literal(rate, {Scalar::Float, 1, 4}) : "",
                       literal(stage.values[*field->parameter][0], field->type));
}

/// What the wrapping kernel passes for an argument.
std::string value_of(const Argument& argument, const Stage& stage, const Formula::Variables& variables,
                     std::string& declarations) {
    const auto refusal = [&](std::string_view what) {
        return Error(fmt::format("'{}' is {}", argument.name, what));
    };
    const Value value = argument.parameter() ? stage.values[*argument.parameter()] : Value();
    if (const auto* picture = argument.as<gets::Picture>()) {
        if (picture->format.element) throw refusal("an array of pixels, and FFmpeg passes images");
        if (!format_phrase(picture->format).empty() || picture->in_place ||
            argument.type.image != ImageKind::Plane)
            throw refusal("not a plain RGBA image, as FFmpeg's are");
        if (value.attachment) throw refusal("a second picture from a file");
        return picture->is_output ? "klens_dst" : "klens_src";
    }
    if (const auto* sampler = argument.as<gets::Sampler>()) {
        if (sampler->mode != SamplerMode{})
            throw refusal("a sampler of another mode; make it a constant in the source");
        return "klens_nearest";
    }
    if (argument.number() != nullptr) return number_of(argument, stage, variables);
    const std::optional<NumberType> entry = argument.type.record.plain();
    if (argument.type.kind == ArgumentType::Kind::Constant && entry && entry->components == 1) {
        if (argument.as<gets::Table>() != nullptr)
            return declare_table(argument, table_entries(argument, variables), declarations);
        if (value.attachment) return declare_table(argument, value.attachment->numbers, declarations);
    }
    throw refusal(argument.as<gets::Numbers>() != nullptr ? "a struct, which FFmpeg cannot supply"
                                                          : "a buffer, which FFmpeg cannot supply");
}

void check_launch(const Variant& variant) {
    const Pass& pass = variant.pass();
    if (pass.coverage == Coverage::Transposed)
        throw Error("it counts rows first, and FFmpeg counts columns first");
    if (pass.coverage != Coverage::Grid) throw Error("it runs in one dimension, and FFmpeg launches two");
    if (pass.has_local_memory || !pass.local.empty())
        throw Error("it depends on its work-groups, whose size FFmpeg leaves to the driver");
    if (!pass.global.empty())
        throw Error("it has a @global of its own, and FFmpeg launches one work-item for each pixel");
    if (std::ranges::count_if(pass.arguments, &Argument::is_output) != 1)
        throw Error("FFmpeg takes exactly one output");
    if (!variant.filter->recipe.setup.options.empty()) throw Error("FFmpeg takes no build options");
}

/// The formulas are worked out for that size and frame.
FfmpegKernel export_at(const Stage& start, Size size, FrameTime frame) {
    const Stage stage = at_frame({start}, frame).front();
    const Evaluation evaluation = evaluate_stage(stage, {size}, Form::Gpu);
    if (stage.filter->remembers()) throw Error("it remembers the last frame, and FFmpeg keeps none for it");
    if (evaluation.passes.size() != 1)
        throw Error(fmt::format("it runs {} passes with these settings, and FFmpeg runs one",
                                evaluation.passes.size()));
    if (evaluation.result.size != size) throw Error("it changes the picture's size");
    Variant variant{.filter = stage.filter, .pass_index = evaluation.passes[0].index};
    check_launch(variant);
    const Formula::Variables variables = launch_variables(
        variant.pass(), stage, evaluation, {{"output_width", size.width}, {"output_height", size.height}});
    variant.fix_values(stage, variables);
    for (const Argument& argument : variant.pass().arguments) {
        if (argument.is_picture()) variant.pictures[argument.name] = {};
    }

    std::string declarations;
    std::vector<std::string> values;
    for (const Argument& argument : variant.pass().arguments) {
        const std::optional<std::string> counter = counter_of(argument, start, frame.rate);
        values.push_back(counter ? *counter : value_of(argument, stage, variables, declarations));
    }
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

FfmpegKernel export_for_ffmpeg(const Stage& stage, double rate) {
    const Stage read = stage.with_filter(with_macro_settings(stage));
    try {
        FfmpegKernel kernel = export_at(read, {1920, 1080}, {0, rate});
        if (kernel.source != export_at(read, {37, 101}, {0, rate}).source)
            throw Error(
                "a formula depends on the picture's size, which is not known yet; compute that in the "
                "kernel");
        if (kernel.source != export_at(read, {1920, 1080}, {101, rate}).source)
            throw Error("a formula depends on the frame or the time; compute that in the kernel");
        return kernel;
    } catch (const Error& error) {
        throw Error(fmt::format("cannot export {} to FFmpeg: {}", stage.filter->name, error.what()));
    }
}

std::string ffmpeg_filter_graph(const FfmpegKernel& kernel, const std::filesystem::path& file) {
    // Once as an option's value, and once more as part of the graph.
    const std::string source = escaped(escaped(file.string(), "\\':"), "\\'[],;");
    // Left to itself, FFmpeg would end in untagged BT.601 4:4:4. An encoder of pictures still gets RGBA.
    return fmt::format(
        "format=rgba,hwupload,program_opencl=source={}:kernel={},hwdownload,format=rgba,"
        "scale=out_color_matrix=bt709:out_range=tv,format=yuv420p|rgba,setparams=colorspace=bt709",
        source, kernel.name);
}

}  // namespace klens
