#include "catch.hpp"
#include "support/process.hpp"
#include "video/ffmpeg_source.hpp"

namespace klens::test {

TEST_CASE("a seek gives the frame that playing gives, in each kind of container", "[video]") {
    if (!is_installed("ffmpeg")) SKIP("FFmpeg is not installed");
    const Scratch folder;
    for (const char* name : {"a.mp4", "a.ts", "a.avi"}) {
        REQUIRE(Process({"ffmpeg", "-v", "error", "-f", "lavfi", "-i", "testsrc=s=64x48:r=30000/1001:d=16",
                         "-c:v", "libx264", "-pix_fmt", "yuv420p", "file:" + folder / name})
                    .wait()
                    .status == 0);
        const Video video = probe_video(folder / name);
        VideoReader played(video, 0, [] { return false; });
        for (const int number : {1, 100, 470}) {
            CAPTURE(name, number);
            while (played.position() < number) REQUIRE(played.read());
            CHECK(VideoReader(video, number, [] { return false; }).read().value() == played.read().value());
        }
    }
}

}  // namespace klens::test
