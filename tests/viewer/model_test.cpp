#include <random>
#include <set>

#include "catch.hpp"
#include "filter/library.hpp"
#include "filter/slider.hpp"
#include "model/commands.hpp"
#include "model/edits.hpp"
#include "model/filter_search.hpp"
#include "model/panes.hpp"
#include "model/reload.hpp"
#include "model/report.hpp"
#include "model/saved_state.hpp"
#include "support/os.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace klens::test {
namespace {

Model model_with(std::initializer_list<std::string_view> specs) {
    Model model;
    model.document.picture = {"/photos/it's.png", std::make_shared<const Image>(patchy_picture({200, 100}))};
    model.chain() = chain_of(specs);
    model.document.history = UndoHistory(model.document.chains);
    model.view.display.tile = {0, 0, 800, 600};
    return model;
}

void press_all(Model& model, std::initializer_list<std::string_view> keys) {
    for (const std::string_view key : keys) {
        REQUIRE(press_key(model, key));
        model.document.history.commit(model.document.chains);
    }
}

std::string side_summary(const Model& model, std::size_t side) {
    return chain_summary(request_for(model).panes.at(side).view.chain);
}

}  // namespace

TEST_CASE("old builds are forgotten, unless they are pinned or on show", "[model]") {
    Model model = model_with({});
    Filter filter = *stage_from_text("kernel void k(write_only image2d_t dst) {}").filter;
    for (int save = 1; save <= 150; ++save) {
        filter.source_digest = std::to_string(save);
        model.chain() = {Stage(std::make_shared<Filter>(filter))};
        note_builds(model, {model.chain()[0].filter});
        if (save == 2) toggle_pin(model, 1);
        if (save == 3) model.view.sides[0] = {Side::Kind::Build, 2};
    }
    std::vector<int> numbers;
    for (const std::size_t i : builds_of(model, filter)) numbers.push_back(model.results.builds[i].number);
    REQUIRE(numbers.size() == 102);
    CHECK(numbers.front() == 150);
    CHECK(std::vector(numbers.end() - 3, numbers.end()) == std::vector{51, 3, 2});
}

TEST_CASE("keys edit the chain, and undo retraces them", "[model]") {
    Model model = model_with({"gray", "bilateral"});
    const Viewport viewport = model.view.display.viewport = {4, {0.2, 0.3}};
    press_all(model, {"Down", "Right", "Down", "Down", "Right", "Ctrl+Up"});
    CHECK(side_summary(model, 1) == "bilateral:radius=6 + gray:weights=bt709");
    press_all(model, {"V"});
    CHECK(side_summary(model, 1) == "bilateral:radius=6");
    press_all(model, {"V", "B"});
    CHECK(side_summary(model, 1) == "gray:weights=bt709");
    press_all(model, {"Delete", "Delete", "Delete"});
    CHECK(model.chain().empty());
    for (int i = 0; i < 6; ++i) press_all(model, {"Ctrl+Z"});
    CHECK(model.chain() == chain_of({"gray", "bilateral"}));
    press_all(model, {"Ctrl+Shift+Z"});
    CHECK(side_summary(model, 1) == "gray:weights=bt709 + bilateral");
    CHECK(model.view.display.viewport == viewport);
}

TEST_CASE("a snapshot and chain B stay as they were while the other side changes", "[model]") {
    Model model = model_with({"bilateral"});
    press_all(model, {"P", "Down", "Right"});
    CHECK((side_summary(model, 0) == "bilateral" && side_summary(model, 1) == "bilateral:radius=6"));
    press_all(model, {"Tab", "Down", "Right"});
    CHECK((side_summary(model, 0) == "bilateral:radius=6" && side_summary(model, 1) == "bilateral:radius=7"));
    show_picture(model, load_picture("sample:chart"));
    CHECK(side_content(model, {Side::Kind::Snapshot, 0}).picture.name() == "it's.png");
}

TEST_CASE("the grid varies the selected stage", "[model]") {
    Model model = model_with({"gray", "bilateral:radius=2"});
    model.view.selection = {1};
    model.view.mode = Mode::Grid;
    CHECK(side_summary(model, 0) == "gray + bilateral:radius=2");
    CHECK(side_summary(model, 3) == "gray + gaussian");
    model.view.selection = {0};
    CHECK(side_summary(model, 0) == "adjust + bilateral:radius=2");  // Its category comes up.
    model.view.selection = {1};

    sweep_parameter(model, 0);
    model.view.grid.range = {1, 3};
    model.view.grid.count = 9;
    CHECK(request_for(model).panes.size() == 3);  // Whole numbers do not repeat.
    press_all(model, {"Shift+3"});
    CHECK((model.view.mode == Mode::Wipe && side_summary(model, 1) == "gray + bilateral:radius=3"));
    sweep_parameter(model, 3);
    CHECK(request_for(model).panes.at(1).label == "mode = channel");
}

TEST_CASE("every command has a key of its own, and no sequence of keys upsets the model", "[model]") {
    std::set<std::string_view> keys;
    for (const Command& command : commands()) CHECK(keys.insert(command.key).second);

    const Scratch folder;
    Model model = model_with({"gray"});
    model.document.picture = load_picture("sample:portrait");
    model.document.library.push_back(load_filter(test_file("data/spotlight.cl").string()));
    std::mt19937 random(3);
    for (int step = 0; step < 5000; ++step) {
        if (random() % 25 == 0 && model.chain().size() < 4)
            add_stage(model, model.document.library[random() % model.document.library.size()]);
        press_key(model, random() % 20 == 0 ? "Shift+2" : commands()[random() % commands().size()].key);
        model.document.history.commit(model.document.chains);
        for (const PaneRequest& pane : request_for(model).panes) {
            for (const Stage& stage : pane.view.chain) {
                if (step % 50 == 0) REQUIRE(parse_spec(format_spec(stage)).values == stage.values);
            }
        }
        if (step % 500 != 0) continue;
        Model restored;
        restore_state(restored, folder.write("state.json", json_text(state_to_json(model))));
        REQUIRE(state_to_json(restored)["chains"] == state_to_json(model)["chains"]);
    }
}

TEST_CASE("the copied command survives the shell", "[model]") {
    Model model = model_with({"gaussian:sigma=2", "gray"});
    model.document.picture.path = "/a b/$(touch x)'`.png";
    model.chain()[1].bypassed = true;
    const Finished echo =
        Process({"sh", "-c", R"(klens() { printf '%s\n' "$@"; }; )" + as_command(model)}).wait();
    CHECK(echo.out == "run\n/a b/$(touch x)'`.png\n-f\ngaussian:sigma=2\n-o\n./$(touch x)'`-gaussian.png\n");
}

TEST_CASE("zooming keeps the pixel under the pointer in place", "[model]") {
    const Size picture{200, 100};
    const Rect tile{50, 0, 800, 600};
    Viewport viewport;
    CHECK(viewport.place(picture, tile) == Placement{{50, 100}, 4});
    const Point pointer{250, 200};
    viewport.zoom_to(32, pointer, picture, tile);
    CHECK(viewport.place(picture, tile).to_picture(pointer) == Point{50, 25});

    std::vector<double> ladder{0.3};
    for (int i = 0; i < 9; ++i) ladder.push_back(stepped_zoom(ladder.back(), 1));
    CHECK((std::ranges::count(ladder, 1.0) == 1 && ladder.back() == 6));
    CHECK(stepped_zoom(6, -1) == 4);
    CHECK(grid_tiles({904, 604}, 6, {100, 100}, 2).back() == Rect{604, 303, 300, 301});
}

TEST_CASE("sliders give tidy values, spread as the parameter asks", "[model]") {
    const auto bilateral = load_filter("bilateral");
    const Parameter& space = bilateral->parameters.at(1);
    CHECK(slider_value(space, 0.5) == 2.24);
    CHECK(slider_value(bilateral->parameters.at(2), 0.12345) == 0.123);
    const Parameter from_zero = load_filter("gaussian")->parameters.at(0);
    CHECK((slider_value(from_zero, 0) == 0 && slider_value(from_zero, 0.5) < 10 &&
           slider_value(from_zero, 1) == 100));
    Value value{0};
    for (int i = 0; i < 150; ++i) value = nudged(from_zero, value, 1);
    CHECK(value[0] == 100);
}

TEST_CASE("a folder is stepped through in natural order", "[model]") {
    const Scratch folder;
    for (const char* name : {"b10.png", "b2.JPG", "A.png", "notes.txt", ".hidden.png", "sub/c.png"})
        folder.write(name, "");
    CHECK(neighbouring_picture(folder / "A.png", 1) == folder / "b2.JPG");
    CHECK(neighbouring_picture(folder / "b2.JPG", 1) == folder / "b10.png");
    CHECK(neighbouring_picture(folder / "A.png", -1) == folder / "b10.png");
    CHECK(neighbouring_picture(folder / "b3 deleted.png", -1) == folder / "b2.JPG");
    CHECK_FALSE(neighbouring_picture(folder / "sub/c.png", 1));
}

TEST_CASE("the file dialog asks before it replaces", "[model]") {
    const Scratch folder;
    folder.write("sub/old.png", "x");
    FileDialog dialog(FilePurpose::SavePicture, folder.path(), "sub");
    CHECK((!dialog.submit() && dialog.entries().size() == 1));
    dialog.name = "old";
    CHECK((!dialog.submit() && dialog.to_replace == folder / "sub/old.png"));
    dialog.name = "new.xcf";
    CHECK((!dialog.submit() && !dialog.error.empty()));
    dialog.name = "new";
    CHECK(dialog.submit() == folder / "sub/new.png");
}

// Users have files like this one. It must never be edited to suit a later format.
TEST_CASE("a version 1 state comes back whole", "[model]") {
    const Scratch folder;
    const std::string text = read_file(test_file("data/state-v1.json"));
    Model model;
    REQUIRE(restore_state(model, folder.write("state.json", text)));
    CHECK(model.view.notice.text.empty());
    CHECK((model.view.mode == Mode::Difference && side_summary(model, 0) == "gaussian:sigma=9" &&
           side_summary(model, 1) == "gray"));
    // All that it held is written again, and the one panel is now the first of two.
    Json expected = Json::parse(text);
    expected["version"] = 4;
    expected["view"].erase("drawer");
    Json written = state_to_json(model);
    CHECK((written["workspace"]["panels"] == Json{"timings"} && written["view"]["reference"].is_null()));
    for (const char* key : {"workspace", "grid"}) written.erase(key);
    written["view"].erase("reference");
    CHECK(written == expected);
}

// As above.
TEST_CASE("a version 2 state comes back whole", "[model]") {
    const Scratch folder;
    const std::string text = read_file(test_file("data/state-v2.json"));
    Model model;
    REQUIRE(restore_state(model, folder.write("state.json", text)));
    CHECK(model.view.notice.text.empty());
    CHECK((side_summary(model, 0) == "median:radius=2" &&
           request_for(model).panes.back().label == "Reference: sample:chart"));
    Json again = state_to_json(model);
    again["version"] = 2;
    CHECK(again == Json::parse(text));
}

// Likewise.
TEST_CASE("a version 3 state opens whole", "[model]") {
    const Scratch folder;
    const std::string text = read_file(test_file("data/state-v3.json"));
    Model model;
    REQUIRE(restore_state(model, folder.write("state.json", text)));
    CHECK(model.view.notice.text.empty());
    CHECK(find_source(model.chain(), 1, "with") == Outlet{0});
    CHECK(request_for(model).panes.back().view.chain.back().shown == "bloom_grow[2].glow");
    Json upgraded = Json::parse(text);
    upgraded["version"] = 4;
    CHECK(state_to_json(model) == upgraded);
}

TEST_CASE("a version 4 state opens whole, and new stages join its linear light", "[model]") {
    const Scratch folder;
    const std::string text = read_file(test_file("data/state-v4.json"));
    Model model;
    REQUIRE(restore_state(model, folder.write("state.json", text)));
    CHECK(state_to_json(model) == Json::parse(text));
    add_stage(model, load_filter("invert"));
    while (model.chain().size() > 1) remove_stage(model, 0);
    CHECK_THAT(as_command(model), MENTIONS("-f invert --linear"));
}

TEST_CASE("each filter in the grid keeps its own settings", "[model]") {
    Model model = model_with({"bilateral:radius=2"});
    press_all(model, {"5", "Shift+4", "Down", "Right", "5"});
    const std::string gaussian = chain_summary(model.chain());
    CHECK((gaussian.starts_with("gaussian:sigma=") && side_summary(model, 0) == "bilateral:radius=2"));
    press_all(model, {"Shift+1", "5"});
    CHECK((chain_summary(model.chain()) == "bilateral:radius=2" && side_summary(model, 3) == gaussian));
}

TEST_CASE("a reference stays still while the stage is varied", "[model]") {
    Model model = model_with({"gray", "noise", "median"});
    model.view.selection = {2};
    set_reference(model, Side{Side::Kind::Result, 0, model.chain()[0].id});
    CHECK((model.document.snapshots.empty() &&
           chain_summary(scoring_setup(model).reference.value().chain) == "gray"));
    remove_stage(model, 0);
    CHECK_FALSE(model.view.scoring.reference);
    set_reference(model, Side{Side::Kind::Result});
    model.chain()[1].set("radius", "3");
    CHECK(chain_summary(scoring_setup(model).reference.value().chain) == "noise + median");

    press_all(model, {"Tab"});
    set_reference(model, Side{Side::Kind::Result, 0});
    press_all(model, {"Tab"});
    pin_moving_reference(model);
    CHECK(model.view.scoring.reference == Side{Side::Kind::Snapshot, 1});
    show_picture(model, {"/photos/next.png", model.document.picture.image});
    CHECK_FALSE(model.view.scoring.reference);
}

TEST_CASE("a report skips what does not run, and keeps a side's device", "[model]") {
    Model model = model_with({"gray"});
    model.chain().emplace_back(load_filter_or_placeholder("/nowhere/gone.cl"));
    model.view.sides[1] = {Side::Kind::OtherDevice, 1};
    const request::PaneJob side = report_request(model).views.at(0);
    CHECK((side.other_device == 1 && chain_summary(side.view.chain) == "gray"));

    set_reference(model, Side{});
    model.view.mode = Mode::Grid;
    model.results.frame =
        std::make_shared<const Frame>(Frame{.failed_code = {load_filter("adjust")->source_digest}});
    const std::vector<ScoreRow> rows = report_request(model).report.rows;
    CHECK((rows.at(0).label == "adjust" && !rows[0].error.empty() && rows.at(1).error.empty()));
}

TEST_CASE("a search finds filters by what they are for", "[model]") {
    std::vector<std::string> names;
    for (const auto& filter : search_filters(built_in_filters(), "denois")) names.push_back(filter->name);
    CHECK_THAT(join(names),
               MENTIONS("bilateral") && MENTIONS("guided") && MENTIONS("median") && MENTIONS("nlmeans"));
    CHECK(names.back() == "noise");
    CHECK(search_filters(built_in_filters(), " Noise").front()->name == "noise");
    CHECK(search_filters(built_in_filters(), "grey").front()->name == "gray");
}

TEST_CASE("commands that have nothing to act on do not apply", "[model]") {
    Model model = model_with({"bilateral"});
    const auto applies = [&](std::string_view key) { return command_for(key).applies(model); };
    CHECK((!applies("Ctrl+Z") && !applies("Right") && !applies("Ctrl+Down") && !applies("Shift+P") &&
           applies("Delete")));
    press_all(model, {"Down", "Right"});
    CHECK((applies("Ctrl+Z") && applies("Right") && !applies("Ctrl+Y")));
}

TEST_CASE("editing a filter file changes no snapshot, and costs only the settings that no longer fit",
          "[model]") {
    const Scratch folder;
    const std::string head = "kernel void k(write_only image2d_t dst, float gain, ";
    const std::string file = folder.write("caf\xE9.cl", head + "int n) {}");
    Model model = model_with({file + ":gain=0.5,n=3"});
    model.document.picture = load_picture(folder.write("caf\xE9.png", patchy_picture({4, 4})));
    press_all(model, {"P"});
    const std::string state = folder.write("state.json", json_text(state_to_json(model)));
    write_file(file, head + "int count) {}");

    Model restored;
    REQUIRE(restore_state(restored, state));
    CHECK(restored.document.picture.path == model.document.picture.path);
    CHECK(format_spec(restored.chain().at(0)) == file + ":gain=0.5");
    CHECK(format_spec(restored.document.snapshots.at(0).chain.at(0)) == file + ":gain=0.5,n=3");
}

TEST_CASE("a stage whose file is broken or missing stays, and its settings come back", "[model]") {
    const Scratch folder;
    const std::string good = "kernel void k(write_only image2d_t dst, float gain) {  //: 1 [0, 2]\n}";
    const std::string file = folder.write("mine.cl", good);
    Model model = model_with({"gray", file + ":gain=0.5", "invert"});
    model.document.picture = load_picture("sample:chart");
    const Json saved = state_to_json(model);
    const std::string state = folder.write("state.json", json_text(saved));
    const bool missing = GENERATE(false, true);
    write_file(file, "kernel void k(write_only image2d_t dst, float gain) {  //: 1 [0, 2\n}");
    if (missing) std::filesystem::remove(file);

    Model restored;
    REQUIRE(restore_state(restored, state));
    REQUIRE(restored.chain().size() == 3);
    CHECK_THAT(restored.fault(), MENTIONS(missing ? "No such file" : "mine.cl:1"));
    CHECK(state_to_json(restored)["chains"] == saved["chains"]);
    CHECK(watched_files(restored).contains(file));
    // The command would lack the stored settings.
    press_all(restored, {"Ctrl+C"});
    CHECK((restored.view.intents.empty() && restored.view.notice.is_error));

    const StageId id = restored.chain()[1].id;
    write_file(file, "kernel void k(still broken");
    reload(restored, {file});
    CHECK(state_to_json(restored)["chains"] == saved["chains"]);
    write_file(file, good);
    reload(restored, {file});
    CHECK(restored.fault().empty());
    CHECK((format_spec(restored.chain()[1]) == file + ":gain=0.5" && restored.chain()[1].id == id));
}

TEST_CASE("a side follows the stage that it shows when stages move", "[model]") {
    Model model = model_with({"gray", "invert", "median"});
    press_all(model, {"V", "Ctrl+Down"});
    CHECK(side_summary(model, 1) == "invert + gray");
    press_all(model, {"Ctrl+Z"});
    CHECK(side_summary(model, 1) == "gray");
    remove_stage(model, 0);
    CHECK(side_summary(model, 1) == "invert + median");
}

TEST_CASE("chain B is copied from A once, and never the other way", "[model]") {
    Model model = model_with({"gray"});
    press_all(model, {"Tab", "Ctrl+Z"});
    CHECK((model.view.edited == 0 && model.document.chains[1].empty() && model.view.sides == default_sides));
    press_all(model, {"Tab", "Tab", "Delete", "Tab", "Tab"});
    CHECK((model.document.chains[0].empty() && model.document.chains[1].size() == 1));
}

TEST_CASE("a state that cannot come back whole is kept, and the rest restored", "[model]") {
    const Scratch folder;
    Json state = Json::parse(read_file(test_file("data/state-v1.json")));
    state["chains"][1][0]["filter"] = "withdrawn";
    Model model;
    CHECK(restore_state(model, folder.write("state.json", state.dump())));
    CHECK(chain_summary(model.document.chains[1]) == "gaussian:sigma=1.5");
    CHECK_THAT(model.view.notice.text, MENTIONS("withdrawn") && MENTIONS("state.json.kept-1"));

    Model fresh;
    CHECK_FALSE(restore_state(fresh, folder.write("state.json", "{ damaged")));
    CHECK(read_file(folder / "state.json.kept-1") == state.dump());
    CHECK(read_file(folder / "state.json.kept-2") == "{ damaged");
}

}  // namespace klens::test
