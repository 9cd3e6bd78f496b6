#include "catch.hpp"
#include "support/process.hpp"
#include "video/picture_frames.hpp"
#include "video/video_reader.hpp"

namespace klens::test {

TEST_CASE("a seek gives the frame that playing gives, in each kind of container", "[video]") {
    if (!is_installed("ffmpeg")) SKIP("FFmpeg is not installed");
    const Scratch folder;
    for (const std::string name : {"a.mp4", "a.ts", "a.avi", "a.h264", "varying.mkv"}) {
        const char* times = name == "varying.mkv" ? "setpts=N*N/40+N" : "null";
        REQUIRE(Process({"ffmpeg",
                         "-v",
                         "error",
                         "-f",
                         "lavfi",
                         "-i",
                         "testsrc=s=64x48:r=30000/1001",
                         "-vf",
                         times,
                         "-fps_mode",
                         "passthrough",
                         "-frames:v",
                         "480",
                         "-c:v",
                         "libx264",
                         "-g",
                         "100",
                         "-pix_fmt",
                         "yuv420p",
                         "file:" + folder / name})
                    .wait()
                    .status == 0);
        VideoReader player(folder / name, {});
        std::vector<VideoFrame> played;
        while (const std::optional<VideoFrame> frame = player.read(std::ssize(played)))
            played.push_back(*frame);
        VideoReader seeker(folder / name, {});
        CAPTURE(name);
        REQUIRE(played.size() == 480);
        CHECK(seeker.describe(std::chrono::minutes(1)).frames == 480);
        for (const int number : {470, 1, 100, 99, 479, 0, 301, 305}) {
            CAPTURE(number);
            const VideoFrame frame = seeker.read(number).value();
            CHECK((*frame.image == *played[number].image && frame.seconds == played[number].seconds));
        }
        CHECK(!seeker.read(480));
    }
}

TEST_CASE("a numbered name has one number, and percent signs as text", "[video]") {
    CHECK(NumberedName::parse("%d/100%%_%03d.png").value().file(7) == "%d/100%_007.png");
    for (const char* name : {"a.png", "%d_%d.png", "my%20dog.png", "100%", "%s.png", "%099999d.png"})
        CHECK(!NumberedName::parse(name));
}

}  // namespace klens::test
