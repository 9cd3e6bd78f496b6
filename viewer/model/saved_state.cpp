#include "model/saved_state.hpp"

#include <fmt/format.h>

#include "filter/library.hpp"
#include "graph/preset.hpp"
#include "image/samples.hpp"
#include "klens/error.hpp"
#include "model/edits.hpp"
#include "model/panes.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

constexpr std::string_view state_format = "klens-state";
constexpr int state_version = 1;

// Stored by name, so that the enums and the labels on screen are free to change.
using Names = std::span<const std::string_view>;
constexpr std::array<std::string_view, 5> stored_modes{"flip", "wipe", "side_by_side", "difference", "grid"};
constexpr std::array<std::string_view, 5> stored_kinds{"original", "chain", "snapshot", "file", "device"};
constexpr auto stored_drawers = [] {
    std::array<std::string_view, drawers.size() + 1> names{"closed"};
    for (const DrawerEntry& entry : drawers)
        names.at(static_cast<std::size_t>(entry.drawer)) = entry.stored_name;
    return names;
}();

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
    return {{"kind", stored_name(stored_kinds, side.kind)},
            {"index", side.index},
            {"stage", stage ? Json(*stage) : Json()}};
}

Side side_from_json(const Json& json, const Model& model) {
    Side side{from_stored_name<Side::Kind>(stored_kinds, json.at("kind")),
              json.at("index").get<std::size_t>()};
    if (side.kind == Side::Kind::Result && side.index < model.document.chains.size() &&
        !json.at("stage").is_null()) {
        const Chain& chain = model.document.chains.at(side.index);
        if (const auto stage = json["stage"].get<std::size_t>(); stage < chain.size())
            side.stage = chain[stage].id;
    }
    // Devices may have changed their numbers since.
    const std::array<std::size_t, 5> counts{1, model.document.chains.size(), model.document.snapshots.size(),
                                            model.document.files.size(), 0};
    return side.index < counts.at(static_cast<std::size_t>(side.kind)) ? side : Side{};
}

double number_within(const Json& json, double least, double most) {
    return std::clamp(json.get<double>(), least, most);
}

void restore_view(Model& model, const Json& view, bool same_picture) {
    model.view.mode = from_stored_name<Mode>(stored_modes, view.at("mode"));
    model.view.drawer = from_stored_name<Drawer>(stored_drawers, view.at("drawer"));
    model.view.display.wipe = number_within(view.at("wipe"), 0, 1);
    model.view.display.gain = number_within(view.at("gain"), 1, most_gain);
    model.view.display.pixel_grid = view.at("pixel_grid").get<bool>();
    const Json& sweep = view.at("sweep");
    model.view.grid.parameter = sweep.at("parameter").get<std::string>();
    model.view.grid.range = {sweep.at("from").get<double>(), sweep.at("to").get<double>()};
    model.view.grid.count = static_cast<int>(number_within(sweep.at("count"), 2, Grid::most_tiles));
    if (!same_picture) return;
    for (std::size_t i = 0; i < 2; ++i)
        model.view.sides.at(i) = side_from_json(view.at("sides").at(i), model);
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

/// With the text of its filter files, so that editing those cannot change it.
Json snapshot_to_json(const Snapshot& snapshot) {
    Json chain = chain_to_json(snapshot.chain);
    for (std::size_t i = 0; i < snapshot.chain.size(); ++i) {
        const Filter& filter = *snapshot.chain[i].filter;
        if (filter.file && !filter.fault) chain[i]["source"] = filter.source;
    }
    return {{"picture", picture_to_json(snapshot.picture)}, {"chain", chain}};
}

std::shared_ptr<const Filter> stored_filter(const Json& stage) {
    const std::string name = path_from_json(stage.at("filter"));
    const std::string kernel = stage.value("kernel", "");
    if (!stage.contains("source")) return load_filter_or_placeholder(name, kernel);
    return std::make_shared<Filter>(parse_filter(stage["source"].get<std::string>(), name, kernel));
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
                // The file may have been edited since, which must not cost the settings that still fit.
                for (const auto& setting : item.at("values").items())
                    attempt([&] { set_from_json(stage, setting.key(), setting.value()); });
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
    std::array<Side, 2> sides = model.view.sides;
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
                    {"drawer", stored_name(stored_drawers, model.view.drawer)},
                    {"zoom", display.viewport.zoom ? Json(*display.viewport.zoom) : Json()},
                    {"centre", {display.viewport.centre.x, display.viewport.centre.y}},
                    {"wipe", display.wipe},
                    {"gain", display.gain},
                    {"pixel_grid", display.pixel_grid},
                    {"sweep",
                     {{"parameter", grid.parameter},
                      {"from", grid.range.min},
                      {"to", grid.range.max},
                      {"count", grid.count}}}};
    return {{"format", state_format},
            {"version", state_version},
            {"picture", picture_to_json(model.document.picture)},
            {"folder", path_to_json(model.view.last_folder.string())},
            {"chains",
             Json::array({chain_to_json(model.document.chains[0]), chain_to_json(model.document.chains[1])})},
            {"edited", model.view.edited},
            {"selected", model.view.selection.stage},
            {"snapshots", snapshots},
            {"files", files},
            {"view", view}};
}

bool restore_state(Model& model, const std::filesystem::path& file) {
    std::error_code ignored;
    if (!std::filesystem::exists(file, ignored)) return false;
    std::vector<std::string> faults;
    bool usable = true;
    try {
        faults = restore_parts(model, read_versioned_json(file, state_format, state_version));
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
