// OpenEXR's alpha is premultiplied, and klens's is straight.
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputFile.h>
#include <ImfOpaqueAttribute.h>
#include <ImfOutputFile.h>
#include <ImfRgbaFile.h>
#include <ImfStandardAttributes.h>
#include <ImfStdIO.h>
#include <ImfThreading.h>
#include <ImfVersion.h>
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

Imf::Slice slice_of(const std::byte* pixels, std::size_t channel, const Imath::Box2i& window) {
    constexpr std::size_t step = pixel_bytes(Depth::F32);
    return Imf::Slice::Make(Imf::FLOAT, pixels + channel * sizeof(float), window, step,
                            step * (window.size().x + 1), 1, 1, channel == 3 ? 1.0 : 0.0);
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

Rect rect_of(const Imath::Box2i& box) {
    return {box.min.x, box.min.y, box.max.x - box.min.x + 1, box.max.y - box.min.y + 1};
}

Imath::Box2i box_of(const Rect& rect) {
    return {{rect.x, rect.y}, {rect.x + rect.width - 1, rect.y + rect.height - 1}};
}

/// Only this interface knows luma with chroma, which is always held in halves.
void read_luma_and_chroma(Imf::IStream& stream, const Rect& window, GrowingImage& image) {
    stream.seekg(0);
    Imf::RgbaInputFile file(stream);
    std::vector<Imf::Rgba> halves(window.width);
    file.setFrameBuffer(Imf::ComputeBasePointer(halves.data(), Imath::V2i(window.x, 0), 0), 1, 0);
    for (int y = 0; y < window.height; ++y) {
        file.readPixels(window.y + y);
        auto* out = reinterpret_cast<float*>(image.row(y));
        for (const Imf::Rgba& pixel : halves)
            out = std::ranges::copy(std::array<float, 4>{pixel.r, pixel.g, pixel.b, pixel.a}, out).out;
    }
}

void read_channels(Imf::InputFile& file, const std::string& layer, bool gray, GrowingImage& image) {
    const Rect window = rect_of(file.header().dataWindow());
    Imf::FrameBuffer frame;
    for (std::size_t c = 0; c < 4; ++c)
        frame.insert(gray && c == 0 ? "Y" : layer + exr_channels.at(c),
                     slice_of(image.row(0), c, box_of(window)));
    file.setFrameBuffer(frame);
    // In bands that grow, so that memory follows what the file really holds, and threads still have work.
    for (int top = 0, end = 0; top < window.height; top = end) {
        end = top + std::min(window.height - top, std::max(top, 32));
        image.row(end - 1);
        file.readPixels(window.y + top, window.y + end - 1);
    }
}

Metadata metadata_of(const Imf::Header& header) {
    // These describe how this very file is stored, or what is not carried over.
    constexpr std::string_view left_out =
        " channels chunkCount compression dataWindow displayWindow dwaCompressionLevel lineOrder multiView "
        "name "
        "originalDataWindow preview tiles type version view xDensity ";
    Metadata metadata{.windows = Windows{rect_of(header.dataWindow()), rect_of(header.displayWindow())}};
    if (Imf::hasXDensity(header))
        metadata.resolution = {Imf::xDensity(header), Imf::xDensity(header) * header.pixelAspectRatio()};
    for (auto attribute = header.begin(); attribute != header.end(); ++attribute) {
        const std::string name = attribute.name();
        if (left_out.find(' ' + name + ' ') != std::string_view::npos || name.starts_with("cryptomatte/"))
            continue;
        Imf::StdOSStream value;
        attribute.attribute().writeValueTo(value, Imf::EXR_VERSION);
        metadata.fields.push_back({FormatField::Format::Exr, name, value.str(),
                                   name == "chromaticities" || name == "pixelAspectRatio",
                                   attribute.attribute().typeName()});
    }
    return metadata;
}

Imf::Header header_for(Size size, const Metadata& metadata) {
    const Rect whole{0, 0, size.width, size.height};
    const Windows windows = metadata.windows.value_or(Windows{whole, whole});
    Imf::Header header(box_of(windows.display), box_of(windows.data));
    for (const FormatField& field : metadata.fields) {
        if (field.format != FormatField::Format::Exr) continue;
        const char* type = field.type.c_str();
        const std::unique_ptr<Imf::Attribute> attribute(Imf::Attribute::knownType(type)
                                                            ? Imf::Attribute::newAttribute(type)
                                                            : new Imf::OpaqueAttribute(type));
        Imf::StdISStream value;
        value.str(field.data);
        attribute->readValueFrom(value, static_cast<int>(field.data.size()), Imf::EXR_VERSION);
        header.insert(field.name, *attribute);
    }
    if (metadata.resolution && metadata.resolution->per_inch)
        Imf::addXDensity(header, static_cast<float>(metadata.resolution->x));
    return header;
}

Stored read_exr(Imf::IStream& stream) {
    Imf::InputFile file(stream);
    const Imath::Box2i window = file.header().dataWindow();
    const Imf::ChannelList& list = file.header().channels();
    const std::string layer = layer_of(list);
    GrowingImage image(checked_size(std::int64_t{window.max.x} - window.min.x + 1,
                                    std::int64_t{window.max.y} - window.min.y + 1),
                       Depth::F32);
    const bool has_chroma = list.findChannel("RY") != nullptr;
    const bool gray = !has_chroma && list.findChannel(layer + "R") == nullptr;
    has_chroma ? read_luma_and_chroma(stream, rect_of(window), image)
               : read_channels(file, layer, gray, image);
    Stored stored{
        .pixels = std::move(image).finish(), .premultiplied = true, .metadata = metadata_of(file.header())};
    stored.metadata.is_gray = gray;
    for (auto channel = list.begin(); channel != list.end(); ++channel) {
        const std::string name = channel.name();
        const bool is_read =
            std::ranges::any_of(exr_channels, [&](const char* own) { return name == layer + own; }) ||
            (gray && name == "Y") || (has_chroma && (name == "Y" || name == "RY" || name == "BY"));
        stored.metadata.unread_channels += is_read ? 0 : 1;
    }
    const std::span<float> all = channels<float>(stored.pixels);
    for (std::size_t i = 0; gray && i < all.size(); i += 4) all[i + 1] = all[i + 2] = all[i];
    return stored;
}

}  // namespace

Stored decode_exr(std::string_view content) {
    start_exr_threads();
    Imf::StdISStream stream;
    stream.str(std::string(content));
    try {
        return read_exr(stream);
    } catch (const Iex::BaseExc& error) {
        const std::string_view text = error.what();
        const std::size_t after_name = text.rfind("\". ");
        throw damaged(after_name == std::string_view::npos ? text : text.substr(after_name + 3));
    }
}

std::string encode_exr(const Image& image, const Writing& writing) {
    start_exr_threads();
    Image pixels = image;
    const std::span<float> all = channels<float>(pixels);
    for (std::size_t i = 0; i < all.size(); i += 4) {
        // A colour with no alpha is light that covers nothing, in this format, and reads back as it is.
        for (std::size_t c = 0; all[i + 3] > 0 && c < 3; ++c) all[i + c] *= all[i + 3];
        if (all[i + 3] == 0) all[i + 3] = 0;  // And not -0.
    }
    Imf::Header header = header_for(image.size(), writing.metadata);
    Imf::FrameBuffer frame;
    for (std::size_t c = 0, count = is_opaque(image) ? 3 : 4; c < count; c += writing.gray ? 3 : 1) {
        const char* name = writing.gray && c == 0 ? "Y" : exr_channels.at(c);
        header.channels().insert(name, Imf::Channel(Imf::FLOAT));
        frame.insert(name, slice_of(pixels.bytes().data(), c, header.dataWindow()));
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
