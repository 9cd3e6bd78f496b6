find_package(Catch2 REQUIRED)
find_package(X11 REQUIRED)
include(Catch)

# It must not link GL or OpenCL: it finds them in the process that it watches.
file(GLOB layer_sources CONFIGURE_DEPENDS layer/*.cpp)
add_library(klens_test_layer SHARED ${layer_sources})
target_include_directories(klens_test_layer PUBLIC .)
set_target_properties(klens_test_layer PROPERTIES CXX_VISIBILITY_PRESET default)
target_link_libraries(klens_test_layer PRIVATE ${CMAKE_DL_LIBS})

pkg_check_modules(avformat REQUIRED IMPORTED_TARGET libavformat)
add_library(klens_test_camera MODULE layer/camera/camera.cpp)
set_target_properties(klens_test_camera PROPERTIES CXX_VISIBILITY_PRESET default)
target_link_libraries(klens_test_camera PRIVATE PkgConfig::avformat ${CMAKE_DL_LIBS})

# Both are preloaded, and so reach the linker that PoCL starts, which has no sanitizer's runtime.
foreach(target klens_test_layer klens_test_camera)
    target_compile_options(${target} PRIVATE -fno-sanitize=all)
    target_link_options(${target} PRIVATE -fno-sanitize=all)
endforeach()

file(GLOB support_sources CONFIGURE_DEPENDS reference/*.cpp support/*.cpp)
add_library(klens_test_support STATIC ${support_sources})
target_include_directories(klens_test_support PUBLIC .)
target_link_libraries(klens_test_support PUBLIC klens_core PRIVATE X11::X11 X11::Xtst)
target_compile_definitions(klens_test_support PRIVATE
    KLENS_PROGRAM="$<TARGET_FILE:klens>" KLENS_TEST_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_options(klens_test_support PRIVATE $<$<CONFIG:Release>:-O1>)
target_precompile_headers(klens_test_support PRIVATE support/fixtures.hpp <fmt/format.h>)
add_dependencies(klens_test_support klens_modules)
# Xlib defines macros such as None and Status.
set_source_files_properties(support/screen.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(klens_test_main STATIC main.cpp)
target_link_libraries(klens_test_main PUBLIC klens_test_layer klens_test_support Catch2::Catch2)
target_compile_options(klens_test_main PUBLIC -O0)

file(GLOB sources CONFIGURE_DEPENDS api/*.cpp cli/*.cpp engine/*.cpp kernels/*.cpp platform/*_test.cpp viewer/*.cpp worker/*.cpp)
add_executable(klens_tests ${sources})
# The layer comes first, so that its glXGetProcAddressARB hides libGL's.
target_link_libraries(klens_tests PRIVATE klens_test_layer klens_test_main klens_viewer PkgConfig::codecs)
target_precompile_headers(klens_tests PRIVATE catch.hpp support/fixtures.hpp support/process.hpp <model/model.hpp> <fmt/format.h>)
target_compile_definitions(klens_tests PRIVATE KLENS_TEST_CAMERA="$<TARGET_FILE:klens_test_camera>")
add_dependencies(klens_tests klens klens_test_camera)

# The planner, the protocol and the parsers. They need neither the viewer nor the program, so CI's build with sanitizers is short.
file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(klens_unit_tests ${unit_sources})
target_link_libraries(klens_unit_tests PRIVATE klens_test_main klens_worker PkgConfig::codecs)
target_precompile_headers(klens_unit_tests PRIVATE catch.hpp support/fixtures.hpp <fmt/format.h>)

# The tests share one cache of builds, apart from the user's.
set(properties SKIP_RETURN_CODE 4 FAIL_REGULAR_EXPRESSION "No test cases matched" TIMEOUT 300)
if(CMAKE_BUILD_TYPE STREQUAL Debug)
    list(APPEND properties TIMEOUT 1200)  # The references are then slow.
endif()
set(cache "XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache")
catch_discover_tests(klens_tests TEST_SPEC "~[survey]~[each]~[specimen]~[slow]"
    PROPERTIES ${properties} ENVIRONMENT "${cache}")
catch_discover_tests(klens_tests TEST_SPEC "[slow]" PROPERTIES ${properties} ENVIRONMENT "${cache}" LABELS slow)
# Under the sanitizers these take 15 times as long.
catch_discover_tests(klens_unit_tests TEST_SPEC "~[slow]" TEST_PREFIX unit: PROPERTIES ${properties} TIMEOUT 900 ENVIRONMENT "${cache}")
catch_discover_tests(klens_unit_tests TEST_SPEC "[slow]" PROPERTIES ${properties} ENVIRONMENT "${cache}" LABELS slow)

add_executable(platform_child platform/child.cpp)
target_link_libraries(platform_child PRIVATE klens_core)
add_dependencies(klens_tests platform_child)

# A program of its own, so that the other tests run where OpenCV is missing.
include(../cmake/OpenCV.cmake)
if(TARGET klens_opencv)
    add_executable(klens_opencv_tests peers/opencv_test.cpp)
    target_link_libraries(klens_opencv_tests PRIVATE klens_test_main klens_opencv)
    catch_discover_tests(klens_opencv_tests PROPERTIES ${properties} ENVIRONMENT "${cache}")
else()
    add_test(NAME "filters agree with OpenCV" COMMAND sh -c "echo 'Skipped: OpenCV is not installed' && exit 4")
    set_tests_properties("filters agree with OpenCV" PROPERTIES ${properties})
endif()

# Captures of programs that are written with PyOpenCL, and of FFmpeg and OpenCV. Debian's packages are for its own Python.
find_program(KLENS_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)
set(capture_environment "${cache}" "KLENS_PROGRAM=$<TARGET_FILE:klens>")
if(TARGET klens_opencv)
    add_executable(opencv_program capture/opencv_program.cpp)
    target_link_libraries(opencv_program PRIVATE klens_opencv)
    target_compile_options(opencv_program PRIVATE -O0 -fno-sanitize=all)
    target_link_options(opencv_program PRIVATE -fno-sanitize=all)
    list(APPEND capture_environment "KLENS_OPENCV_PROGRAM=$<TARGET_FILE:opencv_program>")
endif()
foreach(part basics programs tools peers)
    add_test(NAME "capture: ${part}" COMMAND "${KLENS_TEST_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/capture/${part}_test.py")
    set_tests_properties("capture: ${part}" PROPERTIES ${properties} TIMEOUT 600 ENVIRONMENT "${capture_environment}" COST 20)
endforeach()
set_tests_properties("capture: programs" "capture: tools" "capture: peers" PROPERTIES LABELS slow)

# These run most programs once. PoCL would compile each again for klens's cache of builds, so a file takes that folder's place.
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/debugger-cache/klens/builds" "")
set(debugger_environment "XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/debugger-cache"
    "POCL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache/pocl/kcache" "KLENS_PROGRAM=$<TARGET_FILE:klens>")
foreach(part values faults built_ins)
    add_test(NAME "debugger: ${part}" COMMAND "${KLENS_TEST_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/debugger/${part}_test.py")
    set_tests_properties("debugger: ${part}" PROPERTIES ${properties} TIMEOUT 600 ENVIRONMENT "${debugger_environment}" COST 20 LABELS slow)
endforeach()

# Against FFmpeg, ExifTool, tifffile, NumPy, scikit-image and the formats' own encoders.
foreach(part files colour video planes)
    add_test(NAME "media: ${part}" COMMAND "${KLENS_TEST_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/media/${part}_test.py")
    set_tests_properties("media: ${part}" PROPERTIES ${properties} ENVIRONMENT "${capture_environment}" COST 20 LABELS slow)
endforeach()

# What users install, and the examples built against it outside the checkout.
foreach(script installed fetched debian)
    add_test(NAME "package: ${script}" COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/package/${script}.sh" "${PROJECT_BINARY_DIR}")
    set_tests_properties("package: ${script}" PROPERTIES ${properties} TIMEOUT 600 ENVIRONMENT "${cache}" COST 100 LABELS slow)
endforeach()

file(GLOB filters CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/kernels/*.cl")
foreach(file IN LISTS filters)
    cmake_path(GET file STEM filter)
    add_test(NAME "${filter} agrees with its reference" COMMAND klens_tests "[each]")
    set_tests_properties("${filter} agrees with its reference" PROPERTIES ${properties}
        ENVIRONMENT "${cache};KLENS_FILTER=${filter}" COST 10)
    if(filter MATCHES "^(bilateral.*|blend|bloom|box|canny|dilate|erode|gaussian|guided|kuwahara|life|local_laplacian|median|nlmeans|optical_flow|temporal_denoise|resize|skin_smooth|tonemap|unsharp)$")
        set_tests_properties("${filter} agrees with its reference" PROPERTIES LABELS slow)
    endif()
endforeach()
