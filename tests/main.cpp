#define CATCH_CONFIG_RUNNER
#include <cstdlib>

#include "catch.hpp"
#include "layer/layer.hpp"
#include "support/fixtures.hpp"

int main(int argc, char** argv) {
    // The layer stays out of the way until a test sets KLENS_LAYER.
    setenv("OPENCL_LAYERS", klens::layer::library_path().c_str(), 1);
    // The user's own tunings must not apply.
    const klens::test::Scratch settings;
    setenv("XDG_CONFIG_HOME", settings.path().c_str(), 1);
    if (Catch::Session().run(argc, argv) != 0) return 1;
    return klens::test::has_skipped() ? klens::test::skipped_status : 0;
}
