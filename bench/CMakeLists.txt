# Each peer is optional. NPP is found at run time.
add_executable(contest contest.cpp libyuv.cpp npp.cpp opencv.cpp)
target_link_libraries(contest PRIVATE klens_engine ${CMAKE_DL_LIBS})
klens_embed(contest bench *.cl)

include(../cmake/OpenCV.cmake)
if(TARGET klens_opencv)
    target_link_libraries(contest PRIVATE klens_opencv)
    target_compile_definitions(contest PRIVATE KLENS_HAS_OPENCV)
endif()

find_path(LIBYUV_INCLUDE_DIR libyuv.h)
find_library(LIBYUV yuv)
if(LIBYUV_INCLUDE_DIR AND LIBYUV)
    target_include_directories(contest SYSTEM PRIVATE "${LIBYUV_INCLUDE_DIR}")
    target_link_libraries(contest PRIVATE "${LIBYUV}")
    target_compile_definitions(contest PRIVATE KLENS_HAS_LIBYUV)
endif()

if(KLENS_TESTS)
    add_executable(responsiveness responsiveness.cpp)
    target_link_libraries(responsiveness PRIVATE klens_test_support)
endif()
