// Times the built-in filters against OpenCV's CPU ones: same picture, same clock, runs taken in turn,
// data resident and outputs allocated beforehand. It fails if the two do not compute the same thing.
#include <fmt/format.h>

#include <opencv2/imgproc.hpp>

#include "image/decode.hpp"
#include "image/pixels.hpp"
#include "pipeline/runner.hpp"
#include "support/os.hpp"

namespace klens {
namespace {

constexpr int rounds = 15;
const cv::Size picture_size(3840, 2160);

struct Contest {
    std::string spec;
    /// OpenCV gets three channels: its bilateral filter takes no more, and fewer suit it.
    std::function<void(const cv::Mat& rgb, cv::Mat& out)> opencv;
};

cv::Mat as_matrix(Image& image) {
    return {image.size().height, image.size().width, CV_8UC4, image.bytes().data()};
}

bool hold(const Contest& contest, Runner& runner, const cv::Mat& rgb) {
    const Chain chain{parse_spec(contest.spec)};
    cv::Mat theirs;
    std::vector<Milliseconds> our_times;
    std::vector<Milliseconds> their_times;
    for (int round = -1; round < rounds; ++round) {
        const Milliseconds ours = host_time([&] { runner.run(chain); });
        const Milliseconds peer = host_time([&] { contest.opencv(rgb, theirs); });
        if (round < 0) continue;  // Builds and first-touch page faults.
        our_times.push_back(ours);
        their_times.push_back(peer);
    }
    Image result = runner.result();
    cv::Mat ours;
    cv::cvtColor(as_matrix(result), ours, cv::COLOR_RGBA2RGB);
    if (theirs.channels() == 1) cv::cvtColor(theirs.clone(), theirs, cv::COLOR_GRAY2RGB);
    const double difference = cv::norm(ours, theirs, cv::NORM_INF);
    fmt::print("{:<12} {:10.2f} {:10.2f} {:8.2f}x {:8}/255\n", contest.spec, median(our_times).count(),
               median(their_times).count(), median(their_times) / median(our_times), difference);
    return difference <= 2;  // Each side may be 1 from the exact value.
}

bool compare_with_opencv(const std::string& path) {
    Image original = convert_depth(load_image(path), Depth::U8);
    Image picture({picture_size.width, picture_size.height}, Depth::U8);
    cv::Mat rgba = as_matrix(picture);
    cv::resize(as_matrix(original), rgba, picture_size, 0, 0, cv::INTER_CUBIC);
    cv::Mat rgb;
    cv::cvtColor(rgba, rgb, cv::COLOR_RGBA2RGB);
    cv::cvtColor(rgb, rgba, cv::COLOR_RGB2RGBA);

    const Context context(match_devices(list_devices(), "cpu").front(),
                          {.cache_directory = cache_directory()});
    Runner runner(context);
    runner.load(picture);
    fmt::print("{}x{}, medians of {}; klens on {}, OpenCV {} on {} threads\n", picture_size.width,
               picture_size.height, rounds, context.device.name, CV_VERSION, cv::getNumThreads());
    fmt::print("{:<12} {:>10} {:>10} {:>9} {:>12}\n", "filter", "klens ms", "OpenCV ms", "speed",
               "difference");
    const std::vector<Contest> contests{
        {"bilateral", [](const cv::Mat& in,
                         cv::Mat& out) { cv::bilateralFilter(in, out, 11, 25.5, 3, cv::BORDER_REPLICATE); }},
        {"gaussian",
         [](const cv::Mat& in, cv::Mat& out) {
             cv::GaussianBlur(in, out, {19, 19}, 3, 3, cv::BORDER_REPLICATE);
         }},
        {"gray", [](const cv::Mat& in, cv::Mat& out) { cv::cvtColor(in, out, cv::COLOR_RGB2GRAY); }},
    };
    bool agreed = true;
    for (const Contest& contest : contests) agreed = hold(contest, runner, rgb) && agreed;
    return agreed;
}

}  // namespace
}  // namespace klens

int main(int argc, char** argv) {
    try {
        return klens::compare_with_opencv(argc > 1 ? argv[1] : "sample:portrait") ? 0 : 1;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", klens::describe(error).c_str());
        return 1;
    }
}
