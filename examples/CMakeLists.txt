# A project of its own: copy this folder anywhere.
cmake_minimum_required(VERSION 3.25)
project(klens_examples LANGUAGES CXX)

set(KLENS_GIT_URL "" CACHE STRING "Fetch and build klens from this repository, instead of finding it installed")
if(KLENS_GIT_URL)
    include(FetchContent)
    FetchContent_Declare(klens GIT_REPOSITORY "${KLENS_GIT_URL}" GIT_TAG main)
    FetchContent_MakeAvailable(klens)
elseif(NOT TARGET klens::engine)
    find_package(klens REQUIRED)
endif()

add_executable(filter_frames filter_frames.cpp)
target_link_libraries(filter_frames PRIVATE klens::engine)

# This one's window and GL calls are its own. klens needs neither.
find_package(glfw3 QUIET)
find_package(OpenGL QUIET)
if(TARGET glfw AND TARGET OpenGL::GL)
    add_executable(filter_texture filter_texture.cpp)
    target_link_libraries(filter_texture PRIVATE klens::engine glfw OpenGL::GL)
endif()
