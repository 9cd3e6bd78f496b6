// What holds for every built-in. CTest runs these once a filter, naming it in KLENS_FILTER; without that
// variable they go through all.
#include <fmt/format.h>

#include "catch.hpp"
#include "filter/library.hpp"
#include "kernels/trial.hpp"

namespace klens::test {
namespace {

/// Settings to start from, where the defaults would leave part of the filter idle.
std::vector<std::string> starting_points(const std::string& filter, const Scratch& folder) {
    if (filter == "lut") return {"file=" + test_file("../assets/teal-orange.cube").string()};
    if (filter == "blend") {
        return {"with=" + folder.write("same.png", patchy_picture({35, 21}, Depth::U8, Alpha::Varied, 5)),
                "mode=multiply,with=" +
                    folder.write("other.png", patchy_picture({14, 50}, Depth::U16, Alpha::Varied, 6))};
    }
    const std::map<std::string, std::vector<std::string>> others{
        {"adjust", {"exposure=0.4,contrast=1.2,saturation=0.7,temperature=0.5,tint=-0.2"}},
        {"bilateral",
         {"", "radius=32,sigma_space=50,sigma_range=1", "radius=12,sigma_range=0.002,mode=channel"}},
        {"box", {"", "radius=1", "radius=4", "radius=15", "radius=16", "radius=29"}},
        {"dilate", {"", "radius=2", "radius=8", "radius=21"}},
        {"convolve", {"", "matrix=1 2 3 4; -5 6 7 8", "matrix=0.1; 0.2; -0.3", "matrix=3"}},
        {"levels", {"black=0.2,white=0.9,gamma=1.4"}},
        {"median", {"", "radius=2", "radius=4", "radius=13"}},
        {"resize",
         {"", "scale=1.7,method=bicubic", "scale=2.3,method=area", "scale=0.37,method=area",
          "width=50,height=9", "width=9,height=50,method=nearest", "scale=1",
          "method=lanczos3,antialias=false", "scale=1.5,method=bilinear"}},
        {"threshold", {"", "method=otsu,softness=0.1"}}};
    return others.contains(filter) ? others.at(filter) : std::vector<std::string>{""};
}

/// `start` with one parameter at an end of its range, or at another of its choices.
std::vector<Stage> extremes_of(const Stage& start) {
    std::vector<Stage> stages;
    for (std::size_t i = 0; i < start.values.size(); ++i) {
        const Parameter& parameter = start.filter->parameters[i];
        std::vector<double> values;
        if (parameter.range) values = {parameter.range->min, parameter.range->max};
        if (parameter.kind == ParameterKind::Switch) values = {0, 1};
        for (std::size_t choice = 0; choice < parameter.choices.size(); ++choice)
            values.push_back(static_cast<double>(choice));
        for (const double value : values) {
            if (value != start.values[i][0]) stages.emplace_back(start).values[i] = value;
        }
    }
    return stages;
}

std::vector<Image> kinds_of_picture(Size size) {
    std::vector pictures{patchy_picture(size), patchy_picture(size, Depth::U16, Alpha::Varied),
                         patchy_picture(size, Depth::F32)};
    if (!is_thorough()) return pictures;
    pictures.insert(pictures.end(),
                    {patchy_picture(size, Depth::U8, Alpha::Varied), patchy_picture(size, Depth::U16),
                     patchy_picture(size, Depth::F32, Alpha::Varied)});
    return pictures;
}

/// Such a run uses the general kernel, as long as nobody has waited for the specialised one.
const RunOptions general{.interactive = true};

void check_extremes(Trial& trial, const Stage& start) {
    for (const Stage& stage : extremes_of(start)) {
        // A side of 32768 has a test of its own: it is too much for a reference, and for some devices'
        // images.
        if (std::ranges::count(stage.values, Value(32768)) != 0) continue;
        for (const Image& image : kinds_of_picture({35, 21})) trial.check(stage, image, general);
        trial.check(stage, patchy_picture({3, 2}));
    }
}

void check_wild_floats_stay_finite(Trial& trial, const Stage& stage) {
    Image wild = patchy_picture({35, 21}, Depth::F32);
    for (int i = 0; i < 20; ++i) set_pixel(wild, i * 7 % 35, i, {i % 2 == 0 ? 6e4 : -0.5, 0, 1e-38, 1});
    for (const Image& result : trial.apply(stage, wild)) CHECK(largest_difference(result, result) == 0);
}

/// Opaque white beside transparent red must give what it gives beside transparent green.
void check_hidden_colour_stays_hidden(Trial& trial, const Stage& stage) {
    std::vector<std::vector<Image>> results;
    for (const Rgba& hidden : {Rgba{1, 0, 0, 0}, Rgba{0, 0.5, 0.2, 0}}) {
        Image image = flat_picture({40, 9}, Depth::U16, hidden);
        for (int i = 0; i < 9 * 21; ++i) set_pixel(image, i % 21, i / 21, {1, 1, 1, 1});
        results.push_back(trial.apply(stage, image));
    }
    for (std::size_t form = 0; form < results[0].size(); ++form) {
        const Size size = results[0].at(form).size();
        for (int x = 0; x < size.width; ++x) {
            const Rgba pixel = get_pixel(results[0].at(form), x, size.height / 2);
            if (pixel[3] > 0) CHECK(pixel == get_pixel(results[1].at(form), x, size.height / 2));
        }
    }
}

}  // namespace

TEST_CASE("the built-ins are tried in their CPU form too", "[kernels]") {
    if (!has_cpu()) SKIP("there is no CPU device, so only the GPU form is tried");
    CHECK(test_context(Form::Cpu).form() == Form::Cpu);
}

// On a CPU these take other code for bytes than for floats, in blocks of up to 1024 by 128 pixels.
TEST_CASE("the filters of 8-bit pictures agree with their references across blocks", "[kernels][slow]") {
    const Image colour = patchy_picture({1100, 70});
    const Image image = GENERATE(false, true) ? grayed(colour) : colour;
    Trial trial(test_context().device.is_cpu() && !is_thorough());
    for (const char* spec :
         {"box:radius=2", "box:radius=40", "erode", "erode:radius=3", "erode:radius=19", "gaussian", "median",
          "median:radius=6", "resize:method=area", "resize:scale=1.3", "invert", "levels:black=0.1,white=0.7",
          "blend:opacity=0.3", "gray"})
        trial.check(parse_spec(spec), image, general);
    for (const char* spec : {"canny:sigma=0", "clahe", "threshold:method=otsu"}) {
        if (is_gray(image)) trial.check(parse_spec(spec), image);
    }
}

TEST_CASE("a wide Gaussian stays within its bound at black and white edges", "[kernels][slow]") {
    Runner runner(test_context(GENERATE(Form::Gpu, Form::Cpu)));
    Image image({150, 90}, Depth::U8);
    for (int i = 0; i < 150 * 90; ++i) {
        const int x = i % 150;
        const int y = i / 150;
        // The outermost pixels count for all that lies beyond them.
        const double border = x == 0 || y == 89 ? 1 : 0;
        set_pixel(image, x, y, {x > 70 ? 1.0 : 0.0, (x / 3 + y / 5) % 2 == 0 ? 1.0 : 0.0, border, 1});
    }
    runner.load(image);
    for (const char* spec :
         {"gaussian:sigma=6", "gaussian:sigma=11.9", "gaussian:sigma=12", "gaussian:sigma=25"}) {
        runner.run(chain_of({spec}), {.interactive = true, .unclipped = true});
        CAPTURE(spec);
        CHECK(largest_difference(runner.result(), reference::apply(image, spec)) < 0.3 / 255);
    }
}

TEST_CASE("a built-in agrees with its reference", "[each][kernels]") {
    const char* only = std::getenv("KLENS_FILTER");
    const std::string name =
        GENERATE_REF(from_range(only != nullptr ? std::vector<std::string>{only} : built_in_filter_names()));
    INFO(name);
    const Scratch folder;
    std::vector<Stage> starts;
    for (const std::string& settings : starting_points(name, folder))
        starts.push_back(parse_spec(fmt::format("{}:{}", name, settings)));
    Trial trial;
    check_extremes(trial, starts.front());
    const Stage defaults(load_filter(name));
    if (defaults != starts.front()) starts.push_back(defaults);
    for (const Stage& stage : starts) {
        for (const Image& image : kinds_of_picture({53, 37}))
            trial.check(stage, image, is_thorough() ? RunOptions{} : general);
        for (const Size size : {Size{1, 1}, Size{3, 2}, Size{17, 5}, Size{16, 9}, Size{2, 41}})
            trial.check(stage, patchy_picture(size));
    }
    trial.check(starts.front(), patchy_picture({451, 300}));
    if (is_thorough()) {
        for (const Stage& stage : starts) {
            for (const Image& image : kinds_of_picture({83, 37})) trial.check(stage, grayed(image));
        }
    }
    check_wild_floats_stay_finite(trial, starts.front());
    // Video has no alpha, so its chroma is shared whatever that is.
    if (name != "yuv") check_hidden_colour_stays_hidden(trial, starts.front());
}

}  // namespace klens::test
