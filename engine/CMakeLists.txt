file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(WIN32)
    list(FILTER sources EXCLUDE REGEX "_(posix|glx|egl|cgl)\\.cpp$")
elseif(APPLE)
    list(FILTER sources EXCLUDE REGEX "_(windows|glx|egl|wgl)\\.cpp$")
else()
    list(FILTER sources EXCLUDE REGEX "_(windows|wgl|cgl)\\.cpp$")
endif()

# What the reader and the modules need too.
set(shared_with_reader "/engine/(support/(files|os_|text|memory)[a-z_]*|syntax/(record|requests)|image/allocation)\\.cpp$")
set(base_sources ${sources})
list(FILTER base_sources INCLUDE REGEX "${shared_with_reader}")
list(FILTER sources EXCLUDE REGEX "${shared_with_reader}")
add_library(klens_base STATIC ${base_sources})
set(generated_headers "${PROJECT_BINARY_DIR}/generated/include")
target_include_directories(klens_base PUBLIC include . "${generated_headers}")
target_compile_definitions(klens_base PUBLIC klens_engine_EXPORTS $<$<BOOL:${WIN32}>:NOMINMAX>)
target_link_libraries(klens_base PUBLIC fmt::fmt Threads::Threads PRIVATE Imath::Imath PkgConfig::xxhash)
klens_embed(klens_base kernels *.cl *.h)

# None of these runs for each frame or loops over pixels, so they are not worth a long optimisation.
set(seldom_run "/engine/(support/libexec|(filter|device|syntax)/[a-z_]+|analysis/[^r][a-z_]+|analysis/report_html|graph/(preset|spec|graph_text)|plan/(explanation|ffmpeg_export))\\.cpp$")
set(setup_sources ${sources})
list(FILTER setup_sources INCLUDE REGEX "${seldom_run}")
list(FILTER sources EXCLUDE REGEX "${seldom_run}")
add_library(klens_setup OBJECT ${setup_sources})
target_link_libraries(klens_setup PRIVATE klens_base OpenCL::OpenCL nlohmann_json::nlohmann_json PkgConfig::muparser)
target_compile_definitions(klens_setup PRIVATE KLENS_BUILD_FOLDER="${PROJECT_BINARY_DIR}"
    KLENS_LIBEXEC="${KLENS_LIBEXEC}" KLENS_READER="klens-reader${CMAKE_EXECUTABLE_SUFFIX}"
    KLENS_MODULE_SUFFIX="${CMAKE_SHARED_MODULE_SUFFIX}")
target_compile_options(klens_setup PRIVATE $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU,Clang>>:-O1>)
target_precompile_headers(klens_setup PRIVATE device/context.hpp support/json.hpp <fmt/format.h>)
set_target_properties(klens_setup PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

# The whole engine. The program and the tests link this, and may use its inner headers.
add_library(klens_core STATIC ${sources})
target_link_libraries(klens_core PRIVATE klens_setup)
target_link_libraries(klens_core
    PUBLIC klens_base OpenCL::OpenCL nlohmann_json::nlohmann_json klens_glad
    PRIVATE klens_outlines PNG::PNG ZLIB::ZLIB JPEG::JPEG TIFF::TIFF OpenEXR::OpenEXR PkgConfig::codecs
            cereal::cereal PkgConfig::stb PkgConfig::muparser ${KLENS_GL_LIBRARIES} ${CMAKE_DL_LIBS})
target_precompile_headers(klens_core PRIVATE device/context.hpp support/json.hpp <fmt/format.h>)
klens_embed(klens_core assets *.png *.css *.js *.json)

# What applications link: the same code, showing only its public headers.
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/library.cpp" CONTENT "// CMake wants a source.\n")
add_library(klens_engine SHARED "${PROJECT_BINARY_DIR}/generated/library.cpp")
add_library(klens::engine ALIAS klens_engine)
target_link_libraries(klens_engine PRIVATE "$<BUILD_INTERFACE:$<LINK_LIBRARY:WHOLE_ARCHIVE,klens_core>>")
target_compile_features(klens_engine PUBLIC cxx_std_20)
set_target_properties(klens_engine PROPERTIES
    OUTPUT_NAME klens EXPORT_NAME engine VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
include(GenerateExportHeader)
generate_export_header(klens_engine BASE_NAME klens EXPORT_MACRO_NAME KLENS_API
    EXPORT_FILE_NAME "${generated_headers}/klens/export.hpp")
file(GLOB public_headers CONFIGURE_DEPENDS include/klens/*.hpp)
target_sources(klens_engine PUBLIC FILE_SET HEADERS BASE_DIRS include "${generated_headers}"
    FILES ${public_headers} "${generated_headers}/klens/export.hpp")

# The window systems' headers clash with glad's and define macros such as None and Bool.
# Netpbm's has types called tuple, sample and pixel.
set_source_files_properties(interop/native_glx.cpp interop/native_egl.cpp image/formats/pnm.cpp
    PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
