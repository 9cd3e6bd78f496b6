cmake_minimum_required(VERSION 3.25)
project(klens VERSION 0.1.0 DESCRIPTION "A live workbench for OpenCL image filters" LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()

option(KLENS_TESTS "Build the tests" OFF)
option(KLENS_BENCH "Build the benchmarks, which need OpenCV" OFF)

include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)

if(NOT MSVC)
    # Option structs are filled with designated initialisers that leave the other fields at their defaults.
    add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
endif()

add_subdirectory(engine)
add_subdirectory(viewer)
add_subdirectory(cli)
if(KLENS_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
if(KLENS_BENCH)
    add_subdirectory(bench)
endif()
