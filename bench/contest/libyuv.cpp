#include "entrant.hpp"

#ifdef KLENS_HAS_LIBYUV
#include <libyuv.h>

#include <barrier>
#include <thread>

namespace klens::bench {
namespace {

/// libyuv has no threads of its own, so these each take a band of rows.
class Bands {
public:
    using Band = std::function<void(int top, int rows)>;

    Bands(int height, Band band) : height_(height), band_(std::move(band)) {
        for (int i = 1; i < count_; ++i) {
            threads_.emplace_back([this, i] {
                while (work(i)) {
                }
            });
        }
    }
    Bands(const Bands&) = delete;
    Bands& operator=(const Bands&) = delete;
    ~Bands() {
        ends_ = true;
        work(0);
    }

    bool work(int i) {
        meeting_.arrive_and_wait();
        if (ends_) return false;
        band_(height_ * i / count_, height_ * (i + 1) / count_ - height_ * i / count_);
        meeting_.arrive_and_wait();
        return true;
    }

private:
    int height_;
    Band band_;
    int count_ = static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U));
    std::barrier<> meeting_{count_};
    bool ends_ = false;
    std::vector<std::jthread> threads_;
};

/// Its "ARGB" has blue first in memory.
Samples with_blue_first(Samples samples) {
    for (std::size_t i = 0; samples.channels == 4 && i < samples.bytes.size(); i += 4)
        std::swap(samples.bytes[i], samples.bytes[i + 2]);
    return samples;
}

}  // namespace

Entrants libyuv_entrants(const Job& job) {
    const Size size = job.picture.size();
    const Size result = job.result_size;
    const Work work = job.row.work;
    const int channels = work == Work::Gray ? 1 : work == Work::Uyvy ? 2 : 4;
    const auto in = std::make_shared<std::array<Samples, 3>>(
        std::array{with_blue_first(samples_of(job.picture, 4)), with_blue_first(samples_of(job.second, 4)),
                   samples_of(job.picture, 2)});
    const auto out =
        std::make_shared<Samples>(Samples{std::vector<std::uint8_t>(channels * result.area()), channels});
    const int width = size.width;
    const int pitch = channels * result.width;
    const auto row = [=](std::size_t which, std::size_t y) {
        return &in->at(which).bytes[y * in->at(which).channels * width];
    };
    const auto to = [=](std::size_t y) { return &out->bytes[y * pitch]; };
    const auto entrant = [&](const std::string& name, const Bands::Band& band,
                             const char* caveat = "") -> Entrants {
        return {{"libyuv `" + name + '`',
                 [bands = std::make_shared<Bands>(result.height, band)] { bands->work(0); },
                 [out] { return with_blue_first(*out); }, caveat}};
    };
    const auto scaling = [=](libyuv::FilterMode mode) {
        return [=](int top, int rows) {
            libyuv::ARGBScaleClip(row(0, 0), 4 * width, width, size.height, to(0), pitch, result.width,
                                  result.height, 0, top, result.width, rows, mode);
        };
    };
    switch (work) {
        case Work::Copy:
            return entrant("ARGBCopy", [=](int top, int rows) {
                libyuv::ARGBCopy(row(0, top), 4 * width, to(top), pitch, width, rows);
            });
        case Work::Gray:
            return entrant("ARGBToJ400", [=](int top, int rows) {
                libyuv::ARGBToJ400(row(0, top), 4 * width, to(top), pitch, width, rows);
            });
        case Work::Uyvy:
            return entrant("ARGBToUYVY", [=](int top, int rows) {
                libyuv::ARGBToUYVY(row(0, top), 4 * width, to(top), pitch, width, rows);
            });
        case Work::UyvyAndBack:
            return entrant(
                "ARGBToUYVY`, `UYVYToARGB",
                [=](int top, int rows) {
                    libyuv::ARGBToUYVY(row(0, top), 4 * width, row(2, top), 2 * width, width, rows);
                    libyuv::UYVYToARGB(row(2, top), 2 * width, to(top), pitch, width, rows);
                },
                "coarse factors");
        case Work::Blend:
            return entrant("ARGBInterpolate", [=](int top, int rows) {
                libyuv::ARGBInterpolate(row(0, top), 4 * width, row(1, top), 4 * width, to(top), pitch, width,
                                        rows, 128);
            });
        case Work::ResizeArea: return entrant("ARGBScale", scaling(libyuv::kFilterBox));
        case Work::ResizeBilinear:
            return entrant("ARGBScale", scaling(libyuv::kFilterBilinear), "other sample places");
        default: return {};
    }
}

}  // namespace klens::bench
#else
klens::bench::Entrants klens::bench::libyuv_entrants(const Job& /*job*/) {
    return {};
}
#endif
