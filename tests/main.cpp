#define CATCH_CONFIG_RUNNER
#include <cstdlib>

#include "catch.hpp"
#include "layer/layer.hpp"

int main(int argc, char** argv) {
    // The layer stays out of the way until a test sets KLENS_LAYER.
    setenv("OPENCL_LAYERS", klens::layer::library_path().c_str(), 1);
    return Catch::Session().run(argc, argv);
}
