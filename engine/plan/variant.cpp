#include "plan/variant.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "image/pixels.hpp"
#include "plan/evaluation.hpp"
#include "support/embedded.hpp"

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
    bool writes_bytes = false;
    for (const Argument& argument : variant.pass().arguments) {
        const auto depth = variant.image_depths.find(argument.name);
        if (depth == variant.image_depths.end()) continue;
        text += fmt::format("#define KLENS_BITS_{} {}\n", argument.name, channel_bits(depth->second));
        writes_bytes = writes_bytes || (argument.role == Role::Output && depth->second == Depth::U8);
    }
    return text + fmt::format("#define KLENS_WRITES_BYTES {:d}\n", writes_bytes);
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
        if (argument.is_image() && variant.form_of(argument) == Form::Cpu) {
            const bool input = argument.role == Role::Input;
            list.push_back(
                {argument.text,
                 fmt::format("global {0}uchar* restrict klens_{1}, int2 klens_size_{1}",
                             input ? "const " : "", name),
                 fmt::format("const {0} {1} = {{klens_{1}, klens_size_{1}, {2}}};",
                             input ? "Input" : "Output", name, channel_bits(variant.image_depths.at(name)))});
        } else if (const auto constant = variant.constants.find(name); constant != variant.constants.end()) {
            const std::string type = argument.type.name();
            list.push_back({argument.text, fmt::format("{} klens_unused_{}", type, name),
                            fmt::format("{} {} = {};", type, name, constant->second)});
        }
    }
    return list;
}

/// Keeps the line breaks of what it replaces.
void replace_span(std::string& source, TextSpan span, const std::string& text) {
    const std::string_view old = std::string_view(source).substr(span.begin, span.end - span.begin);
    source.replace(span.begin, old.size(), text + std::string(std::ranges::count(old, '\n'), '\n'));
}

}  // namespace

void Variant::fix_values(const Formula::Variables& variables) {
    for (const Argument& argument : pass().arguments) {
        if (argument.specialization != Specialization::Never)
            constants[argument.name] = std::llround(variables.at(argument.name));
    }
    if (const auto& shape = pass().item) item = evaluate_shape(*shape, variables);
}

Variant Variant::general() const {
    Variant result = *this;
    for (const Argument& argument : pass().arguments) {
        if (argument.specialization == Specialization::Optional) result.constants.erase(argument.name);
    }
    return result;
}

std::string Variant::key() const {
    std::string text = filter->source_digest;
    const auto add = [&](auto value) { text.append(reinterpret_cast<const char*>(&value), sizeof value); };
    add(pass_index);
    add(sliced);
    if (reads_definitions(*filter)) {
        for (const int number : {static_cast<int>(form), static_cast<int>(picture_depth),
                                 static_cast<int>(opaque), item.width, item.height})
            add(number);
        for (const auto& image : image_depths) add(image.second);
    }
    for (const auto& [name, value] : constants) {
        text += name;
        add(value);
    }
    return text;
}

std::string Variant::source() const {
    std::string text = filter->source;
    for (const TextSpan& span : filter->left_out)
        std::ranges::replace_if(
            std::span(text).subspan(span.begin, span.end - span.begin), [](char c) { return c != '\n'; },
            ' ');
    // From the end, so that the spans still to come stay valid.
    for (std::size_t i = filter->passes.size(); i-- > 0;) {
        if (i != pass_index) {
            // The other passes get programs of their own.
            replace_span(text, filter->passes[i].text, "");
            continue;
        }
        const std::vector<Substitution> list = substitutions(*this);
        for (const Substitution& substitution : list) text.insert(pass().body, substitution.local);
        if (sliced) {
            text.insert(pass().body, "KLENS_SKIP_OTHER_SLICES ");
            text.insert(pass().signature_end.value(), " KLENS_SLICE");
        }
        for (auto s = list.rbegin(); s != list.rend(); ++s) replace_span(text, s->declaration, s->received);
    }
    const auto put_in_front = [&](std::string_view header) {
        text.insert(0, find_embedded(embedded_kernels(), header).value());
    };
    if (strict) put_in_front("include/klens_checked_images.h");
    if (filter->integer_images && !strict) put_in_front("include/klens_integer_images.h");
    if (sliced) put_in_front("include/klens_slice.h");
    return definitions(*this) + text;
}

std::string Variant::build_options() const {
    // Otherwise NVIDIA wraps each exponential and division in code that rescales denormals.
    return pass().adapts() ? "-cl-denorms-are-zero" : "";
}

}  // namespace klens
