// GraphicsMagick, for what stb_image misreads or refuses: PNM, and BMP with runs.
#include <fmt/format.h>
#include <magick/api.h>

#include <memory>
#include <mutex>

#include "image/decode.hpp"
#include "image/formats/formats.hpp"

namespace klens::formats {
namespace {

struct Complaint : ExceptionInfo {
    Complaint() : ExceptionInfo{} { GetExceptionInfo(this); }
    Complaint(const Complaint&) = delete;
    Complaint& operator=(const Complaint&) = delete;
    ~Complaint() { DestroyExceptionInfo(this); }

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
        Complaint complaint;
        InitializeMagickEx(nullptr, MAGICK_OPT_NO_SIGNAL_HANDER, &complaint);
        SetMagickResourceLimit(PixelsResource, max_pixels);
        SetMagickResourceLimit(ThreadsResource, 1);
    });
    const std::unique_ptr<ImageInfo, decltype(&DestroyImageInfo)> info(CloneImageInfo(nullptr),
                                                                       DestroyImageInfo);
    *fmt::format_to(info->magick, "{}", coder) = '\0';
    *fmt::format_to(info->filename, "{}:", coder) = '\0';
    info->subrange = 1;
    Complaint complaint;
    const std::unique_ptr<::Image, decltype(&DestroyImageList)> read(
        BlobToImage(info.get(), content.data(), content.size(), &complaint), DestroyImageList);
    complaint.check(read != nullptr);
    Image image(checked_size(static_cast<std::int64_t>(read->columns), static_cast<std::int64_t>(read->rows)),
                read->depth > 8 ? Depth::U16 : Depth::U8);
    complaint.check(DispatchImage(read.get(), 0, 0, read->columns, read->rows, "RGBA",
                                  read->depth > 8 ? ShortPixel : CharPixel, image.bytes().data(),
                                  &complaint) == MagickPass);
    return image;
}

}  // namespace

Image decode_pnm(std::string_view content) {
    // A plain file's last number may lack the space after it.
    return content.at(1) <= '3' ? decode_by_magick(std::string(content) + '\n', "PNM")
                                : decode_by_magick(content, "PNM");
}

Image decode_rare_bmp(std::string_view content) {
    return decode_by_magick(content, "BMP");
}

}  // namespace klens::formats
