find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp ../capture/collector/*.cpp)
add_executable(klens ${sources})
add_dependencies(klens klens_recorder klens_modules)
target_link_libraries(klens PRIVATE klens_viewer CLI11::CLI11)
target_compile_definitions(klens PRIVATE KLENS_VERSION="${PROJECT_VERSION}")
target_precompile_headers(klens PRIVATE commands.hpp <fmt/format.h>)
# CLI11 takes long to optimise. At -O0, though, the linker would give the engine these files' slow copies of templates.
target_compile_options(klens PRIVATE $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU,Clang>>:-O1>)
set_target_properties(klens PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
