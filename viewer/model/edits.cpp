#include "model/edits.hpp"

#include <fmt/format.h>

#include "model/panes.hpp"
#include "model/slider.hpp"

namespace klens {
namespace {

bool shows_chain(const Side& side, std::size_t chain) {
    return side.kind == Side::Kind::Result && side.index == chain;
}

/// After the stages have changed places, whatever pointed at one points at the whole.
void settle_after_reshaping(Model& model, std::size_t selected) {
    for (Side& side : model.sides) {
        if (shows_chain(side, model.edited)) side.stage.reset();
    }
    model.selection = {std::min(selected, std::max<std::size_t>(model.chain().size(), 1) - 1)};
    remember_filters(model);
}

void settle_after_history(Model& model, const Chains& before) {
    // The change should be seen, even if it was to the other chain.
    if (model.chains.at(1 - model.edited) != before.at(1 - model.edited) &&
        model.chain() == before.at(model.edited)) {
        model.edited = 1 - model.edited;
        model.selection = {};
    }
    if (model.chains[1].empty() && before[1] == before[0] && model.chains[0] == before[0] &&
        !before[1].empty()) {
        // The copy that began chain B has been undone.
        model.chain_b_begun = false;
        model.edited = 0;
        if (shows_chain(model.sides[0], 1) || shows_chain(model.sides[1], 1)) model.sides = default_sides;
    }
    const auto same_filter = [](const Stage& a, const Stage& b) { return a.filter == b.filter; };
    if (!std::ranges::equal(model.chain(), before.at(model.edited), same_filter))
        settle_after_reshaping(model, model.selection.stage);
}

}  // namespace

void show_picture(Model& model, Picture picture) {
    if (model.picture.image && model.picture.image->size() != picture.image->size())
        model.display.viewport = {};
    model.picture = std::move(picture);
    model.playback = {.playing = model.picture.video.has_value()};
    if (!model.picture.is_sample() && !is_camera(model.picture.path))
        model.last_folder = model.picture.path.parent_path();
}

void compare_with_file(Model& model, Picture picture) {
    auto slot = std::ranges::find(model.files, picture.path, &Picture::path);
    if (slot == model.files.end()) slot = model.files.emplace(slot);
    *slot = std::move(picture);
    model.sides.at(model.side_for_file) = {Side::Kind::File,
                                           static_cast<std::size_t>(slot - model.files.begin())};
}

void add_stage(Model& model, const std::shared_ptr<const Filter>& filter) {
    model.chain().emplace_back(filter);
    settle_after_reshaping(model, model.chain().size() - 1);
}

void remove_stage(Model& model, std::size_t stage) {
    if (stage >= model.chain().size()) return;
    model.chain().erase(model.chain().begin() + static_cast<std::ptrdiff_t>(stage));
    settle_after_reshaping(model, stage);
}

void move_stage(Model& model, std::size_t from, std::size_t to) {
    Chain& chain = model.chain();
    if (from >= chain.size() || to >= chain.size()) return;
    for (; from < to; ++from) std::swap(chain[from], chain[from + 1]);
    for (; from > to; --from) std::swap(chain[from], chain[from - 1]);
    settle_after_reshaping(model, to);
}

void replace_chain(Model& model, Chain chain) {
    model.chain() = std::move(chain);
    settle_after_reshaping(model, 0);
}

void edit_chain(Model& model, std::size_t index) {
    if (index == model.edited) return;
    if (!std::exchange(model.chain_b_begun, true) && model.chains[1].empty())
        model.chains[1] = model.chains[0];
    if (!shows_chain(model.sides[0], index) && !shows_chain(model.sides[1], index)) {
        model.sides = {Side{Side::Kind::Result, 0}, Side{Side::Kind::Result, 1}};
    }
    model.edited = index;
    model.selection = {};
}

void undo_edit(Model& model) {
    const Chains before = model.chains;
    model.history.undo(model.chains);
    settle_after_history(model, before);
}

void redo_edit(Model& model) {
    const Chains before = model.chains;
    model.history.redo(model.chains);
    settle_after_history(model, before);
}

void remember_filters(Model& model) {
    for (const Chain& chain : model.chains) {
        for (const Stage& stage : chain) {
            if (stage.filter->path.empty()) continue;
            const auto same_file = [&](const auto& filter) { return filter->path == stage.filter->path; };
            std::ranges::replace_if(model.library, same_file, stage.filter);
            std::ranges::replace_if(model.grid.filters, same_file, stage.filter);
            if (std::ranges::any_of(model.library, same_file)) continue;
            model.library.push_back(stage.filter);
        }
    }
}

void toggle_stage_view(Model& model, std::size_t stage) {
    if (stage >= model.chain().size()) return;
    const Side wanted{Side::Kind::Result, model.edited, stage};
    model.sides[1] = model.sides[1] == wanted ? Side{Side::Kind::Result, model.edited} : wanted;
}

void pin_snapshot(Model& model) {
    const Side& right = model.sides[1];
    Snapshot snapshot = side_content(model, right);
    model.snapshots.push_back(std::move(snapshot));
    model.sides[0] = {Side::Kind::Snapshot, model.snapshots.size() - 1};
    model.notice = {fmt::format("Pinned as snapshot {}, now on the left", model.snapshots.size())};
}

void move_selection(Model& model, int direction) {
    std::vector<Selection> stops;
    std::size_t here = 0;
    for (std::size_t stage = 0; stage < model.chain().size(); ++stage) {
        if (stage == model.selection.stage)
            here = stops.size() + (model.selection.parameter ? *model.selection.parameter + 1 : 0);
        stops.push_back({stage});
        for (std::size_t i = 0; i < model.chain()[stage].values.size(); ++i) stops.push_back({stage, i});
    }
    if (!stops.empty()) model.selection = stops[(here + stops.size() + direction) % stops.size()];
}

const Parameter* selected_parameter(const Model& model) {
    const Stage* stage = model.selected_stage();
    const std::optional<std::size_t> index = model.selection.parameter;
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
    model.grid.parameter = swept.name;
    model.grid.range = {slider_value(swept, position - reach), slider_value(swept, position + reach)};
    model.mode = Mode::Grid;
}

void adopt_tile(Model& model, std::size_t tile) {
    std::vector<GridTile> tiles = grid_variations(model);
    if (model.mode != Mode::Grid || tile >= tiles.size()) return;
    model.chain() = std::move(tiles[tile].chain);
    settle_after_reshaping(model, model.selection.stage);
    model.mode = Mode::Wipe;
    if (!shows_chain(model.sides[0], model.edited)) model.sides[1] = {Side::Kind::Result, model.edited};
}

void jump_to_worst_pixel(Model& model) {
    // The figures are only computed while they are on show; accept_frame() then comes back here.
    model.wants_worst_pixel =
        model.mode != Mode::Grid && std::exchange(model.drawer, Drawer::Metrics) != Drawer::Metrics;
    if (!model.frame || !model.frame->metrics || model.frame->metrics->max_diff == 0) return;
    constexpr double close_up = 16;
    const Metrics& metrics = *model.frame->metrics;
    const Size size = model.shown_size();
    model.display.viewport = {std::max(model.display.viewport.zoom.value_or(0), close_up),
                              {(metrics.worst_x + 0.5) / size.width, (metrics.worst_y + 0.5) / size.height}};
}

void switch_device(Model& model, int index) {
    // A comparison with that device becomes one with the device being left.
    for (Side& side : model.sides) {
        if (model.frame && side == Side{Side::Kind::OtherDevice, static_cast<std::size_t>(index)})
            side.index = static_cast<std::size_t>(model.frame->link.device.index);
    }
    model.device = std::to_string(index);
    // The new device may be unable to share.
    if (model.transport == TransportChoice::Shared) model.transport = TransportChoice::Auto;
}

void switch_transport(Model& model, bool shared) {
    if (!model.frame || model.frame->link.shared == shared) return;
    model.device = std::to_string(model.frame->link.device.index);
    model.transport = shared ? TransportChoice::Shared : TransportChoice::Copy;
}

void accept_frame(Model& model, std::shared_ptr<const Frame> frame) {
    if (!frame->presentation.has_pass(&PassTiming::partial)) model.timings.add(*frame);
    note_builds(model, frame->ran);
    model.progress.reset();
    if (frame->link_failure) {
        try {
            std::rethrow_exception(frame->link_failure);
        } catch (const std::exception& error) {
            model.notice = {describe(error), true};
        }
        model.device = frame->request.device;
        model.transport = frame->request.transport;
    }
    model.frame = std::move(frame);
    if (model.wants_worst_pixel && model.frame->request.analyze) jump_to_worst_pixel(model);
}

}  // namespace klens
