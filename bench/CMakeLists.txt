include(../cmake/OpenCV.cmake)
if(NOT TARGET klens_opencv)
    message(FATAL_ERROR "The benchmarks need OpenCV's core, imgproc and photo modules")
endif()

add_executable(against_opencv against_opencv.cpp)
target_link_libraries(against_opencv PRIVATE klens_engine klens_opencv)

if(KLENS_TESTS)
    add_executable(responsiveness responsiveness.cpp)
    target_link_libraries(responsiveness PRIVATE klens_test_support)
endif()
