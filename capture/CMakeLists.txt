pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
set(quick_build $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU,Clang>>:-O1>)

# What the recorder needs too. Other people's programs load it, and those have no sanitizer.
set(shared_with_recorder format/building.cpp format/messages.cpp)
add_library(klens_capture_messages STATIC ${shared_with_recorder})
target_include_directories(klens_capture_messages PUBLIC . ../engine)
target_link_libraries(klens_capture_messages PRIVATE cereal::cereal)
target_include_directories(klens_capture_messages SYSTEM PUBLIC ${OpenCL_INCLUDE_DIRS})
target_compile_options(klens_capture_messages PRIVATE ${quick_build} -fno-sanitize=all)

# It brings its own C++ library and shows two names, so that it cannot clash with the program that loads it.
file(GLOB sources CONFIGURE_DEPENDS recorder/*.cpp)
add_library(klens_recorder MODULE ${sources})
target_link_libraries(klens_recorder PRIVATE klens_capture_messages PkgConfig::xxhash Threads::Threads)
target_compile_options(klens_recorder PRIVATE ${quick_build} -fno-sanitize=all)
target_link_options(klens_recorder PRIVATE -fno-sanitize=all -static-libstdc++ LINKER:-z,nodelete
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/recorder/exports.map")
set_target_properties(klens_recorder PROPERTIES
    OUTPUT_NAME klens-recorder LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${KLENS_LIBEXEC}")

file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" format/*.cpp replay/*.cpp)
list(REMOVE_ITEM sources ${shared_with_recorder})
add_library(klens_capture STATIC ${sources})
target_link_libraries(klens_capture PUBLIC klens_capture_messages klens_debugger PkgConfig::zstd PRIVATE PkgConfig::xxhash)
target_compile_options(klens_capture PRIVATE ${quick_build})
target_precompile_headers(klens_capture PRIVATE replay/replayer.hpp <support/json.hpp> <fmt/format.h>)
