#pragma once

#include <tiffio.h>

#include <cstdarg>
#include <cstring>

#include "image/formats/formats.hpp"

namespace klens::formats {

/// A file in memory, open in libtiff.
class TiffFile {
public:
    /// With no content it is for writing.
    TiffFile(std::string_view content, const char* mode) : read_(content) {
        TIFFOpenOptions* options = TIFFOpenOptionsAlloc();
        TIFFOpenOptionsSetErrorHandlerExtR(options, note_error, this);
        TIFFOpenOptionsSetWarningHandlerExtR(options, note_warning, this);
        const auto size = [](thandle_t file) -> toff_t {
            return static_cast<TiffFile*>(file)->content().size();
        };
        handle_ = TIFFClientOpenExt(
            "TIFF", mode, this, read, write, seek, [](thandle_t) { return 0; }, size, nullptr, nullptr,
            options);
        TIFFOpenOptionsFree(options);
        check(handle_ != nullptr);
    }
    TiffFile(const TiffFile&) = delete;
    TiffFile& operator=(const TiffFile&) = delete;
    ~TiffFile() { TIFFClose(handle_); }

    [[nodiscard]] TIFF* handle() const { return handle_; }
    [[nodiscard]] std::string_view content() const { return read_.empty() ? written_ : read_; }

    void check(bool succeeded) const {
        if (!succeeded || corrupt_) throw read_.empty() ? Error(error_) : damaged(error_);
    }

    template <typename T>
    [[nodiscard]] T field(ttag_t tag, T otherwise = 0) const {
        T value = otherwise;
        TIFFGetFieldDefaulted(handle_, tag, &value);
        return value;
    }

private:
    static int note_error(TIFF* /*tiff*/, void* file, const char* /*module*/, const char* format,
                          va_list arguments) {
        std::array<char, 256> text{};
        std::vsnprintf(text.data(), text.size(), format, arguments);
        static_cast<TiffFile*>(file)->error_ = text.data();
        return 1;
    }
    /// Damage inside a JPEG strip is only a warning to the library.
    static int note_warning(TIFF* tiff, void* file, const char* module, const char* format,
                            va_list arguments) {
        if (module == nullptr || std::string_view(module) != "JPEGLib") return 1;
        static_cast<TiffFile*>(file)->corrupt_ = true;
        return note_error(tiff, file, module, format, arguments);
    }
    static tmsize_t read(thandle_t file, void* into, tmsize_t wanted) {
        auto& self = *static_cast<TiffFile*>(file);
        const std::size_t count = self.at_ < self.content().size()
                                      ? self.content().copy(static_cast<char*>(into), wanted, self.at_)
                                      : 0;
        self.at_ += count;
        return static_cast<tmsize_t>(count);
    }
    static tmsize_t write(thandle_t file, void* from, tmsize_t count) {
        auto& self = *static_cast<TiffFile*>(file);
        self.written_.resize(std::max<std::size_t>(self.written_.size(), self.at_ + count));
        std::memcpy(&self.written_[self.at_], from, count);
        self.at_ += count;
        return count;
    }
    static toff_t seek(thandle_t file, toff_t offset, int whence) {
        auto& self = *static_cast<TiffFile*>(file);
        if (whence != SEEK_CUR) self.at_ = whence == SEEK_END ? self.content().size() : 0;
        return self.at_ += offset;
    }

    std::string_view read_;
    std::string written_;
    std::size_t at_ = 0;
    std::string error_ = "no detail";
    bool corrupt_ = false;
    TIFF* handle_ = nullptr;
};

/// The picture's channels that each sample of a pixel goes to, as bits with red the lowest.
using SamplePlaces = std::vector<unsigned>;

/// The samples of any size and kind, from strips or tiles. Channels that get none are white. Whole numbers of
/// up to 16 bits keep that depth, scaled to its range, unless they are `indices`. Others become floats: whole
/// numbers with 1 for their greatest.
Image read_tiff_samples(const TiffFile& file, const SamplePlaces& places, bool indices = false);

}  // namespace klens::formats
