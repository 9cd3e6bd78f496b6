// Filters frames that lie in the program's own memory, with no GL: BGRA in, UYVY out.
//   filter_frames out.uyvy && ffplay -f rawvideo -pixel_format uyvy422 -video_size 640x360 out.uyvy
#include <fstream>
#include <iostream>
#include <klens/engine.hpp>
#include <vector>

namespace {

/// Stands for a camera: a white bar that moves over red.
void capture(std::vector<std::byte>& bgra, int width, int number) {
    for (std::size_t i = 0; i < bgra.size(); i += 4) {
        const bool on_bar = static_cast<int>(i / 4 % width) / 20 == number;
        bgra[i] = bgra[i + 1] = on_bar ? std::byte{255} : std::byte{0};
        bgra[i + 2] = bgra[i + 3] = std::byte{255};
    }
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 2) throw klens::UsageError("usage: filter_frames OUT.uyvy");
    std::ofstream file(argv[1], std::ios::binary);

    klens::Engine engine;
    klens::FilterChain chain{"gaussian:sigma=4", "adjust"};
    const klens::FrameFormat from{.size = {640, 360}, .layout = "bgra"};
    const klens::FrameFormat to{.size = from.size, .layout = "uyvy", .range = klens::ColourRange::Limited};
    std::vector<std::byte> in(from.bytes());
    std::vector<std::byte> out(to.bytes());

    for (int number = 0; number < 32; ++number) {
        capture(in, from.size.width, number);
        chain.set(1, "saturation", 1 - number / 31.0);
        engine.apply(chain, in, from, out, to);
        file.write(reinterpret_cast<const char*>(out.data()), std::ssize(out));
    }

    if (!file.flush()) throw klens::Error(std::string("cannot write ") + argv[1]);
    std::cout << "The last frame's kernels took " << engine.kernel_time().count() << " ms on "
              << engine.device_name() << '\n';
} catch (const klens::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
