#include "analysis/helper_kernels.hpp"

#include "plan/lowering.hpp"
#include "plan/planner.hpp"

namespace klens {

const cl::Buffer& at_least(const Context& context, cl::Buffer& buffer, std::size_t bytes) {
    if (buffer() == nullptr || buffer.getInfo<CL_MEM_SIZE>() < bytes) buffer = make_buffer(context, bytes);
    return buffer;
}

Plan HelperKernels::plan_for(const Call& call) const {
    Stage stage = helper_stage(call.file, call.kernel, Dialect::Engine);
    for (const auto& [name, value] : call.numbers)
        stage.values[stage.filter->find_parameter(name).value()] = value;
    std::vector<std::pair<std::string, ResourceShape>> shapes;
    shapes.reserve(call.pictures.size() + call.buffers.size());
    for (const auto& [name, surface] : call.pictures) shapes.emplace_back(name, surface.layout);
    for (const auto& [name, buffer] : call.buffers) shapes.emplace_back(name, BufferSize{});
    return plan_kernel(stage, call.size, shapes, context_.description);
}

void HelperKernels::run(const Call& call) {
    std::vector<cl::Memory> memory;
    memory.reserve(call.pictures.size() + call.buffers.size());
    for (const auto& [name, surface] : call.pictures) memory.push_back(surface.memory);
    for (const auto& [name, buffer] : call.buffers) memory.push_back(buffer);
    executor_.run(plan_for(call), memory);
}

std::vector<Partial> HelperKernels::run_for_partials(Call call) {
    cl::Buffer& partials = call.buffers.emplace_back("partials", cl::Buffer()).second;
    std::size_t count = std::get<Launch>(plan_for(call).segments.front().commands.front()).items.area();
    partials = at_least(context_, partials_[0], count * sizeof(Partial));
    run(call);

    // Short sums at each level keep the float error small.
    constexpr std::size_t fan_in = 64;
    for (std::size_t level = 1; count > fan_in; ++level) {
        const auto before = static_cast<double>(std::exchange(count, divide_up(count, fan_in)));
        const cl::Buffer folded = at_least(context_, partials_.at(level % 2), count * sizeof(Partial));
        run({"fold_partials",
             "",
             {static_cast<int>(count), 1},
             {},
             {{"partials", partials}, {"folded", folded}},
             {{"count", before}}});
        partials = folded;
    }
    std::vector<Partial> last(count);
    context_.queue.enqueueReadBuffer(partials, CL_TRUE, 0, count * sizeof(Partial), last.data());
    return last;
}

}  // namespace klens
