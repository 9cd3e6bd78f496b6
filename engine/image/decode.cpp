#include "image/decode.hpp"

#include <fmt/format.h>
#include <stb_image.h>

#include <climits>
#include <cstring>
#include <memory>

#include "image/samples.hpp"
#include "klens/error.hpp"
#include "support/os.hpp"

namespace klens {

Image decode_image(std::string_view content, std::string_view name) {
    const auto refusal = [&](std::string_view why) {
        return Error(fmt::format("cannot read {}: {}", name, why));
    };
    if (content.empty()) throw refusal("the file is empty");
    if (content.size() > INT_MAX) throw refusal("the file is larger than 2 GB");
    const auto* data = reinterpret_cast<const stbi_uc*>(content.data());
    const int length = static_cast<int>(content.size());

    Size size;
    int stored_channels = 0;
    if (stbi_info_from_memory(data, length, &size.width, &size.height, &stored_channels) == 0) {
        throw refusal(
            "it is not a PNG, JPEG, BMP, TGA, GIF, binary PNM or Radiance HDR picture, or its header "
            "is damaged");
    }
    size.height = std::abs(size.height);  // A top-down BMP reports a negative height.
    if (size.area() > max_pixels) {
        throw refusal(fmt::format("{}x{} is over the limit of {} megapixels", size.width, size.height,
                                  max_pixels / 1'000'000));
    }

    Depth depth = Depth::U8;
    std::unique_ptr<void, decltype(&stbi_image_free)> pixels(nullptr, stbi_image_free);
    if (stbi_is_hdr_from_memory(data, length) != 0) {
        depth = Depth::F32;
        pixels.reset(stbi_loadf_from_memory(data, length, &size.width, &size.height, &stored_channels, 4));
    } else if (stbi_is_16_bit_from_memory(data, length) != 0) {
        // stb_image swaps their bytes and overruns its buffer when it adds channels.
        if (content.starts_with('P')) throw refusal("16-bit PNM is not supported; convert it to PNG");
        depth = Depth::U16;
        pixels.reset(stbi_load_16_from_memory(data, length, &size.width, &size.height, &stored_channels, 4));
    } else {
        pixels.reset(stbi_load_from_memory(data, length, &size.width, &size.height, &stored_channels, 4));
    }
    if (!pixels) {
        const char* reason = stbi_failure_reason();
        throw refusal(fmt::format("it is damaged, cut short or an unsupported variant ({})",
                                  reason != nullptr ? reason : "no detail"));
    }
    Image image(size, depth);
    std::memcpy(image.bytes().data(), pixels.get(), image.bytes().size());
    return image;
}

Image load_image(const std::filesystem::path& path) {
    if (path == portrait_sample) return portrait();
    if (path == chart_sample) return test_chart({1280, 720});
    return decode_image(read_file(path), path.string());
}

}  // namespace klens
