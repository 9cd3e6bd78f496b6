#include "plan/explanation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "filter/binding_notes.hpp"
#include "filter/fusion.hpp"
#include "image/pixels.hpp"
#include "plan/lifetimes.hpp"
#include "plan/strips.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

std::string extent_text(Size size) {
    return fmt::format("{}x{}", size.width, size.height);
}

Json extent_json(Size size) {
    return {size.width, size.height};
}

std::string_view channels_text(Channels channels) {
    if (channels == Channels::Colour) return "";
    return channels == Channels::Gray ? " gray" : " gray and alpha";
}

std::string shape_text(const Resource& resource) {
    const auto* picture = std::get_if<Layout>(&resource.shape);
    if (const auto* image = std::get_if<ImageSize>(&resource.shape))
        return fmt::format("an image of {} floats by 4", fmt::join(image->sides, "x"));
    if (picture == nullptr) return "a buffer of " + format_bytes(resource.bytes());
    const Packing& packing = picture->packing;
    const std::string format =
        format_phrase({picture->form == Form::Packed ? std::optional(packing.element) : std::nullopt,
                       packing.order,
                       packing.planar,
                       {packing.black, packing.white}});
    if (packing.as_image)
        return fmt::format("{} {} buffer in place of an image", extent_text(picture->size),
                           depth_name(picture->depth));
    if (picture->form == Form::Packed)
        return fmt::format("{} array of {}, rows {} bytes apart{}", extent_text(picture->size), format,
                           packing.pitch,
                           packing.offset != 0 ? fmt::format(", after {} bytes", packing.offset) : "");
    return fmt::format(
        "{} {}{} {}{}{}", extent_text(picture->size), depth_name(picture->depth),
        channels_text(picture->channels),
        std::array{"image", "buffer in the CPU form", "buffer"}.at(static_cast<std::size_t>(picture->form)),
        format.empty() ? "" : " of ", format);
}

/// A struct's fields are named.
std::string numbers_text(const Record& record, std::span<const double> values) {
    std::vector<std::string> parts;
    for (const Member& member : record.members) {
        for (int c = 0; c < member.type.components; ++c, values = values.subspan(1)) {
            std::string text = member.type.scalar == Scalar::Float
                                   ? fmt::format("{}", static_cast<float>(values[0]))
                                   : fmt::format("{}", std::llround(values[0]));
            parts.push_back(c == 0 && !member.path.empty() ? fmt::format("{} = {}", member.path, text)
                                                           : text);
        }
    }
    return join(parts);
}

/// An argument as its own file declares it, which a fused kernel no longer shows.
std::pair<const Filter*, const Argument*> declaration_of(const Plan& plan, const Segment& segment,
                                                         const Launch& launch, const Argument& argument) {
    const std::span<const Stage> stages = plan.stages_of(segment);
    for (std::size_t i = 0; segment.fused && launch.purpose == Launch::Purpose::Stage && i < stages.size();
         ++i) {
        const Filter& filter = *stages[i].filter;
        for (const Argument& own : filter.passes[segment.stages[i].passes.back().index].arguments) {
            if (fused_argument_name(i, own) == argument.name) return {&filter, &own};
        }
    }
    // A filter that others are fused into keeps its own names.
    if (segment.fused && launch.purpose == Launch::Purpose::Stage && !argument.is_picture())
        return {stages.front().filter.get(), &argument};
    return {launch.program.variant.filter.get(), &argument};
}

std::string number_source(const Filter& filter, const Field& field, double value) {
    if (!field.parameter) {
        const std::string& formula = field.formulas[0].text();
        if (formula == "input_width")
            return field.formulas.size() == 1 ? "the input's width" : "the input's size";
        return formula == "input_height" ? "the input's height"
                                         : "by the formula " + field_phrase(filter, field).substr(3);
    }
    const Parameter& parameter = filter.parameters[*field.parameter];
    if (parameter.counter != Counter::None) return "a setting, which follows a video while it is 0";
    if (!parameter.choices.empty())
        return "the choice " + parameter.choices.at(static_cast<std::size_t>(value));
    return parameter.undeclared ? "a setting with no default" : "a setting";
}

/// The stage that a launch is one of the passes of, if any.
const Stage* stage_of(const Plan& plan, const Segment& segment, const Filter& filter) {
    const std::span<const Stage> stages = plan.stages_of(segment);
    const auto found = std::ranges::find(stages, filter.source_digest,
                                         [](const Stage& stage) { return stage.filter->source_digest; });
    return found != stages.end() ? &*found : nullptr;
}

std::string argument_text(const Plan& plan, const Segment& segment, const Launch& launch, std::size_t index) {
    const Argument& launched = launch.pass().arguments[index];
    const auto [filter, declared] = declaration_of(plan, segment, launch, launched);
    const Argument& argument = *declared;
    const Binding& bound = launch.arguments[index];
    if (const auto* numbers = std::get_if<binding::Numbers>(&bound)) {
        std::string text = numbers_text(numbers->record, numbers->values);
        const Field* field = argument.number();
        if (field == nullptr) return text;
        const Stage* stage = stage_of(plan, segment, *filter);
        std::string source = number_source(*filter, *field, numbers->values[0]);
        if (stage == nullptr && field->parameter) source = "set by klens";
        if (stage != nullptr && stage->overrides.contains(field->name)) source = "a setting";
        return fmt::format("{} ({}{})", text, source,
                           launch.program.variant.constants.contains(launched.name) ? ", compiled in" : "");
    }
    if (const auto* local = std::get_if<binding::Local>(&bound))
        return format_bytes(local->bytes) + " of local memory";
    if (const auto* sampler = std::get_if<binding::Sampler>(&bound))
        return "a sampler: " + sampler->mode.text();
    const auto* memory = std::get_if<binding::Memory>(&bound);
    if (memory == nullptr) return "a null pointer";
    const Resource& resource = plan.resources[memory->resource];
    if (const auto* upload = std::get_if<origin::Upload>(&resource.origin);
        upload != nullptr && !argument.is_picture()) {
        if (argument.as<gets::Numbers>() != nullptr)
            return "a pointer to " + numbers_text(upload->record, upload->content->numbers);
        const auto* table = argument.as<gets::Table>();
        return fmt::format("a table of {} numbers ({})", upload->content->numbers.size(),
                           table != nullptr ? "by the formula " + table->entry.text() : "a setting");
    }
    const bool in_place = argument.is_picture() && argument.as<gets::Picture>()->in_place;
    const bool is_shown = memory->shown && !memory->shown->lengths.empty();
    return fmt::format("{} ({}{}{})", resource.name, shape_text(resource),
                       in_place ? ", which starts as the input" : "", is_shown ? ", which is read back" : "");
}

/// Of an argument by its name in the launch, or with no name of the launch itself. A setting counts as a
/// declaration.
Provenance source_of(const Plan& plan, const Segment& segment, const Launch& launch,
                     const Argument* launched) {
    const auto [filter, argument] = launched != nullptr ? declaration_of(plan, segment, launch, *launched)
                                                        : std::pair<const Filter*, const Argument*>(
                                                              launch.program.variant.filter.get(), nullptr);
    const Stage* stage = stage_of(plan, segment, *filter);
    if (stage == nullptr) return Provenance::Declared;
    Provenance source =
        filter->is_built_in() && argument != nullptr ? argument->source : Provenance::Declared;
    for (const BindingNote& note : filter->notes) {
        const std::string_view whole = std::string_view(note.name).substr(0, note.name.find_first_of(".["));
        const bool is_its = (segment.fused || note.launch == launch.program.variant.pass_index) &&
                            whole == (argument != nullptr ? argument->name : "");
        if (is_its && !stage->is_set(note.setting)) source = std::min(source, note.source);
    }
    return source;
}

Json axes_json(Size size, std::optional<int> layers) {
    Json sides = extent_json(size);
    if (layers) sides.push_back(*layers);
    return sides;
}

std::string_view fusion_text(Fusion fusion) {
    switch (fusion) {
        case Fusion::Fused: return "all after the first work pixel by pixel";
        case Fusion::NoStage: return "it is no stage";
        case Fusion::TurnedOff: return "fusion is turned off";
        case Fusion::NotPerPixel: return "its kernel is not just one MAP_PIXELS, so it may read other pixels";
        case Fusion::SeveralPasses: return "it runs several passes";
        case Fusion::ChangesShape: return "it changes the picture's size or depth";
        case Fusion::ConvertsLight: return "the picture enters or leaves linear light there";
        case Fusion::NoNeighbour: return "no stage next to it can be joined with it";
        case Fusion::KeepsResult:
            return "its result is kept, so that a change to a later stage does not run it again";
        case Fusion::Branches: return "more than one stage reads what it gives";
        case Fusion::RunIsFull: return "the kernel before it holds 8 stages, the most that are fused";
        case Fusion::Incompatible: return "its source cannot be joined with its neighbours'";
        case Fusion::NotBuilt: return "the joined kernel does not build";
    }
    return "";
}

std::string segment_title(const Plan& plan, const Segment& segment) {
    if (segment.stages.empty()) return "No stage";
    std::vector<std::string> names;
    for (const Stage& stage : plan.stages_of(segment)) names.push_back(stage.filter->name);
    const std::size_t first = segment.first_stage + 1;
    if (segment.fused)
        return fmt::format("Stages {} to {}: {}\n  Fused: {}.", first, first + names.size() - 1, join(names),
                           fusion_text(segment.fusion));
    return fmt::format("Stage {}: {}\n  Not fused: {}.{}", first, names.front(), fusion_text(segment.fusion),
                       segment.commands.empty() ? " With these settings nothing runs." : "");
}

std::vector<TileSpan> strips_in_run(const Plan& plan, const Segment& segment) {
    const std::optional<std::size_t> bytes = strip_bytes_for(plan.device);
    return bytes ? strips_of(plan, segment, *bytes) : std::vector<TileSpan>();
}

std::string strips_text(const Plan& plan, const Segment& segment) {
    const std::vector<TileSpan> strips = strips_in_run(plan, segment);
    if (strips.empty()) return "";
    return fmt::format("  To save memory, run takes these passes through {} strips of {} rows.\n",
                       strips.size(), strips.front().length);
}

std::string launch_text(const Plan& plan, const Segment& segment, const Launch& launch, std::size_t number) {
    std::string text = fmt::format(
        "  {}. {}{}: global {}{}, local {}{}{}\n", number, launch.name,
        launch.purpose == Launch::Purpose::Conversion ? " (a conversion)" : "", extent_text(launch.global()),
        launch.layers ? fmt::format("x{}", launch.layers->first) : "",
        launch.local ? extent_text(*launch.local) : "left to the driver", launch.tuned ? ", tuned" : "",
        source_of(plan, segment, launch, nullptr) == Provenance::Guessed ? " (guessed)" : "");
    std::size_t names = 0;
    for (const Argument& argument : launch.pass().arguments) names = std::max(names, argument.name.size());
    for (std::size_t i = 0; i < launch.arguments.size(); ++i)
        text += fmt::format("       {:<{}}  {}  {}\n", launch.pass().arguments[i].name, names,
                            fmt::format("{:<8}", provenance_name(source_of(plan, segment, launch,
                                                                           &launch.pass().arguments[i]))),
                            argument_text(plan, segment, launch, i));
    return text;
}

std::string fill_text(const Fill& fill) {
    return fill.alpha == 1 ? "opaque black" : "zeros";
}

/// For each command, the number of launches before it.
std::vector<std::size_t> launch_numbers(const Plan& plan) {
    std::vector<std::size_t> numbers;
    std::size_t count = 0;
    for (const Segment& segment : plan.segments) {
        for (const QueueCommand& command : segment.commands)
            numbers.push_back(std::holds_alternative<Launch>(command) ? count++ : count);
    }
    return numbers;
}

Json launch_json(const Plan& plan, const Segment& segment, const Launch& launch) {
    Json arguments = Json::array();
    for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
        Json& argument = arguments.emplace_back(
            Json{{"name", launch.pass().arguments[i].name},
                 {"gets", argument_text(plan, segment, launch, i)},
                 {"source", provenance_name(source_of(plan, segment, launch, &launch.pass().arguments[i]))}});
        if (const auto* memory = std::get_if<binding::Memory>(&launch.arguments[i]))
            argument["resource"] = memory->resource;
    }
    return {
        {"kernel", launch.name},
        {"stage", segment.stages.empty() ? Json() : Json(segment.first_stage)},
        {"conversion", launch.purpose == Launch::Purpose::Conversion},
        {"global",
         axes_json(launch.global(), launch.layers ? std::optional(launch.layers->first) : std::nullopt)},
        {"local", launch.local ? axes_json(*launch.local, launch.layers ? std::optional(launch.layers->second)
                                                                        : std::nullopt)
                               : Json()},
        {"source", provenance_name(source_of(plan, segment, launch, nullptr))},
        {"tuned", launch.tuned},
        {"arguments", arguments}};
}

}  // namespace

std::string explain_as_text(const TiledPlan& tiled) {
    const Plan& plan = tiled.plan;
    const Task& task = plan.tasks.front();
    std::string text = fmt::format("{} {}{} on {}, in the {}\n", extent_text(task.source.size),
                                   depth_name(task.depth), task.opaque ? "" : " with alpha", plan.device.name,
                                   std::array{"GPU form", "CPU form", "GPU form over buffers"}.at(
                                       static_cast<std::size_t>(plan.device.form)));
    if (!tiled.rows.empty())
        text += fmt::format(
            "That is one of {}x{} tiles with a halo of {} pixels, since the picture does not fit whole.\n",
            tiled.columns.size(), tiled.rows.size(), tiled.halo);
    std::size_t number = 0;
    for (const Segment& segment : plan.segments) {
        text += fmt::format("\n{}\n{}", segment_title(plan, segment), strips_text(plan, segment));
        for (const QueueCommand& command : segment.commands) {
            if (const auto* fill = std::get_if<Fill>(&command))
                text += fmt::format("  Fill {} with {}.\n", plan.resources[fill->resource].name,
                                    fill_text(*fill));
            if (const auto* launch = std::get_if<Launch>(&command))
                text += launch_text(plan, segment, *launch, ++number);
        }
    }
    text += fmt::format("\nMemory: {} at once, besides the stages' results that are cached\n",
                        format_bytes(peak_bytes(plan)));
    const std::vector<std::size_t> numbers = launch_numbers(plan);
    for (const Resource& resource : plan.resources) {
        const std::size_t first = numbers.at(resource.lifetime.first) + 1;
        const std::size_t last = numbers.at(resource.lifetime.last) + 1;
        const bool lent = std::holds_alternative<origin::Temporary>(resource.origin);
        const std::string span =
            first == last ? fmt::format("launch {}", first) : fmt::format("launches {} to {}", first, last);
        text += fmt::format("  {:>10}  {:<17} {}\n", format_bytes(resource.bytes()),
                            lent ? span : "throughout", resource.name);
    }
    return text;
}

Json explain_as_json(const TiledPlan& tiled) {
    const Plan& plan = tiled.plan;
    Json launches = Json::array();
    Json stages = Json::array();
    for (const Segment& segment : plan.segments) {
        for_each_launch(
            segment, [&](const Launch& launch) { launches.push_back(launch_json(plan, segment, launch)); });
        const std::size_t strips = std::max<std::size_t>(strips_in_run(plan, segment).size(), 1);
        for (const Stage& stage : plan.stages_of(segment))
            stages.push_back({{"filter", stage.filter->name},
                              {"fused", segment.fusion == Fusion::Fused},
                              {"reason", fusion_text(segment.fusion)},
                              {"strips", strips}});
    }
    Json resources = Json::array();
    const std::vector<std::size_t> numbers = launch_numbers(plan);
    for (const Resource& resource : plan.resources) {
        resources.push_back({{"name", resource.name},
                             {"bytes", resource.bytes()},
                             {"first_launch", numbers.at(resource.lifetime.first)},
                             {"last_launch", numbers.at(resource.lifetime.last)}});
    }
    const Size size = plan.tasks.front().source.size;
    return {{"device", plan.device.name},
            {"width", size.width},
            {"height", size.height},
            {"tiles", std::max<std::size_t>(tiled.rows.size() * tiled.columns.size(), 1)},
            {"stages", stages},
            {"launches", launches},
            {"resources", resources},
            {"peak_bytes", peak_bytes(plan)}};
}

}  // namespace klens
