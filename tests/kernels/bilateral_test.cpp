#include <fmt/format.h>

#include "kernels/agreement.hpp"
#include "support/reference.hpp"

namespace klens::test {

TEST_CASE("joint bilateral agrees with its reference", "[kernels]") {
    check_everywhere(GENERATE(Form::Gpu, Form::Cpu), "bilateral",
                     [](const Image& image) { return reference::bilateral(image, {}); });
}

TEST_CASE("per-channel bilateral agrees with its reference", "[kernels]") {
    check_everywhere(GENERATE(Form::Gpu, Form::Cpu), "bilateral:mode=channel",
                     [](const Image& image) { return reference::bilateral(image, {.per_channel = true}); });
}

TEST_CASE("bilateral is right at the ends of its ranges, general and specialised", "[kernels]") {
    const Form form = GENERATE(Form::Gpu, Form::Cpu);
    Runner runner(test_context(form));
    // An interactive run uses the general kernel as long as nobody has waited for the other.
    for (const bool general : {true, false}) {
        for (const reference::Bilateral& s : std::vector<reference::Bilateral>{
                 {0, 3, 0.1}, {1, 0.1, 1}, {32, 50, 1}, {32, 3, 1e-30}, {9, 50, 0.002, true}}) {
            const std::string spec =
                fmt::format("bilateral:radius={},sigma_space={},sigma_range={},mode={}", s.radius,
                            s.sigma_space, s.sigma_range, s.per_channel ? "channel" : "joint");
            check_agreement(runner, chain_of({spec}), patchy_picture({35, 21}),
                            [&](const Image& image) { return reference::bilateral(image, s); },
                            {.interactive = general});
        }
    }
}

TEST_CASE("bilateral leaves alone a flat picture, and any picture at sigma_range 0", "[kernels]") {
    Runner runner(test_context(GENERATE(Form::Gpu, Form::Cpu)));
    for (const auto& [depth, alpha] :
         {std::pair(Depth::U8, Alpha::Opaque), std::pair(Depth::U16, Alpha::Opaque),
          std::pair(Depth::F32, Alpha::Varied)}) {
        for (const std::string mode : {"bilateral:mode=joint", "bilateral:mode=channel"}) {
            INFO(mode << ", " << depth_name(depth));
            const Image flat =
                flat_picture({37, 13}, depth, {0.123, 0.997, 0.5, alpha == Alpha::Opaque ? 1 : 0.7});
            CHECK(runner.apply(flat, chain_of({mode})) == flat);
            const Image busy = patchy_picture({37, 13}, depth, alpha);
            CHECK(runner.apply(busy, chain_of({mode + ",sigma_range=0"})) == busy);
        }
    }
}

TEST_CASE("bilateral takes no colour from transparent pixels", "[kernels]") {
    check_no_bleeding(GENERATE(Form::Gpu, Form::Cpu), "bilateral:sigma_range=1");
}

}  // namespace klens::test
