file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(WIN32)
    list(FILTER sources EXCLUDE REGEX "_(posix|glx|egl|cgl)\\.cpp$")
elseif(APPLE)
    list(FILTER sources EXCLUDE REGEX "_(glx|egl|wgl)\\.cpp$")
else()
    list(FILTER sources EXCLUDE REGEX "_(wgl|cgl)\\.cpp$")
endif()

add_library(klens_engine STATIC ${sources})
target_include_directories(klens_engine PUBLIC include .)
target_link_libraries(klens_engine
    PUBLIC OpenCL::OpenCL fmt::fmt nlohmann_json::nlohmann_json klens_glad Threads::Threads
    PRIVATE PNG::PNG JPEG::JPEG TIFF::TIFF OpenEXR::OpenEXR PkgConfig::codecs
            PkgConfig::stb PkgConfig::muparser PkgConfig::xxhash ${KLENS_GL_LIBRARIES})
target_precompile_headers(klens_engine PRIVATE device/opencl.hpp support/json.hpp <fmt/format.h> <filesystem> <map>)
klens_embed(klens_engine kernels *.cl *.h)
klens_embed(klens_engine assets *.png)

# The window systems' headers clash with glad's and define macros such as None and Bool.
# GraphicsMagick's has a type called Image.
set_source_files_properties(interop/native_glx.cpp interop/native_egl.cpp image/formats/magick.cpp
    PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
