#include "klens/engine.hpp"

#include <future>

#include "catch.hpp"
#include "graph/preset.hpp"
#include "reference/reference.hpp"
#include "support/faulty_kernels.hpp"
#include "support/process.hpp"

namespace klens::test {
namespace {

EngineOptions on_test_device() {
    return {.device = std::to_string(test_device().index)};
}

}  // namespace

TEST_CASE("a filter chain is a value that a failed change leaves alone", "[api]") {
    Engine engine(on_test_device());
    const Image picture = patchy_picture({40, 30}, Depth::U16);
    FilterChain chain{"gaussian"};
    const FilterChain before = chain;
    chain.set(0, "sigma", 1.5);
    CHECK_THROWS_AS(chain.set(0, "sigma", -1), UsageError);
    CHECK_THROWS_AS(chain.set(0, "sigma", std::nan("")), UsageError);
    CHECK_THROWS_WITH(chain.set(1, "sigma", 1), MENTIONS("no stage 1"));
    CHECK_THROWS_WITH(chain.set(0, "radius", "1"), MENTIONS("it has sigma"));
    CHECK_THROWS_AS(chain.add("gausian"), UsageError);
    CHECK_THROWS_WITH(chain.add("missing.cl"), MENTIONS("cannot read missing.cl"));
    CHECK(chain.size() == 1);
    CHECK(largest_difference(engine.apply(chain, picture), reference::apply(picture, "gaussian:sigma=1.5")) <
          1e-4);
    CHECK(engine.kernel_time().count() > 0);
    CHECK(largest_difference(engine.apply(before, picture), reference::apply(picture, "gaussian")) < 1e-4);
    CHECK(engine.apply({}, picture) == picture);
}

TEST_CASE("the library counts frames as run does", "[api]") {
    const Scratch folder;
    const std::string file = folder.write("count.cl", counting_kernel);
    const std::string ran = run_klens({"run", folder.write("in.raw", std::string(4 * 8, '\xff')),
                                       "--in-format", "rgba", "--size", "1x1", "-f", file, "-o", "-"})
                                .out;
    Engine engine(on_test_device());
    const auto next = [&] {
        std::string frame(4, '\xff');
        engine.apply({file}, std::as_bytes(std::span(frame)), {{1, 1}},
                     std::as_writable_bytes(std::span(frame)), {{1, 1}});
        return frame;
    };
    std::string applied;
    for (int i = 0; i < 8; ++i) applied += next();
    CHECK((applied == ran && applied.ends_with("\7\7\6\xff")));
    const auto still = [&] {
        return format_pixel(get_pixel(engine.apply({file}, Image({1, 1}, Depth::U8)), 0, 0), Depth::U8);
    };
    CHECK(still() == "0 0 0 255");
    engine.set_frame(3, 10);
    CHECK((next() == "\3\3\6\xff" && still() == "3 3 6 255"));
    // A program that counts for itself may come back to 0.
    FilterChain own{file + ":frame=0"};
    own.set(0, "index", 0.0);
    CHECK(format_pixel(get_pixel(engine.apply(own, Image({1, 1}, Depth::U8)), 0, 0), Depth::U8) ==
          "0 0 6 255");
    CHECK_THROWS_AS(engine.set_frame(-1), UsageError);
    CHECK_THROWS_AS(engine.set_frame(0, 0), UsageError);
}

TEST_CASE("a chain comes from a preset, without its bypassed stages running", "[api]") {
    const Scratch folder;
    Chain stages = chain_of({"gray", "invert"});
    stages[0].bypassed = true;
    save_preset(stages, folder / "look.json");
    const FilterChain chain = FilterChain::from_preset(folder / "look.json");
    CHECK(chain.size() == 2);
    CHECK(Engine(on_test_device()).apply(chain, flat_picture({3, 3}, Depth::U8, {1, 0, 0, 1})) ==
          flat_picture({3, 3}, Depth::U8, {0, 1, 1, 1}));
}

TEST_CASE("an engine reports failures as its own errors, and goes on", "[api]") {
    const Scratch folder;
    CHECK_THROWS_AS(Engine({.device = "no such device"}), UsageError);
    const ScopedVariable fault("KLENS_LAYER", "little_memory");
    Engine engine(on_test_device());
    const Image picture = patchy_picture({8, 8});
    const FilterChain broken{
        folder.write("broken.cl", "kernel void k(write_only image2d_t dst) { nonsense; }")};
    CHECK_THROWS_WITH(engine.apply(broken, picture), MENTIONS("nonsense"));
    CHECK_THROWS_AS(engine.apply({"gray"}, Image()), UsageError);

    const FrameFormat large{{2000, 2000}};
    std::vector<std::byte> frame(large.bytes());
    CHECK_THROWS_AS(engine.apply({"gray"}, frame, large, frame, large), Error);
    const FrameFormat small{{20, 20}};
    CHECK_THROWS_WITH(engine.apply({}, std::span(frame).first(9), small, frame, small),
                      MENTIONS("the input has 9 bytes"));
    CHECK_THROWS_WITH(engine.apply({}, frame, small, std::span(frame).first(9), small),
                      MENTIONS("the output has 9 bytes"));
    CHECK_THROWS_WITH(engine.apply({"resize"}, frame, small, frame, small),
                      MENTIONS("the output's format says 20x20"));
    CHECK_THROWS_WITH((FrameFormat{{20, 20}, "rgba", 79}.bytes()), MENTIONS("takes 80 bytes"));
    CHECK_THROWS_AS((FrameFormat{{20, -1}}.bytes()), UsageError);
    CHECK_THROWS_AS((FrameFormat{{20, 20}, "p010"}.bytes()), UsageError);

    Engine moved = std::move(engine);
    CHECK(moved.apply({}, picture) == picture);
}

TEST_CASE("frames with padded rows are filtered in place, and the padding stays", "[api]") {
    // A 5x3 frame: the bytes and rows of each plane, and its pitch where the first has 24.
    using Planes = std::vector<std::array<std::size_t, 3>>;
    const auto [layout, planes] =
        GENERATE(table<std::string, Planes>({{"bgra", {{20, 3, 24}}},
                                             {"nv12", {{5, 3, 24}, {6, 2, 24}}},
                                             {"i420", {{5, 3, 24}, {3, 2, 12}, {3, 2, 12}}}}));
    const auto with_padding = [&planes = planes](const std::vector<std::byte>& tight) {
        std::vector<std::byte> padded;
        auto next = tight.begin();
        for (const auto& [bytes, rows, pitch] : planes) {
            for (std::size_t i = 0; i < rows * pitch; ++i)
                padded.push_back(i % pitch < bytes ? *next++ : std::byte{7});
        }
        return padded;
    };
    Engine engine(on_test_device());
    const Image picture = patchy_picture({5, 3});
    const FrameFormat tight{picture.size(), layout};
    const FrameFormat padded{picture.size(), layout, 24};
    std::vector<std::byte> before(tight.bytes());
    std::vector<std::byte> after(tight.bytes());
    engine.apply({}, picture.bytes(), {picture.size()}, before, tight);
    engine.apply({"invert"}, before, tight, after, tight);
    CHECK(std::abs(static_cast<int>(before[0]) + static_cast<int>(after[0]) - 255) <= 1);

    std::vector<std::byte> frame = with_padding(before);
    REQUIRE(frame.size() == padded.bytes());
    engine.apply({"invert"}, frame, padded, frame, padded);
    CHECK(frame == with_padding(after));
}

TEST_CASE("engines run at once, interactively, and without the user's folders", "[api]") {
    const Scratch home;
    const ScopedVariable cache("XDG_CACHE_HOME", home.path());
    EngineOptions options = on_test_device();
    options.use_user_folders = false;
    options.interactive = true;
    const Image picture = patchy_picture({33, 17});
    const FilterChain chain{"box:radius=2"};
    const auto work = [&] { return Engine(options).apply(chain, picture); };
    std::future<Image> other = std::async(std::launch::async, work);
    CHECK(largest_difference(work(), reference::apply(picture, "box:radius=2")) <= 1.0 / 255);
    CHECK(largest_difference(other.get(), reference::apply(picture, "box:radius=2")) <= 1.0 / 255);
    CHECK(!std::filesystem::exists(home / "klens"));
}

}  // namespace klens::test
