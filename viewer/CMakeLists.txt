find_package(glfw3 3.3 REQUIRED)
find_package(Fontconfig REQUIRED)
# Distributions describe ImGui to CMake or to pkg-config, as they please.
find_package(imgui CONFIG QUIET)
if(NOT TARGET imgui::imgui)
    pkg_check_modules(imgui REQUIRED IMPORTED_TARGET imgui)
    add_library(imgui::imgui ALIAS PkgConfig::imgui)
endif()

# The model needs no window, so the tests link it alone.
file(GLOB model_sources CONFIGURE_DEPENDS model/*.cpp)
add_library(klens_model STATIC ${model_sources})
target_include_directories(klens_model PUBLIC .)
target_link_libraries(klens_model PUBLIC klens_worker)
target_precompile_headers(klens_model PRIVATE <device/opencl.hpp> <support/json.hpp> <fmt/format.h> <filesystem>)

file(GLOB sources CONFIGURE_DEPENDS app/*.cpp backend/*.cpp gui/*.cpp panels/*.cpp)
add_library(klens_viewer STATIC ${sources})
target_link_libraries(klens_viewer PUBLIC klens_model PRIVATE glfw imgui::imgui Fontconfig::Fontconfig)
target_precompile_headers(klens_viewer PRIVATE <device/opencl.hpp> <support/json.hpp> <fmt/format.h> <filesystem>)
klens_embed(klens_viewer shaders *.vert *.frag)

# Neither waits on the processor, and both build in half the time this way.
foreach(target klens_model klens_viewer)
    target_compile_options(${target} PRIVATE $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU,Clang>>:-O1>)
endforeach()
