#include "plan/taps.hpp"

#include <fmt/format.h>

#include <functional>
#include <utility>

#include "plan/planes.hpp"
#include "plan/recurrence.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// A list of numbers is folded into rows of this many.
constexpr std::size_t longest_row = 4096;

std::optional<std::size_t> find_named(const Pass& pass, const std::function<bool(const Argument&)>& is_it) {
    const auto found = std::ranges::find_if(pass.arguments, is_it);
    return found == pass.arguments.end() ? std::nullopt
                                         : std::optional<std::size_t>(found - pass.arguments.begin());
}

/// The argument of that launch which `text` means, as a pass's name with or without an output's.
std::optional<std::size_t> find_in_pass(const Pass& pass, const ActivePass& launch, std::string_view text) {
    const std::size_t dot = text.find('.');
    if (!launch.is_named(text.substr(0, dot), pass.name)) return std::nullopt;
    if (dot == std::string_view::npos)
        return find_named(pass, [&](const Argument& a) {
            return pass.result() != nullptr ? &a == pass.result() : a.is_written();
        });
    const std::string_view name = text.substr(dot + 1);
    const auto own =
        find_named(pass, [&](const Argument& a) { return !a.memory_name().empty() && a.name == name; });
    return own ? own : find_named(pass, [&](const Argument& a) {
        return a.is_written() && a.memory_name() == name;
    });
}

void size_buffer(const Stage& stage, const Evaluation& evaluation, Tap& tap) {
    const ActivePass& launch = evaluation.passes[tap.position];
    const Pass& pass = stage.filter->passes[launch.index];
    const Argument& argument = pass.arguments[tap.argument];
    Formula::Variables facts = launch.facts();
    facts.insert({{"output_width", launch.size.width}, {"output_height", launch.size.height}});
    for (const Argument& picture : pass.arguments) {
        if (!picture.is_picture()) continue;
        const Size size = picture.is_output() ? launch.size : evaluation.input.size;
        const std::size_t channels = picture.as<gets::Picture>()->format.order.size();
        facts.insert({{picture.name + ".width", size.width},
                      {picture.name + ".height", size.height},
                      {picture.name + ".stride", size.width},
                      {picture.name + ".channels", channels},
                      {picture.name + ".pitch", size.width * channels},
                      {picture.name + ".offset", 0}});
    }
    std::vector<std::size_t> lengths =
        evaluate_lengths(argument.name, argument.as<gets::Buffer>()->lengths,
                         launch_variables(pass, stage, evaluation, std::move(facts)));
    const Size input = evaluation.input.size;
    const std::size_t count = product_of(lengths);
    const std::size_t most_a_pixel = argument.type.record.number_count() == 1 ? 4 : 1;
    if (lengths.size() == 1 && count % input.area() == 0 && count / input.area() <= most_a_pixel)
        lengths = {static_cast<std::size_t>(input.height), static_cast<std::size_t>(input.width),
                   count / input.area()};
    if (lengths.size() == 3 && lengths[2] <= most_a_pixel &&
        argument.type.kind != ArgumentType::Kind::Image) {
        tap.entries_a_pixel = lengths[2];
        lengths.pop_back();
    }
    const std::size_t width = lengths.size() == 1 ? std::min(lengths[0], longest_row) : lengths.back();
    tap.size = {static_cast<int>(width), static_cast<int>(divide_up(count / tap.entries_a_pixel, width))};
}

/// It has no size yet.
std::optional<Tap> named_tap(const Stage& stage, const Evaluation& evaluation, std::string_view text) {
    for (const bool as_pass : {true, false}) {
        for (std::size_t position = evaluation.passes.size(); position-- > 0;) {
            const ActivePass& launch = evaluation.passes[position];
            const Pass& pass = stage.filter->passes[launch.index];
            const std::optional<std::size_t> argument =
                as_pass ? find_in_pass(pass, launch, text) : find_named(pass, [&](const Argument& a) {
                    return (a.is_written() || a.previous()) && launch.is_named(text, a.memory_name());
                });
            if (argument) return Tap{position, *argument};
        }
    }
    // The output of a loop with no turns is its input.
    if (const auto same = evaluation.pictures.find(std::string(text));
        same != evaluation.pictures.end() && same->second.writer)
        return Tap{*same->second.writer, same->second.argument};
    return std::nullopt;
}

Tap located(const Stage& stage, const Evaluation& evaluation, Tap tap) {
    const auto argument_of = [&](const Tap& at) -> const Argument& {
        return stage.filter->passes[evaluation.passes[at.position].index].arguments[at.argument];
    };
    if (!argument_of(tap).is_picture()) {
        size_buffer(stage, evaluation, tap);
        return tap;
    }
    const PictureSource& source = evaluation.passes[tap.position].sources[tap.argument];
    if (argument_of(tap).is_input() && source.writer) tap = {*source.writer, source.argument};
    const ActivePass& launch = evaluation.passes[tap.position];
    const Argument& argument = argument_of(tap);
    const gets::Picture& picture = *argument.as<gets::Picture>();

    tap.size = picture.is_output ? launch.size : evaluation.input.size;
    if (picture.previous) tap.size = remembered_size(*stage.filter, evaluation, *picture.previous);
    if (const AttachmentRef file = picture.parameter ? stage.values[*picture.parameter].attachment : nullptr)
        tap.size = file->picture.size();
    if (picture.format.plane) tap.size = plane_size(*picture.format.plane, tap.size);
    return tap;
}

/// The first four numbers of each pixel's entries, as kernels/internal/buffer_view.cl takes them.
std::map<std::string, Value> entry_settings(const Record& record, const Tap& tap, std::size_t bytes) {
    std::map<std::string, Value> settings{
        {"pixel_bytes", static_cast<double>(record.bytes * tap.entries_a_pixel)},
        {"count", static_cast<double>(divide_up(bytes, record.bytes * tap.entries_a_pixel))}};
    std::size_t channel = 0;
    for (std::size_t entry = 0; entry < tap.entries_a_pixel; ++entry) {
        for (const Member& member : record.members) {
            for (std::size_t c = 0; std::cmp_less(c, member.type.components) && channel < 4; ++c, ++channel) {
                settings["offsets"][channel] =
                    static_cast<double>(entry * record.bytes + member.offset + c * member.type.bytes);
                settings["types"][channel] = 10 * static_cast<int>(member.type.scalar) + member.type.bytes;
            }
        }
    }
    settings["channels"] = static_cast<double>(channel);
    return settings;
}

const char* kernel_for(ImageKind kind) {
    switch (kind) {
        case ImageKind::Line: return "view_line";
        case ImageKind::LineBuffer: return "view_line_buffer";
        case ImageKind::LineArray: return "view_lines";
        case ImageKind::PlaneArray: return "view_layers";
        case ImageKind::Volume: return "view_volume";
        default: return "view_plane";
    }
}

}  // namespace

bool has_tap(const Stage& stage, const Evaluation& evaluation, std::string_view text) {
    return named_tap(stage, evaluation, text).has_value();
}

std::optional<Tap> find_tap(const Stage& stage, const Evaluation& evaluation, std::string_view text) {
    if (text.empty()) return std::nullopt;
    if (const auto tap = named_tap(stage, evaluation, text)) return located(stage, evaluation, *tap);
    const std::vector<std::string> names = tap_names(stage, evaluation);
    throw UsageError(fmt::format("{} has no pass or output '{}' with these settings; it has {}",
                                 stage.filter->name, text, names.empty() ? "none" : join(names)));
}

std::vector<std::string> tap_names(const Stage& stage, const Evaluation& evaluation) {
    std::vector<std::string> names;
    for (const ActivePass& launch : evaluation.passes) {
        for (const Argument& argument : stage.filter->passes[launch.index].arguments) {
            if (!argument.is_written()) continue;
            std::string name = launch.name(*stage.filter) + '.' + argument.name;
            if (std::ranges::count(names, name) == 0) names.push_back(std::move(name));
        }
    }
    return names;
}

ResourceId lower_tap(Plan& plan, const Tap& tap, const Launch& launch, std::vector<QueueCommand>& commands) {
    const Argument& argument = launch.pass().arguments[tap.argument];
    const ResourceId from = std::get<binding::Memory>(launch.arguments[tap.argument]).resource;
    const Resource source = plan.resources[from];
    const ResourceId copy =
        plan.add({source.name + ", taken out", Layout{tap.size, Depth::F32, plan.device.form}});
    Stage stage = helper_stage("copy");
    std::map<std::string, Value> settings;
    if (const auto* image = std::get_if<ImageSize>(&source.shape)) {
        stage = helper_stage("buffer_view", kernel_for(image->kind), Dialect::Engine);
        settings["sides"] = {static_cast<double>(image->sides[0]), static_cast<double>(image->sides[1])};
    } else if (!argument.is_picture()) {
        if (argument.type.record.members.empty())
            throw Error(
                fmt::format("the entries of '{}' hold more than numbers; give it the likes of @type(float)",
                            argument.name));
        stage = helper_stage("buffer_view", "view_buffer", Dialect::Engine);
        settings = entry_settings(argument.type.record, tap, source.bytes());
    }
    lower_helper(plan, stage, settings, {tap.size, Depth::F32}, {.named = {{"src", from}, {"dst", copy}}},
                 Depth::F32, commands);
    std::get<Launch>(commands.back()).name = "take_out";
    return copy;
}

}  // namespace klens
