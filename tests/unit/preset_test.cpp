#include "graph/preset.hpp"
#include "catch.hpp"
#include "graph/wiring.hpp"
#include "support/fixtures.hpp"
#include "support/os.hpp"

namespace klens::test {

// Users have files like this one. It must never be edited to suit a later format.
TEST_CASE("a version 1 preset opens whole", "[preset]") {
    const Chain chain = load_preset(test_file("data/preset-v1.json"));
    REQUIRE(chain.size() == 3);
    CHECK(format_spec(chain[0]) == "bilateral:radius=7,sigma_space=2.5,sigma_range=0.25,mode=channel");
    CHECK((chain[1].bypassed && format_spec(chain[1]) == "gray:weights=bt709"));
    CHECK(chain[2].values == std::vector<Value>{{0.25, 0.75}, {0.3}, {1, 128 / 255.0, 0}, {1}});
}

// The same holds for this one.
TEST_CASE("a version 4 preset runs in linear light, and is saved as it was", "[preset]") {
    const Chain chain = load_preset(test_file("data/preset-v4.json"));
    CHECK((is_linear(chain) && chain_summary(chain) == "gaussian:sigma=2"));
    CHECK(Json::parse(preset_text(chain)) == Json::parse(read_file(test_file("data/preset-v4.json"))));
}

TEST_CASE("a version 3 preset opens whole, and is saved as it was", "[preset]") {
    const Chain chain = load_preset(test_file("data/preset-v3.json"));
    REQUIRE(chain.size() == 4);
    CHECK(find_source(chain, 1) == Outlet{});
    CHECK(find_source(chain, 1, "from") == Outlet{0});
    CHECK(find_source(chain, 2, "with") == Outlet{1, "flow"});
    CHECK(find_source(chain, 3) == Outlet{1, "flow_start[1].field"});
    CHECK(
        (result_of(chain) == Outlet{2} && chain[3].bypassed && format_spec(chain[0]) == "gaussian:sigma=8"));

    const Scratch folder;
    save_preset(chain, folder / "graph.json");
    CHECK(load_preset(folder / "graph.json") == chain);
    CHECK(Json::parse(read_file(folder / "graph.json"))["version"] == 3);
    save_preset(chain_of({"gray", "invert"}), folder / "chain.json");
    CHECK(Json::parse(read_file(folder / "chain.json"))["version"] == 1);
}

TEST_CASE("a preset keeps exact values, and moves with the filter files beside it", "[preset]") {
    const Scratch folder;
    const std::string filter = folder.write("old/filters/spot.cl", read_file(test_file("data/spotlight.cl")));
    Chain chain = chain_of({"gaussian:sigma=0.30000000000000004", filter + ":tint=0.1,0.2,0.3"});
    chain[0].bypassed = true;
    save_preset(chain, folder / "old/p.json");
    CHECK(load_preset(folder / "old/p.json") == chain);

    std::filesystem::rename(folder / "old", folder / "new");
    const Chain moved = load_preset(folder / "new/p.json");
    CHECK(moved.at(1).filter->file == folder / "new/filters/spot.cl");
    CHECK(moved.at(1).values == chain[1].values);
}

TEST_CASE("a preset edited by hand is read or clearly refused", "[preset]") {
    const Scratch folder;
    const std::string head = R"({"format": "klens-preset", "version": 1, "chain": )";
    CHECK(load_preset(folder.write("p.json", "\xEF\xBB\xBF// mine\r\n" + head +
                                                 R"([{"filter": "gaussian", "values": {"sigma": "2"}}]})")) ==
          chain_of({"gaussian:sigma=2"}));

    const std::vector<std::pair<std::string, std::string>> faults{
        {"", "not valid JSON"},
        {"[1]", "lacks \"format\""},
        {R"({"format": "klens-preset", "version": 5})", "update klens"},
        {head + "7}", "must be an array"},
        {head + R"([{"filter": "gray"}, {"filter": "gaussian", "values": {"sigma": -1}}]})",
         "stage 2: gaussian: sigma must be"},
        {head + R"([{"filter": "gaussian", "sigma": 2}]})", "\"sigma\" is not understood"},
        {head + R"([{"filter": "gone.cl"}]})", "gone.cl"},
        {head + R"([{"filter": "gray", "input": "soft"}]})", "stage 1 (gray) reads [soft]"},
        {head + R"([{"filter": "gray", "labels": ["a"], "input": "a"}]})", "cycle"},
        {head + R"([{"filter": "gray", "labels": ["a"]}, {"filter": "gray", "labels": ["a"]}]})",
         "\"a\" is taken"},
        {head + R"([{"filter": "gray", "labels": [7]}]})", "labels as text"},
        {head + R"([{"filter": "gray", "side_inputs": {"with": "in"}}]})", "no side input 'with'"},
        {std::string(100000, '['), "nested too deeply"}};
    for (const auto& [text, message] : faults)
        CHECK_THROWS_WITH(load_preset(folder.write("p.json", text)), MENTIONS("p.json") && MENTIONS(message));
}

TEST_CASE("kernel= picks among several, in a SPEC and in a preset", "[filter]") {
    const Scratch folder;
    folder.write("my headers/types \xC3\xA9.h",
                 "\xEF\xBB\xBF// d\xC3\xA9j\xC3\xA0\r\n#define OUT write_only image2d_t\r\n");
    const std::string path = folder.write("two.cl",
                                          "#include \"my headers/types \xC3\xA9.h\"\nkernel void a(local "
                                          "int* x) {}\nkernel void b(OUT dst, float gain) {}");
    CHECK_THROWS_WITH(parse_spec(path), MENTIONS("has the kernels a, b. Choose one, as in two.cl:kernel=a"));
    CHECK_THROWS_WITH(parse_spec(path + ":kernel=c"), MENTIONS("it has a, b"));
    const Stage stage = parse_spec(path + ":gain=2,kernel=b");
    CHECK(format_spec(stage) == path + ":kernel=b,gain=2");
    save_preset({stage}, folder / "p.json");
    CHECK(load_preset(folder / "p.json") == Chain{stage});
}

}  // namespace klens::test
