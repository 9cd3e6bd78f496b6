#include <fmt/format.h>

#include <algorithm>

#include "instrument/instrumenter.hpp"
#include "support/text.hpp"

namespace klens::instrument {
namespace {

bool is_plane(const Syntax& image) {
    return text_from(clang_getTypeSpelling(image.type)).ends_with("image2d_t");
}

/// For a place in another kind of image than a plane: its limits along each axis.
std::string limits_of(const Syntax& image, const std::string& name) {
    const std::string type = text_from(clang_getTypeSpelling(image.type));
    const bool is_array = type.find("_array") != std::string::npos;
    const std::string layers = fmt::format("(int)get_image_array_size({})", name);
    if (type.find("image1d") != std::string::npos)
        return fmt::format("(int4)(get_image_width({}), {}, 1, 1)", name, is_array ? layers : "1");
    const std::string depth =
        type.find("image3d") != std::string::npos ? fmt::format("get_image_depth({})", name) : "1";
    return fmt::format("(int4)(get_image_width({0}), get_image_height({0}), {1}, 1)", name,
                       is_array ? layers : depth);
}

std::string as_four(const std::string& place, NumberType type) {
    if (type.components == 4) return fmt::format("(int4)({}.xyz, 0)", place);
    return fmt::format("(int4)({}, {})", place, type.components == 2 ? "0, 0" : "0, 0, 0");
}

}  // namespace

Instrumenter::Code Instrumenter::call(const Syntax& node) {
    const std::string& name = node.word;
    if (const Routine* callee = tree_.routine(node.id)) return own_call(node, *callee);
    if (node.id != 0 || name.starts_with("__builtin") || name == "prefetch")
        return {spliced(node, values_below(node))};
    if (name == "barrier" || name == "work_group_barrier") return {barrier(node)};
    if (name.starts_with("read_image")) return {image_read(node)};
    if (name.starts_with("write_image")) return {image_write(node)};
    if (name.starts_with("vload") || name.starts_with("vstore")) return {vector_access(node)};
    if (name.starts_with("async_work_group")) return {group_copy(node)};
    if (name == "printf") {
        std::string text = "(";
        for (std::size_t i = 1; i < node.children.size(); ++i)
            text += fmt::format("(void)({}), ", value(node.children[i]));
        return {text + "0)"};
    }
    // One work-group can run alone, and take itself for any of the launch's.
    constexpr std::array places{"get_global_id", "get_group_id", "get_global_size", "get_num_groups"};
    if (std::ranges::count(places, name) != 0)
        return {fmt::format("kdb_{}(kdb, {})", name.substr(4), value(node.children.at(0)))};
    if (name == "get_global_linear_id") return {"((size_t)kdb->item)"};
    return {math_call(node, library_arguments(node), "")};
}

/// A built-in function writes one entry where it takes a pointer, and an atomic one reads it too.
std::vector<std::string> Instrumenter::library_arguments(const Syntax& node) {
    std::vector<std::string> arguments;
    for (const Syntax& argument : node.children) {
        const Code code = expression(argument, {});
        const bool is_reached =
            points(argument.type) && node.word != "wait_group_events" && !node.word.starts_with("to_");
        const bool reads = node.word.starts_with("atom") && node.word.find("xchg") != 7 &&
                           node.word != "atomic_init" && !node.word.starts_with("atomic_store");
        arguments.push_back(is_reached ? guarded(argument, code, tree_.text(argument.span),
                                                 pointee_of(argument), {.reads = reads, .writes = true})
                                       : code.text);
    }
    return arguments;
}

Instrumenter::Code Instrumenter::own_call(const Syntax& node, const Routine& callee) {
    std::vector<std::string> arguments;
    std::vector<std::string> hidden{"kdb"};
    if (callee.is_quiet)
        hidden.push_back(site(node, {.kind = Site::Kind::Call,
                                     .text = node.children.empty() ? "" : name_for(node.children[0])}));
    reads_integers_ = callee.name.starts_with("klens_read_levels");
    for (std::size_t i = 0; i < node.children.size(); ++i) {
        const Code code = expression(node.children[i], {});
        arguments.push_back(code.text);
        if (i < callee.parameters.size() && has_span(callee.parameters[i]))
            hidden.push_back(or_unknown(code.span));
    }
    reads_integers_ = false;
    const std::string span = points(node.type) ? temporary("kdb_Span") : "";
    if (!span.empty()) hidden.push_back('&' + span);
    if (callee.is_quiet && (callee.name.starts_with("lane_") || callee.name == "falloff"))
        return {math_call(node, arguments, join(hidden))};
    arguments.insert(arguments.end(), hidden.begin(), hidden.end());
    return {fmt::format("kdb_{}_{}({})", callee.name, node.id, join(arguments)), span};
}

std::string Instrumenter::barrier(const Syntax& node) {
    std::vector<std::string> arguments = values_below(node);
    // The marks of what local memory has been written lie in global memory.
    if (wanted_.purpose == Purpose::Faults)
        arguments.at(0) = fmt::format("({}) | CLK_GLOBAL_MEM_FENCE", arguments[0]);
    if (wanted_.purpose != Purpose::Barriers || current_->is_quiet) return spliced(node, arguments);
    site(node, {Site::Kind::Check});
    result_.barriers.push_back(result_.sites.size() - 1);
    return fmt::format("kdb_arrive(kdb, {})", result_.barriers.size() - 1);
}

std::string Instrumenter::image_read(const Syntax& node) {
    const bool as_integers = std::exchange(reads_integers_, false) || node.word.ends_with('i');
    const bool has_sampler = node.children.at(1).type.kind == CXType_OCLSampler;
    const Syntax& image = node.children[0];
    const Code picture = expression(image, {});
    const Code sampler = has_sampler ? expression(node.children[1], {}) : Code{};
    const Syntax& at = node.children.at(has_sampler ? 2 : 1);
    const std::optional<NumberType> type = number_of(at);
    if (!type || &at != &node.children.back() || (!is_plane(image) && has_sampler))
        return spliced(node, values_below(node));
    std::string place = value(at);
    const std::string start =
        fmt::format("kdb, {}, {}", site(node, {Site::Kind::Check}), or_unknown(picture.span));
    if (is_plane(image)) {
        place = fmt::format("kdb_read_{}({}, {}, {}, {}, get_image_dim({}))", type->name(), start,
                            has_sampler ? or_unknown(sampler.span) : "KDB_SAMPLER(0)", as_integers, place,
                            picture.text);
    } else {
        const std::string copy = temporary(type->name());
        place = fmt::format("({0} = {1}, kdb_is_inside({2}, KDB_READS, {3}, {4}) ? {0} : ({5})(0))", copy,
                            place, start, as_four(copy, *type), limits_of(image, picture.text), type->name());
    }
    return has_sampler ? spliced(node, {picture.text, sampler.text, place})
                       : spliced(node, {picture.text, place});
}

std::string Instrumenter::image_write(const Syntax& node) {
    const std::optional<NumberType> place_type = number_of(node.children.at(1));
    const std::optional<NumberType> pixel_type = number_of(node.children.back());
    if (node.children.size() != 3 || !place_type || !pixel_type) return spliced(node, values_below(node));
    const Syntax& image = node.children[0];
    const Code picture = expression(image, {});
    const std::string place = temporary(place_type->name());
    const std::string pixel = temporary(pixel_type->name());
    const std::string where = value(node.children[1]);
    std::string what = value(node.children[2]);
    if (reports(Purpose::Trace)) what = logged(node, picture.text, *pixel_type, what);
    const std::string start =
        fmt::format("kdb, {}, {}", site(node, {Site::Kind::Check}), or_unknown(picture.span));
    const std::string allowed =
        is_plane(image) ? fmt::format("kdb_write({}, {}, get_image_dim({}), 1)", start, place, picture.text)
                        : fmt::format("kdb_is_inside({}, KDB_WRITES, {}, {})", start,
                                      as_four(place, *place_type), limits_of(image, picture.text));
    return fmt::format("({} = {}, {} = {}, {} ? {} : (void)0)", place, where, pixel, what, allowed,
                       spliced(node, {picture.text, place, pixel}));
}

/// vloadN(), vstoreN() and their kin for halves.
std::string Instrumenter::vector_access(const Syntax& node) {
    const bool stores = node.word.starts_with("vstore");
    const Syntax& array = node.children.back();
    const NumberType type = number_of(stores ? node.children[0] : node).value();
    const bool is_padded = type.components == 3 && node.word.find("a_half") != std::string::npos;
    std::vector<std::string> arguments;
    if (stores) arguments.push_back(value(node.children[0]));
    if (stores && reports(Purpose::Trace)) arguments[0] = logged(node, name_for(array), type, arguments[0]);
    const std::string offset = value(node.children.at(stores ? 1 : 0));
    const Code base = expression(array, {});
    const Code start{
        fmt::format("({}) + (size_t)({}) * {}", base.text, offset, is_padded ? 4 : type.components),
        base.span};
    arguments.emplace_back("0");
    arguments.push_back(guarded(node, start, tree_.text(array.span), pointee_of(array),
                                {.reads = !stores, .writes = stores},
                                std::to_string(type.components * size_of(pointee_of(array)))));
    return spliced(node, arguments);
}

/// A copy that would stray copies nothing.
std::string Instrumenter::group_copy(const Syntax& node) {
    const bool has_stride = node.children.size() == 5;
    const std::string count = temporary("size_t");
    const std::string stride = temporary("size_t");
    const std::string before = temporary("uint");
    std::string front =
        fmt::format("{} = kdb->strays, {} = {}, {} = {}", before, count, value(node.children.at(2)), stride,
                    has_stride ? value(node.children[3]) : "1");
    std::vector<std::string> arguments;
    for (const Syntax& side : std::span(node.children).first(2)) {
        const CXType entry = pointee_of(side);
        const bool is_local = space_of(is_array(side.type) ? side.type : entry) == Space::Local;
        const std::string bytes = fmt::format("({0} == 0 ? 0 : ({0} - 1) * {1} + 1) * {2}", count,
                                              is_local ? "1" : stride, size_of(entry));
        const bool writes = arguments.empty();
        arguments.push_back(guarded(side, expression(side, {}), tree_.text(side.span), entry,
                                    {.reads = !writes, .writes = writes}, bytes));
    }
    arguments.push_back(fmt::format("({} == kdb->strays ? {} : 0)", before, count));
    if (has_stride) arguments.push_back(stride);
    arguments.push_back(value(node.children.back()));
    return fmt::format("({}, {})", front, spliced(node, arguments));
}

}  // namespace klens::instrument
