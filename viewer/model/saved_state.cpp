#include "model/saved_state.hpp"

#include <fmt/format.h>

#include "filter/library.hpp"
#include "filter/reading.hpp"
#include "graph/preset.hpp"
#include "image/samples.hpp"
#include "klens/error.hpp"
#include "model/edits.hpp"
#include "model/opening.hpp"
#include "model/panes.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

constexpr std::string_view state_format = "klens-state";
/// Version 3 adds the stages' wiring and a side's "tap", and version 4 a stage's "linear". All may be absent.
constexpr int state_version = 4;

// Stored by name, so that the enums and the labels on screen are free to change.
using Names = std::span<const std::string_view>;
constexpr std::array<std::string_view, 5> stored_modes{"flip", "wipe", "side_by_side", "difference", "grid"};
constexpr std::array<std::string_view, 5> stored_kinds{"original", "chain", "snapshot", "file", "device"};
constexpr auto stored_drawers = [] {
    std::array<std::string_view, drawers.size()> names;
    for (const DrawerEntry& entry : drawers)
        names.at(static_cast<std::size_t>(entry.drawer)) = entry.stored_name;
    return names;
}();

constexpr std::array<std::string_view, 3> stored_metrics{"psnr", "ssim", "flip"};
constexpr std::array<std::string_view, 3> stored_depths{"8", "16", "float"};

template <typename T>
Json or_null(const std::optional<T>& value) {
    return value ? Json(*value) : Json();
}

template <typename Enum>
std::string_view stored_name(Names names, Enum value) {
    return names[static_cast<std::size_t>(value)];
}

template <typename Enum>
Enum from_stored_name(Names names, const Json& json) {
    const auto index =
        static_cast<std::size_t>(std::ranges::find(names, json.get<std::string>()) - names.begin());
    if (index == names.size()) throw Error(fmt::format("{} is not understood", json.dump()));
    return static_cast<Enum>(index);
}

Json side_to_json(const Side& side, const Model& model) {
    const std::optional<std::size_t> stage = stage_shown(model, side);
    Json json{{"kind", stored_name(stored_kinds, side.kind)},
              {"index", side.index},
              {"stage", stage ? Json(*stage) : Json()}};
    if (!side.tap.empty()) json["tap"] = side.tap;
    return json;
}

Side side_from_json(const Json& json, const Model& model) {
    Side side{from_stored_name<Side::Kind>(stored_kinds, json.at("kind")),
              json.at("index").get<std::size_t>()};
    if (side.kind == Side::Kind::Result && side.index < model.document.chains.size() &&
        !json.at("stage").is_null()) {
        const Chain& chain = model.document.chains.at(side.index);
        if (const auto stage = json["stage"].get<std::size_t>(); stage < chain.size())
            side = {side.kind, side.index, chain[stage].id, json.value("tap", "")};
    }
    // Devices may have changed their numbers since.
    const std::array<std::size_t, 5> counts{1, model.document.chains.size(), model.document.snapshots.size(),
                                            model.document.files.size(), 0};
    return side.index < counts.at(static_cast<std::size_t>(side.kind)) ? side : Side{};
}

double number_within(const Json& json, double least, double most) {
    return std::clamp(json.get<double>(), least, most);
}

std::optional<double> optional_within(const Json& json, double least, double most) {
    return json.is_null() ? std::nullopt : std::optional(number_within(json, least, most));
}

Json paths_to_json(const std::vector<std::filesystem::path>& paths) {
    Json list = Json::array();
    for (const std::filesystem::path& path : paths) list.push_back(path_to_json(path.string()));
    return list;
}

/// What version 2 adds, other than the reference and the grid's filters.
Json workspace_to_json(const Model& model) {
    const UiState& view = model.view;
    Json open = Json::array();
    for (const Drawer drawer : view.panels.open) open.push_back(stored_name(stored_drawers, drawer));
    Json collapsed = Json::array();
    for (const Chain& chain : model.document.chains) {
        Json& flags = collapsed.emplace_back(Json::array());
        for (const Stage& stage : chain) flags.push_back(view.collapsed.contains(stage.id));
    }
    const Scoring& scoring = view.scoring;
    const std::optional<Rect>& region = scoring.region;
    Json held = Json::array();
    for (const auto& [filter, parameter] : scoring.held) held.push_back(Json::array({filter, parameter}));
    return {{"panels", open},
            {"sidebar_width", or_null(view.panels.sidebar_width)},
            {"panel_height", or_null(view.panels.drawer_height)},
            {"panel_split", view.panels.split},
            {"collapsed", collapsed},
            {"flip_map", view.display.flip_map},
            {"metric", stored_name(stored_metrics, scoring.metric)},
            {"region", region ? Json{region->x, region->y, region->width, region->height} : Json()},
            {"budget_seconds", scoring.budget_seconds},
            {"max_ms", scoring.most_time ? Json(scoring.most_time->count()) : Json()},
            {"held", held},
            {"save_depth", view.saving.depth ? Json(stored_name(stored_depths, *view.saving.depth)) : Json()},
            {"save_quality", view.saving.options.quality},
            {"recent_pictures", paths_to_json(view.recent_pictures)},
            {"recent_presets", paths_to_json(view.recent_presets)}};
}

void restore_workspace(Model& model, const Json& json, bool same_picture) {
    UiState& view = model.view;
    for (const Json& name : json.at("panels"))
        view.panels.show(from_stored_name<Drawer>(stored_drawers, name));
    view.panels.sidebar_width = optional_within(json.at("sidebar_width"), 0, 1e4);
    view.panels.drawer_height = optional_within(json.at("panel_height"), 0, 1e4);
    view.panels.split = number_within(json.at("panel_split"), 0, 1);
    for (std::size_t i = 0; i < model.document.chains.size(); ++i) {
        const Json& flags = json.at("collapsed").at(i);
        const Chain& chain = model.document.chains.at(i);
        for (std::size_t stage = 0; stage < std::min(flags.size(), chain.size()); ++stage) {
            if (flags.at(stage) == true) view.collapsed.insert(chain[stage].id);
        }
    }
    view.display.flip_map = json.at("flip_map").get<bool>();
    Scoring& scoring = view.scoring;
    scoring.metric = from_stored_name<Metric>(stored_metrics, json.at("metric"));
    if (const Json& region = json.at("region"); same_picture && !region.is_null()) {
        const auto at = [&](std::size_t i) {
            return static_cast<int>(number_within(region.at(i), i < 2 ? 0 : 1, 1e9));
        };
        scoring.region = {at(0), at(1), at(2), at(3)};
    }
    scoring.budget_seconds = static_cast<int>(number_within(json.at("budget_seconds"), 1, 1e6));
    if (const auto limit = optional_within(json.at("max_ms"), 1e-6, 1e9))
        scoring.most_time = Milliseconds(*limit);
    for (const Json& pair : json.at("held"))
        scoring.held.emplace(pair.at(0).get<std::string>(), pair.at(1).get<std::string>());
    if (!json.at("save_depth").is_null())
        view.saving.depth = from_stored_name<Depth>(stored_depths, json["save_depth"]);
    view.saving.options.quality = static_cast<int>(number_within(json.at("save_quality"), 1, 100));
    for (const auto& [key, recent] : {std::pair("recent_pictures", &view.recent_pictures),
                                      std::pair("recent_presets", &view.recent_presets)}) {
        std::vector<std::filesystem::path> all = *recent;
        for (const Json& path : json.at(key)) all.emplace_back(path_from_json(path));
        for (auto path = all.rbegin(); path != all.rend(); ++path) note_recent(*recent, *path);
    }
}

/// Version 1 had one panel, and none of the rest.
Json upgraded(Json state) {
    if (state.at("version") != 1 || !state.contains("view") || !state["view"].is_object()) return state;
    state["workspace"] = workspace_to_json(Model());
    const Json drawer = state["view"].value("drawer", Json("closed"));
    if (drawer != "closed") state["workspace"]["panels"].push_back(drawer);
    state["view"]["reference"] = nullptr;
    state["grid"] = {{"filters", Json::array()}, {"settings", Json::array()}};
    return state;
}

void restore_view(Model& model, const Json& view, bool same_picture) {
    model.view.mode = from_stored_name<Mode>(stored_modes, view.at("mode"));
    model.view.display.wipe = optional_within(view.at("wipe"), 0, 1);
    model.view.display.gain = number_within(view.at("gain"), 1, most_gain);
    model.view.display.pixel_grid = view.at("pixel_grid").get<bool>();
    const Json& sweep = view.at("sweep");
    model.view.grid.parameter = sweep.at("parameter").get<std::string>();
    model.view.grid.range = {sweep.at("from").get<double>(), sweep.at("to").get<double>()};
    model.view.grid.count = static_cast<int>(number_within(sweep.at("count"), 2, Grid::most_tiles));
    if (!same_picture) return;
    for (std::size_t i = 0; i < 2; ++i)
        model.view.sides.at(i) = side_from_json(view.at("sides").at(i), model);
    if (!view.at("reference").is_null())
        model.view.scoring.reference = side_from_json(view["reference"], model);
    if (!view.at("zoom").is_null()) {
        model.view.display.viewport = {
            number_within(view["zoom"], 1e-3, 1e3),
            {number_within(view.at("centre").at(0), 0, 1), number_within(view["centre"].at(1), 0, 1)}};
    }
}

/// A camera is not switched on unasked.
Json picture_to_json(const Picture& picture) {
    return path_to_json(is_camera(picture.path) ? std::string(portrait_sample) : picture.path.string());
}

Json stages_to_json(const Chain& chain) {
    Json stages = chain_to_json(chain);
    for (std::size_t i = 0; is_linear(chain) && i < chain.size(); ++i) stages[i]["linear"] = true;
    return stages;
}

/// With the text of its filter files, so that editing those cannot change it.
Json snapshot_to_json(const Snapshot& snapshot) {
    Json chain = stages_to_json(snapshot.chain);
    for (std::size_t i = 0; i < snapshot.chain.size(); ++i) {
        const Filter& filter = *snapshot.chain[i].filter;
        if (!filter.file || filter.fault) continue;
        chain[i]["source"] = filter.source;
        if (filter.recipe.launches.empty()) continue;
        chain[i]["launches"] = filter.recipe.launches;
        chain[i]["setup"] = setup_to_json(filter.recipe.setup);
    }
    return {{"picture", picture_to_json(snapshot.picture)}, {"chain", chain}};
}

std::shared_ptr<const Filter> stored_filter(const Json& stage) {
    const std::string name = path_from_json(stage.at("filter"));
    const std::string kernel = stage.value("kernel", "");
    const HostSetup setup = setup_from_json(stage.value("setup", Json::object()));
    if (!stage.contains("source")) return load_filter_or_placeholder(name, kernel, setup);
    const std::string source = stage["source"].get<std::string>();
    if (!stage.contains("launches"))
        return std::make_shared<Filter>(parse_filter(source, name, kernel, setup));
    return std::make_shared<Filter>(read_filter(
        {.name = std::filesystem::path(name).stem().string(),
         .file = name,
         .recipe = {.launches = stage["launches"].get<std::vector<std::string>>(), .setup = setup},
         .source = source}));
}

/// A file that has gone since only loses its tile.
void restore_grid(Model& model, const Json& grid) {
    for (const Json& item : grid.at("filters")) {
        const std::shared_ptr<const Filter> filter = stored_filter(item);
        if (filter->fault || model.view.grid.filters.size() == Grid::most_tiles) continue;
        std::vector<std::shared_ptr<const Filter>>& library = model.document.library;
        const auto known =
            std::ranges::find_if(library, [&](const auto& other) { return is_same_filter(*other, *filter); });
        model.view.grid.filters.push_back(known != library.end() ? *known : library.emplace_back(filter));
    }
}

/// Each part is tried on its own, so that one missing file costs only what depends on it.
std::vector<std::string> restore_parts(Model& model, const Json& state) {
    std::vector<std::string> faults;
    const auto attempt = [&](const auto& part) {
        try {
            part();
        } catch (const std::exception& error) {
            faults.emplace_back(error.what());
        }
    };
    const auto each = [&](const char* key, const auto& part) {
        attempt([&] {
            for (const Json& item : state.at(key)) attempt([&] { part(item); });
        });
    };
    const auto restore_chain = [&](const Json& stages, Chain& chain) {
        for (const Json& item : stages) {
            attempt([&] {
                Stage& stage = chain.emplace_back(stored_filter(item));
                stage.bypassed = item.at("bypassed") == true;
                stage.linear = item.value("linear", Json()) == true;
                attempt([&] { set_wiring_from_json(stage, item); });
                // The file may have been edited since, which must not cost the settings that still fit.
                for (const auto& setting : item.at("values").items())
                    attempt([&] { set_from_json(stage, setting.key(), setting.value()); });
                // Every value is stored, which does not make it the user's.
                std::erase_if(stage.given,
                              [&](const std::string& name) { return !stage.overrides.contains(name); });
            });
        }
    };
    std::map<std::string, Picture> loaded;
    if (model.document.picture.image) loaded[model.document.picture.path.string()] = model.document.picture;
    const auto picture_at = [&](const Json& path) {
        const std::string name = path_from_json(path);
        if (!loaded.contains(name)) loaded.emplace(name, load_picture(name));
        return loaded[name];
    };
    attempt([&] {
        if (model.view.last_folder.empty()) model.view.last_folder = path_from_json(state.at("folder"));
        if (!model.document.picture.image) model.document.picture = picture_at(state.at("picture"));
    });
    for (std::size_t i = 0; i < model.document.chains.size(); ++i)
        attempt([&] { restore_chain(state.at("chains").at(i), model.document.chains.at(i)); });
    each("snapshots", [&](const Json& item) {
        model.document.snapshots.push_back({picture_at(item.at("picture"))});
        restore_chain(item.at("chain"), model.document.snapshots.back().chain);
    });
    each("files", [&](const Json& item) { model.document.files.push_back(picture_at(item)); });
    attempt([&] {
        const bool same_picture =
            faults.empty() && path_from_json(state.at("picture")) == model.document.picture.path.string();
        attempt([&] { restore_workspace(model, state.at("workspace"), same_picture); });
        attempt([&] { restore_chain(state.at("grid").at("settings"), model.view.grid.settings); });
        attempt([&] { restore_grid(model, state.at("grid")); });
        restore_view(model, state.at("view"), same_picture);
        model.view.edited = state.at("edited") == 1 ? 1 : 0;
        model.view.selection = {std::min(state.at("selected").get<std::size_t>(),
                                         std::max<std::size_t>(model.chain().size(), 1) - 1)};
        if (!same_picture) model.view.sides[1].index = model.view.edited;
    });
    return faults;
}

std::string keep_copy(const std::filesystem::path& file) {
    const std::filesystem::path copy = set_aside(file);
    return copy.empty() ? "" : fmt::format(" The old state is kept as {}.", copy.string());
}

}  // namespace

Json state_to_json(const Model& model) {
    // Only the pictures on show: each would be decoded again at the next start.
    std::vector<Side> sides(model.view.sides.begin(), model.view.sides.end());
    const std::optional<Side>& reference = model.view.scoring.reference;
    const auto reference_at = static_cast<std::size_t>(std::ranges::find(sides, reference) - sides.begin());
    if (reference && reference_at == sides.size()) sides.push_back(*reference);
    Json snapshots = Json::array();
    Json files = Json::array();
    for (Side& side : sides) {
        if (side.kind == Side::Kind::Snapshot || side.kind == Side::Kind::Build ||
            side.kind == Side::Kind::Trial) {
            snapshots.push_back(snapshot_to_json(side_content(model, side)));
            side = {Side::Kind::Snapshot, snapshots.size() - 1};
        } else if (side.kind == Side::Kind::File) {
            files.push_back(
                picture_to_json(model.document.files.at(std::exchange(side.index, files.size()))));
        }
    }
    const Display& display = model.view.display;
    const Grid& grid = model.view.grid;
    const Json view{{"mode", stored_name(stored_modes, model.view.mode)},
                    {"sides", Json::array({side_to_json(sides[0], model), side_to_json(sides[1], model)})},
                    {"reference", reference ? side_to_json(sides[reference_at], model) : Json()},
                    {"zoom", or_null(display.viewport.zoom)},
                    {"centre", {display.viewport.centre.x, display.viewport.centre.y}},
                    {"wipe", or_null(display.wipe)},
                    {"gain", display.gain},
                    {"pixel_grid", display.pixel_grid},
                    {"sweep",
                     {{"parameter", grid.parameter},
                      {"from", grid.range.min},
                      {"to", grid.range.max},
                      {"count", grid.count}}}};
    Chain tiles;
    for (const std::shared_ptr<const Filter>& filter : grid.filters) tiles.emplace_back(filter);
    return {{"format", state_format},
            {"version", state_version},
            {"picture", picture_to_json(model.document.picture)},
            {"folder", path_to_json(model.view.last_folder.string())},
            {"chains", Json::array({stages_to_json(model.document.chains[0]),
                                    stages_to_json(model.document.chains[1])})},
            {"edited", model.view.edited},
            {"selected", model.view.selection.stage},
            {"snapshots", snapshots},
            {"files", files},
            {"view", view},
            {"grid", {{"filters", chain_to_json(tiles)}, {"settings", chain_to_json(grid.settings)}}},
            {"workspace", workspace_to_json(model)}};
}

bool restore_state(Model& model, const std::filesystem::path& file) {
    std::error_code ignored;
    if (!std::filesystem::exists(file, ignored)) return false;
    std::vector<std::string> faults;
    bool usable = true;
    try {
        faults = restore_parts(model, upgraded(read_versioned_json(file, state_format, state_version)));
    } catch (const Error& error) {
        faults = {error.what()};
        usable = false;
    }
    if (!faults.empty())
        model.view.notice = {
            fmt::format("Not all of the last state came back: {}.{}", join(faults, "; "), keep_copy(file)),
            true};
    remember_filters(model);
    return usable;
}

void StateKeeper::note_activity() {
    if (file_ && !due_) due_ = Clock::now() + std::chrono::seconds(2);
}

void StateKeeper::save_if_due(Model& model) {
    if (due_ && Clock::now() >= *due_) save(model);
}

void StateKeeper::save(Model& model) {
    due_.reset();
    const std::string text = json_text(state_to_json(model));
    if (!file_ || text == written_) return;
    try {
        std::filesystem::create_directories(file_->parent_path());
        write_file(*file_, text);
        written_ = text;
    } catch (const std::exception& error) {
        if (!std::exchange(failed_, true))
            model.view.notice = {fmt::format("This state will not come back: {}", error.what()), true};
    }
}

}  // namespace klens
