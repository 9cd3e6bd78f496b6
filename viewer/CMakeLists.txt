find_package(glfw3 3.3 REQUIRED)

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
target_precompile_headers(klens_model PRIVATE model/model.hpp <fmt/format.h>)

file(GLOB sources CONFIGURE_DEPENDS app/*.cpp backend/*.cpp gui/*.cpp panels/*.cpp)
add_library(klens_viewer STATIC ${sources})
target_link_libraries(klens_viewer PUBLIC klens_model PRIVATE glfw imgui::imgui)
target_precompile_headers(klens_viewer PRIVATE model/model.hpp <protocol/messages.hpp> <fmt/format.h>)
klens_embed(klens_viewer shaders *.vert *.frag)

# The system's fonts are compiled in, so that the viewer looks the same on a machine that has none.
function(klens_embed_font role)
    string(TOUPPER "KLENS_FONT_${role}" variable)
    find_file(${variable} NAMES ${ARGN} PATHS /usr/share/fonts /usr/local/share/fonts
        PATH_SUFFIXES opentype/inter truetype/inter inter rsms-inter-fonts truetype/dejavu dejavu dejavu-sans-fonts
                      dejavu-sans-mono-fonts TTF OTF
        DOC "A .ttf or .otf file")
    if(NOT ${variable})
        list(JOIN ARGN " or " names)
        message(FATAL_ERROR "There is no ${names}. Install the DejaVu fonts, or set ${variable} to another font's file.")
    endif()
    configure_file("${${variable}}" "${PROJECT_BINARY_DIR}/generated/fonts/${role}" COPYONLY)
endfunction()
klens_embed_font(regular Inter-Regular.otf Inter-Regular.ttf DejaVuSans.ttf)
klens_embed_font(bold Inter-SemiBold.otf Inter-SemiBold.ttf DejaVuSans-Bold.ttf)
klens_embed_font(code DejaVuSansMono.ttf)
klens_embed(klens_viewer "${PROJECT_BINARY_DIR}/generated/fonts" *)

# Neither waits on the processor, and both build in half the time this way.
foreach(target klens_model klens_viewer)
    target_compile_options(${target} PRIVATE $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU,Clang>>:-O1>)
endforeach()
