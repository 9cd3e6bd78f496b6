// Apart from the other FFmpeg module, since libavdevice brings sound and window libraries that take long to
// load.
extern "C" {
#include <libavdevice/avdevice.h>
}

#include "klens/error.hpp"
#include "support/libexec.hpp"

namespace klens {
namespace {

const void* camera_format() {
    avdevice_register_all();
    const AVInputFormat* format = av_find_input_format("v4l2");
    if (format == nullptr) throw Error("this FFmpeg has no Video4Linux, which cameras need");
    return format;
}

}  // namespace
}  // namespace klens

KLENS_MODULE_EXPORT decltype(&klens::camera_format) klens_camera_format = klens::camera_format;
