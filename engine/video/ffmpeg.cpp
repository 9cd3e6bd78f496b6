#include "video/ffmpeg.hpp"

#include "support/libexec.hpp"

namespace klens {

const Ffmpeg& ffmpeg() {
    return from_module<Ffmpeg>("ffmpeg", "klens_ffmpeg", "video cannot be read or written");
}

}  // namespace klens
