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
            set_pixel(expected, x, y, {pixel[1], pixel[2], pixel[3], pixel[0]});
        }
    }
    if (result != expected) throw SharingError("a trial texture came back with the wrong pixels");
}

void probe_format(const std::shared_ptr<KernelCache>& kernels, const TextureFormat& format) {
    const Context& context = kernels->context();
    const ProbeJob job(format.depth);
    const Texture input(probe_size, format);
    const Texture output(probe_size, format);
    input.write(job.input.bytes().data());
    const Shape shape{probe_size, format.depth};
    const Surface source = share_texture(context, input.name(), shape, CL_MEM_READ_ONLY);
    const std::vector images{source.memory,
                             share_texture(context, output.name(), shape, CL_MEM_READ_WRITE).memory};
    Task task = new_task(source.layout, false);
    task.chain = job.chain;
    Pipeline pipeline(kernels);
    pipeline.prepare({task});
    try {
        run_acquired(
            pipeline, images, [&] { acquire_from_gl(context, images); },
            [&] { release_to_gl(context, images); });
    } catch (const Error& error) {
        throw SharingError(error.what());  // A launch may be refused a format that it cannot write.
    }
    job.check(output.read());
}

Context probe_sharing(const Device& device, const ContextOptions& options) {
    try {
        Context context = context_for_gl(device, options);
        probe_format(std::make_shared<KernelCache>(context), texture_format(Depth::U8));
        return context;
    } catch (const std::exception& error) {
        throw Error(fmt::format("{} cannot share textures: {}.{}", device.name, describe(error),
                                sharing_advice(device)));
    }
}

}  // namespace klens
