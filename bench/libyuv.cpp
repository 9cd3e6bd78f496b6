#include "entrant.hpp"

#ifdef KLENS_HAS_LIBYUV
#include <fmt/format.h>
#include <libyuv.h>

#include <future>

namespace klens::bench {

Entrants libyuv_entrants(Work work, const Image& picture) {
    if (work != Work::Uyvy) return {};
    const Size size = picture.size();
    // Its "ARGB" has blue first in memory.
    auto in = std::make_shared<Samples>(samples_of(picture, 4));
    for (std::size_t i = 0; i < in->bytes.size(); i += 4) std::swap(in->bytes[i], in->bytes[i + 2]);
    auto out = std::make_shared<Samples>(Samples{std::vector<std::uint8_t>(2 * size.area()), 2});
    // It has no threads of its own.
    const int threads = static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U));
    const auto band = [=](int i) {
        const std::size_t top = size.height * i / threads;
        libyuv::ARGBToUYVY(&in->bytes[top * 4 * size.width], 4 * size.width,
                           &out->bytes[top * 2 * size.width], 2 * size.width, size.width,
                           size.height * (i + 1) / threads - static_cast<int>(top));
    };
    const auto run = [=] {
        std::vector<std::future<void>> others;
        for (int i = 1; i < threads; ++i) others.push_back(std::async(std::launch::async, band, i));
        band(0);
    };
    return {{fmt::format("libyuv {} on {} threads", LIBYUV_VERSION, threads), run, [out] { return *out; }}};
}

}  // namespace klens::bench
#else
klens::bench::Entrants klens::bench::libyuv_entrants(Work /*work*/, const Image& /*picture*/) {
    return {};
}
#endif
