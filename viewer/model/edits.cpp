#include "model/edits.hpp"

#include <fmt/format.h>

#include "filter/slider.hpp"
#include "model/opening.hpp"
#include "model/panes.hpp"

namespace klens {
namespace {

bool shows_chain(const Side& side, std::size_t chain) {
    return side.kind == Side::Kind::Result && side.index == chain;
}

/// A side that showed a stage that is gone shows the whole chain.
void settle_after_reshaping(Model& model, std::size_t selected) {
    for (Side& side : model.view.sides) {
        if (shows_chain(side, model.view.edited) && side.stage && !find_stage(model.chain(), *side.stage))
            side = {side.kind, side.index};
    }
    std::optional<Side>& reference = model.view.scoring.reference;
    if (reference && reference->stage && !stage_shown(model, *reference)) reference.reset();
    model.view.selection = {std::min(selected, std::max<std::size_t>(model.chain().size(), 1) - 1)};
    set_linear(model.chain(), is_linear(model.chain()));
    remember_filters(model);
}

void settle_after_history(Model& model, const Chains& before) {
    // The change should be seen, even if it was to the other chain.
    if (model.document.chains.at(1 - model.view.edited) != before.at(1 - model.view.edited) &&
        model.chain() == before.at(model.view.edited)) {
        model.view.edited = 1 - model.view.edited;
        model.view.selection = {};
    }
    if (model.document.chains[1].empty() && before[1] == before[0] && model.document.chains[0] == before[0] &&
        !before[1].empty()) {
        // The copy that began chain B has been undone.
        model.view.chain_b_begun = false;
        model.view.edited = 0;
        if (shows_chain(model.view.sides[0], 1) || shows_chain(model.view.sides[1], 1))
            model.view.sides = default_sides;
    }
    const auto same_filter = [](const Stage& a, const Stage& b) {
        return a.id == b.id && a.filter == b.filter;
    };
    if (!std::ranges::equal(model.chain(), before.at(model.view.edited), same_filter))
        settle_after_reshaping(model, model.view.selection.stage);
}

/// The same stage stays selected, wherever it now lies.
void reshape_chain(Model& model, Chain chain, StageId selected) {
    if (model.view.notice.is_error && !model.view.notice.lasts) model.view.notice = {};  // Of an earlier try.
    model.chain() = std::move(chain);
    settle_after_reshaping(model, find_stage(model.chain(), selected).value_or(0));
}

Side side_of_file(Model& model, Picture picture) {
    auto slot = std::ranges::find(model.document.files, picture.path, &Picture::path);
    if (slot == model.document.files.end()) slot = model.document.files.emplace(slot);
    *slot = std::move(picture);
    return {Side::Kind::File, static_cast<std::size_t>(slot - model.document.files.begin())};
}

/// The word on a save waits for its build.
void settle_notice(Model& model, const Frame& frame) {
    const std::shared_ptr<const Filter> saved = model.view.notice.awaited;
    if (!saved) return;
    if (frame.failed_code.contains(saved->source_digest)) {
        model.view.notice = {saved->file.value().filename().string() + " was saved, but does not run", true};
    } else if (std::ranges::any_of(frame.ran, [&](const auto& filter) {
                   return filter->source_digest == saved->source_digest;
               })) {
        model.view.notice = {.text = model.view.notice.text, .is_of_save = true};
    }
}

}  // namespace

void show_picture(Model& model, Picture picture) {
    if (model.document.picture.image && model.document.picture.image->size() != picture.image->size()) {
        model.view.display.viewport = {};
        model.view.scoring.region.reset();
    }
    // A file or a snapshot is the reference for one picture only.
    std::optional<Side>& reference = model.view.scoring.reference;
    const bool is_fixed =
        reference && (reference->kind == Side::Kind::File || reference->kind == Side::Kind::Snapshot);
    if (is_fixed && picture.path != model.document.picture.path) reference.reset();
    model.document.picture = std::move(picture);
    model.view.playback = {.playing = model.document.picture.video.has_value()};
    if (model.document.picture.is_sample() || is_camera(model.document.picture.path)) return;
    model.view.last_folder = model.document.picture.path.parent_path();
    note_recent(model.view.recent_pictures, model.document.picture.path);
}

void compare_with_file(Model& model, Picture picture) {
    const bool fits = picture.image->size() == model.document.picture.image->size();
    const Side side = model.view.sides.at(model.view.side_for_file) = side_of_file(model, std::move(picture));
    if (fits && !model.view.scoring.reference) set_reference(model, side);
}

void use_as_reference(Model& model, Picture picture) {
    set_reference(model, side_of_file(model, std::move(picture)));
}

void add_stage(Model& model, const std::shared_ptr<const Filter>& filter) {
    model.chain() = followed_by(model.chain(), Stage(filter));
    settle_after_reshaping(model, model.chain().size() - 1);
}

void add_stages(Model& model, Chain stages) {
    const std::size_t first = model.chain().size();
    model.chain() = followed_by(model.chain(), std::move(stages));
    settle_after_reshaping(model, first);
}

void connect_stage(Model& model, std::size_t stage, const std::string& port,
                   const std::optional<Outlet>& from) {
    if (stage >= model.chain().size()) return;
    try {
        reshape_chain(model, rewired(model.chain(), stage, port, from), model.chain()[stage].id);
    } catch (const UsageError& error) {
        model.view.notice = {fmt::format("Not wired: {}", error.what()), true};
    }
}

void set_result(Model& model, const Outlet& from) {
    if (!from.stage) {
        model.view.notice = {"The result comes from a stage. To see the picture itself, bypass them", true};
        return;
    }
    reshape_chain(model, with_fewest_wires(showing(model.chain(), from)), model.chain().at(*from.stage).id);
}

void remove_stage(Model& model, std::size_t stage) {
    if (stage >= model.chain().size()) return;
    remember_settings(model, model.chain()[stage]);
    model.chain() = without_stage(model.chain(), stage);
    settle_after_reshaping(model, stage);
}

void move_stage(Model& model, std::size_t from, std::size_t to) {
    if (from >= model.chain().size() || to >= model.chain().size()) return;
    const bool keeps_wires = is_graph(model.chain());
    Chain chain = keeps_wires ? with_all_wires(model.chain()) : model.chain();
    const StageId moved = chain[from].id;
    for (; from < to; ++from) std::swap(chain[from], chain[from + 1]);
    for (; from > to; --from) std::swap(chain[from], chain[from - 1]);
    if (keeps_wires)
        model.view.notice = {
            "In a graph the wires decide what reads what; change them in the Graph panel (Shift+W)"};
    try {
        reshape_chain(model, keeps_wires ? with_fewest_wires(in_running_order(chain)) : chain, moved);
    } catch (const UsageError& error) {
        model.view.notice = {fmt::format("Not moved: {}", error.what()), true};
    }
}

void replace_chain(Model& model, Chain chain) {
    model.chain() = std::move(chain);
    settle_after_reshaping(model, 0);
}

void edit_chain(Model& model, std::size_t index) {
    if (index == model.view.edited) return;
    if (!std::exchange(model.view.chain_b_begun, true) && model.document.chains[1].empty())
        model.document.chains[1] = model.document.chains[0];
    if (!shows_chain(model.view.sides[0], index) && !shows_chain(model.view.sides[1], index)) {
        model.view.sides = {Side{Side::Kind::Result, 0}, Side{Side::Kind::Result, 1}};
    }
    model.view.edited = index;
    model.view.selection = {};
}

void undo_edit(Model& model) {
    const Chains before = model.document.chains;
    model.document.history.undo(model.document.chains);
    settle_after_history(model, before);
}

void redo_edit(Model& model) {
    const Chains before = model.document.chains;
    model.document.history.redo(model.document.chains);
    settle_after_history(model, before);
}

void remember_filters(Model& model) {
    for (const Chain& chain : model.document.chains) {
        for (const Stage& stage : chain) {
            if (stage.filter->is_built_in() || stage.filter->fault) continue;
            const auto same_file = [&](const auto& filter) { return filter->file == stage.filter->file; };
            std::ranges::replace_if(model.document.library, same_file, stage.filter);
            std::ranges::replace_if(model.view.grid.filters, same_file, stage.filter);
            if (std::ranges::any_of(model.document.library, same_file)) continue;
            model.document.library.push_back(stage.filter);
        }
    }
}

void remember_settings(Model& model, const Stage& stage) {
    if (stage.filter->fault) return;
    Chain& settings = model.view.grid.settings;
    std::erase_if(settings,
                  [&](const Stage& earlier) { return is_same_filter(*earlier.filter, *stage.filter); });
    settings.emplace_back(stage).take_place_of(Stage(stage.filter));
}

void toggle_stage_view(Model& model, std::size_t stage, const std::string& tap) {
    if (stage >= model.chain().size()) return;
    const Side wanted{Side::Kind::Result, model.view.edited, model.chain()[stage].id, tap};
    if (model.view.mode == Mode::Grid && !tap.empty()) model.view.mode = Mode::Wipe;
    model.view.sides[1] =
        model.view.sides[1] == wanted ? Side{Side::Kind::Result, model.view.edited} : wanted;
}

void pin_snapshot(Model& model) {
    const Side& right = model.view.sides[1];
    Snapshot snapshot = side_content(model, right);
    model.document.snapshots.push_back(std::move(snapshot));
    model.view.sides[0] = {Side::Kind::Snapshot, model.document.snapshots.size() - 1};
    model.view.notice = {
        fmt::format("Pinned as snapshot {}, now on the left", model.document.snapshots.size())};
}

void move_selection(Model& model, int direction) {
    std::vector<Selection> stops;
    std::size_t here = 0;
    for (std::size_t stage = 0; stage < model.chain().size(); ++stage) {
        const bool is_open = !model.view.collapsed.contains(model.chain()[stage].id);
        if (stage == model.view.selection.stage)
            here = stops.size() +
                   (is_open && model.view.selection.parameter ? *model.view.selection.parameter + 1 : 0);
        stops.push_back({stage});
        for (std::size_t i = 0; is_open && i < model.chain()[stage].values.size(); ++i)
            stops.push_back({stage, i});
    }
    if (!stops.empty()) model.view.selection = stops[(here + stops.size() + direction) % stops.size()];
}

const Parameter* selected_parameter(const Model& model) {
    const Stage* stage = model.selected_stage();
    const std::optional<std::size_t> index = model.view.selection.parameter;
    return stage != nullptr && index && *index < stage->values.size() ? &stage->filter->parameters[*index]
                                                                      : nullptr;
}

void sweep_parameter(Model& model, std::size_t parameter) {
    const Stage* stage = model.selected_stage();
    if (stage == nullptr || parameter >= stage->values.size()) return;
    const Parameter& swept = stage->filter->parameters[parameter];
    if (!can_sweep(swept)) return;
    // The far end of a range, such as the largest radius, is often slow and seldom wanted.
    const Range all = slider_range(swept);
    const bool few = swept.type.scalar != Scalar::Float && all.max - all.min < Grid::most_tiles;
    const double reach = swept.kind == ParameterKind::Number && !few ? 0.25 : 1;
    const double position = slider_position(swept, stage->values[parameter][0]);
    model.view.grid.parameter = swept.name;
    model.view.grid.range = {slider_value(swept, position - reach), slider_value(swept, position + reach)};
    model.view.mode = Mode::Grid;
}

void adopt_settings(Model& model, Stage stage) {
    if (Stage* selected = model.selected_stage()) {
        remember_settings(model, *selected);
        stage.take_place_of(*selected);
        *selected = std::move(stage);
    } else {
        model.chain().push_back(std::move(stage));
    }
    settle_after_reshaping(model, model.view.selection.stage);
}

void adopt_tile(Model& model, std::size_t tile) {
    std::vector<GridTile> tiles = grid_variations(model);
    if (model.view.mode != Mode::Grid || tile >= tiles.size()) return;
    adopt_settings(model, std::move(tiles[tile].stage));
    model.view.mode = Mode::Wipe;
    if (!shows_chain(model.view.sides[0], model.view.edited))
        model.view.sides[1] = {Side::Kind::Result, model.view.edited};
}

void jump_to_worst_pixel(Model& model) {
    // The figures are only computed while they are on show; accept_frame() then comes back here.
    model.view.wants_worst_pixel = model.view.mode != Mode::Grid && !model.view.panels.shows(Drawer::Metrics);
    if (model.view.wants_worst_pixel) model.view.panels.show(Drawer::Metrics);
    if (!model.results.frame || !model.results.frame->metrics || model.results.frame->metrics->max_diff == 0)
        return;
    constexpr double close_up = 16;
    const Metrics& metrics = *model.results.frame->metrics;
    const Size size = model.shown_size();
    model.view.display.viewport = {
        std::max(model.view.display.viewport.zoom.value_or(0), close_up),
        {(metrics.worst_x + 0.5) / size.width, (metrics.worst_y + 0.5) / size.height}};
}

void switch_device(Model& model, int index) {
    // A comparison with that device becomes one with the device being left.
    for (Side& side : model.view.sides) {
        if (model.results.frame && side == Side{Side::Kind::OtherDevice, static_cast<std::size_t>(index)})
            side.index = static_cast<std::size_t>(model.results.frame->link.device.index);
    }
    model.view.link.device = std::to_string(index);
    // The new device may be unable to share.
    if (model.view.link.routes.back() != Route::Copy) model.view.link.routes = any_route();
}

void switch_transport(Model& model, bool shared) {
    if (!model.is_linked() || model.results.frame->link.is_shared() == shared) return;
    model.view.link = {std::to_string(model.results.frame->link.device.index),
                       shared ? any_sharing_route() : Routes{Route::Copy}};
}

void switch_route(Model& model, Route route) {
    if (!model.is_linked() || model.results.frame->link.route == route) return;
    model.view.link = {std::to_string(model.results.frame->link.device.index), {route}};
}

void accept_frame(Model& model, std::shared_ptr<const Frame> frame) {
    // After a crash, the last good picture keeps its times.
    const bool nothing_ran = frame->interrupted && frame->presentation.kernel_time() == Milliseconds{};
    if (!frame->link.devices.empty() && !nothing_ran && !frame->presentation.has_pass(&PassTiming::partial))
        model.results.timings.add(*frame);
    note_builds(model, frame->ran);
    settle_notice(model, *frame);
    if (frame->link_failure) {
        try {
            std::rethrow_exception(frame->link_failure);
        } catch (const std::exception& error) {
            model.view.notice = {describe(error), true};
        }
        model.view.link = frame->request.link;
    }
    // Each further frame would crash again.
    if (frame->interrupted) model.view.playback.playing = false;
    model.results.frame = std::move(frame);
    if (model.view.wants_worst_pixel && model.results.frame->request.analyze) jump_to_worst_pixel(model);
}

}  // namespace klens
