// GraphicsMagick, for what stb_image misreads or refuses: PNM, and BMP with runs.
#include <fmt/format.h>
#include <magick/api.h>

#include <cmath>
#include <memory>
#include <mutex>

#include "image/decode.hpp"
#include "image/formats/formats.hpp"
#include "image/pixels.hpp"
#include "support/text.hpp"

namespace klens::formats {
namespace {

struct MagickException : ExceptionInfo {
    MagickException() : ExceptionInfo{} { GetExceptionInfo(this); }
    MagickException(const MagickException&) = delete;
    MagickException& operator=(const MagickException&) = delete;
    ~MagickException() { DestroyExceptionInfo(this); }

    void check(bool succeeded) const {
        if (succeeded && severity < ErrorException) return;
        if (severity == ResourceLimitError)
            throw Error(
                fmt::format("it is over the limit of {} megapixels, or of memory", max_pixels / 1'000'000));
        throw damaged(reason != nullptr ? reason : "no detail");
    }
};

/// Naming the coder keeps the library from choosing one that runs other programs.
Image decode_by_magick(std::string_view content, const char* coder) {
    static std::once_flag started;
    std::call_once(started, [] {
        MagickException exception;
        InitializeMagickEx(nullptr, MAGICK_OPT_NO_SIGNAL_HANDER, &exception);
        SetMagickResourceLimit(PixelsResource, max_pixels);
        SetMagickResourceLimit(ThreadsResource, 1);
    });
    const std::unique_ptr<ImageInfo, decltype(&DestroyImageInfo)> info(CloneImageInfo(nullptr),
                                                                       DestroyImageInfo);
    *fmt::format_to(info->magick, "{}", coder) = '\0';
    *fmt::format_to(info->filename, "{}:", coder) = '\0';
    info->subrange = 1;
    MagickException exception;
    const std::unique_ptr<::Image, decltype(&DestroyImageList)> read(
        BlobToImage(info.get(), content.data(), content.size(), &exception), DestroyImageList);
    exception.check(read != nullptr);
    if (read->colorspace == CMYKColorspace) throw damaged("CMYK in a PAM file");
    // Some of its readers leave alpha unwritten.
    if (read->matte == MagickFalse) exception.check(SetImageOpacity(read.get(), OpaqueOpacity) == MagickPass);
    Image image(checked_size(static_cast<std::int64_t>(read->columns), static_cast<std::int64_t>(read->rows)),
                read->depth > 8 ? Depth::U16 : Depth::U8);
    exception.check(DispatchImage(read.get(), 0, 0, read->columns, read->rows, "RGBA",
                                  read->depth > 8 ? ShortPixel : CharPixel, image.bytes().data(),
                                  &exception) == MagickPass);
    return image;
}

/// The header's word for the value that stands for white. Empty if there is none.
std::string_view stated_maximum(std::string_view content) {
    constexpr std::string_view space = " \t\r\n\v\f";
    if (content.at(1) == '1' || content.at(1) == '4') return {};
    std::string_view previous;
    for (std::size_t at = 2, count = 0; (at = content.find_first_not_of(space, at)) < content.size();) {
        const bool comment = content[at] == '#';
        const std::string_view word =
            content.substr(at, content.find_first_of(comment ? "\r\n" : space, at) - at);
        at += word.size();
        if (comment) continue;
        if (content[1] == '7' ? previous == "MAXVAL" : ++count == 3) return word;
        if (word == "ENDHDR") break;
        previous = word;
    }
    return {};
}

}  // namespace

Image decode_pnm(std::string_view content) {
    const std::string_view stated = stated_maximum(content);
    const double maximum = parse_number(stated).value_or(0);
    const double full = maximum > 255 ? 65535 : 255;
    const bool rescales = maximum >= 1 && maximum < full;
    if (!rescales && content[1] > '3') return decode_by_magick(content, "PNM");
    // The library misreads gray with another maximum, and a plain file that ends with its last digit.
    std::string mended = std::string(content) + (content[1] > '3' ? "" : "\n");
    if (rescales) mended.replace(stated.data() - content.data(), stated.size(), fmt::format("{:g}", full));
    Image image = decode_by_magick(mended, "PNM");
    const bool has_alpha = content[1] == '7' && !is_opaque(image);
    with_channel_type(image.depth(), [&]<typename T>(T) {
        const std::span<T> all = channels<T>(image);
        for (std::size_t i = 0; rescales && i < all.size(); ++i) {
            if (i % 4 != 3 || has_alpha)
                all[i] = static_cast<T>(std::round(std::min(all[i] / maximum, 1.0) * full));
        }
    });
    return image;
}

Image decode_rare_bmp(std::string_view content) {
    return decode_by_magick(content, "BMP");
}

std::string base64(std::string_view bytes) {
    std::size_t length = 0;
    const std::unique_ptr<char, decltype(&MagickFree)> text(
        Base64Encode(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), &length),
        MagickFree);
    if (!text) throw std::bad_alloc();
    return {text.get(), length};
}

}  // namespace klens::formats
