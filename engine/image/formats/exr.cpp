// OpenEXR's alpha is premultiplied, and klens's is straight.
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputFile.h>
#include <ImfOutputFile.h>
#include <ImfRgbaFile.h>
#include <ImfStdIO.h>
#include <ImfThreading.h>
#include <fmt/format.h>

#include <mutex>
#include <thread>

#include "image/formats/formats.hpp"
#include "image/pixels.hpp"

namespace klens::formats {
namespace {

constexpr std::array exr_channels{"R", "G", "B", "A"};

void start_exr_threads() {
    static std::once_flag started;
    std::call_once(started, [] {
        if (Imf::globalThreadCount() == 0)
            Imf::setGlobalThreadCount(static_cast<int>(std::min(std::thread::hardware_concurrency(), 8U)));
    });
}

Imf::Slice slice_of(Image& image, std::size_t channel, const Imath::Box2i& window) {
    constexpr std::size_t step = pixel_bytes(Depth::F32);
    return Imf::Slice::Make(Imf::FLOAT, &channels<float>(image)[channel], window, step,
                            step * image.size().width, 1, 1, channel == 3 ? 1.0 : 0.0);
}

/// What the names of the picture's channels start with: nothing, or else the first layer that has a colour.
std::string layer_of(const Imf::ChannelList& list) {
    if (list.findChannel("R") != nullptr || list.findChannel("Y") != nullptr) return "";
    for (auto channel = list.begin(); channel != list.end(); ++channel) {
        const std::string name = channel.name();
        if (name.ends_with(".R")) return name.substr(0, name.size() - 1);
    }
    throw Error("it has neither R, G and B nor Y among its channels");
}

/// Only this interface knows luma with chroma, which is always held in halves.
void read_luma_and_chroma(Imf::IStream& stream, const Imath::Box2i& window, Image& image) {
    stream.seekg(0);
    Imf::RgbaInputFile file(stream);
    std::vector<Imf::Rgba> halves(image.size().area());
    file.setFrameBuffer(Imf::ComputeBasePointer(halves.data(), window), 1, image.size().width);
    file.readPixels(window.min.y, window.max.y);
    auto out = channels<float>(image).begin();
    for (const Imf::Rgba& pixel : halves)
        out = std::ranges::copy(std::array<float, 4>{pixel.r, pixel.g, pixel.b, pixel.a}, out).out;
}

Image read_exr(Imf::IStream& stream) {
    Imf::InputFile file(stream);
    const Imath::Box2i window = file.header().dataWindow();
    const Imf::ChannelList& list = file.header().channels();
    const std::string layer = layer_of(list);
    Image image(checked_size(std::int64_t{window.max.x} - window.min.x + 1,
                             std::int64_t{window.max.y} - window.min.y + 1),
                Depth::F32);
    if (list.findChannel("RY") != nullptr) {
        read_luma_and_chroma(stream, window, image);
        return image;
    }
    const bool gray = list.findChannel(layer + "R") == nullptr;
    Imf::FrameBuffer frame;
    for (std::size_t c = 0; c < 4; ++c)
        frame.insert(gray && c == 0 ? "Y" : layer + exr_channels.at(c), slice_of(image, c, window));
    file.setFrameBuffer(frame);
    file.readPixels(window.min.y, window.max.y);
    const std::span<float> all = channels<float>(image);
    for (std::size_t i = 0; gray && i < all.size(); i += 4) all[i + 1] = all[i + 2] = all[i];
    return image;
}

}  // namespace

Image decode_exr(std::string_view content) {
    start_exr_threads();
    Imf::StdISStream stream;
    stream.str(std::string(content));
    try {
        Image image = read_exr(stream);
        divide_by_alpha(image);
        return image;
    } catch (const Iex::BaseExc& error) {
        const std::string_view text = error.what();
        const std::size_t after_name = text.rfind("\". ");
        throw damaged(after_name == std::string_view::npos ? text : text.substr(after_name + 3));
    }
}

std::string encode_exr(const Image& image, const SaveOptions& /*options*/) {
    start_exr_threads();
    Image pixels = convert_depth(image, Depth::F32);
    const std::span<float> all = channels<float>(pixels);
    // A colour with no alpha is light that covers nothing, in this format, and reads back as it is.
    for (std::size_t i = 0; i < all.size(); ++i) all[i] *= i % 4 == 3 || all[i | 3U] <= 0 ? 1 : all[i | 3U];
    Imf::Header header(image.size().width, image.size().height);
    Imf::FrameBuffer frame;
    for (std::size_t c = 0, count = is_opaque(image) ? 3 : 4; c < count; ++c) {
        header.channels().insert(exr_channels.at(c), Imf::Channel(Imf::FLOAT));
        frame.insert(exr_channels.at(c), slice_of(pixels, c, header.dataWindow()));
    }
    Imf::StdOSStream stream;
    {
        Imf::OutputFile file(stream, header);
        file.setFrameBuffer(frame);
        file.writePixels(image.size().height);
    }
    return stream.str();
}

}  // namespace klens::formats
