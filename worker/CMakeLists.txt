find_package(glfw3 3.3 REQUIRED)
# Only headers. The Vulkan loader is opened at run time, if it is there.
find_path(VULKAN_INCLUDE_DIR vulkan/vulkan.h REQUIRED)


# Both ends of the worker. The library needs neither.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(klens_worker STATIC ${sources})
target_include_directories(klens_worker PUBLIC .)
target_include_directories(klens_worker SYSTEM PRIVATE "${VULKAN_INCLUDE_DIR}")
target_link_libraries(klens_worker PRIVATE cereal::cereal)
target_link_libraries(klens_worker PUBLIC klens_capture PRIVATE glfw ${CMAKE_DL_LIBS})
target_compile_definitions(klens_worker PUBLIC GLFW_INCLUDE_NONE)
# It waits on the driver and the socket, and cereal takes long to optimise.
target_compile_options(klens_worker PRIVATE $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU,Clang>>:-O1>)
target_precompile_headers(klens_worker PRIVATE protocol/messages.hpp <fmt/format.h>)
