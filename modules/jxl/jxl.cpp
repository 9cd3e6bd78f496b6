// JPEG XL through libjxl, which also turns the picture upright. Of an animation, the first frame.
#include <jxl/decode_cxx.h>
#include <jxl/thread_parallel_runner_cxx.h>
#if __has_include(<jxl/version.h>)
#include <jxl/version.h>
#endif

#include "image/formats/formats.hpp"
#include "support/libexec.hpp"

// Before version 0.9, the calls for colour took a pixel format too.
#if JPEGXL_MAJOR_VERSION == 0 && JPEGXL_MINOR_VERSION < 9
#define KLENS_JXL_DATA nullptr, JXL_COLOR_PROFILE_TARGET_DATA
#else
#define KLENS_JXL_DATA JXL_COLOR_PROFILE_TARGET_DATA
#endif

namespace klens::formats {
namespace {

class JxlReader {
public:
    explicit JxlReader(std::string_view content) {
        JxlDecoder* jxl = decoder_.get();
        check(JxlDecoderSetParallelRunner(jxl, JxlThreadParallelRunner, threads_.get()));
        check(JxlDecoderSubscribeEvents(
            jxl, JXL_DEC_BASIC_INFO | JXL_DEC_COLOR_ENCODING | JXL_DEC_FULL_IMAGE | JXL_DEC_BOX));
        JxlDecoderSetDecompressBoxes(jxl, JXL_TRUE);
        check(JxlDecoderSetInput(jxl, reinterpret_cast<const std::uint8_t*>(content.data()), content.size()));
        JxlDecoderCloseInput(jxl);
    }

    Stored read() && {
        for (JxlDecoderStatus event{}; (event = JxlDecoderProcessInput(decoder_.get())) != JXL_DEC_SUCCESS;) {
            if (event == JXL_DEC_FULL_IMAGE && info_.have_animation != 0) break;
            handle(event);
        }
        if (stored_.pixels.bytes().empty()) throw damaged("it has no frame");
        end_box();
        stored_.orientation = 1;
        stored_.premultiplied = info_.alpha_premultiplied != 0;
        stored_.metadata.is_gray = info_.num_color_channels == 1;
        stored_.metadata.exif = exif_in_box(stored_.metadata.exif);
        return std::move(stored_);
    }

private:
    static void check(JxlDecoderStatus status) {
        if (status != JXL_DEC_SUCCESS) throw damaged("libjxl cannot decode it");
    }

    void handle(JxlDecoderStatus event) {
        switch (event) {
            case JXL_DEC_BASIC_INFO: return check(JxlDecoderGetBasicInfo(decoder_.get(), &info_));
            case JXL_DEC_COLOR_ENCODING: return read_colours();
            case JXL_DEC_NEED_IMAGE_OUT_BUFFER: return give_pixels();
            case JXL_DEC_BOX: return begin_box();
            case JXL_DEC_BOX_NEED_MORE_OUTPUT: return give_box_room();
            case JXL_DEC_FULL_IMAGE: return;
            default: check(event);
        }
    }

    [[nodiscard]] Depth depth() const {
        if (info_.exponent_bits_per_sample != 0 || info_.bits_per_sample > 16) return Depth::F32;
        return info_.bits_per_sample > 8 ? Depth::U16 : Depth::U8;
    }

    void read_colours() {
        JxlColorEncoding encoding{};
        const bool is_named = JxlDecoderGetColorAsEncodedProfile(decoder_.get(), KLENS_JXL_DATA, &encoding) ==
                                  JXL_DEC_SUCCESS &&
                              encoding.white_point == JXL_WHITE_POINT_D65 &&
                              encoding.transfer_function != JXL_TRANSFER_FUNCTION_GAMMA;
        // Its names have H.273's numbers, but for P3, which there implies a white.
        const int primaries =
            encoding.color_space == JXL_COLOR_SPACE_GRAY ? JXL_PRIMARIES_SRGB : encoding.primaries;
        const ColourTags tags{primaries == JXL_PRIMARIES_P3 ? 12 : primaries, encoding.transfer_function};
        if (is_named && depth() == Depth::F32 &&
            tags == ColourTags{JXL_PRIMARIES_SRGB, JXL_TRANSFER_FUNCTION_LINEAR})
            return;
        if (is_named && depth() != Depth::F32 && primaries != JXL_PRIMARIES_CUSTOM) {
            stored_.tags = tags;
            return;
        }
        std::size_t length = 0;
        check(JxlDecoderGetICCProfileSize(decoder_.get(), KLENS_JXL_DATA, &length));
        stored_.icc.resize(length);
        check(JxlDecoderGetColorAsICCProfile(decoder_.get(), KLENS_JXL_DATA,
                                             reinterpret_cast<std::uint8_t*>(stored_.icc.data()), length));
    }

    void give_pixels() {
        constexpr std::array types{JXL_TYPE_UINT8, JXL_TYPE_UINT16, JXL_TYPE_FLOAT};
        const JxlPixelFormat format{4, types.at(static_cast<std::size_t>(depth())), JXL_NATIVE_ENDIAN, 0};
        stored_.pixels = Image(checked_size(info_.xsize, info_.ysize), depth());
        check(JxlDecoderSetImageOutBuffer(decoder_.get(), &format, stored_.pixels.bytes().data(),
                                          stored_.pixels.bytes().size()));
    }

    void begin_box() {
        end_box();
        std::string type(4, '\0');
        check(JxlDecoderGetBoxType(decoder_.get(), type.data(), JXL_TRUE));
        if (type == "Exif") box_ = &stored_.metadata.exif;
        if (type == "xml ") box_ = &stored_.metadata.xmp;
        if (box_ == nullptr) return;
        box_->clear();
        give_box_room();
    }

    void give_box_room() {
        constexpr std::size_t most = 64U << 20U;
        const std::size_t filled = box_->size() - JxlDecoderReleaseBoxBuffer(decoder_.get());
        if (filled > most) throw damaged("over 64 MiB of metadata");
        box_->resize(2 * filled + (1U << 16U));
        check(JxlDecoderSetBoxBuffer(decoder_.get(), reinterpret_cast<std::uint8_t*>(&(*box_)[filled]),
                                     box_->size() - filled));
    }

    void end_box() {
        if (box_ != nullptr) box_->resize(box_->size() - JxlDecoderReleaseBoxBuffer(decoder_.get()));
        box_ = nullptr;
    }

    Stored stored_;
    JxlThreadParallelRunnerPtr threads_ =
        JxlThreadParallelRunnerMake(nullptr, JxlThreadParallelRunnerDefaultNumWorkerThreads());
    JxlDecoderPtr decoder_ = JxlDecoderMake(nullptr);
    JxlBasicInfo info_{};
    std::string* box_ = nullptr;  ///< What is being filled.
};

Stored decode_by_libjxl(std::string_view content) {
    return JxlReader(content).read();
}

}  // namespace
}  // namespace klens::formats

KLENS_MODULE_EXPORT klens::formats::Decoder klens_jxl_decoder = klens::formats::decode_by_libjxl;
