#include <random>

#include "catch.hpp"
#include "format/sources.hpp"
#include "fuzz/captures.hpp"

namespace klens::test {
namespace {

capture::Recording recording_of(const std::string& entries) {
    return {std::make_unique<std::istringstream>(capture_file_of(entries)), "test"};
}

/// For a buffer of that many entries, which is followed by those ints.
std::string proposed(const char* type, std::size_t entries, const capture::Sizes& global,
                     const std::vector<std::pair<std::string, int>>& numbers,
                     const std::vector<Define>& defines = {}, const std::string& sample = "") {
    const Record record(number_type(type).value());
    capture::RecordedLaunch launch{
        {.global = global, .arguments = {capture::argument::Memory{{.row_bytes = entries * record.bytes}}}}};
    capture::LaunchInfo arguments{{"srcptr", type, record}};
    for (const auto& [name, value] : numbers) {
        launch.arguments.emplace_back(
            capture::argument::Value{{reinterpret_cast<const char*>(&value), sizeof value}});
        arguments.push_back({name, "int", Record({Scalar::Int})});
    }
    const auto layout = capture::propose_layout(launch, arguments, 0, defines, [&] { return sample; });
    return layout ? layout->text() : "a list";
}

}  // namespace

TEST_CASE("a capture's entries are joined up, and those that disagree are refused", "[protocol]") {
    const capture::Recording recording = recording_of(sample_entries);
    CHECK((recording.opening.command[1] == "\xff" && recording.exit_status == "Aborted"));
    CHECK((recording.launches.at(0).has_result() && !recording.launches.at(1).has_result()));
    CHECK(recording.read(recording.launches[0].after[0]) == "0123456789abcdeF");
    CHECK(capture::find_producers(recording).at(1).at(0) == capture::Producer{0, 0, true});

    const auto [good, bad, cause] = GENERATE(table<std::string, std::string, std::string>({
        {R"("kernel":"k")", R"("kernel":"../k")", "name of a kernel"},
        {R"("pieces":[1]},null)", R"("pieces":[2]},null)", "data is missing"},
        {R"([{"bytes":16)", R"([{"bytes":15)", "another size"},
        {"[7,0,16,1,1,0,0],", "[7,0,17,1,1,0,0],", "size of memory"},
        {"[8,0,8,2,1,8,16],\"from", "[8,18446744073709551615,8,2,1,8,16],\"from", "box"},
        {R"("local":[1,1])", R"("local":[1])", "work size"},
        {R"("launch":3)", R"("launch":4)", "lacks its launch"},
        {R"("local":64)", R"("local":-1)", "number"},
        {R"("rows":[)", R"("rows":)" + std::string(100'000, '['), "JSON"},
    }));
    std::string entries = sample_entries;
    entries.replace(entries.find(good), good.size(), bad);
    CHECK_THROWS_WITH(recording_of(entries), MENTIONS("test is damaged") && MENTIONS(cause));
}

TEST_CASE("changes follow copies as the edited memory itself would", "[protocol]") {
    constexpr std::size_t size = 70'000;
    std::mt19937 random(3);
    std::array<std::string, 2> recorded{std::string(size, 'a'), std::string(size, 'b')};
    std::array<std::string, 2> edited = recorded;
    capture::Changes changes;
    const auto any_box = [&](capture::Id allocation) {
        return capture::Box{allocation, 65'000 + random() % 600, 50, 3, 2, 64 + random() % 9, 300};
    };
    const auto places = [](const capture::Box& box) {
        std::vector<std::size_t> all(box.bytes());
        for (std::size_t i = 0; i < all.size(); ++i)
            all[i] = box.offset + i / 150 * box.layer_pitch + i / 50 % 3 * box.row_pitch + i % 50;
        return all;
    };
    for (int turn = 0; turn < 60; ++turn) {
        const capture::Box to = any_box(random() % 2);
        const capture::Box from = any_box(1 - to.allocation);
        const std::vector<std::size_t> targets = places(to);
        const std::vector<std::size_t> sources = places(from);
        std::array<std::string, 2> written;
        for (std::size_t i = 0; i < targets.size(); ++i) {
            const auto own = static_cast<char>(random());
            written[0] += recorded.at(to.allocation)[targets[i]] =
                turn % 3 == 1 ? recorded.at(from.allocation)[sources[i]] : own;
            const char changed = turn % 3 == 0 && i % 2 == 0 ? static_cast<char>(random()) : own;
            written[1] += edited.at(to.allocation)[targets[i]] =
                turn % 3 == 1 ? edited.at(from.allocation)[sources[i]] : changed;
        }
        if (turn % 3 == 0) changes.note(to, written[0], written[1]);
        if (turn % 3 == 1) changes.follow({.kind = capture::Transfer::Kind::Copy, .box = to, .from = from});
        if (turn % 3 == 2) changes.follow({.kind = capture::Transfer::Kind::Write, .box = to});
        std::string seen = recorded.at(to.allocation).substr(64'000);
        changes.apply({to.allocation, 64'000, seen.size()}, seen);
        REQUIRE(seen == edited.at(to.allocation).substr(64'000));
    }
}

TEST_CASE("a buffer's layout is proposed from its launch", "[protocol]") {
    CHECK(proposed("float", 640 * 48, {64, 48}, {{"height", 48}, {"width", 640}}) == "640x48 gray float");
    CHECK(proposed("uchar", 64 * 48 * 3, {64, 48}, {}) == "64x48 rgb uchar");
    CHECK(proposed("float4", 60 * 45, {64, 48}, {{"a", 60}, {"b", 45}}) == "60x45 rgba float");
    CHECK(proposed("ushort", 64 * 48, {3072}, {{"w", 64}}) == "64x48 gray ushort");
    CHECK(proposed("uchar", 256 * 10, {16, 10}, {{"src_step", 256}, {"cols", 16}}, {{"srcT", "float4"}}) ==
          "64x10 gray float");
    CHECK(proposed("uchar", 96 * 10, {6, 10}, {{"src_step", 96}}, {{"depth", "0"}, {"scn", "3"}}) ==
          "32x10 bgr uchar");
    std::string reds;
    for (int i = 0; i < 320; ++i) reds += "\x10\x10\xF0";
    CHECK(proposed("uchar", 96 * 10, {6, 10}, {{"src_step", 96}}, {{"T", "uchar16"}}, reds) ==
          "32x10 bgr uchar");
    CHECK(proposed("int", 256, {64, 48}, {{"width", 640}, {"height", 480}}) == "a list");
}

TEST_CASE("a tolerance is in a buffer's own numbers", "[protocol]") {
    const auto differs = [](const char* type, bool is_picture, double recorded, double replayed,
                            std::optional<double> tolerance) {
        const NumberType element = number_type(type).value();
        capture::ArgumentInfo info{"out", type, Record(element)};
        if (is_picture) info.layout = {element, "l", {1, 1}, static_cast<std::uint64_t>(element.bytes)};
        return capture::compare_contents(encode_records(info.record, {&recorded, 1}),
                                         encode_records(info.record, {&replayed, 1}), info, tolerance)
            .has_value();
    };
    CHECK((!differs("uchar", true, 7, 8, 1.0 / 255) && differs("uchar", true, 7, 9, 1.0 / 255) &&
           !differs("uchar", true, 7, 9, 2)));
    CHECK((differs("uchar", false, 7, 8, 0.5) && differs("int", true, 7, 8, 0.5)));
    CHECK((!differs("float", false, 1000, 1000.5, 1e-3) && differs("float", false, 0, 0.002, 1e-3)));
    CHECK((differs("float", false, 0.0, -0.0, {}) && !differs("float", false, 0.0, -0.0, 0)));
    CHECK((differs("float", false, 1, NAN, 1e9) && differs("float", false, INFINITY, 1, 1e9) &&
           !differs("float", false, NAN, -NAN, 0)));
}

TEST_CASE("build options give their include folders, and a kernel its unit", "[protocol]") {
    CHECK(capture::include_folders_in(R"(-D A=-I -Ione -I "/t w o" -w -I"../three" -I)", "/base") ==
          std::vector<std::string>{"/base/one", "/t w o", "/three", "/base/"});
    const capture::ProgramSources sources{
        {{"kernel void blur_all() { blur(); }"}, {"kernel void blur();"}, {"__kernel void\nblur() {}"}}};
    CHECK(capture::defining_unit(sources, "blur") == 2);
}

}  // namespace klens::test
