#include <fmt/format.h>

#include "catch.hpp"
#include "support/os.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace klens::test {
namespace {

/// Without white space, which clinfo lays out in its own way.
std::string squeezed(std::string text) {
    std::erase(text, ' ');
    return text;
}

/// How `clinfo --raw` would print one of our values. Unset for the lists with versions, whose form varies.
std::optional<std::string> as_clinfo(const std::string& name, const Json& value) {
    if (name.ends_with("_WITH_VERSION") || name.ends_with("_ALL_VERSIONS") || name.ends_with("_C_FEATURES"))
        return std::nullopt;
    if (value.is_boolean()) return value == true ? "CL_TRUE" : "CL_FALSE";
    if (value.is_string()) return value.get<std::string>();
    if (name.ends_with("_ID") || name.ends_with("NUMERIC_VERSION"))
        return fmt::format("{:#x}", value.get<std::uint64_t>());
    if (value.is_number()) return value.dump();
    std::vector<std::string> items;
    for (const Json& item : value) items.push_back(item.is_string() ? item.get<std::string>() : item.dump());
    return join(items, name.ends_with("_SIZES") ? " " : "|");
}

}  // namespace

TEST_CASE("device properties agree with clinfo", "[cli]") {
    // PoCL derives its memory sizes from what is free at the time, unless it is given a limit.
    const Words environment{"POCL_MEMORY_LIMIT=1", "DISPLAY"};
    const Finished clinfo = Process({"clinfo", "--raw", "-d", "0:0"}, environment).wait();
    if (clinfo.status != 0) SKIP("clinfo is not installed");
    const Json platform = run_klens({"devices", "--json"}, environment).json()["platforms"].at(0);
    Json ours = platform["properties"];
    ours.update(platform["devices"].at(0)["properties"]);

    std::size_t compared = 0;
    for (std::string_view line : lines_of(clinfo.out)) {
        if (line.find("CL_") == std::string_view::npos) continue;
        line.remove_prefix(line.find("CL_"));
        const std::string name(line.substr(0, line.find(' ')));
        const std::string theirs(line.substr(name.size()));
        INFO(name);
        const bool of_an_extension = std::ranges::any_of(
            std::array{"_NV", "_KHR", "_AMD", "_INTEL", "_EXT", "_ARM", "CL_KERNEL_"}, [&](const char* part) {
                return name.find(part) != std::string::npos && name.find("EXTENSIONS") == std::string::npos;
            });
        if (of_an_extension) continue;
        REQUIRE(ours.contains(name));
        const std::optional<std::string> expected = as_clinfo(name, ours[name]);
        if (!expected || name == "CL_DEVICE_MAX_CLOCK_FREQUENCY") continue;
        const bool both_none = expected->empty() && squeezed(theirs) == "CL_NONE";
        if (!both_none) CHECK(squeezed(*expected) == squeezed(theirs));
        ++compared;
    }
    CHECK(compared > 75);
    const Json rgba8{{"order", "CL_RGBA"}, {"type", "CL_UNORM_INT8"}};
    CHECK(std::ranges::count(platform["devices"][0]["image_formats"]["write_only"], rgba8) == 1);
}

TEST_CASE("devices reports a kernel's limits, memory and build log", "[cli]") {
    const Scratch folder;
    const std::string filter = folder.write("k.cl", R"(#warning look here
        kernel void k(write_only image2d_t dst) {
            volatile local float tile[100];
            tile[get_local_id(0) % 100] = 1;
            write_imagef(dst, (int2)(get_global_id(0), get_global_id(1)), (float4)(tile[7]));
        })");
    const cl::Device device = list_devices().front().handle;
    const cl::Program program(cl::Context(device), read_file(filter));
    program.build("");
    const cl::Kernel direct(program, "k");
    // The second time, the build comes from the cache.
    for (int round = 0; round < 2; ++round) {
        const Json kernel =
            run_klens({"devices", "-f", filter, "--form", "gpu", "--json"}).json()["kernels"].at(0);
        CHECK(kernel["name"] == "k");
        CHECK(kernel["work_group_limit"] == direct.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device));
        CHECK(kernel["local_bytes"] == direct.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device));
        CHECK_THAT(kernel["build_log"].get<std::string>(), MENTIONS("look here"));
    }
}

TEST_CASE("devices can be searched, chosen and set against each other", "[cli]") {
    const std::string found = run_klens({"devices", "--search", "work group"}).out;
    CHECK_THAT(found, MENTIONS("CL_DEVICE_MAX_WORK_GROUP_SIZE") && !MENTIONS("CL_DEVICE_VENDOR"));
    CHECK_THAT(run_klens({"devices", "--search", "local_mem_size"}).out, MENTIONS("iB"));

    if (lines_of(trim(run_klens({"devices", "--list"}, {two_devices}).out)).size() < 2)
        SKIP("there is only one device");
    CHECK_THAT(run_klens({"devices", "--against", "1"}, {two_devices}).out,
               MENTIONS("CL_DEVICE_NAME") && !MENTIONS("CL_DEVICE_ADDRESS_BITS"));
    const std::string second = run_klens({"devices", "--device", "1", "--json"}, {two_devices})
                                   .json()["platforms"][0]["devices"]
                                   .at(0)["properties"]["CL_DEVICE_NAME"];
    CHECK(run_klens({"bench", "sample:portrait", "--runs", "1", "--json", "--device", second}, {two_devices})
              .json()["device"] == second);
    // With no choice given, both are measured.
    const Scratch cache;
    CHECK(run_klens({"bench", "sample:portrait", "--runs", "1"},
                    {two_devices, "XDG_CACHE_HOME=" + cache.path().string()})
              .status == 0);
    CHECK_THAT(read_file(cache / "klens/measurements.json"), MENTIONS(second));
}

}  // namespace klens::test
