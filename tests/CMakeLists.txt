find_package(Catch2 REQUIRED)
find_package(X11 REQUIRED)
include(Catch)

# It must not link GL or OpenCL: it finds them in the process that it watches.
file(GLOB layer_sources CONFIGURE_DEPENDS layer/*.cpp)
add_library(klens_test_layer SHARED ${layer_sources})
target_include_directories(klens_test_layer PUBLIC .)
target_link_libraries(klens_test_layer PRIVATE ${CMAKE_DL_LIBS})

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(klens_test_support STATIC ${support_sources})
target_include_directories(klens_test_support PUBLIC .)
target_link_libraries(klens_test_support PUBLIC klens_engine PRIVATE X11::X11 X11::Xtst)
target_compile_definitions(klens_test_support PRIVATE
    KLENS_PROGRAM="$<TARGET_FILE:klens>" KLENS_TEST_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}")
add_dependencies(klens_test_support klens)
# Xlib defines macros such as None and Status.
set_source_files_properties(support/screen.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp engine/*.cpp kernels/*.cpp viewer/*.cpp)
add_executable(klens_tests main.cpp ${sources})
# The layer comes first, so that its glXGetProcAddressARB hides libGL's.
target_link_libraries(klens_tests PRIVATE klens_test_layer klens_test_support klens_viewer Catch2::Catch2)
target_precompile_headers(klens_tests PRIVATE catch.hpp <device/opencl.hpp> <support/json.hpp> <fmt/format.h> <filesystem>)
target_compile_options(klens_tests PRIVATE -O0)
target_compile_options(klens_test_support PRIVATE -O1)
set_source_files_properties(main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)

# The tests share one cache of builds, apart from the user's.
catch_discover_tests(klens_tests PROPERTIES
    SKIP_REGULAR_EXPRESSION "SKIPPED:" FAIL_REGULAR_EXPRESSION "No test cases matched"
    TIMEOUT 300 ENVIRONMENT "XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache")
