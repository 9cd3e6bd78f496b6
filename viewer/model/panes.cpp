#include "model/panes.hpp"

#include <fmt/format.h>

#include "filter/slider.hpp"
#include "plan/evaluation.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

std::string device_name(const Model& model, std::size_t index) {
    const bool known = model.results.frame && index < model.results.frame->link.devices.size();
    return known ? model.results.frame->link.devices[index].name : fmt::format("device {}", index);
}

GridTile tile_with(const Model& model, std::string label, Stage stage) {
    stage.bypassed = false;
    Chain chain = model.chain();
    if (const Stage* selected = model.selected_stage()) {
        stage.id = selected->id;
        chain[model.view.selection.stage] = stage;
    } else {
        chain.push_back(stage);
    }
    return {std::move(label), std::move(stage), std::move(chain)};
}

/// As it is set in the selected stage, or else as it was last set, or else as it is set anywhere.
Stage settings_of(const Model& model, const std::shared_ptr<const Filter>& filter) {
    const Stage* selected = model.selected_stage();
    if (selected != nullptr && selected->filter->source_digest == filter->source_digest) return *selected;
    for (const Chain* stages :
         {&model.view.grid.settings, &model.chain(), &model.document.chains.at(1 - model.view.edited)}) {
        const auto found = std::ranges::find_if(
            *stages, [&](const Stage& stage) { return is_same_filter(*stage.filter, *filter); });
        if (found == stages->end()) continue;
        Stage stage = found->filter == filter ? *found : found->with_filter(filter);
        stage.id = Stage(filter).id;
        return stage;
    }
    return Stage(filter);
}

std::vector<GridTile> sweep_tiles(const Model& model, const Parameter& parameter) {
    const Grid& grid = model.view.grid;
    const std::size_t index = model.selected_stage()->filter->find_parameter(parameter.name).value();
    const double from = slider_position(parameter, grid.range.min);
    const double to = slider_position(parameter, grid.range.max);
    const int count = parameter.kind == ParameterKind::Number ? grid.count : Grid::most_tiles;
    const Range allowed = slider_range(parameter);
    std::vector<GridTile> tiles;
    for (int i = 0; i < count; ++i) {
        Value value{slider_value(parameter, std::lerp(from, to, i / (count - 1.0)))};
        if (i == 0) value[0] = std::clamp(grid.range.min, allowed.min, allowed.max);
        if (i == count - 1) value[0] = std::clamp(grid.range.max, allowed.min, allowed.max);
        if (parameter.type.scalar != Scalar::Float) value[0] = std::round(value[0]);
        Stage stage = *model.selected_stage();
        stage.values[index] = value;
        GridTile tile =
            tile_with(model, fmt::format("{} = {}", parameter.name, parameter.format(value)), stage);
        if (tiles.empty() || tiles.back().label != tile.label) tiles.push_back(std::move(tile));
    }
    return tiles;
}

Depth result_depth(const Image& image, const Chain& chain) {
    try {
        return result_shape(chain, {image.size(), image.depth()}, Form::Gpu).depth;
    } catch (const Error&) {
        return image.depth();  // The picture area reports the fault.
    }
}

}  // namespace

std::optional<std::size_t> stage_shown(const Model& model, const Side& side) {
    return side.stage ? find_stage(model.document.chains.at(side.index), *side.stage) : std::nullopt;
}

Snapshot side_content(const Model& model, const Side& side) {
    switch (side.kind) {
        case Side::Kind::Original: return {model.document.picture};
        case Side::Kind::Snapshot: return model.document.snapshots.at(side.index);
        case Side::Kind::File: return {model.document.files.at(side.index)};
        case Side::Kind::OtherDevice:
            return {model.document.picture, applied_stages(model.chain()), static_cast<int>(side.index)};
        case Side::Kind::Build: return {model.document.picture, chain_with_build(model, side.index)};
        case Side::Kind::Trial: {
            Snapshot content{model.document.picture, model.results.study.setup->before};
            content.chain.push_back(model.results.study.progress.trials.at(side.index).stage);
            return content;
        }
        case Side::Kind::Result: break;
    }
    Chain chain = model.document.chains.at(side.index);
    const std::optional<std::size_t> last = stage_shown(model, side);
    while (last && chain.size() > *last + 1) chain.pop_back();
    return {model.document.picture, applied_stages(chain)};
}

std::string side_label(const Model& model, const Side& side) {
    switch (side.kind) {
        case Side::Kind::Original: return "Original";
        case Side::Kind::Snapshot:
            return fmt::format("Snapshot {} ({})", side.index + 1,
                               chain_summary(model.document.snapshots.at(side.index).chain));
        case Side::Kind::File: return model.document.files.at(side.index).name();
        case Side::Kind::OtherDevice: return "On " + device_name(model, side.index);
        case Side::Kind::Build:
            return fmt::format("Build {} of {}", model.results.builds.at(side.index).number,
                               model.results.builds[side.index].filter->name);
        case Side::Kind::Trial: return "Trial: " + model.results.study.progress.trials.at(side.index).label;
        case Side::Kind::Result: break;
    }
    const Chain& chain = model.document.chains.at(side.index);
    const char letter = side.index == 0 ? 'A' : 'B';
    const std::optional<std::size_t> last = stage_shown(model, side);
    if (!last) return fmt::format("Chain {}", letter);
    return fmt::format("Chain {} after {}. {}", letter, *last + 1, chain[*last].filter->name);
}

std::vector<Side> side_choices(const Model& model) {
    std::vector<Side> choices{{Side::Kind::Original}};
    for (std::size_t i = 0; i < model.document.chains.size(); ++i) {
        if (i != 0 && model.document.chains.at(i).empty()) continue;
        choices.push_back({Side::Kind::Result, i});
        for (std::size_t stage = 0; stage + 1 < model.document.chains.at(i).size(); ++stage)
            choices.push_back({Side::Kind::Result, i, model.document.chains.at(i)[stage].id});
    }
    for (std::size_t i = 0; i < model.document.snapshots.size(); ++i)
        choices.push_back({Side::Kind::Snapshot, i});
    for (std::size_t i = 0; i < model.document.files.size(); ++i) choices.push_back({Side::Kind::File, i});
    if (!model.results.frame) return choices;
    for (const DeviceSummary& device : model.results.frame->link.devices) {
        if (device.index != model.results.frame->link.device.index)
            choices.push_back({Side::Kind::OtherDevice, static_cast<std::size_t>(device.index)});
    }
    return choices;
}

bool is_same_filter(const Filter& a, const Filter& b) {
    return a.spec_name() == b.spec_name() && a.kernel == b.kernel;
}

bool can_sweep(const Parameter& parameter) {
    return parameter.is_numeric() && parameter.type.components == 1;
}

const Parameter* swept_parameter(const Model& model) {
    const Stage* stage = model.selected_stage();
    if (stage == nullptr) return nullptr;
    const std::optional<std::size_t> index = stage->filter->find_parameter(model.view.grid.parameter);
    return index && can_sweep(stage->filter->parameters[*index]) ? &stage->filter->parameters[*index]
                                                                 : nullptr;
}

std::vector<std::shared_ptr<const Filter>> grid_filters(const Model& model) {
    if (!model.view.grid.filters.empty()) return model.view.grid.filters;
    const Stage* stage = model.selected_stage();
    const bool categorised = stage != nullptr && !stage->filter->category.empty();
    const std::string& category = (categorised ? stage->filter : model.document.library.front())->category;
    std::vector<std::shared_ptr<const Filter>> filters = model.document.library;
    std::erase_if(filters,
                  [&](const auto& filter) { return filter->is_built_in() && filter->category != category; });
    std::stable_partition(filters.begin(), filters.end(),
                          [](const auto& filter) { return !filter->is_built_in(); });
    filters.resize(std::min<std::size_t>(filters.size(), Grid::most_tiles));
    return filters;
}

std::vector<GridTile> grid_variations(const Model& model) {
    if (const Parameter* parameter = swept_parameter(model)) return sweep_tiles(model, *parameter);
    std::vector<GridTile> tiles;
    for (const std::shared_ptr<const Filter>& filter : grid_filters(model)) {
        const Stage stage = settings_of(model, filter);
        tiles.push_back(tile_with(model, chain_summary({stage}), stage));
    }
    return tiles;
}

View view_of(const Picture& picture, const Chain& chain) {
    const Chain applied = applied_stages(chain);
    return {picture.image, picture.video ? at_frame(applied, {picture.frame, picture.video->rate}) : applied};
}

View runnable_view(const Picture& picture, Chain chain) {
    std::erase_if(chain, [](const Stage& stage) { return stage.filter->fault.has_value(); });
    return view_of(picture, chain);
}

Request request_for(const Model& model) {
    Request request{.link = model.view.link, .grid = model.view.mode == Mode::Grid};
    request.apart = model.view.apart || request.grid;  // The tiles share the stages before theirs.
    const auto add_side = [&](const Side& side, std::string label) {
        const Snapshot content = side_content(model, side);
        request.panes.push_back({std::move(label), view_of(content.picture, content.chain),
                                 content.other_device, content.picture.path});
    };
    const Scoring& scoring = model.view.scoring;
    if (request.grid) {
        for (GridTile& tile : grid_variations(model)) {
            request.panes.push_back({std::move(tile.label), view_of(model.document.picture, tile.chain),
                                     std::nullopt, model.document.picture.path});
        }
        request.has_reference = scoring.reference.has_value();
        if (scoring.reference)
            add_side(*scoring.reference, "Reference: " + side_label(model, *scoring.reference));
        return request;
    }
    const bool flip_map = model.view.mode == Mode::Difference && model.view.display.flip_map;
    request.analyze = flip_map || model.view.panels.shows(Drawer::Metrics);
    if (request.analyze)
        request.analysis = {scoring.reference == model.view.sides[1] ? 1U : 0U, scoring.region, flip_map};
    for (const Side& side : model.view.sides) add_side(side, side_label(model, side));
    return request;
}

std::string result_file_name(const Model& model) {
    const Picture& picture = model.document.picture;
    const Chain applied = applied_stages(model.chain());
    return fmt::format("{}-{}{}", picture.is_sample() ? "sample" : picture.path.stem().string(),
                       applied.empty() ? "copy" : applied.back().filter->name,
                       result_depth(*picture.image, applied) == Depth::F32 ? ".exr" : ".png");
}

std::string as_command(const Model& model) {
    const Picture& picture = model.document.picture;
    const std::string input = shell_word(picture.path.string());
    std::string command = "klens run " + (picture.video ? "-" : input);
    for (const Stage& stage : applied_stages(model.chain()))
        command += " -f " + shell_word(format_spec(stage)) + stage.filter->given.flags();
    // Another device may round a pixel the other way.
    if (model.results.frame && model.results.frame->link.devices.size() > 1)
        command += fmt::format(" --device {}", model.results.frame->link.device.index);
    std::filesystem::path output = "./" + result_file_name(model);
    if (!picture.video) return command + " -o " + shell_word(output.string());
    const std::string sound =
        is_camera(picture.path) ? "" : fmt::format("-i {} -map 0:v -map '1:a?' -c:a copy ", input);
    return fmt::format(
        "ffmpeg -v error -i {} -pix_fmt yuv420p -f yuv4mpegpipe - | {} -o - | ffmpeg -v error -i - {}{}",
        input, command, sound, shell_word(output.replace_extension(".mkv").string()));
}

}  // namespace klens
