#pragma once

#include <functional>

#include "catch.hpp"
#include "support/fixtures.hpp"

namespace klens::test {

using Reference = std::function<Image(const Image&)>;

/// Against the unrounded reference. Rounding to 8 bits takes 0.5/255 of the first.
inline double tolerance(Depth depth) {
    if (depth == Depth::U8) return 0.6 / 255;
    return depth == Depth::U16 ? 1.5 / 65535 : 1e-5;
}

inline void check_agreement(Runner& runner, const Chain& chain, const Image& image,
                            const Reference& reference, RunOptions options = {}) {
    INFO(format_spec(chain.front()) << " on " << image.size().width << "x" << image.size().height << ", "
                                    << depth_name(image.depth())
                                    << (is_opaque(image) ? ", opaque" : ", with alpha"));
    runner.load(image);
    runner.run(chain, options);
    const Image result = runner.result();
    CHECK(result.depth() == image.depth());
    CHECK(largest_difference(result, reference(image)) <= tolerance(image.depth()));
}

/// Awkward sizes, then each depth with and without alpha.
inline void check_everywhere(Form form, std::string_view spec, const Reference& reference) {
    INFO((form == Form::Gpu ? "GPU form" : "CPU form"));
    Runner runner(test_context(form));
    const Chain chain = chain_of({spec});
    for (const Size size : {Size{1, 1}, Size{3, 2}, Size{17, 5}, Size{16, 9}, Size{2, 41}, Size{451, 300}}) {
        check_agreement(runner, chain, patchy_picture(size), reference);
    }
    check_agreement(runner, chain, patchy_picture({53, 37}, Depth::U8, Alpha::Varied), reference);
    check_agreement(runner, chain, patchy_picture({53, 37}, Depth::U16, Alpha::Opaque), reference);
    check_agreement(runner, chain, patchy_picture({53, 37}, Depth::F32, Alpha::Varied), reference);
}

/// Opaque white beside transparent red must not turn pink.
inline void check_no_bleeding(Form form, std::string_view spec) {
    Image image = flat_picture({40, 9}, Depth::U8, {1, 0, 0, 0});
    for (int y = 0; y < 9; ++y) {
        for (int x = 0; x < 20; ++x) set_pixel(image, x, y, {1, 1, 1, 1});
    }
    const Image result = Runner(test_context(form)).apply(image, chain_of({spec}));
    for (int x = 0; x < 40; ++x) {
        const Rgba pixel = get_pixel(result, x, 4);
        CHECK((pixel[3] == 0 || (pixel[1] == 1 && pixel[2] == 1)));
    }
}

}  // namespace klens::test
