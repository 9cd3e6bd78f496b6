// EXIF and XMP through Exiv2, which can move maker notes and write into a TIFF's own tags.
#include <exiv2/exiv2.hpp>
#include <functional>
#include <map>
#include <mutex>

#include "image/formats/formats.hpp"
#include "support/libexec.hpp"

namespace klens::formats {
namespace {

/// Its XMP toolkit is not for several threads.
std::unique_lock<std::mutex> turn() {
    static std::mutex mutex;
    std::unique_lock lock(mutex);
    Exiv2::LogMsg::setLevel(Exiv2::LogMsg::mute);
    return lock;
}

auto open_in_memory(std::string_view content) {
    auto file =
        Exiv2::ImageFactory::open(reinterpret_cast<const Exiv2::byte*>(content.data()), content.size());
    file->readMetadata();
    return file;
}

/// Whether it says how one file stores its pixels, and so would be wrong of another.
bool describes_storage(const Exiv2::Exifdatum& datum) {
    const std::string group = datum.groupName();
    if (group == "Thumbnail" || group.starts_with("SubImage") || group == "Image2" || group == "Image3")
        return true;
    if (group != "Image") return false;
    if (datum.tagName() == "ImageDescription") {
        const std::string text = datum.toString();  // tifffile, ImageJ and OME keep an array's shape there.
        return text.starts_with("{\"shape\"") || text.starts_with("ImageJ=") || text.starts_with("<?xml");
    }
    constexpr std::string_view kept =
        " Artist Copyright DateTime DocumentName ExifTag GPSTag HostComputer IPTCNAA Make Model Orientation "
        "PageName "
        "Rating RatingPercent ResolutionUnit Software XPAuthor XPComment XPKeywords XPSubject XPTitle "
        "XPosition "
        "XResolution YCbCrPositioning YPosition YResolution ";
    return kept.find(' ' + datum.tagName() + ' ') == std::string_view::npos;
}

void erase_if(Exiv2::ExifData& exif, const std::function<bool(const Exiv2::Exifdatum&)>& is_erased) {
    for (auto datum = exif.begin(); datum != exif.end();)
        datum = is_erased(*datum) ? exif.erase(datum) : std::next(datum);
}

/// Newer versions of the library change the data as they encode it.
std::string encoded(Exiv2::ExifData exif, Exiv2::ByteOrder order) {
    Exiv2::Blob blob;
    Exiv2::ExifParser::encode(blob, order == Exiv2::bigEndian ? order : Exiv2::littleEndian, exif);
    return bytes_at(blob.data(), blob.size());
}

Exiv2::ByteOrder decode_exif(std::string_view bytes, Exiv2::ExifData& exif) {
    if (bytes.empty()) return Exiv2::littleEndian;
    return Exiv2::ExifParser::decode(exif, reinterpret_cast<const Exiv2::byte*>(bytes.data()), bytes.size());
}

void read_from(std::string_view content, Metadata& metadata) try {
    const auto lock = turn();
    const auto file = open_in_memory(content);
    Exiv2::ExifData& exif = file->exifData();
    const auto packet = exif.findKey(Exiv2::ExifKey("Exif.Image.XMLPacket"));
    if (metadata.xmp.empty() && packet != exif.end()) {
        metadata.xmp.resize(packet->size());
        packet->copy(reinterpret_cast<Exiv2::byte*>(metadata.xmp.data()), Exiv2::littleEndian);
    }
    if (metadata.xmp.empty()) metadata.xmp = file->xmpPacket();
    erase_if(exif, describes_storage);
    const bool says_more = std::any_of(exif.begin(), exif.end(), [](const Exiv2::Exifdatum& datum) {
        return datum.tagName().find("Resolution") == std::string::npos && datum.tagName() != "Orientation";
    });
    if (metadata.exif.empty() && says_more) metadata.exif = encoded(exif, file->byteOrder());
} catch (const std::exception&) {
    return;  // BigTIFF, or damage that the picture does not share.
}

void refresh_exif(Metadata& metadata, Size size) {
    Exiv2::ExifData exif;
    const Exiv2::ByteOrder order = decode_exif(metadata.exif, exif);
    erase_if(exif, describes_storage);
    const auto update = [&](const char* key, auto value) {
        if (exif.findKey(Exiv2::ExifKey(key)) != exif.end()) exif[key] = value;
    };
    update("Exif.Image.Orientation", std::uint16_t{1});
    update("Exif.Photo.PixelXDimension", static_cast<std::uint32_t>(size.width));
    update("Exif.Photo.PixelYDimension", static_cast<std::uint32_t>(size.height));
    if (const std::optional<Resolution>& dots = metadata.resolution) {
        exif["Exif.Image.XResolution"] =
            Exiv2::URational(Exiv2::floatToRationalCast(static_cast<float>(dots->x)));
        exif["Exif.Image.YResolution"] =
            Exiv2::URational(Exiv2::floatToRationalCast(static_cast<float>(dots->y)));
        exif["Exif.Image.ResolutionUnit"] = static_cast<std::uint16_t>(dots->per_inch ? 2 : 1);
    }
    metadata.exif = encoded(exif, order);
}

/// A packet that needs no change keeps its bytes.
void refresh_xmp(std::string& packet, Size size) {
    Exiv2::XmpData xmp;
    if (packet.empty() || Exiv2::XmpParser::decode(xmp, packet) != 0) return;
    const std::map<std::string, int> numbers{{"Xmp.tiff.Orientation", 1},
                                             {"Xmp.tiff.ImageWidth", size.width},
                                             {"Xmp.tiff.ImageLength", size.height},
                                             {"Xmp.exif.PixelXDimension", size.width},
                                             {"Xmp.exif.PixelYDimension", size.height}};
    bool changed = false;
    for (auto datum = xmp.begin(); datum != xmp.end();) {
        const std::string key = datum->key();
        // These point to data that is not carried over.
        const bool is_stale = key.starts_with("Xmp.xmp.Thumbnails") || key.ends_with(".HasExtendedXMP") ||
                              key.starts_with("Xmp.Container.") || key.starts_with("Xmp.hdrgm.");
        const bool is_wrong = numbers.contains(key) && datum->toString() != std::to_string(numbers.at(key));
        if (is_wrong) datum->setValue(std::to_string(numbers.at(key)));
        changed = changed || is_stale || is_wrong;
        datum = is_stale ? xmp.erase(datum) : std::next(datum);
    }
    if (changed) Exiv2::XmpParser::encode(packet, xmp);
}

void refresh(Metadata& metadata, Size size) {
    const auto lock = turn();
    try {
        refresh_exif(metadata, size);
    } catch (const std::exception&) {
        metadata.exif.clear();  // It is damaged, and its orientation might turn the picture a second time.
    }
    refresh_xmp(metadata.xmp, size);
}

std::string add_to_tiff(std::string_view content, const Metadata& metadata) try {
    const auto lock = turn();
    const auto file = open_in_memory(content);
    Exiv2::ExifData exif;
    decode_exif(metadata.exif, exif);
    for (const Exiv2::Exifdatum& datum : exif) file->exifData()[datum.key()] = datum.value();
    file->writeMetadata();
    Exiv2::BasicIo& written = file->io();
    return bytes_at(written.mmap(), written.size());
} catch (const std::exception& error) {
    throw Error(std::string("its metadata cannot be added; --strip leaves that out: ") + error.what());
}

}  // namespace
}  // namespace klens::formats

KLENS_MODULE_EXPORT klens::formats::MetadataEditor klens_metadata_editor{
    klens::formats::read_from, klens::formats::refresh, klens::formats::add_to_tiff};
