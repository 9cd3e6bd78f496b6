#include "catch.hpp"
#include "image/decode.hpp"
#include "image/difference.hpp"
#include "image/encode.hpp"
#include "image/samples.hpp"
#include "support/fixtures.hpp"
#include "support/os.hpp"

namespace klens::test {

TEST_CASE("pictures survive saving, at the depth that the format has", "[image]") {
    const Scratch folder;
    for (const Depth depth : {Depth::U8, Depth::U16}) {
        for (const Alpha alpha : {Alpha::Opaque, Alpha::Varied}) {
            const Image image = patchy_picture({31, 17}, depth, alpha);
            CHECK(load_image(folder.write("a.PNG", image)) == image);
        }
    }
    const Image bright = flat_picture({9, 3}, Depth::F32, {40, 0.5, 2, 1});
    CHECK(load_image(folder.write("a.hdr", bright)) == bright);
    CHECK(load_image(folder.write("a.png", bright)) == flat_picture({9, 3}, Depth::U16, {1, 0.5, 1, 1}));
    const Image plain = flat_picture({9, 3}, Depth::U8, {0.2, 0.4, 0.6, 1});
    CHECK(load_image(folder.write("a.bmp", plain)) == plain);
    CHECK(largest_difference(load_image(folder.write("a.jpg", plain)), plain) < 2.5 / 255);
}

TEST_CASE("a PNG of several bands comes back whole, with each count of channels", "[image]") {
    const Scratch folder;
    for (const Image& colour :
         {patchy_picture({900, 300}, Depth::U16), patchy_picture({900, 300}, Depth::U16, Alpha::Varied)}) {
        for (const Image& image : {colour, grayed(colour)}) {
            save_image(image, folder / "a.png", {.gray = true});
            CHECK(load_image(folder / "a.png") == image);
        }
    }
}

TEST_CASE("a file that is no picture is refused with its name and the cause", "[image]") {
    const Scratch folder;
    const std::string png = read_file(folder.write("whole.png", patchy_picture({31, 17})));
    CHECK_THROWS_WITH(load_image(folder / "gone.png"), MENTIONS("gone.png: No such file"));
    CHECK_THROWS_WITH(load_image(folder.path()), MENTIONS("Is a directory"));
    CHECK_THROWS_WITH(load_image(folder.write("a.png", "")), MENTIONS("empty"));
    CHECK_THROWS_WITH(load_image(folder.write("a.png", "only some text")), MENTIONS("not a PNG"));
    CHECK_THROWS_WITH(load_image(folder.write("a.png", png.substr(0, png.size() / 2))),
                      MENTIONS("cut short"));
    CHECK_THROWS_WITH(load_image(folder.write("a.pgm", "P5 90000 90000 255 x")), MENTIONS("over the limit"));
    CHECK_THROWS_WITH(save_image(portrait(), folder / "a.xyz"), MENTIONS(".png, .jpg"));
}

TEST_CASE("a write replaces the file whole, through links, and leaves nothing behind", "[image]") {
    const Scratch folder;
    const std::string real = folder.write("real", "old");
    std::filesystem::permissions(real,
                                 std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);
    std::filesystem::create_symlink(real, folder / "link");
    std::filesystem::create_hard_link(real, folder / "reader");
    write_file(folder / "link", "new");
    CHECK(read_file(real) == "new");
    CHECK(read_file(folder / "reader") == "old");  // The old content was never touched.
    CHECK((std::filesystem::status(real).permissions() & std::filesystem::perms::others_read) ==
          std::filesystem::perms::none);
    CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 3);
    CHECK_THROWS_WITH(write_file("/dev/full", "x"), MENTIONS("No space left"));
}

TEST_CASE("a difference has its size and its first place", "[image]") {
    const Image flat = flat_picture({5, 4}, Depth::U8, {0.2, 0.2, 0.2, 1});
    Image other = flat;
    CHECK(difference_between(flat, convert_depth(other, Depth::U16)).text() == "pixels identical");
    set_pixel(other, 1, 0, {0.2, 0.2, 52 / 255.0, 1});
    set_pixel(other, 3, 2, {0.2, 47 / 255.0, 0.2, 1});
    set_pixel(other, 4, 3, {0.2, 0.2, 0.2, 251 / 255.0});
    const Difference difference = difference_between(flat, other, 1.5 / 255);
    CHECK(difference.text() == "largest difference 4/255 at (3, 2), 2 pixels differ");
    CHECK(difference.pixels == 2);
    CHECK(std::abs(difference.rms * 255 - std::sqrt(17.0 / 60)) < 1e-9);
    CHECK(difference_between(flat, Image({4, 5}, Depth::U8)).text() == "the sizes differ");
    const Image nan = flat_picture({1, 1}, Depth::F32, {NAN, 0, 0, 0});
    CHECK((difference_between(nan, nan).largest == 0 &&
           difference_between(nan, Image({1, 1}, Depth::F32)).largest == 1));
}

}  // namespace klens::test
