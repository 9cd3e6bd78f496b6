#include "interop/probe.hpp"

#include <fmt/format.h>

#include "image/pixels.hpp"
#include "plan/lowering.hpp"

namespace klens {
namespace {

/// Larger than a GPU's tiles, so that two sides that disagree on the layout show it.
constexpr Size probe_size{150, 70};

/// In steps of 1/256, which every format holds or rounds alike each time.
Rgba probe_pixel(int x, int y) {
    return {(1 + x) / 256.0, (160 + y) / 256.0, (1 + (7 * x + 13 * y) % 251) / 256.0,
            (255 - (x + y) % 64) / 256.0};
}

}  // namespace

ProbeJob::ProbeJob(Depth depth) : input(probe_size, depth), chain{helper_stage("sharing_probe")} {
    for (int y = 0; y < probe_size.height; ++y) {
        for (int x = 0; x < probe_size.width; ++x) set_pixel(input, x, y, probe_pixel(x, y));
    }
}

void ProbeJob::check(const Image& result) const {
    Image expected(probe_size, input.depth());
    for (int y = 0; y < probe_size.height; ++y) {
        for (int x = 0; x < probe_size.width; ++x) {
            const Rgba pixel = probe_pixel(probe_size.width - 1 - x, y);
            set_pixel(expected, x, y, {pixel[1], pixel[2], pixel[0], pixel[3]});
        }
    }
    if (result != expected) throw Error("a trial texture came back with the wrong pixels");
}

Context probe_sharing(const Device& device, const ContextOptions& options) {
    try {
        Context context = context_for_gl(device, options);
        const ProbeJob job(Depth::U8);
        const Texture input(probe_size, Depth::U8);
        const Texture output(probe_size, Depth::U8);
        input.write(job.input.bytes().data());
        const Surface source = share_texture(context, input.name(), {probe_size}, CL_MEM_READ_ONLY);
        const std::vector images{
            source.memory, share_texture(context, output.name(), {probe_size}, CL_MEM_READ_WRITE).memory};
        Task task = new_task(source.layout, false);
        task.chain = job.chain;
        Pipeline pipeline(std::make_shared<KernelCache>(context));
        pipeline.prepare({task});
        run_acquired(
            pipeline, images, [&] { acquire_from_gl(context, images); },
            [&] { release_to_gl(context, images); });
        job.check(output.read());
        return context;
    } catch (const std::exception& error) {
        throw Error(fmt::format("{} cannot share textures: {}.{}", device.name, describe(error),
                                sharing_advice(device)));
    }
}

}  // namespace klens
