#include "plan/variant.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "image/pixels.hpp"
#include "plan/evaluation.hpp"
#include "support/embedded.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// A file that uses nothing of ours is compiled as it is, and once for all pictures.
bool reads_definitions(const Filter& filter) {
    return filter.source.find("KLENS_") != std::string::npos;
}

std::string definitions(const Variant& variant) {
    if (!reads_definitions(*variant.filter)) return "";
    std::string text = fmt::format(
        "#define KLENS_CPU {:d}\n#define KLENS_DEPTH {}\n#define KLENS_OPAQUE {:d}\n"
        "#define KLENS_ITEM_X {}\n#define KLENS_ITEM_Y {}\n",
        variant.form == Form::Cpu, channel_bits(variant.picture_depth), variant.opaque, variant.item.width,
        variant.item.height);
    for (const auto& [name, value] : variant.constants)
        text += fmt::format("#define KLENS_FIXED_{} {}\n", name, value);
    text += fmt::format("#define KLENS_SAME_SIZES {:d}\n", variant.same_sizes);
    if (variant.form == Form::GpuBuffers) text += "#define KLENS_GPU_BUFFERS\n";
    if (variant.little_local_memory) text += "#define KLENS_LITTLE_LOCAL_MEMORY\n";
    if (variant.for_debugger) text += "#define KLENS_DEBUGGER\n";
    if (variant.whole_pixels) text += "#define KLENS_WHOLE_PIXELS\n";
    bool writes_bytes = false;
    bool writes_colour = false;
    bool reads_gray = false;
    bool reads_colour = false;
    std::optional<bool> own_gray;  // A filter's passes must agree on it, whatever is fused into the last.
    for (const Argument& argument : variant.pass().arguments) {
        const auto stored = variant.pictures.find(argument.name);
        if (stored == variant.pictures.end()) continue;
        const auto [depth, channels] = stored->second;
        const bool is_gray = channels != Channels::Colour;
        text += fmt::format("#define KLENS_BITS_{} {}\n", argument.name, channel_bits(depth));
        if (argument.is_output()) {
            writes_bytes = writes_bytes || depth == Depth::U8;
            writes_colour = writes_colour || !is_gray;
            continue;
        }
        (is_gray ? reads_gray : reads_colour) = true;
        if (!argument.is_of_part) own_gray = own_gray.value_or(true) && is_gray;
    }
    return text + fmt::format(
                      "#define KLENS_WRITES_BYTES {:d}\n#define KLENS_WRITES_COLOUR {:d}\n#define "
                      "KLENS_READS_GRAY {:d}\n"
                      "#define KLENS_READS_COLOUR {:d}\n#define KLENS_OWN_GRAY {:d}\n",
                      writes_bytes, writes_colour, reads_gray, reads_colour, own_gray.value_or(false));
}

/// An argument that the kernel receives in another shape, and the local variable that takes its name.
struct Substitution {
    TextSpan declaration;
    std::string received;
    std::string local;
};

std::vector<Substitution> substitutions(const Variant& variant) {
    std::vector<Substitution> list;
    for (const Argument& argument : variant.pass().arguments) {
        const std::string& name = argument.name;
        if (variant.takes_size_of(argument)) {
            const bool input = argument.is_input();
            const auto [depth, channels] = variant.pictures.at(name);
            list.push_back(
                {argument.text,
                 fmt::format("global {0}uchar* restrict klens_{1}, int2 klens_size_{1}",
                             input ? "const " : "", name),
                 argument.type.adapts
                     ? fmt::format("const {0} {1} = {{klens_{1}, {2}, klens_size_{1}, {3}}};",
                                   input ? "Input" : "Output", name, static_cast<int>(channels),
                                   channel_bits(depth))
                     : fmt::format("const image2d_t {0} = klens_image_of(klens_{0}, klens_size_{0}, {1});",
                                   name, channel_bits(depth))});
        } else if (const auto constant = variant.constants.find(name); constant != variant.constants.end()) {
            const std::string type = argument.number()->type.name();
            list.push_back({argument.text, fmt::format("{} klens_unused_{}", type, name),
                            fmt::format("{} {} = {};", type, name, constant->second)});
        }
    }
    return list;
}

bool is_adapting(const Argument& argument) {
    return argument.type.adapts;
}

/// Keeps its line breaks, and the directives that may open or close a conditional inside it.
void blank(std::string& source, TextSpan span) {
    bool in_directive = false;
    bool starts_line = false;
    for (std::size_t i = span.begin; i < span.end; ++i) {
        if (source[i] == '\n') in_directive = in_directive && source[i - 1] == '\\';
        if (starts_line && source[i] == '#')
            in_directive = !trim(std::string_view(source).substr(i + 1, 40)).starts_with("pragma");
        starts_line = source[i] == '\n' || (starts_line && (source[i] == ' ' || source[i] == '\t'));
        if (!in_directive && source[i] != '\n') source[i] = ' ';
    }
}

/// Whether an output that is written as integers may go beyond 255.
bool has_wide_levels(const Pass& pass) {
    return std::ranges::any_of(pass.arguments, [](const Argument& argument) {
        const auto* picture = argument.as<gets::Picture>();
        return argument.as_integers && argument.type.may_write &&
               (picture == nullptr || picture->format.range.max != 1);
    });
}

/// Keeps the line breaks of what it replaces.
void replace_span(std::string& source, TextSpan span, const std::string& text) {
    const std::string_view old = std::string_view(source).substr(span.begin, span.end - span.begin);
    source.replace(span.begin, old.size(), text + std::string(std::ranges::count(old, '\n'), '\n'));
}

}  // namespace

void Variant::fix_values(const Stage& stage, const Formula::Variables& variables) {
    for (const Argument& argument : pass().arguments) {
        if (argument.specialization() != Specialization::Never)
            constants[argument.name] = std::llround(argument_numbers(argument, stage, variables)[0]);
    }
    if (const auto& shape = pass().item) item = evaluate_shape(*shape, variables);
    // MAP_PIXELS gives the same pixels with any, and the trace of one lane is easier to read.
    if (for_debugger && pass().maps_pixels) item.width = 1;
}

Variant Variant::general() const {
    Variant result = *this;
    for (const Argument& argument : pass().arguments) {
        if (argument.specialization() == Specialization::Optional) result.constants.erase(argument.name);
    }
    return result;
}

std::string Variant::key() const {
    std::string text = filter->source_digest;
    const auto add = [&](auto value) { text.append(reinterpret_cast<const char*>(&value), sizeof value); };
    add(pass_index);
    add(sliced);
    add(whole_pixels);
    add(images_as_buffers);
    add(same_sizes);
    add(for_debugger);
    add(little_local_memory);
    if (reads_definitions(*filter) || images_as_buffers) {
        for (const auto& picture : pictures) add(picture.second);
    }
    if (reads_definitions(*filter)) {
        for (const int number : {static_cast<int>(form), static_cast<int>(picture_depth),
                                 static_cast<int>(opaque), item.width, item.height})
            add(number);
    }
    for (const auto& [name, value] : constants) {
        text += name;
        add(value);
    }
    return text;
}

std::string Variant::source() const {
    std::string text = filter->source;
    for (const TextSpan& span : filter->left_out) blank(text, span);
    // The other passes get programs of their own. A launch file's kernels may call one another.
    for (const Pass& other : filter->passes) {
        if (other.text.begin != pass().text.begin &&
            (filter->recipe.launches.empty() || std::ranges::any_of(other.arguments, is_adapting)))
            blank(text, other.text);
    }
    // From the end, so that the spans still to come stay valid.
    const std::vector<Substitution> list = substitutions(*this);
    for (const Substitution& substitution : list) text.insert(pass().body, substitution.local);
    if (sliced) {
        text.insert(pass().body, "KLENS_SKIP_OTHER_SLICES ");
        text.insert(pass().signature_end.value(), " KLENS_SLICE");
    }
    for (auto s = list.rbegin(); s != list.rend(); ++s) replace_span(text, s->declaration, s->received);
    text.insert(0, filter->recipe.setup.definitions());
    const auto put_in_front = [&](std::string_view header) {
        text.insert(0, find_embedded(embedded_kernels(), header).value());
    };
    // The checks know only plain images.
    const bool checks =
        strict && std::ranges::none_of(filter->outline().kernels, [](const KernelOutline& kernel) {
            return std::ranges::any_of(kernel.arguments, [](const ArgumentOutline& a) {
                return a.type.kind == ArgumentType::Kind::Image &&
                       (a.type.image != ImageKind::Plane || (a.type.may_read && a.type.may_write));
            });
        });
    if (checks) put_in_front("include/klens_checked_images.h");
    if (filter->outline().integer_images && !checks) put_in_front("include/klens_integer_images.h");
    if (images_as_buffers) put_in_front("include/klens_buffer_images.h");
    if (has_wide_levels(pass())) text.insert(0, "#define KLENS_WIDE_LEVELS\n");
    if (sliced) put_in_front("include/klens_slice.h");
    return definitions(*this) + text;
}

std::string Variant::build_options(std::string_view later_standard) const {
    std::vector<std::string> options = filter->recipe.setup.options;
    // Otherwise NVIDIA wraps each exponential and division in code that rescales denormals.
    if (pass().adapts()) options.emplace_back("-cl-denorms-are-zero");
    if (filter->outline().needs_version_2) options.push_back(fmt::format("-cl-std={}", later_standard));
    return join(options, " ");
}

}  // namespace klens
