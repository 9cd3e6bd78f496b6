// Compiles the built-ins for GPUs that are not at hand, with the compiler that their drivers use.
#include "kernels/trial.hpp"
#include "plan/planner.hpp"
#include "support/os.hpp"
#include "support/process.hpp"

namespace klens::test {
namespace {

const std::string clang = "clang-15";
const std::string rocm_libraries = "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode";

/// By their keys. A thorough run adds the general programs, and other pictures.
std::map<std::string, Variant> built_in_variants(Form form, Depth depth) {
    std::map<std::string, Variant> variants;
    const DeviceDescription device{.form = form};
    FusedFilters fused;
    std::vector<std::pair<Depth, Traits>> pictures{{depth, {.opaque = depth == Depth::U8}}};
    if (is_thorough())
        pictures = {
            {Depth::U8, {.opaque = true}}, {Depth::U8, {.opaque = true, .gray = true}}, {Depth::F32, {}}};
    for (const std::string& spec : specs_for_all_passes()) {
        for (const auto& [own_depth, traits] : pictures) {
            const Task task = task_for(device, {{1920, 1080}, own_depth}, traits, {parse_spec(spec)});
            for (const Segment& segment :
                 make_plan({task}, device, {.general_programs = is_thorough()}, fused).segments) {
                for_each_launch(segment, [&](const Launch& launch) {
                    variants.try_emplace(launch.program.key, launch.program.variant);
                    if (launch.general) variants.try_emplace(launch.general->key, launch.general->variant);
                });
            }
        }
    }
    return variants;
}

std::string output_of(const Words& command) {
    const Finished run = Process(command).wait();
    CAPTURE(command, run.err);
    REQUIRE(run.status == 0);
    return run.out;
}

Words clang_command(const std::string& source, const Words& more) {
    Words command{clang, "-x", "cl", "-cl-std=CL1.2", "-cl-denorms-are-zero", "-w", source};
    command.insert(command.end(), more.begin(), more.end());
    return command;
}

void check_for_amd(const std::string& chip, Form form, Depth depth) {
    const Scratch folder;
    for (const auto& [key, variant] : built_in_variants(form, depth)) {
        CAPTURE(chip, variant.pass().name);
        const std::string code =
            output_of(clang_command(folder.write("k.cl", variant.source()),
                                    {"--target=amdgcn-amd-amdhsa", "-mcpu=" + chip,
                                     "--rocm-device-lib-path=" + rocm_libraries, "-O3", "-S", "-o", "-"}));
        const auto figure = [&](const std::string& name) {
            const std::size_t at = code.rfind(name);
            REQUIRE(at != std::string::npos);
            return std::stol(code.substr(at + name.size(), 20));
        };
        // A work-item's stack, and what OpenCL promises of local memory.
        CHECK(figure(".private_segment_fixed_size:") <= 131'056);
        CHECK(figure(".group_segment_fixed_size:") <= 32'768);
    }
}

void check_for_spirv(Form form, Depth depth) {
    const Scratch folder;
    for (const auto& [key, variant] : built_in_variants(form, depth)) {
        CAPTURE(form, variant.pass().name);
        // Mesa translates unoptimised code too.
        output_of(clang_command(folder.write("k.cl", variant.source()),
                                {"--target=spir64", "-O0", "-c", "-emit-llvm", "-o", folder / "k.bc"}));
        output_of({"llvm-spirv-15", "--spirv-max-version=1.2", folder / "k.bc", "-o", folder / "k.spv"});
        output_of({"spirv-val", folder / "k.spv"});
    }
}

}  // namespace

// AMD's GPUs never get the CPU form, whose tiles are beyond their stacks.
TEST_CASE("the built-ins compile for AMD's GPUs, within their stacks and local memory", "[kernels][slow]") {
    if (!is_installed(clang) || !std::filesystem::exists(rocm_libraries))
        SKIP("it needs clang-15 and rocm-device-libs");
    check_for_amd("gfx906", Form::Gpu, Depth::F32);
    check_for_amd("gfx90a", Form::GpuBuffers, Depth::U8);
    check_for_amd("gfx1030", Form::Gpu, Depth::U8);
    if (!is_thorough()) return;
    check_for_amd("gfx906", Form::GpuBuffers, Depth::U8);
    check_for_amd("gfx90a", Form::Gpu, Depth::U8);
    check_for_amd("gfx1030", Form::GpuBuffers, Depth::U8);
}

TEST_CASE("the built-ins compile to valid SPIR-V in every form", "[kernels][slow]") {
    if (!is_installed(clang) || !is_installed("llvm-spirv-15") || !is_installed("spirv-val"))
        SKIP("it needs clang-15, llvm-spirv-15 and spirv-tools");
    check_for_spirv(Form::Gpu, Depth::U8);
    check_for_spirv(Form::Cpu, Depth::U8);
    check_for_spirv(Form::GpuBuffers, Depth::F32);
}

}  // namespace klens::test
