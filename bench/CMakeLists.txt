# Debian's per-module packages bring neither a CMake nor a pkg-config file.
find_path(OPENCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4 opencv5 REQUIRED)
find_library(OPENCV_CORE opencv_core REQUIRED)
find_library(OPENCV_IMGPROC opencv_imgproc REQUIRED)

add_executable(against_opencv against_opencv.cpp)
target_include_directories(against_opencv SYSTEM PRIVATE "${OPENCV_INCLUDE_DIR}")
target_link_libraries(against_opencv PRIVATE klens_engine "${OPENCV_CORE}" "${OPENCV_IMGPROC}")

if(KLENS_TESTS)
    add_executable(responsiveness responsiveness.cpp)
    target_link_libraries(responsiveness PRIVATE klens_test_support)
endif()
