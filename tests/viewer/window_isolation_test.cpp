#include <fmt/format.h>

#include <csignal>

#include "support/faulty_kernels.hpp"
#include "support/os.hpp"
#include "support/text.hpp"
#include "viewer/window_fixture.hpp"

namespace klens::test {
namespace {

const std::string no_vulkan = "VK_ICD_FILENAMES=/nonexistent";

Words with_entry(Words environment, const std::string& entry) {
    environment.push_back(entry);
    return environment;
}

/// 30 frames, at 10 a second.
std::string blank_clip(const Scratch& home) {
    std::string clip = home / "clip.mkv";
    REQUIRE(Process({"ffmpeg", "-v", "error", "-f", "lavfi", "-i", "color=s=64x48:r=10:d=3", "file:" + clip})
                .wait()
                .status == 0);
    return clip;
}

struct Studio {
    Desk desk;
    std::string file;
    std::optional<ViewerDriver> viewer;

    explicit Studio(const Words& environment = {}, const std::string& text = painting(10))
        : file(desk.home.write("paint.cl", text)) {
        viewer.emplace(desk.home, Words{desk.path, "-f", file, "--press", "1", "--press", "0", "--json"},
                       environment);
    }

    std::string colour() {
        return format_pixel(get_pixel(viewer->look(viewer->box("pane:1")), 9, 9), Depth::U8);
    }
    void await_colour(const std::string& wanted) {
        await(wanted, [&] { return colour() == wanted; });
    }
    void await_text(const char* key, const std::string& part) {
        await(part, [&] { return viewer->text(key).find(part) != std::string::npos; });
    }
    void await_stop_button() {
        await("the Stop button",
              [&] { return viewer->text("running") == "paint" && viewer->shows("Stop the kernel"); });
    }
    [[nodiscard]] std::vector<pid_t> workers() const { return children_of(viewer->process_id()); }
};

}  // namespace

TEST_CASE("a kernel's crash costs nothing but its own picture", "[window][worker][slow]") {
    if (!may_crash_device()) SKIP(no_gpu_faults);
    const auto [route, environment] = GENERATE(table<std::string, Words>(
        {{"none", Words{}}, {"gl-sharing", under_layer()}, {"external-memory", under_layer("external")}}));
    Studio studio(environment);
    ViewerDriver& viewer = *studio.viewer;
    if (test_device().is_cpu()) CHECK(viewer.text("route") == route);
    viewer.press("Down");
    viewer.press("Right");
    write_file(studio.file, painting(20, stray_write));
    studio.await_text("error", "he kernel 'paint' of paint.cl");
    viewer.settle();
    CHECK_THAT(viewer.text("error"), MENTIONS("last good picture"));
    CHECK(studio.colour() == "10 51 0 255");
    CHECK(viewer.text("chain") == "paint:green=1");

    write_file(studio.file, painting(30));
    studio.await_colour("30 51 0 255");
    viewer.press("Control_L+z");
    CHECK(studio.colour() == "30 0 0 255");
    CHECK(viewer.text("error").empty());
    studio.await_text("verdict", "against build 1");
    CHECK(viewer.quit().json()["isolated"] == true);
}

TEST_CASE("an endless kernel is stopped by the button, a save, a slider or quitting",
          "[window][worker][slow]") {
    Studio studio;
    ViewerDriver& viewer = *studio.viewer;
    const std::string loop_at_0 = painting(20, fmt::format("if (green == 0) {}", endless_loop));
    write_file(studio.file, loop_at_0);
    studio.await_stop_button();
    viewer.click("Stop the kernel");
    CHECK_THAT(viewer.text("error"), MENTIONS("he kernel 'paint' of paint.cl was stopped"));
    CHECK(studio.colour() == "10 0 0 255");

    viewer.screen().press("F5");
    studio.await_stop_button();
    CHECK(viewer.text("error").empty());
    viewer.screen().press("Down");
    viewer.screen().press("Right");
    studio.await_colour("20 51 0 255");

    write_file(studio.file, painting(30, endless_loop));
    await("the new code", [&] { return viewer.state()["computing"] == true; });
    studio.await_stop_button();
    write_file(studio.file, painting(40));
    studio.await_colour("40 51 0 255");
    studio.await_text("verdict", "against build 2");

    write_file(studio.file, painting(50, endless_loop));
    studio.await_stop_button();
    const std::vector<pid_t> workers = studio.workers();
    REQUIRE_FALSE(workers.empty());
    CHECK(viewer.quit().status == 0);
    CHECK_NOTHROW(await("the workers' end", [&] { return std::ranges::none_of(workers, is_alive); }));
}

TEST_CASE("a verdict does not run a build again that has crashed or hung", "[window][worker][slow]") {
    if (!may_crash_device()) SKIP(no_gpu_faults);
    const std::string_view fault = GENERATE(as<std::string_view>(), stray_write, endless_loop);
    Studio studio({}, painting(10, fmt::format("if (green == 1) {}", fault)));
    studio.viewer->press("Down");
    studio.viewer->screen().press("Right");
    if (fault == endless_loop) {
        studio.await_stop_button();
    } else {
        studio.await_text("error", "he kernel 'paint' of paint.cl");
    }
    write_file(studio.file, painting(20));
    studio.await_text("verdict", "against build 1: not measured");
    CHECK(studio.colour() == "20 51 0 255");
}

TEST_CASE("a crash pauses a video at its last good frame", "[window][worker]") {
    if (!may_crash_device()) SKIP(no_gpu_faults);
    if (!is_installed("ffmpeg")) SKIP("FFmpeg is not installed");
    const Scratch home;
    const std::string file = home.write("paint.cl", painting(10));
    ViewerDriver viewer(home, {blank_clip(home), "-f", file, "--press", "1", "--press", "Shift+P"});
    viewer.screen().press("Shift_L+p");
    await("playing", [&] { return viewer.state()["frame"] > 2; });
    write_file(file, painting(20, stray_write));
    await("the crash", [&] { return !viewer.text("error").empty(); });
    viewer.settle();
    CHECK(format_pixel(get_pixel(viewer.look({viewer.box("pane:1").at(0.5), {1, 1}}), 0, 0), Depth::U8) ==
          "10 0 0 255");
}

TEST_CASE("a worker ends with a viewer that is killed, and one that is killed is replaced",
          "[window][worker]") {
    Studio studio;
    kill(studio.workers().at(0), SIGKILL);
    studio.await_text("notice", "crashed (Killed)");
    write_file(studio.file, painting(20));
    studio.await_colour("20 0 0 255");

    write_file(studio.file, painting(30, endless_loop));
    studio.await_stop_button();
    const pid_t worker = studio.workers().at(0);
    kill(studio.viewer->process_id(), SIGKILL);
    CHECK_NOTHROW(await("the worker's end", [&] { return !is_alive(worker); }));
}

TEST_CASE("a route is kept when its trial is killed from outside", "[window][worker]") {
    if (!test_device().is_cpu()) SKIP("only the emulation can play this");
    const Scratch folder;
    Studio studio(with_entry(under_layer("external"), "KLENS_LAYER_KILL=" + folder / "once"));
    ViewerDriver& viewer = *studio.viewer;
    viewer.press("s");
    folder.write("once", "");
    viewer.press("s");
    REQUIRE(!std::filesystem::exists(folder / "once"));
    CHECK_THAT(viewer.text("notice"), MENTIONS("Killed"));
    CHECK(viewer.text("route") == "none");
    viewer.press("s");
    CHECK((viewer.text("route") == "external-memory" && studio.colour() == "10 0 0 255"));
}

TEST_CASE("200 crashes in a row leak no memory, descriptor or process", "[window][worker][slow]") {
    if (!may_crash_device()) SKIP(no_gpu_faults);
    Studio studio({}, painting(10, fmt::format("if (green != 0) {}", stray_write)));
    ViewerDriver& viewer = *studio.viewer;
    viewer.press("Down");
    viewer.press("Right");
    const std::string own = fmt::format("/proc/{}/", viewer.process_id());
    const auto entries = [&](const char* folder) {
        return std::distance(std::filesystem::directory_iterator(own + folder), {});
    };
    std::set<pid_t> crashed;
    const auto crash = [&](int times) {
        for (int i = 0; i < times; ++i) {
            await("a new worker", [&] { return studio.workers().size() == 1; });
            crashed.insert(studio.workers().front());
            viewer.press("F5");
            REQUIRE_THAT(viewer.text("error"), MENTIONS("he kernel 'paint' of paint.cl"));
        }
        await("a new worker", [&] {
            return studio.workers().size() == 1 && processor_seconds(studio.workers().front()) > 0;
        });
        return std::tuple(resident_bytes(viewer.process_id()), entries("fd"), entries("task"),
                          lines_of(read_file(own + "maps")).size());
    };
    const auto [memory, descriptors, threads, mappings] = crash(10);
    const auto [later_memory, later_descriptors, later_threads, later_mappings] = crash(190);
    CHECK(crashed.size() == 200);
    CHECK(std::ranges::none_of(crashed, is_alive));
    // One 240x160 picture a crash would be 28 MiB. The window keeps the timings of its last 300 updates.
    // A sanitizer holds on to what is freed.
    if (std::getenv("KLENS_SANITIZED") == nullptr)
        CHECK((later_memory < memory + (4U << 20U) && later_mappings <= mappings + 4));
    CHECK((later_descriptors == descriptors && later_threads == threads));
    viewer.press("Left");
    CHECK((studio.colour() == "10 0 0 255" && viewer.text("error").empty()));
}

TEST_CASE("a crash in one tile of the grid leaves the others", "[window][worker]") {
    if (!may_crash_device()) SKIP(no_gpu_faults);
    Studio studio({}, painting(10, fmt::format("if (green == 2) {}", stray_write)));
    studio.viewer->press("Down");
    studio.viewer->press("Shift_L+s");
    CHECK_THAT(studio.viewer->text("error"), MENTIONS("green = 2 is shown unfiltered"));
    const Box tile{studio.viewer->box("pane:1").at(0.5), {1, 1}};
    CHECK(format_pixel(get_pixel(studio.viewer->look(tile), 0, 0), Depth::U8) == "10 51 0 255");
}

TEST_CASE("the route is chosen by a trial, or by --sharing", "[window][worker][slow]") {
    if (!test_device().is_cpu()) SKIP("only the emulation can play these");
    const Desk desk;
    const Screen screen({1280, 720});
    const std::string deep = desk.home.write("deep.png", convert_depth(desk.picture, Depth::U16));
    const auto outcome = [&](const Words& environment, Words arguments) {
        if (arguments.empty() || arguments[0].starts_with("--")) arguments.push_back(desk.path);
        arguments.insert(arguments.end(), {"-f", "gray", "--frames", "1", "--json"});
        const Finished run = run_klens(arguments, with_entry(environment, screen.variable()));
        CHECK_THAT(run.err, !MENTIONS("breach"));
        if (run.status != 0) return fmt::format("status {}", run.status);
        const Json json = run.json();
        return fmt::format("{} {} {}", json["transport"].get<std::string>(),
                           json["sharing"].get<std::string>(), json["isolated"].dump());
    };
    CHECK(outcome({}, {}) == "copy none true");
    CHECK(outcome(under_layer("external"), {}) == "shared external-memory true");
    CHECK(outcome(under_layer("external_wrong"), {}) == "shared gl-sharing true");
    CHECK(outcome(under_layer("external_elsewhere"), {}) == "shared gl-sharing true");
    CHECK(outcome(under_layer("external_crashes"), {}) == "shared gl-sharing true");
    CHECK(outcome(with_entry(under_layer("external"), no_vulkan), {}) == "shared gl-sharing false");
    CHECK(outcome(under_layer("external"), {"--sharing", "gl-sharing"}) == "shared gl-sharing true");
    CHECK(outcome(under_layer("external"), {"--sharing", "in-process"}) == "shared gl-sharing false");
    CHECK(outcome(under_layer("external"), {"--sharing", "none"}) == "copy none true");
    CHECK(outcome(under_layer(), {"--sharing", "external-memory"}) == "status 1");
    CHECK(outcome({}, {"--sharing", "none", "--transport", "shared"}) == "status 2");
    // A format that is refused after the trial.
    CHECK(outcome(under_layer("deep_fails"), {deep}) == "copy none true");
    CHECK(outcome(under_layer("deep_fails"), {deep, "--transport", "shared"}) == "status 1");

    const Json check = run_klens({"devices", "--check-sharing", "--json"},
                                 with_entry(under_layer("external_crashes"), screen.variable()))
                           .json()["platforms"][0]["devices"][0]["sharing"];
    REQUIRE(check["routes"].size() == 4);
    CHECK_THAT(check["routes"][0]["reason"].get<std::string>(), MENTIONS("crashed"));
    CHECK((check["works"] == true && check["routes"][1]["works"] == true &&
           check["routes"][2]["isolated"] == false));
}

TEST_CASE("where only one process can share, the status line says what was given up", "[window][worker]") {
    if (!test_device().is_cpu()) SKIP("only the emulation can play this");
    Studio studio(with_entry(under_layer(), no_vulkan));
    ViewerDriver& viewer = *studio.viewer;
    CHECK((viewer.text("route") == "in-process" && viewer.shows("Isolation given up for sharing")));
    CHECK(studio.colour() == "10 0 0 255");
    viewer.click("Copy");
    CHECK((viewer.text("route") == "none" && viewer.shows("Sharing given up for isolation")));
    viewer.click("route");
    viewer.click("route:in-process");
    CHECK((viewer.text("route") == "in-process" && studio.colour() == "10 0 0 255"));

    // Nothing can end a thread's kernel, but the window need not wait for it.
    write_file(studio.file, painting(20, endless_loop));
    studio.await_stop_button();
    CHECK(viewer.quit().status == 0);

    // A kernel that is there from the start gets a trial in a process first.
    write_file(studio.file, painting(30, stray_write));
    studio.viewer.emplace(studio.desk.home, Words{}, with_entry(under_layer(), no_vulkan));
    CHECK_THAT(studio.viewer->text("error"), MENTIONS("he kernel 'paint' of paint.cl"));
    CHECK(studio.viewer->shows("Sharing given up for isolation"));
}

TEST_CASE("a kernel that stops the display too ends the viewer with a message, and its settings are kept",
          "[window][worker][slow]") {
    Studio studio(under_layer("loses_device"));
    studio.viewer->press("Down");
    studio.viewer->press("Right");
    write_file(studio.file, "#define paint fatal\n" + painting(20));
    studio.await_text("error", "fatal");
    studio.viewer->screen().freeze(true);
    write_file(studio.file, painting(30));
    const Finished ended = studio.viewer->wait();
    CHECK(ended.status == 1);
    CHECK_THAT(ended.err, MENTIONS("'fatal' of paint.cl") && MENTIONS("The display has stopped with it"));
    studio.viewer.emplace(studio.desk.home, Words{});
    CHECK(studio.viewer->text("chain") == "paint:green=1");
}

TEST_CASE("a stage whose comment has a typo at the start is skipped, and comes back with its values",
          "[window][slow]") {
    Studio studio;
    studio.viewer->press("Down");
    studio.viewer->press("Right");
    studio.viewer->press("a");
    studio.viewer->enter("invert");
    studio.viewer->quit();
    std::string typo = painting(10);
    write_file(studio.file, typo.replace(typo.find("4]"), 2, "4"));
    for (int start = 0; start < 2; ++start) {
        studio.viewer.emplace(studio.desk.home, Words{});
        CHECK_THAT(studio.viewer->text("error"), MENTIONS("paint.cl:2"));
        CHECK(pane_error(*studio.viewer, 1, reference::apply(studio.desk.picture, "invert")) <= one_step);
        if (start == 0) studio.viewer->quit();
    }
    write_file(studio.file, painting(10));
    studio.await_colour("245 204 255 255");
}

TEST_CASE("the viewer counts a video's frames as run does", "[window]") {
    if (!is_installed("ffmpeg")) SKIP("FFmpeg is not installed");
    const Scratch home;
    ViewerDriver viewer(home, {blank_clip(home), "-f", home.write("count.cl", std::string(counting_kernel)),
                               "--press", "1", "--press", "Shift+P"});
    viewer.click(viewer.box("seek").at(1));
    REQUIRE(viewer.state()["frame"] == 29);
    CHECK(format_pixel(get_pixel(viewer.look({viewer.box("pane:1").at(0.5), {1, 1}}), 0, 0), Depth::U8) ==
          "29 29 58 255");
}

}  // namespace klens::test
