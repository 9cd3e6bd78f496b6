# Defines the target klens_opencv if OpenCV is installed. Only tests and benchmarks use it.
include_guard(GLOBAL)

# Debian's per-module packages bring neither a CMake nor a pkg-config file.
find_path(OPENCV_INCLUDE_DIR opencv2/photo.hpp PATH_SUFFIXES opencv4 opencv5)
find_library(OPENCV_CORE opencv_core)
find_library(OPENCV_IMGPROC opencv_imgproc)
find_library(OPENCV_PHOTO opencv_photo)
if(OPENCV_INCLUDE_DIR AND OPENCV_CORE AND OPENCV_IMGPROC AND OPENCV_PHOTO)
    add_library(klens_opencv INTERFACE)
    target_include_directories(klens_opencv SYSTEM INTERFACE "${OPENCV_INCLUDE_DIR}")
    target_link_libraries(klens_opencv INTERFACE "${OPENCV_CORE}" "${OPENCV_IMGPROC}" "${OPENCV_PHOTO}")
endif()
