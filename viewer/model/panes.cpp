#include "model/panes.hpp"

#include <fmt/format.h>

#include "filter/slider.hpp"
#include "graph/graph_text.hpp"
#include "graph/wiring.hpp"
#include "plan/evaluation.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// Where the tracks of each kind of pane begin.
constexpr std::size_t grid_tracks = 2;
constexpr std::size_t tracks_of_a_kind = 1'000'000;

bool shows_tap(const Chain& chain) {
    return !chain.empty() && !chain.back().shown.value_or("").empty();
}

std::string device_name(const Model& model, std::size_t index) {
    const bool known = model.results.frame && index < model.results.frame->link.devices.size();
    return known ? model.results.frame->link.devices[index].name : fmt::format("device {}", index);
}

GridTile tile_with(const Model& model, std::string label, Stage stage) {
    stage.bypassed = false;
    Chain chain = model.chain();
    if (const Stage* selected = model.selected_stage()) {
        stage.take_place_of(*selected);
        chain[model.view.selection.stage] = stage;
    } else {
        stage.take_place_of(Stage(stage.filter));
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
    const Picture& picture = model.document.picture;
    const std::size_t track = static_cast<std::size_t>(side.kind) * tracks_of_a_kind + side.index;
    switch (side.kind) {
        case Side::Kind::Original: return {picture};
        case Side::Kind::Snapshot: {
            Snapshot content = model.document.snapshots.at(side.index);
            content.track = track;
            return content;
        }
        case Side::Kind::File: return {model.document.files.at(side.index)};
        case Side::Kind::OtherDevice:
            return {picture, applied_stages(model.chain()), static_cast<int>(side.index)};
        case Side::Kind::Build: return {picture, chain_with_build(model, side.index), std::nullopt, track};
        case Side::Kind::Trial: {
            Snapshot content{picture, model.results.study.setup->before, std::nullopt, track};
            content.chain.push_back(model.results.study.progress.trials.at(side.index).stage);
            return content;
        }
        case Side::Kind::Result: break;
    }
    const Chain& chain = model.document.chains.at(side.index);
    const std::optional<std::size_t> stage = stage_shown(model, side);
    return {picture, applied_stages(stage ? showing(chain, {stage, side.tap}) : chain), std::nullopt,
            side.index};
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
    if (!side.tap.empty()) return fmt::format("{} in stage {} of chain {}", side.tap, *last + 1, letter);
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

View view_of(const Snapshot& content) {
    const Picture& picture = content.picture;
    View view{picture.image, at_frame(applied_stages(content.chain), picture.time())};
    // Otherwise a still's result stays the same from frame to frame.
    if (remembers(view.chain)) view.moment = {picture.frame, picture.since, content.track};
    return view;
}

Chain runnable(Chain chain) {
    for (Stage& stage : chain) stage.bypassed = stage.bypassed || stage.filter->fault;
    return chain;
}

View runnable_view(Snapshot content) {
    content.chain = runnable(std::move(content.chain));
    return view_of(content);
}

Moment edited_moment(const Model& model) {
    const Picture& picture = model.document.picture;
    return remembers(model.chain()) ? Moment{picture.frame, picture.since, model.view.edited} : Moment{};
}

Request request_for(const Model& model) {
    Request request{.link = model.view.link, .grid = model.view.mode == Mode::Grid};
    request.apart = model.view.apart || request.grid;  // The tiles share the stages before theirs.
    request.thumbnails = model.view.panels.shows(Drawer::Graph);
    if (request.thumbnails || remembers(model.chain())) {
        Chain whole = runnable(model.chain());
        if (request.thumbnails && !whole.empty()) whole = showing(whole, {whole.size() - 1});
        request.whole_chain = view_of({model.document.picture, whole, std::nullopt, model.view.edited});
    }
    const auto add_pane = [&](const Snapshot& content, std::string label) {
        View view = view_of(content);
        view.measured = model.view.display.false_colour.value_or(shows_tap(view.chain) ||
                                                                 view.picture->depth() != Depth::F32);
        request.panes.push_back(
            {std::move(label), std::move(view), content.other_device, content.picture.path});
    };
    const auto add_side = [&](const Side& side, std::string label) {
        add_pane(side_content(model, side), std::move(label));
    };
    const Scoring& scoring = model.view.scoring;
    if (request.grid) {
        for (GridTile& tile : grid_variations(model))
            add_pane({model.document.picture, tile.chain, std::nullopt, grid_tracks + request.panes.size()},
                     std::move(tile.label));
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
    if (std::optional<PaneRequest> watched = watched_pane(model)) request.panes[0] = std::move(*watched);
    return request;
}

bool saves_right_side(const Model& model) {
    return model.view.mode != Mode::Grid && stage_shown(model, model.view.sides[1]);
}

Snapshot content_to_save(const Model& model) {
    return side_content(
        model, saves_right_side(model) ? model.view.sides[1] : Side{Side::Kind::Result, model.view.edited});
}

std::string result_file_name(const Model& model) {
    const Picture& picture = model.document.picture;
    const Chain applied = content_to_save(model).chain;
    return fmt::format("{}-{}{}{}", picture.is_sample() ? "sample" : picture.path.stem().string(),
                       applied.empty() ? "copy" : applied.back().filter->name,
                       shows_tap(applied) ? '-' + *applied.back().shown : "",
                       result_depth(*picture.image, applied) == Depth::F32 ? ".exr" : ".png");
}

std::string clip_file_name(const Model& model) {
    const std::string own = lowercase(model.document.picture.path.extension().string());
    // The others' usual codecs are old ones.
    const bool is_kept = own == ".mp4" || own == ".mov" || own == ".webm" || own == ".y4m";
    return std::filesystem::path(result_file_name(model)).replace_extension(is_kept ? own : ".mkv").string();
}

std::string as_command(const Model& model) {
    const Picture& picture = model.document.picture;
    const std::string input = shell_word(picture.path.string());
    std::string command = "klens run " + (is_camera(picture.path) ? "-" : input);
    const Chain applied = content_to_save(model).chain;
    if (is_graph(applied)) command += " --graph " + shell_word(format_graph(applied));
    for (const Stage& stage : applied)
        command +=
            (is_graph(applied) ? "" : " -f " + shell_word(format_spec(stage))) + stage.filter->given.flags();
    if (is_linear(applied)) command += " --linear";
    if (!picture.video && picture.frame > 0) command += fmt::format(" --frames {}", picture.frame + 1);
    // Another device may round a pixel the other way.
    if (model.results.frame && model.results.frame->link.devices.size() > 1)
        command += fmt::format(" --device {}", model.results.frame->link.device.index);
    std::filesystem::path output = "./" + result_file_name(model);
    if (!picture.video) return command + " -o " + shell_word(output.string());
    if (!is_camera(picture.path)) return command + " -o " + shell_word("./" + clip_file_name(model));
    return fmt::format("ffmpeg -v error -i {} -pix_fmt yuv420p -f yuv4mpegpipe - | {} -o {}", input, command,
                       shell_word(output.replace_extension(".mkv").string()));
}

}  // namespace klens
