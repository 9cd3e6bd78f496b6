#include "plan/lowering.hpp"

#include <fmt/format.h>

#include <mutex>
#include <utility>

#include "filter/library.hpp"
#include "plan/argument_layout.hpp"
#include "plan/buffer_images.hpp"
#include "plan/planes.hpp"
#include "plan/recurrence.hpp"
#include "plan/taps.hpp"
#include "plan/values.hpp"

namespace klens {
namespace {

bool has_one_size(const Launch& launch) {
    return std::ranges::all_of(launch.arguments, [&](const Binding& argument) {
        const auto* memory = std::get_if<binding::Memory>(&argument);
        return memory == nullptr || !memory->takes || memory->takes->size == launch.covers;
    });
}

/// Finds or adds the memory for the arguments of one stage's passes.
class StageLowering {
public:
    StageLowering(Plan& plan, const Stage& stage, const Evaluation& evaluation, const StageInputs& inputs,
                  std::vector<QueueCommand>& commands)
        : plan_(plan),
          stage_(stage),
          evaluation_(evaluation),
          inputs_(inputs),
          commands_(commands),
          result_(inputs.current),
          keeps_floats_(remembers_result(*stage.filter, evaluation)) {}

    /// `taps` are given their resources.
    ResourceId run(Depth result_depth, Launch::Purpose purpose, std::map<std::string, ResourceId>& taps) {
        for (const auto& entry : taps) {
            if (const std::optional<Tap> tap = find_tap(stage_, evaluation_, entry.first))
                taps_.emplace_back(entry.first, *tap);
        }
        taps.clear();
        keeps_floats_ = keeps_floats_ || std::ranges::any_of(taps_, [&](const auto& tap) {
                            return is_result(tap.second.position, tap.second.argument);
                        });
        for (std::size_t i = 0; i < evaluation_.passes.size(); ++i) {
            add_launch(i, result_depth, purpose);
            const std::size_t at = commands_.size() - 1;
            for (const auto& [name, tap] : taps_) {
                if (tap.position == i)
                    taps[name] = lower_tap(plan_, tap, Launch(std::get<Launch>(commands_[at])), commands_);
            }
        }
        if (result_is_plane_)
            result_ = merge_planes(plan_, planes_, evaluation_.result,
                                   keeps_floats_ ? Depth::F32 : result_depth, commands_);
        keep_recurrences();
        if (purpose != Launch::Purpose::Stage || (result_is_plane_ && !keeps_floats_) || ends_with_result())
            return result_;
        // Each stage has a result of its own, which nothing reads before it is whole.
        const ResourceId own = lower_helper(plan_, helper_stage("copy"), {}, evaluation_.result, {result_},
                                            result_depth, commands_);
        std::get<Launch>(commands_.back()).name = "to_result";
        return own;
    }

    [[nodiscard]] const std::vector<Recurrence>& recurrences() const { return recurrences_; }

private:
    [[nodiscard]] bool is_result(std::size_t position, std::size_t argument) const {
        const Pass& pass = stage_.filter->passes[evaluation_.passes[position].index];
        return position == evaluation_.result_pass && &pass.arguments[argument] == pass.result();
    }
    [[nodiscard]] bool mentions(std::string_view macro) const {
        return stage_.filter->source.find(macro) != std::string::npos;
    }
    [[nodiscard]] bool ends_with_result() const {
        return evaluation_.result_pass == evaluation_.passes.size() - 1 && !keeps_floats_;
    }

    [[nodiscard]] const Argument& declared_at(const PictureSource& source) const {
        return stage_.filter->passes[source.pass].arguments[source.argument];
    }

    /// The input of that name, for one that no pass has written.
    [[nodiscard]] ResourceId unwritten(const std::string& name) {
        for (const Pass& pass : stage_.filter->passes) {
            for (const Argument& argument : pass.arguments) {
                if (argument.is_input() && argument.memory_name() == name && argument.parameter())
                    return chosen_for(*argument.as<gets::Picture>()).value_or(inputs_.original);
            }
        }
        return inputs_.current;
    }

    ResourceId previous_picture(const gets::Picture& picture, const Variant& variant) {
        const std::string& name = picture.previous.value();
        const auto known = std::ranges::find(recurrences_, name, &Recurrence::name);
        if (known != recurrences_.end()) return known->previous;
        const ResourceId first = unwritten(name);
        Layout layout{plan_.resources[first].layout().size, plan_.resources[first].layout().depth,
                      plan_.device.form};
        if (const std::optional<PictureSource> writer = last_writer(*stage_.filter, evaluation_, name)) {
            const gets::Picture& written = *declared_at(*writer).as<gets::Picture>();
            if (written.format.plane && !name.empty())
                throw Error(
                    fmt::format("@previous({}) names one plane; drop the name, for the whole result", name));
            layout.size = evaluation_.passes[writer->writer.value()].size;
            layout.depth = depth_between_passes(written, variant);
        }
        const ResourceId id = add_previous(plan_, {name_for(picture.name), layout},
                                           picture.zeroed ? std::nullopt : std::optional(first), commands_);
        return recurrences_.emplace_back(Recurrence{name, id, id}).previous;
    }

    void keep_recurrences() {
        for (Recurrence& recurrence : recurrences_) {
            if (!std::holds_alternative<Layout>(plan_.resources[recurrence.previous].shape)) {
                if (buffers_.contains(recurrence.name)) recurrence.next = buffers_[recurrence.name];
                continue;
            }
            const std::optional<PictureSource> writer =
                last_writer(*stage_.filter, evaluation_, recurrence.name);
            ResourceId current =
                writer ? written_.at({writer->writer.value(), writer->argument}) : unwritten(recurrence.name);
            if (recurrence.name.empty()) current = result_;
            recurrence.next =
                keep_for_next(plan_, recurrence.previous, current, writer.has_value(), commands_);
        }
    }

    void add_launch(std::size_t position, Depth result_depth, Launch::Purpose purpose) {
        const ActivePass& active = evaluation_.passes[position];
        Launch launch{.name = active.name(*stage_.filter),
                      .purpose = purpose,
                      .position = position,
                      .covers = active.size};
        Variant& variant =
            launch.program.variant = {.filter = stage_.filter,
                                      .pass_index = active.index,
                                      .form = plan_.device.form,
                                      .picture_depth = evaluation_.input.depth,
                                      .opaque = inputs_.opaque && stage_.filter->keeps_opaque,
                                      .strict = plan_.device.strict,
                                      .little_local_memory = plan_.device.has_little_local_memory()};
        variant.images_as_buffers =
            purpose == Launch::Purpose::Stage && gets_buffers_for_images(plan_, variant);
        const Channels output_channels =
            plan_.device.channels_for({variant.opaque, writes_gray(active, variant)});
        variant.whole_pixels =
            variant.pass().stores_gray && variant.form == Form::Cpu &&
            std::ranges::any_of(taps_, [&](const auto& tap) { return tap.second.position == position; });
        for (const Argument& argument : variant.pass().arguments) {
            const PictureSource& source = active.sources[launch.arguments.size()];
            if (!argument.is_picture()) {
                launch.arguments.push_back(bind_memory(argument, position));
                continue;
            }
            const gets::Picture& picture = *argument.as<gets::Picture>();
            const bool gives_result = is_result(position, launch.arguments.size());
            const bool is_final = gives_result && ends_with_result() && !picture.format.plane;
            const Channels channels =
                is_final ? inputs_.result_channels.value_or(output_channels) : output_channels;
            const Shape shape{
                picture.format.plane ? plane_size(*picture.format.plane, active.size) : active.size,
                is_final ? result_depth : depth_between_passes(picture, variant)};
            const binding::Memory memory =
                inputs_.named.contains(argument.name) ? bind_named(argument, variant)
                : picture.is_output ? bind_output(argument, source, variant, shape, channels)
                                    : bind_input(argument, source, variant);
            if (picture.is_output) written_[{position, launch.arguments.size()}] = memory.resource;
            if (&argument == variant.pass().result()) launch.covers = shape.size;
            if (gives_result)
                std::tie(result_, result_is_plane_) =
                    std::pair(memory.resource, picture.format.plane.has_value());
            variant.pictures[argument.name] = {memory.takes.value().depth, memory.takes.value().channels};
            launch.arguments.emplace_back(memory);
        }
        variant.for_debugger = plan_.options.for_debugger && purpose == Launch::Purpose::Stage &&
                               (mentions("KLENS_DEBUGGER") || variant.pass().maps_pixels);
        variant.same_sizes = mentions("KLENS_SAME_SIZES") && has_one_size(launch);
        bind_values(plan_, stage_, evaluation_, launch);
        commands_.emplace_back(std::move(launch));
    }

    /// A filter that remembers is given RGBA, whatever it declares.
    bool writes_gray(const ActivePass& active, const Variant& variant) {
        if (stage_.filter->remembers() || (!active.makes_gray && !evaluation_.keeps_gray)) return false;
        if (active.makes_gray) return true;
        std::optional<bool> all_gray;
        for (std::size_t i = 0; i < active.sources.size(); ++i) {
            const Argument& argument = variant.pass().arguments[i];
            if (!argument.is_input()) continue;
            const auto named = inputs_.named.find(argument.name);
            const ResourceId id =
                named != inputs_.named.end() ? named->second : resource_of(active.sources[i], variant);
            all_gray = all_gray.value_or(true) && plan_.resources[id].layout().is_gray();
        }
        return all_gray.value_or(plan_.resources[inputs_.current].layout().is_gray());
    }

    [[nodiscard]] Layout layout_taken(const Argument& argument, const Variant& variant, ResourceId id) const {
        const Layout& has = plan_.resources[id].layout();
        return layout_for(argument, variant, {has.size, has.depth}, has.channels, evaluation_.variables);
    }

    /// A conversion's foreign side is what it is.
    [[nodiscard]] binding::Memory bind_named(const Argument& argument, const Variant& variant) const {
        const ResourceId id = inputs_.named.at(argument.name);
        const Layout& has = plan_.resources[id].layout();
        return {id, has.is_foreign() && !argument.type.adapts ? has : layout_taken(argument, variant, id)};
    }

    /// The file or the wire that a side input has, if any.
    std::optional<ResourceId> chosen_for(const gets::Picture& picture) {
        if (!picture.parameter) return std::nullopt;
        const auto wire = inputs_.wired.find(stage_.filter->parameters[*picture.parameter].name);
        if (wire != inputs_.wired.end()) return wire->second;
        const AttachmentRef file = stage_.values[*picture.parameter].attachment;
        if (!file) return std::nullopt;
        const auto [uploaded, is_new] = files_.try_emplace(*picture.parameter);
        if (is_new) uploaded->second = add_upload(plan_, file);
        return uploaded->second;
    }

    ResourceId resource_of(const PictureSource& source, const Variant& variant) {
        if (source.writer) return written_.at({*source.writer, source.argument});
        const gets::Picture& picture = *declared_at(source).as<gets::Picture>();
        if (const std::optional<ResourceId> chosen = chosen_for(picture)) return *chosen;
        if (picture.previous) return previous_picture(picture, variant);
        return picture.parameter ? inputs_.original : inputs_.current;
    }

    ResourceId source_of(const gets::Picture& picture, const PictureSource& source, const Variant& variant) {
        const ResourceId id = resource_of(source, variant);
        const bool is_file = std::holds_alternative<origin::Upload>(plan_.resources[id].origin);
        const Depth depth = is_file ? plan_.resources[id].layout().depth : evaluation_.input.depth;
        if (!picture.format.plane || plane_resources_.contains(id)) return id;
        return split_plane(plan_, id, *picture.format.plane, depth, commands_);
    }

    binding::Memory bind_input(const Argument& argument, const PictureSource& source,
                               const Variant& variant) {
        const ResourceId id = source_of(*argument.as<gets::Picture>(), source, variant);
        return {id, layout_taken(argument, variant, id)};
    }

    binding::Memory bind_output(const Argument& argument, const PictureSource& source, const Variant& variant,
                                Shape shape, Channels channels) {
        const gets::Picture& picture = *argument.as<gets::Picture>();
        binding::Memory memory{.takes = layout_for(argument, variant, shape,
                                                   picture.in_place ? Channels::Colour : channels,
                                                   evaluation_.variables)};
        if (picture.in_place) memory.starts_as = source_of(picture, source, variant);
        if (memory.starts_as && plan_.resources[*memory.starts_as].layout().size != shape.size)
            throw Error(fmt::format(
                "'{}' cannot start as a picture of another size; declare it as an @output", argument.name));
        // What an earlier launch of this stage left is changed where it is.
        const bool continues = memory.starts_as && source.writer && memory.takes->is_foreign() &&
                               plan_.resources[*memory.starts_as].layout() == memory.takes;
        memory.resource = continues ? std::exchange(memory.starts_as, {}).value()
                                    : plan_.add({name_for(picture.name), *memory.takes});

        if (const std::optional<Plane>& plane = picture.format.plane) {
            std::erase_if(planes_, [&](const WrittenPlane& old) {
                return old.plane.channels.find_first_of(plane->channels) != std::string::npos;
            });
            planes_.push_back({*plane, memory.resource});
            plane_resources_.insert(memory.resource);
        }
        return memory;
    }

    /// Sizes and values are left to bind_values().
    Binding bind_memory(const Argument& argument, std::size_t position) {
        if (inputs_.named.contains(argument.name)) return binding::Memory{inputs_.named.at(argument.name)};
        if (const auto* buffer = argument.as<gets::Buffer>()) {
            if (!buffers_.contains(buffer->name)) {
                const ResourceId id = buffers_[buffer->name] =
                    plan_.add({name_for(buffer->name), BufferSize{}});
                if (buffer->previous) recurrences_.push_back({*buffer->previous, id, id});
            }
            binding::Memory memory{buffers_[buffer->name]};
            if (buffer->shown != gets::Buffer::Shown::Never && !is_used_after(position, buffer->name))
                memory.shown = ShownArray{buffer->name, argument.type.record};
            return memory;
        }
        const bool is_table =
            argument.as<gets::Table>() != nullptr || argument.as<gets::Attached>() != nullptr ||
            (argument.as<gets::Numbers>() != nullptr && argument.type.kind != ArgumentType::Kind::Value);
        return is_table ? Binding(binding::Memory{plan_.add({name_for(argument.name), BufferSize{}})})
                        : Binding();
    }

    [[nodiscard]] bool is_used_after(std::size_t position, const std::string& buffer) const {
        return std::ranges::any_of(
            std::span(evaluation_.passes).subspan(position + 1), [&](const ActivePass& later) {
                return std::ranges::any_of(stage_.filter->passes[later.index].arguments,
                                           [&](const Argument& argument) {
                                               return argument.as<gets::Buffer>() != nullptr &&
                                                      argument.as<gets::Buffer>()->name == buffer;
                                           });
            });
    }

    [[nodiscard]] std::string name_for(const std::string& own) const {
        return stage_.filter->name + '.' + own;
    }

    Plan& plan_;
    const Stage& stage_;
    const Evaluation& evaluation_;
    const StageInputs& inputs_;
    std::vector<QueueCommand>& commands_;
    std::map<std::pair<std::size_t, std::size_t>, ResourceId> written_;  ///< By launch and argument.
    std::vector<std::pair<std::string, Tap>> taps_;
    std::vector<Recurrence> recurrences_;
    std::map<std::string, ResourceId> buffers_;
    std::map<std::size_t, ResourceId> files_;  ///< By parameter.
    std::vector<WrittenPlane> planes_;         ///< The latest of each.
    std::set<ResourceId> plane_resources_;
    ResourceId result_;
    bool result_is_plane_ = false;
    bool keeps_floats_;  ///< The last output is remembered or looked at, so the result is a copy of it.
};

}  // namespace

ResourceId lower_stage(Plan& plan, const Stage& stage, const Evaluation& evaluation,
                       const StageInputs& inputs, Depth result_depth, Launch::Purpose purpose,
                       std::vector<QueueCommand>& commands) {
    std::map<std::string, ResourceId> no_taps;
    return StageLowering(plan, stage, evaluation, inputs, commands).run(result_depth, purpose, no_taps);
}

ResourceId lower_stage(Plan& plan, const Stage& stage, const Evaluation& evaluation,
                       const StageInputs& inputs, Depth result_depth, Segment& segment) {
    StageLowering lowering(plan, stage, evaluation, inputs, segment.commands);
    const ResourceId result = lowering.run(result_depth, Launch::Purpose::Stage, segment.taps);
    segment.recurrences = lowering.recurrences();
    return result;
}

ResourceId lower_helper(Plan& plan, Stage stage, const std::map<std::string, Value>& settings, Shape shape,
                        const StageInputs& inputs, Depth stored, std::vector<QueueCommand>& commands) {
    for (const auto& [name, value] : settings) {
        if (const auto index = stage.filter->find_parameter(name)) stage.values[*index] = value;
    }
    return lower_stage(plan, stage, evaluate_stage(stage, shape, plan.device.form), inputs, stored,
                       Launch::Purpose::Conversion, commands);
}

ResourceId add_upload(Plan& plan, const AttachmentRef& file) {
    const Image& image = file->picture;
    const bool gray = is_gray(image);
    return plan.add({file->text,
                     plan.device.layout_for({image.size(), image.depth()}, {gray && is_opaque(image), gray}),
                     origin::Upload{file}});
}

Stage helper_stage(const std::string& file, const std::string& kernel, Dialect dialect) {
    static std::mutex mutex;
    static std::map<std::string, std::shared_ptr<const Filter>> parsed;
    const std::lock_guard lock(mutex);
    std::shared_ptr<const Filter>& filter = parsed[file + ' ' + kernel];
    if (!filter) filter = load_internal_filter(file, kernel, dialect);
    return Stage(filter);
}

}  // namespace klens
