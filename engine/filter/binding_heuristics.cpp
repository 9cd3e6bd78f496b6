#include "filter/binding_heuristics.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/text.hpp"

namespace klens {
namespace {

using enum Provenance;
using TypeKind = ArgumentType::Kind;

bool is_named_as_output(std::string_view name) {
    return has_part(name, {"out", "dst", "dest", "result"});
}

bool is_named_as_picture(std::string_view name) {
    return lowercase(name).starts_with("in") || lowercase(name).ends_with("in") || is_named_as_output(name) ||
           has_part(name, {"input", "src", "source", "image", "img", "pixel"});
}

bool is_named_as_table(std::string_view name) {
    return has_part(name, {"kern", "weight", "coef", "matrix", "lut", "table", "hist", "palette"});
}

bool is_image_2d(const ArgumentType& type) {
    return type.kind == TypeKind::Image && type.image == ImageKind::Plane;
}

bool holds_whole_pixels(const ArgumentType& type) {
    const std::optional<NumberType> entry = type.record.plain();
    return type.kind == TypeKind::Global && entry && is_among(entry->name(), {"uchar4", "float4", "uint"});
}

/// Whether the kernel picks its entries by data, or its name says that it is a table and another picture is
/// there.
bool is_used_as_table(const KernelOutline& kernel, const ArgumentOutline& array) {
    const auto is_other_picture = [&](const ArgumentOutline& other) {
        return &other != &array && (is_image_2d(other.type) ||
                                    (other.usage.by_place && other.usage.written == array.usage.written));
    };
    const bool has_other = std::ranges::any_of(kernel.arguments, is_other_picture);
    if (is_named_as_table(array.name) && has_other && !is_named_as_picture(array.name)) return true;
    const bool knows_places = std::ranges::any_of(
        kernel.arguments, [](const ArgumentOutline& other) { return other.usage.by_place; });
    if (array.usage.by_place || !knows_places || (!array.usage.read && !array.usage.written)) return false;
    return is_named_as_table(array.name) ||
           (array.usage.written ? !array.usage.indexed || array.usage.read || !is_named_as_picture(array.name)
                                : has_other && !is_named_as_picture(array.name));
}

bool looks_like_picture(const LaunchContext& launch, const ArgumentOutline& array) {
    const std::optional<NumberType> entry = array.type.record.plain();
    if (array.type.kind != TypeKind::Global || !entry || entry->components > 4 ||
        is_used_as_table(launch.kernel, array))
        return false;
    if (holds_whole_pixels(array.type)) return true;
    if (is_named_as_table(array.name) || has_part(array.name, {"mask", "sum", "temp", "tmp"})) return false;
    if (entry->name() == "int" && unpacks_bytes(launch.code.own)) return true;
    const auto others = std::ranges::count_if(launch.kernel.arguments, [](const ArgumentOutline& other) {
        return holds_whole_pixels(other.type) || is_image_2d(other.type);
    });
    if (others >= 2) return false;
    return entry->name() == "uchar" || (entry->name() == "float" && is_named_as_picture(array.name)) ||
           (array.usage.by_place && (others == 0 || is_named_as_picture(array.name)));
}

std::string guessed_order(const LaunchContext& launch, const ArgumentOutline& array) {
    // What a user has just said of one picture is likely to hold for its like.
    for (const ArgumentOutline& other : launch.kernel.arguments) {
        Annotation said = annotation_of(launch, other);
        if (!launch.binds.contains(other.name) || other.type.record != array.type.record ||
            !declares_picture(said) || !declares_format(said))
            continue;
        std::erase_if(said.attributes, [](const Attribute& a) {
            return a.name != "planar" && !declares_format({.attributes = {a}});
        });
        std::vector<std::string> words;
        for (const Attribute& a : said.attributes)
            words.push_back(a.text.empty() ? '@' + a.name : fmt::format("@{}({})", a.name, a.text));
        return join(words, " ");
    }
    const NumberType entry = array.type.record.plain().value_or(NumberType{});
    if (holds_whole_pixels(array.type) || (entry.name() == "int" && unpacks_bytes(launch.code.own)))
        return "@rgba";
    const int channels =
        entry.components > 1 ? entry.components : channels_of(launch.kernel, launch.code.own, array.name);
    return std::array{"@gray", "@graya", "@rgb", "@rgba"}.at(std::min(channels, 4) - 1);
}

bool seems_written(const ArgumentOutline& argument) {
    if (argument.type.kind == TypeKind::Image && !argument.type.may_read) return true;
    return argument.type.may_write &&
           (argument.usage.written || (is_named_as_output(argument.name) && !argument.usage.read));
}

bool has_picture(std::span<const Pass> passes, std::string_view name, bool output) {
    return std::ranges::any_of(passes, [&](const Pass& pass) {
        return std::ranges::any_of(pass.arguments, [&](const Argument& argument) {
            const auto* picture = argument.as<gets::Picture>();
            return picture != nullptr && picture->name == name && picture->is_output == output;
        });
    });
}

/// Whether it is the @previous of what some kernel of the file declares as a buffer.
bool names_buffer(const LaunchContext& launch, Annotation declared) {
    const std::optional<Attribute> previous = declared.take("previous");
    if (!previous) return false;
    const auto is_that = [&](const ArgumentOutline& other) {
        return other.name == previous->text && declares_memory(annotation_of(launch, other));
    };
    const auto is_bound_so = [&](const Bind& bind) {
        return bind.argument == previous->text && declares_memory(parse_annotation(bind.declaration));
    };
    return std::ranges::any_of(launch.filter.recipe.setup.binds, is_bound_so) ||
           std::ranges::any_of(launch.filter.outline().kernels, [&](const KernelOutline& kernel) {
               return std::ranges::any_of(kernel.arguments, is_that);
           });
}

void propose_for_input(const LaunchContext& launch, const std::string& name, const Annotation& declared,
                       Proposal& proposal) {
    const std::vector<Pass>& earlier = launch.filter.passes;
    // In a loop, an input may be written by a later turn.
    if (has_picture(earlier, name, true) || has_picture(earlier, name, false) || launch.is_in_loop()) return;
    const auto reads_input = [](const Argument& other) {
        return other.is_input() && !other.parameter() && !other.previous() &&
               !other.as<gets::Picture>()->format.plane;
    };
    const bool is_further = std::ranges::any_of(launch.pass.arguments, reads_input) ||
                            std::ranges::any_of(earlier, [&](const Pass& pass) {
                                return std::ranges::any_of(pass.arguments, reads_input);
                            });
    const bool is_plane = std::ranges::any_of(
        declared.attributes, [](const Attribute& a) { return a.name.size() == 1 || a.name == "uv"; });
    if (is_plane ||
        (!is_further && std::ranges::none_of(earlier, &Pass::result) && !has_part(name, {"prev"})))
        return;
    proposal.add(is_further && launch.is_only ? "@picture" : "@input", Guessed);
}

void propose_for_output(const LaunchContext& launch, const ArgumentOutline& argument, Proposal& proposal) {
    const bool is_array = argument.type.kind != TypeKind::Image;
    const bool starts_as_input =
        is_array ? count_pictures(launch, false) == 0 && (launch.is_only || argument.usage.read)
                 : argument.type.may_read && argument.usage.read;
    const bool reads_unwritten = argument.usage.read && !starts_as_input;
    const bool is_proved = argument.usage.written || !argument.type.may_read;
    proposal.add(starts_as_input ? "@inout" : "@output", is_proved && !reads_unwritten ? Inferred : Guessed);
}

/// The picture that a pitch or an offset follows; null if there is none.
const Argument* array_before(const LaunchContext& launch, std::size_t back) {
    const std::vector<Argument>& before = launch.pass.arguments;
    if (before.size() < back) return nullptr;
    const Argument& array = before[before.size() - back];
    return array.is_picture() && array.as<gets::Picture>()->format.element ? &array : nullptr;
}

/// OpenCV's way: a pointer to bytes, then NAME_step and NAME_offset.
std::string array_fact(const LaunchContext& launch, std::string_view name) {
    const auto is_step = [](std::string_view word) {
        return word.size() > 4 && (lowercase(word).ends_with("step") || has_part(word, {"linesize"}));
    };
    const Argument* array = array_before(launch, 1);
    if (array != nullptr && is_step(name) && array->type.record.bytes == 1) return array->name + ".pitch";
    if (array != nullptr && measure_named(name, 1) == Measure::Pitch) return array->name + ".stride";
    array = array_before(launch, 2);
    if (array != nullptr && lowercase(name).ends_with("offset") &&
        is_step(launch.pass.arguments.back().name) && array->type.record.bytes == 1)
        return array->name + ".offset";
    return "";
}

/// What comes before "width" or "height" in the formula for a number of that name. In a pyramid, the pictures
/// differ.
std::string measured_side(const LaunchContext& launch, std::string_view name) {
    if (!launch.is_in_pyramid())
        return is_named_as_output(name) && !launch.is_sized_in_source ? "output_" : "input_";
    std::string side = "output_";
    for (std::size_t i = launch.kernel.arguments.size(); i-- > 0;) {
        const ArgumentOutline& picture = launch.kernel.arguments[i];
        if (!holds_picture(launch, i, annotation_of(launch, picture))) continue;
        if (name.starts_with(picture.name + '_')) return picture.name + '.';
        if (!is_output(launch, i) && (name.starts_with("in") || has_part(name, {"src", "source"})))
            side = picture.name + '.';
    }
    return side;
}

/// The formula for an integer whose name asks for a picture's size or the like; or nothing.
std::string measure_formula(const LaunchContext& launch, std::string_view name, int components) {
    const std::vector<ArgumentOutline>& arguments = launch.kernel.arguments;
    const std::string side = measured_side(launch, name);
    const bool names_picture = side.ends_with('.') && name.starts_with(side.substr(0, side.size() - 1) + '_');
    const Measure measure = measure_named(name.substr(names_picture ? side.size() : 0), components);
    // Beside `width`, a `w` is something else.
    const auto spells_it_out = [&](const ArgumentOutline& other) {
        return other.name.size() > 2 && other.name.find('_') == std::string::npos &&
               !has_part(other.name, {"src", "dst", "in", "out"}) &&
               measure_named(other.name, components) == measure;
    };
    if (name.size() <= 2 && measure != Measure::Channels && measure != Measure::Area &&
        std::ranges::any_of(arguments, spells_it_out))
        return "";
    const auto is_array = [](const ArgumentOutline& other) { return other.type.kind == TypeKind::Global; };
    const bool has_arrays = std::ranges::any_of(arguments, is_array);
    switch (measure) {
        case Measure::Width:
        case Measure::Pitch: return side + "width";
        case Measure::Height: return side + "height";
        case Measure::Size: return fmt::format("({0}width, {0}height)", side);
        // To a kernel over images, or in two dimensions, a size is more likely that of a window.
        case Measure::Area:
            if (!has_arrays || coverage_of(launch.code) != Coverage::Pixels) return "";
            return fmt::format("{0}width * {0}height", launch.is_in_pyramid() ? side : "input_");
        case Measure::Channels:
        case Measure::None: break;
    }
    if (measure == Measure::None || !has_arrays) return "";
    std::string formula = "1";
    for (std::size_t i = arguments.size(); i-- > 0;) {
        const Annotation declared = annotation_of(launch, arguments[i]);
        if (!is_array(arguments[i]) || !holds_picture(launch, i, declared)) continue;
        if (declares_format(declared)) return arguments[i].name + ".channels";
        if (formula == "1" || guessed_order(launch, arguments[i]) != "@gray")
            formula = arguments[i].name + ".channels";
    }
    return formula;
}

}  // namespace

Annotation annotation_of(const LaunchContext& launch, const ArgumentOutline& argument) {
    return parse_annotation(launch.declaration_of(argument).text);
}

bool is_output(const LaunchContext& launch, std::size_t index) {
    const std::vector<ArgumentOutline>& arguments = launch.kernel.arguments;
    const ArgumentOutline& argument = arguments[index];
    const Annotation declared = annotation_of(launch, argument);
    if (declared.has("input") || declared.has("picture") || declared.has("previous")) return false;
    if (declared.has("output") || declared.has("inout") || declared.has("result")) return true;
    if (!seems_written(argument)) return false;
    // An input that is used as working memory.
    const auto is_plainer = [&](const ArgumentOutline& other) {
        return &other != &argument && seems_written(other) && is_named_as_output(other.name) &&
               other.usage.by_place;
    };
    return !argument.usage.read || !launch.is_last || is_named_as_output(argument.name) ||
           std::ranges::none_of(arguments, is_plainer);
}

std::size_t count_pictures(const LaunchContext& launch, bool outputs) {
    std::size_t count = 0;
    for (std::size_t i = 0; i < launch.kernel.arguments.size(); ++i) {
        const Annotation declared = annotation_of(launch, launch.kernel.arguments[i]);
        if (holds_picture(launch, i, declared) && is_output(launch, i) == outputs &&
            !declared.has("previous"))
            ++count;
    }
    return count;
}

void Proposal::add(std::string_view more, Provenance how) {
    declaration.append(declaration.empty() || more.empty() ? "" : " ").append(more);
    source = std::min(source, how);
}

Proposal propose_number(const LaunchContext& launch, std::size_t argument, const Member& member) {
    const std::string whole = launch.kernel.arguments[argument].name + member.path;
    const std::string_view name = std::string_view(whole).substr(whole.rfind('.') + 1);
    const bool is_whole = member.type.scalar != Scalar::Float;
    if (member.type.components == 1 &&
        std::ranges::count(launch.filter.loop_variables(launch.filter.passes.size()), whole) != 0)
        return {"= " + whole, Inferred};
    if ((name == "width" || name == "height") && member.type.components == 1) {
        if (launch.is_in_pyramid()) return {fmt::format("= output_{}", name), Guessed};
        const bool is_clear = member.path.empty() && is_whole && !loops_over_half(launch.code.all, name) &&
                              (!launch.pass.size || launch.is_sized_in_source);
        return {fmt::format("= input_{}", name), is_clear ? Inferred : Guessed};
    }
    if (is_whole && launch.dialect == Dialect::Filter) {
        std::string formula = member.path.empty() ? array_fact(launch, name) : "";
        if (formula.empty()) formula = measure_formula(launch, name, member.type.components);
        if (!formula.empty()) return {"= " + formula, Guessed};
    }
    if (member.path.empty() && is_among(name, {"index", "frame", "time"}))
        return {name == "time" ? "0 @seconds" : "0 @frames", Guessed};
    // 1 is harmless as a factor, a divisor and a radius.
    return {"1", Guessed};
}

bool holds_picture(const LaunchContext& launch, std::size_t argument, const Annotation& declared) {
    const ArgumentOutline& outline = launch.kernel.arguments[argument];
    const TypeKind kind = outline.type.kind;
    if ((kind != TypeKind::Image && kind != TypeKind::Global && kind != TypeKind::Constant) ||
        declares_memory(declared) || declared.has("supplied") || names_buffer(launch, declared))
        return false;
    if (declares_picture(declared)) return true;
    if (kind == TypeKind::Image) return is_image_2d(outline.type);
    const auto renamed = std::ranges::find(declared.attributes, "as", &Attribute::name);
    if (has_picture(launch.filter.passes, renamed != declared.attributes.end() ? renamed->text : outline.name,
                    true))
        return true;
    return launch.dialect == Dialect::Filter && looks_like_picture(launch, outline);
}

Proposal propose_picture(const LaunchContext& launch, std::size_t argument, const std::string& name,
                         const Annotation& declared) {
    const ArgumentOutline& outline = launch.kernel.arguments[argument];
    Proposal proposal{.source = declared.attributes.empty() ? Inferred : Declared};
    const bool has_direction = std::ranges::any_of(declared.attributes, [](const Attribute& a) {
        return is_among(a.name, {"input", "picture", "output", "inout", "result", "previous"});
    });
    if (!has_direction && is_output(launch, argument)) {
        propose_for_output(launch, outline, proposal);
    } else if (!has_direction && outline.usage.written) {
        proposal.add("@input", Guessed);
    } else if (!has_direction && launch.dialect == Dialect::Filter) {
        propose_for_input(launch, name, declared, proposal);
        // An image may be a table as well.
        if (proposal.declaration.empty() && is_named_as_table(outline.name) && !outline.usage.by_place &&
            !outline.type.adapts && !has_picture(launch.filter.passes, name, true))
            proposal.add("@input", Guessed);
    }
    if (proposal.source == Inferred && !declared.attributes.empty()) proposal.source = Declared;
    if (outline.type.kind != TypeKind::Image && !declares_format(declared))
        proposal.add(guessed_order(launch, outline), Guessed);
    const bool reads_gray = outline.usage.first_channel && !outline.usage.whole_pixels &&
                            !has_picture(launch.filter.passes, name, true);
    const bool hints_at_order = reads_gray || has_part(launch.kernel.name + ' ' + outline.name,
                                                       {"bgr", "argb", "yuv", "nv12", "luma", "chroma"});
    if (outline.type.kind == TypeKind::Image && !outline.type.adapts && !declares_format(declared) &&
        hints_at_order && launch.is_foreign() && !declared.has("previous"))
        proposal.add("@rgba", Guessed);

    const bool has_result =
        launch.is_in_loop() ||
        std::ranges::any_of(launch.kernel.arguments, [&](const ArgumentOutline& other) {
            const Annotation said = annotation_of(launch, other);
            return said.has("result") || said.has("y") || said.has("r") || said.has("u") || said.has("uv");
        });
    if (launch.is_last && is_output(launch, argument) && !has_result && launch.pass.result() == nullptr &&
        count_pictures(launch, true) > 1)
        proposal.add("@result", Guessed);
    return proposal;
}

}  // namespace klens
