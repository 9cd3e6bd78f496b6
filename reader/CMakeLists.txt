# The newest libclang. The drivers' own version shares its LLVM with them.
file(GLOB llvm_folders /usr/lib/llvm-*)
list(SORT llvm_folders COMPARE NATURAL ORDER DESCENDING)
find_path(LIBCLANG_INCLUDE_DIR clang-c/Index.h HINTS ${llvm_folders} PATH_SUFFIXES include REQUIRED)
cmake_path(GET LIBCLANG_INCLUDE_DIR PARENT_PATH llvm)
find_library(LIBCLANG_LIBRARY NAMES clang libclang HINTS "${llvm}/lib" REQUIRED)
file(GLOB header_folders "${llvm}/lib*/clang/*/include")
find_path(LIBCLANG_HEADERS opencl-c-base.h HINTS ${header_folders} REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(klens_reader ${sources})
target_include_directories(klens_reader PRIVATE .)
target_include_directories(klens_reader SYSTEM PRIVATE "${LIBCLANG_INCLUDE_DIR}")
target_link_libraries(klens_reader PRIVATE klens_base "${LIBCLANG_LIBRARY}")
target_precompile_headers(klens_reader PRIVATE unit.hpp <syntax/requests.hpp> <fmt/format.h> <algorithm> <set>)
# Nearly all of its time is libclang's.
target_compile_options(klens_reader PRIVATE $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU,Clang>>:-O1>)
set_target_properties(klens_reader PROPERTIES
    OUTPUT_NAME klens-reader RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${KLENS_LIBEXEC}")
klens_embed(klens_reader "${LIBCLANG_HEADERS}" opencl-c-base.h)

# The built-in kernels are read now, so that running them needs no reader.
set(outlines "${PROJECT_BINARY_DIR}/generated/embedded_outlines.cpp")
add_custom_command(OUTPUT "${outlines}" COMMAND klens_reader "${outlines}" DEPENDS klens_reader
    COMMENT "Reading the built-in kernels" VERBATIM)
add_library(klens_outlines STATIC "${outlines}")
target_link_libraries(klens_outlines PRIVATE klens_base)
target_compile_options(klens_outlines PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-Wno-overlength-strings>)
set_target_properties(klens_outlines PROPERTIES UNITY_BUILD OFF)
