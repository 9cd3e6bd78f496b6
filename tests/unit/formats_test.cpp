#include <fmt/format.h>

#include <cstring>

#include "catch.hpp"
#include "image/decode.hpp"
#include "image/encode.hpp"
#include "support/os.hpp"
#include "support/process.hpp"
#include "support/profiles.hpp"
#include "support/text.hpp"

namespace klens::test {
namespace {

using namespace std::string_literals;

Rgba first_pixel(const std::string& content) {
    return get_pixel(decode_image(content, "test"), 0, 0);
}

/// Of a program that prints 16-bit RGBA in this machine's byte order.
Image printed_by(const Words& command, Size size) {
    const Finished run = Process(command).wait();
    Image image(size, Depth::U16);
    INFO(run.err);
    REQUIRE(run.out.size() == image.bytes().size());
    std::memcpy(image.bytes().data(), run.out.data(), run.out.size());
    return image;
}

/// Where nothing can be seen, the colour does not count.
Image visible_part(const Image& image) {
    Image result = convert_depth(image, Depth::U16);
    const std::span<std::uint16_t> all = channels<std::uint16_t>(result);
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = all[i | 3U] == 0 ? 0 : all[i];
    return result;
}

}  // namespace

TEST_CASE("what some libraries misread is read right", "[image]") {
    CHECK(first_pixel("P5 1 1 65535 \xff\0"s)[0] == 0xff00 / 65535.0);
    CHECK(first_pixel("P5 1 1 15 \x0f") == Rgba{1, 1, 1, 1});
    CHECK(first_pixel("P3\n# plain\n1 1\n5\n1 2 5\n") == Rgba{0.2, 0.4, 1, 1});
    CHECK(first_pixel("P5 #255\n2 1 1 \1\0"s) == Rgba{1, 1, 1, 1});
    CHECK(decode_image("P5 300 200 1285 " + std::string(120000, '\1'), "") ==
          flat_picture({300, 200}, Depth::U16, {0.2, 0.2, 0.2, 1}));
    CHECK(first_pixel("P7\nWIDTH 1\nHEIGHT 1\nDEPTH 2\nMAXVAL 5\nTUPLTYPE GRAYSCALE_ALPHA\nENDHDR\n\1\2") ==
          Rgba{0.2, 0.2, 0.2, 0.4});
    CHECK(first_pixel("P1 2 1 1 0") == Rgba{0, 0, 0, 1});
    // Big-endian, with the bottom row first.
    CHECK(first_pixel("Pf\n1 2\n1.0\n\0\0\0\0\x40\x20\0\0"s) == Rgba{2.5, 2.5, 2.5, 1});
    CHECK(first_pixel("\0\0\3\0\0\0\0\0\0\0\0\0\2\0\1\0\x08\x30\0\xff"s) ==
          Rgba{1, 1, 1, 1});  // TGA, right to left.
    CHECK(decode_image("#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 9\n\x80\x40\0\x82\1\1\1\x08"s, "") ==
          flat_picture({9, 1}, Depth::F32, {2, 1, 0, 1}));
    const std::string run_of_three =
        "BM\x42\0\0\0\0\0\0\0\x3e\0\0\0\x28\0\0\0\3\0\0\0\1\0\0\0\1\0\x08\0\1\0\0\0\4\0\0\0\0\0\0\0\0\0\0\0\2"
        "\0\0\0\0\0\0\0"
        "\0\0\0\0\x33\x66\xff\0\3\1\0\1"s;
    CHECK(decode_image(run_of_three, "") == flat_picture({3, 1}, Depth::U8, {1, 0.4, 0.2, 1}));
}

TEST_CASE("a plain PPM has its values, and is opaque", "[image]") {
    CHECK(first_pixel("P3 1 1 255 0 51 255") == Rgba{0, 0.2, 1, 1});
}

TEST_CASE("EXIF orientation turns a JPEG upright", "[image]") {
    Image stored = flat_picture({16, 8}, Depth::U8, {0, 0, 0, 1});
    set_pixel(stored, 1, 0, {1, 1, 1, 1});
    const std::string jpeg = encode_image(stored, "a.jpg", {100});
    const std::array<std::array<int, 2>, 8> places{
        {{1, 0}, {14, 0}, {14, 7}, {1, 7}, {0, 1}, {7, 1}, {7, 14}, {0, 14}}};
    for (char orientation = 1; orientation <= 8; ++orientation) {
        const std::string exif =
            "\xff\xe1\0\x22"
            "Exif\0\0II*\0\x08\0\0\0\1\0\x12\1\3\0\1\0\0\0"s +
            orientation + "\0\0\0\0\0\0\0"s;
        const Image image = decode_image(std::string(jpeg).insert(2, exif), "");
        const auto [x, y] = places.at(orientation - 1);
        CAPTURE(+orientation);
        REQUIRE(image.size() == (orientation < 5 ? Size{16, 8} : Size{8, 16}));
        CHECK(get_pixel(image, x, y)[0] > 0.9);
    }
}

TEST_CASE("TIFF and EXR keep every depth, and JPEG follows its quality", "[image]") {
    for (const Depth depth : {Depth::U8, Depth::U16, Depth::F32}) {
        for (const Alpha alpha : {Alpha::Opaque, Alpha::Varied}) {
            const Image image = patchy_picture({31, 70}, depth, alpha);
            CHECK(decode_image(encode_image(image, "a.tif"), "") == image);
            CHECK(largest_difference(decode_image(encode_image(image, "a.exr"), ""), image) < 1e-6);
        }
    }
    const Image image = patchy_picture({64, 700});  // Tall enough to be encoded in bands.
    CHECK(psnr(decode_image(encode_image(image, "a.jpg", {99}), ""), image) >
          psnr(decode_image(encode_image(image, "a.jpg", {40}), ""), image) + 10);
}

TEST_CASE("a CMYK TIFF keeps its alpha", "[image]") {
    const auto field = [](int tag, int value) {
        return std::string{static_cast<char>(tag), 1, 3, 0, 1, 0, 0, 0, static_cast<char>(value), 0, 0, 0};
    };
    const std::string tiff = "II*\0\x12\0\0\0\0\0\xff\xff\0\0\x33\x33\x66\x66\x08\0"s + field(0, 1) +
                             field(1, 1) + field(2, 16) + field(6, 5) + field(17, 8) + field(21, 5) +
                             field(23, 10) + field(82, 2) + "\0\0\0\0"s;
    CHECK(first_pixel(tiff) == Rgba{0.8, 0, 0.8, 0.4});
}

TEST_CASE("klens and FFmpeg read each other's pictures", "[image]") {
    if (!is_installed("ffmpeg")) SKIP("FFmpeg is not installed");
    const Scratch folder;
    const Image image = patchy_picture({37, 21});
    const std::string png = folder.write("in.png", image);
    // The name says nothing: the content must.
    for (const auto& [codec, pixels] :
         std::vector<std::pair<std::string, std::string>>{{"tiff", "rgb24"},
                                                          {"tiff", "rgba64le"},
                                                          {"libwebp", "bgra"},
                                                          {"targa", "bgr24"},
                                                          {"pam", "rgb48be"},
                                                          {"pfm", "gbrpf32le"},
                                                          {"exr", "gbrpf32le"}}) {
        CAPTURE(codec, pixels);
        const Finished made = Process({"ffmpeg", "-v", "error", "-f", "png_pipe", "-i", "file:" + png, "-c:v",
                                       codec, "-pix_fmt", pixels, "-lossless", "1", "-f", "image2pipe", "-"})
                                  .wait();
        // FFmpeg widens 8 bits by a shift, and version 5 writes PFM upside down.
        const Image read = decode_image(made.out, "a.png");
        CHECK(std::min(largest_difference(read, image),
                       codec == "pfm" ? largest_difference(upright(read, 4), image) : 1) < 1.1 / 255);
    }
    const Image deep = patchy_picture({37, 21}, Depth::U16, Alpha::Varied);
    for (const std::string format : {"png", "tiff"}) {
        CHECK(printed_by(
                  {"ffmpeg", "-v", "error", "-f", format + "_pipe", "-i",
                   "file:" + folder.write("a." + format, deep), "-pix_fmt", "rgba64", "-f", "rawvideo", "-"},
                  deep.size()) == deep);
    }
}

TEST_CASE("a profile is kept, or applied where the format has none", "[image]") {
    Image image = flat_picture({9, 9}, Depth::U8, {1, 0.2, 0, 1});
    image.set_profile(red_for_blue_profile());
    for (const char* name : {"a.png", "a.jpg", "a.tif"})
        CHECK(decode_image(encode_image(image, name), "").profile() == image.profile());
    CHECK(largest_difference(decode_image(encode_image(image, "a.bmp"), ""),
                             flat_picture({9, 9}, Depth::U8, {0, 0.2, 1, 1})) < 1.01 / 255);
    CHECK(Runner(test_context()).apply(image, chain_of({"invert"})).profile() == image.profile());
}

TEST_CASE("unsupported formats are named, and no file that is cut short passes", "[image]") {
    CHECK_THROWS_WITH(decode_image("8BPS\0\1"s, "a.jpg"), MENTIONS("it is a Photoshop document"));
    CHECK_THROWS_WITH(decode_image("II*\0\x10\0\0\0CR\2\0"s, "a.tif"), MENTIONS("camera raw"));
    const Image image = patchy_picture({40, 30});
    CHECK_THROWS_WITH(decode_image(encode_image(image, "a.tif"), "a.NEF"), MENTIONS("camera raw"));
    std::vector<std::string> files{"P6 40 30 255 " + std::string(3600, 'x'),
                                   "PF 4 3 -1 " + std::string(144, 'x'),
                                   "\0\0\2\0\0\0\0\0\0\0\0\0\x28\0\x1e\0\x18\0"s + std::string(3600, 'x')};
    // The comment at the end keeps the cuts within the pixels.
    files.push_back("GIF89a\1\0\1\0\x80\0\0\xff\xff\xff\0\0\0,\0\0\0\0\1\0\1\0\0\2\2\x44\1\0!\xfe\3end\0;"s);
    for (const char* name : {"a.png", "a.jpg", "a.tif", "a.exr", "a.bmp", "a.hdr", "a.webp", "a.npy"})
        files.push_back(encode_image(image, name));
    for (const std::string& file : files) {
        CHECK_NOTHROW(decode_image(file, "whole"));
        for (std::size_t length = 1; length < file.size() - 8; length += 1 + length / 3) {
            CAPTURE(file.substr(0, 2), length);
            CHECK_THROWS_AS(decode_image(file.substr(0, length), "cut"), Error);
        }
    }
}

TEST_CASE("public sets of pictures load as another decoder reads them", "[image]") {
    const char* sets = std::getenv("KLENS_TEST_IMAGES");
    if (sets == nullptr || !is_installed("convert"))
        SKIP("it needs ImageMagick, Pillow, and a folder in KLENS_TEST_IMAGES");
    const std::string pillow =
        "import sys, PIL.Image; sys.stdout.buffer.write(bytes(v for v in "
        "PIL.Image.open(sys.argv[1]).convert('RGBA').tobytes() for _ in 'ab'))";
    std::size_t count = 0;
    for (const std::filesystem::path& path : std::filesystem::recursive_directory_iterator(sets)) {
        const std::string extension = lowercase(path.extension().string());
        // Neither knows Radiance's old runs.
        if (std::ranges::count(picture_extensions(), extension) == 0 || path.filename() == "old-rle.hdr")
            continue;
        INFO(path);
        ++count;
        const Image image = load_image(path);
        const auto distance_to = [&](const Words& command) {
            return largest_difference(visible_part(image), visible_part(printed_by(command, image.size())));
        };
        // Values as they are stored, whatever the file says of gamma.
        Words command{
            "convert", path.string() + "[0]", "-auto-orient", "-set", "colorspace", "sRGB", "-depth", "16",
            "rgba:-"};
        if (Process({"identify", "-format", "%[colorspace]", path}).wait().out == "CMYK")
            command.insert(command.begin() + 2, {"-colorspace", "sRGB"});
        // Decoders widen 5 bits to 8 in more than one way, and ImageMagick only shifts 4 bits.
        const double allowed =
            extension == ".png" ? 0 : (path.stem().string().ends_with("4444") ? 15.01 : 1.01) / 255;
        // Each of the two misreads a few.
        CHECK((distance_to(command) <= allowed ||
               distance_to({"/usr/bin/python3", "-c", pillow, path}) <= allowed));
    }
    CHECK(count > 0);
}

}  // namespace klens::test
