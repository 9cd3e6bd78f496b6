// Preloaded, it stands in for a Video4Linux device, with the filter graph in KLENS_TEST_CAMERA.
extern "C" {
#include <libavformat/avformat.h>
}
#include <dlfcn.h>

#include <cstdlib>
#include <string_view>

extern "C" int avformat_open_input(AVFormatContext** ps, const char* url, const AVInputFormat* fmt,
                                   AVDictionary** options) {
    const auto open =
        reinterpret_cast<decltype(&avformat_open_input)>(dlsym(RTLD_NEXT, "avformat_open_input"));
    if (std::string_view(url) != "/dev/video9" || fmt != av_find_input_format("v4l2")) return AVERROR(ENOENT);
    return open(ps, std::getenv("KLENS_TEST_CAMERA"), av_find_input_format("lavfi"), options);
}
