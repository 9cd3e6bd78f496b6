#include "filter/binding_notes.hpp"

#include <fmt/format.h>

#include "support/text.hpp"

namespace klens {
namespace {

std::string formulas_text(const std::vector<Formula>& formulas, std::string_view separator) {
    std::vector<std::string> texts;
    texts.reserve(formulas.size());
    for (const Formula& formula : formulas) texts.push_back(formula.text());
    return join(texts, separator);
}

std::string picture_phrase(const Filter& filter, const gets::Picture& picture) {
    const bool was_written = std::ranges::any_of(filter.passes, [&](const Pass& pass) {
        return std::ranges::any_of(pass.arguments, [&](const Argument& a) {
            return a.is_output() && a.as<gets::Picture>()->name == picture.name;
        });
    });
    const std::string input =
        was_written ? fmt::format("the earlier '{}'", picture.name) : "the filter's input";
    std::string role = picture.parameter ? "a picture of your choice, at first the original" : input;
    if (picture.previous)
        role = picture.previous->empty() ? "the last frame's result"
                                         : fmt::format("the last frame's '{}'", *picture.previous);
    if (picture.is_output) role = picture.is_result ? "the result" : "an output";
    if (picture.in_place) role += " that starts as " + input;
    const std::string format = format_phrase(picture.format);
    return fmt::format("is {}, as {}", role, format.empty() ? "RGBA" : format);
}

std::vector<BindingChoice> picture_choices(const ArgumentOutline& argument) {
    const bool is_image = argument.type.kind == ArgumentType::Kind::Image;
    const NumberType entry = argument.type.record.plain().value_or(NumberType{Scalar::Float, 4});
    const std::string direction = !argument.type.may_read || argument.usage.written ? "@output" : "@input";
    std::vector<BindingChoice> choices;
    const auto offer = [&](std::string_view format, std::string_view meaning) {
        choices.push_back({fmt::format("{} {}", direction, format), fmt::format("a picture, {}", meaning)});
    };
    if (entry.components == 1 || is_image) offer("@gray", "gray");
    if (entry.components != 2)
        offer(entry.components == 3 ? "@rgb" : "@rgba", entry.components == 3 ? "RGB" : "RGBA");
    if (entry.components == 2) offer("@graya", "gray and alpha");
    if (entry.components == 1 || entry.components == 4) offer("@bgra", "BGRA");
    if (entry.components == 1 || entry.components == 4) offer("@argb", "ARGB");
    if (entry.components == 1 || entry.components == 3) offer("@bgr", "BGR");
    if (entry.components == 1) offer("@rgb", "RGB");
    if (entry.components == 1) offer("@rgb @planar", "in three planes");
    if (entry.scalar == Scalar::Float)
        offer(entry.components == 1 ? "@gray @range(255)" : "@range(255)", "from 0 to 255");
    if (entry.components == 1 || is_image) offer("@y", "its Y plane");
    if (entry.components <= 2 || is_image) offer("@uv", "its U and V, as in NV12");
    return choices;
}

void offer_earlier_outputs(const Filter& filter, std::vector<BindingChoice>& choices) {
    for (const Pass& pass : filter.passes) {
        for (const Argument& output : pass.arguments) {
            if (output.is_output())
                choices.push_back({fmt::format("@as({})", output.as<gets::Picture>()->name),
                                   "what " + pass.name + " wrote"});
        }
    }
}

}  // namespace

std::string_view provenance_name(Provenance source) {
    return std::array{"missing", "guessed", "inferred", "declared"}.at(static_cast<std::size_t>(source));
}

std::string format_phrase(const PixelFormat& format) {
    std::string letters = format.plane ? format.plane->channels : format.order;
    std::ranges::transform(letters, letters.begin(),
                           [](char c) { return static_cast<char>(std::toupper(c)); });
    if (letters.starts_with('L')) letters = letters == "L" ? "gray" : "gray and alpha";
    if (format.plane) letters = fmt::format("the {} plane", letters);
    const bool is_scaled = format.range.min != 0 || format.range.max != 1;
    if (!format.element && !is_scaled) return letters == "RGBA" ? "" : letters;
    return fmt::format("{}{} from {} to {}{}", letters, format.element ? ' ' + format.element->name() : "",
                       format.range.min, format.range.max, format.planar ? ", in planes" : "");
}

std::string field_phrase(const Filter& filter, const Field& field) {
    if (!field.parameter)
        return fmt::format(fmt::runtime(field.formulas.size() == 1 ? "is {}" : "is ({})"),
                           formulas_text(field.formulas, ", "));
    const Parameter& parameter = filter.parameters[*field.parameter];
    if (parameter.counter != Counter::None)
        return parameter.counter == Counter::Frames ? "counts a video's frames"
                                                    : "is a video's time in seconds";
    if (parameter.undeclared) return "is 1, since it has no default";
    return fmt::format("is a setting that starts at {}", parameter.format(parameter.default_value));
}

std::string binding_phrase(const Filter& filter, const Argument& argument) {
    if (const auto* picture = argument.as<gets::Picture>()) return picture_phrase(filter, *picture);
    if (const std::optional<std::string> name = argument.previous())
        return fmt::format("is the last frame's '{}'", *name);
    if (const auto* table = argument.as<gets::Table>())
        return fmt::format("is a table of {}, from {}", formulas_text(table->lengths, " by "),
                           table->entry.text());
    if (const auto* attached = argument.as<gets::Attached>())
        return filter.parameters[attached->parameter].names_file() ? "is a table from a file"
                                                                   : "is a matrix that you set";
    if (const auto* buffer = argument.as<gets::Buffer>())
        return fmt::format("is a buffer of {}{}", formulas_text(buffer->lengths, " by "),
                           buffer->zeroed ? ", zeroed" : "");
    if (const auto* local = argument.as<gets::Local>())
        return "is local memory of " + formulas_text(local->lengths, " by ");
    if (const auto* sampler = argument.as<gets::Sampler>()) return "is a sampler: " + sampler->mode.text();
    return "is a null pointer";
}

std::vector<BindingChoice> choices_for_argument(const LaunchContext& launch,
                                                const ArgumentOutline& argument) {
    using enum ArgumentType::Kind;
    const ArgumentType& type = argument.type;
    if (type.kind == Sampler)
        return {{"@sampler(nearest, pixels, edge)", "the nearest pixel"},
                {"@sampler(linear, pixels, edge)", "interpolated"},
                {"@sampler(nearest, pixels, border)", "transparent outside"},
                {"@sampler(linear, normalized, edge)", "interpolated, from 0 to 1"},
                {"@sampler(linear, normalized, repeat)", "repeated"},
                {"@sampler(linear, normalized, mirror)", "mirrored"}};
    if (type.kind == Local)
        return {{"[256]", "that many entries, as its host would give"},
                {"[18 * 18]", "a tile with a margin"},
                {"[4096]", "ample room"}};
    std::vector<BindingChoice> choices;
    const bool writes = argument.usage.written || !type.may_read;
    const bool is_flat = type.kind == Image && type.image == ImageKind::Plane;
    if (type.kind != Image && !argument.usage.read && !writes)
        choices.push_back({"@null", "nothing, since it is not used"});
    if (writes && !type.adapts)
        choices.push_back({type.kind == Image ? "[16, 16] @zeroed @output" : "[256] @zeroed @output",
                           "an output of that many entries"});
    if (!writes && !type.adapts) {
        choices.push_back({"@file", fmt::format("a table from the .npy or text file that you set as {}=FILE",
                                                argument.name)});
        choices.push_back({"(1 2 1; 2 4 2; 1 2 1) @matrix", "numbers that you set"});
        const bool is_whole =
            !type.record.members.empty() && type.record.members[0].type.scalar != Scalar::Float;
        choices.push_back(
            {is_whole ? "[256] = i" : "[256] = i / 255", "a table of that length, from a formula"});
    }
    if (type.kind == Global)
        choices.push_back({"[input_width * input_height] @zeroed", "a buffer between launches"});
    if (type.kind == Image && type.image != ImageKind::Plane && type.image != ImageKind::PlaneArray &&
        type.image != ImageKind::Volume)
        return choices;

    std::vector<BindingChoice> pictures = type.adapts || (type.kind != Image && !type.record.plain())
                                              ? std::vector<BindingChoice>()
                                              : picture_choices(argument);
    if (is_flat && !writes)
        pictures.insert(pictures.begin(),
                        {{"@input", "the filter's input"}, {"@picture", "a picture of your choice"}});
    if (!writes) offer_earlier_outputs(launch.filter, pictures);
    choices.insert(is_flat || argument.usage.by_place ? choices.begin() : choices.end(), pictures.begin(),
                   pictures.end());
    return choices;
}

std::vector<BindingChoice> choices_for_number(const LaunchContext& launch, NumberType type) {
    std::vector<BindingChoice> choices{{"1", "a setting that starts at 1"},
                                       {"0", "a setting that starts at 0"}};
    for (const std::string_view side : {"input", "output"}) {
        if (type.components == 2)
            choices.push_back(
                {fmt::format("= ({0}_width, {0}_height)", side), fmt::format("the {}'s size", side)});
        if (type.components != 1) continue;
        for (const std::string_view axis : {"width", "height"})
            choices.push_back({fmt::format("= {}_{}", side, axis), fmt::format("the {}'s {}", side, axis)});
    }
    if (type.components != 1) return choices;
    for (const Argument& array : launch.pass.arguments) {
        if (!array.is_picture() || !array.as<gets::Picture>()->format.element) continue;
        choices.push_back({fmt::format("= {}.pitch", array.name), "its row, in bytes"});
        choices.push_back({fmt::format("= {}.stride", array.name), "its row, in pixels"});
    }
    choices.push_back({"0 @frames", "a video's frame"});
    return choices;
}

std::vector<BindingChoice> choices_for_launch() {
    return {{"@size(input_width, input_height)", "a result of the input's size"},
            {"@size(input_height, input_width)", "turned"},
            {"@size(input_width / 2, input_height / 2)", "half the size"},
            {"@size(2 * input_width, 2 * input_height)", "twice the size"},
            {"@global(output_width, output_height)", "a work-item for each pixel"},
            {"@global(output_height, output_width)", "rows first"},
            {"@global(output_width * output_height)", "in one dimension"},
            {"@global(output_height)", "one for each row"},
            {"@local(16, 16)", "work-groups of that shape"},
            {"@local(8, 8)", "smaller ones"},
            {"@local(64)", "in one dimension"}};
}

Bind bind_for(const Filter& filter, const BindingNote& note, const std::string& declaration) {
    const bool is_alone = std::ranges::all_of(filter.notes, [&](const BindingNote& other) {
        return other.launch == note.launch || other.name != note.name;
    });
    const bool is_repeated = std::ranges::count(filter.recipe.launches, note.kernel) > 1;
    return {is_alone      ? ""
            : is_repeated ? std::to_string(note.launch + 1)
                          : note.kernel,
            note.name, declaration};
}

bool applies_to(const Bind& bind, const Filter& filter) {
    return std::ranges::count(filter.recipe.setup.defines, bind.argument, &Define::name) != 0 ||
           std::ranges::any_of(filter.notes, [&](const BindingNote& note) {
               const bool in_launch = bind.launch.empty() || bind.launch == note.kernel ||
                                      bind.launch == std::to_string(note.launch + 1);
               return in_launch && !note.is_macro() &&
                      (note.name == bind.argument || note.name.starts_with(bind.argument + '.') ||
                       note.name.starts_with(bind.argument + '['));
           });
}

std::string guess_text(const Filter& filter, const BindingNote& note) {
    return fmt::format(
        "{}: guessed that {} {}. If so, settle it with {}", filter.file.value().filename().string(),
        note.name.empty() ? note.kernel : '\'' + note.name + '\'', note.gets,
        note.is_macro() ? fmt::format("-D {}=0", note.name)
                        : "--bind " + shell_word(bind_for(filter, note, note.declaration).text()));
}

std::string missing_bindings_text(const Filter& filter) {
    constexpr std::size_t most_shown = 5;
    std::vector<std::string> lines;
    for (const BindingNote& note : filter.notes) {
        if (note.source != Provenance::Missing) continue;
        lines.push_back(fmt::format("{}: argument '{}' is a {}; say what it holds, as with", note.place,
                                    note.name, note.type));
        for (const BindingChoice& choice :
             std::span(note.choices).first(std::min(note.choices.size(), most_shown)))
            lines.push_back(fmt::format("  --bind {:<44} {}",
                                        shell_word(bind_for(filter, note, choice.declaration).text()),
                                        choice.meaning));
    }
    if (!lines.empty())
        lines.emplace_back(
            "The same can follow the argument in a //: comment, or go in a launch file, which 'klens import' "
            "starts.");
    return join(lines, "\n");
}

}  // namespace klens
