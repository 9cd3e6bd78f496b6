#include "pipeline/frame_converter.hpp"

#include <fmt/format.h>

#include "filter/library.hpp"

namespace klens {
namespace {

/// A plane's samples as kernels/include/klens_frame.h reads them: four bits each, the first lowest.
double encoded(std::string_view samples) {
    constexpr std::string_view codes = " rgbayYuv";
    std::size_t pattern = 0;
    for (std::size_t i = 0; i < samples.size(); ++i) pattern |= codes.find(samples[i]) << (4 * i);
    return static_cast<double>(pattern);
}

/// Each kernel takes those of these that it needs. The enums are in the order of kernels/include/klens_yuv.h.
std::map<std::string, Value> settings_for(const RawFormat& format, Size size) {
    const RawLayout& layout = format.layout;
    std::map<std::string, Value> settings{{"times_alpha", static_cast<double>(layout.premultiplied)},
                                          {"chroma_rows", layout.chroma_rows},
                                          {"matrix", static_cast<double>(format.matrix)},
                                          {"range", static_cast<double>(format.range)}};
    std::size_t offset = 0;
    for (std::size_t i = 0; i < layout.planes.size(); ++i) {
        const Size bytes = layout.plane_size(i, size);
        settings[fmt::format("plane{}", i)] = encoded(layout.planes.at(i));
        settings["offsets"][i] = static_cast<double>(offset);
        settings["pitches"][i] = bytes.width;
        offset += bytes.area();
    }
    return settings;
}

void resize(cl::Buffer& buffer, const Context& context, std::size_t bytes) {
    if (buffer() == nullptr || buffer.getInfo<CL_MEM_SIZE>() != bytes) buffer = make_buffer(context, bytes);
}

}  // namespace

Source FrameConverter::unpack(std::string_view frame, Size size, const RawFormat& format, RunReport& report) {
    const RawLayout& layout = format.layout;
    // What is computed, and not merely reordered, keeps its fractions.
    const Depth depth = layout.is_yuv() || layout.premultiplied ? Depth::U16 : Depth::U8;
    if (const Layout wanted{size, depth, context_.form}; !unpacked_ || unpacked_->layout != wanted)
        unpacked_ = make_surface(context_, wanted);
    resize(uploaded_, context_, frame.size());
    context_.queue.enqueueWriteBuffer(uploaded_, CL_TRUE, 0, frame.size(), frame.data());
    launch("unpack", *unpacked_, uploaded_, format, report);
    Source source(*unpacked_, layout.is_opaque(frame));
    source.depth = Depth::U8;
    return source;
}

void FrameConverter::pack(const Surface& picture, const RawFormat& format, RunReport& report) {
    resize(packed_, context_, format.layout.frame_bytes(picture.layout.size));
    launch("pack", picture, packed_, format, report);
}

void FrameConverter::download(std::span<std::byte> into) const {
    context_.queue.enqueueReadBuffer(packed_, CL_TRUE, 0, packed_bytes(), into.data());
}

void FrameConverter::launch(std::string_view verb, const Surface& picture, const cl::Buffer& frame,
                            const RawFormat& format, RunReport& report) {
    const std::string name = fmt::format("{}_{}", verb, format.layout.is_yuv() ? "yuv" : "rgb");
    if (!filters_.contains(name)) filters_[name] = load_internal_filter(name);
    Stage stage(filters_[name]);
    for (const auto& [key, value] : settings_for(format, picture.layout.size)) {
        if (const auto index = stage.filter->find_parameter(key)) stage.values[*index] = value;
    }
    Bindings bindings = initial_bindings(stage, {picture.layout.size, Depth::U8}, context_.form);
    bindings.images["picture"] = picture;
    bindings.buffers["frame"] = frame;

    kernels_.hold_stores();
    const std::shared_ptr<Kernel> kernel = kernels_.get(plain_variant(stage, bindings, context_.form));
    const cl::Event event = kernel->launch(context_.queue, bindings);
    event.wait();
    kernels_.wish_for({});
    report.passes.push_back({.name = fmt::format("{}_{}", verb, format.layout.name),
                             .pixels = picture.layout.size.area(),
                             .bytes = bindings.picture_bytes() + frame.getInfo<CL_MEM_SIZE>(),
                             .kernel = kernel->info()});
    report.passes.back().read_times(event);
}

}  // namespace klens
