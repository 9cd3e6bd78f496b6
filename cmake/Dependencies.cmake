# The library's dependencies, all from the system. scripts/lib/setup.sh names the Debian and Ubuntu packages.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(OpenCL REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(cereal REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(JPEG REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_package(OpenEXR 3.1 REQUIRED)
pkg_check_modules(codecs REQUIRED IMPORTED_TARGET lcms2>=2.14 libexif libwebp libwebpdemux libwebpmux netpbm)
pkg_check_modules(muparser REQUIRED IMPORTED_TARGET muparser)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

if(WIN32 OR APPLE)
    find_package(OpenGL REQUIRED)
    set(KLENS_GL_LIBRARIES OpenGL::GL)
else()
    # Mesa's and AMD's OpenCL drivers look GL symbols up globally, so libGL and libEGL are linked directly.
    set(OpenGL_GL_PREFERENCE LEGACY)
    find_package(OpenGL REQUIRED COMPONENTS EGL)
    set(KLENS_GL_LIBRARIES OpenGL::GL OpenGL::EGL)
endif()

find_program(GLAD_PROGRAM glad REQUIRED)
set(glad_extensions GL_KHR_debug,GL_EXT_memory_object,GL_EXT_memory_object_fd)
string(MD5 glad_key "${glad_extensions}")
set(glad_dir "${PROJECT_BINARY_DIR}/generated/glad-${glad_key}")
if(NOT EXISTS "${glad_dir}/src/gl.c")
    execute_process(
        COMMAND "${GLAD_PROGRAM}" --quiet --reproducible --api gl:core=3.3 --extensions ${glad_extensions}
                --out-path "${glad_dir}" c
        COMMAND_ERROR_IS_FATAL ANY)
endif()
add_library(klens_glad STATIC "${glad_dir}/src/gl.c")
target_include_directories(klens_glad SYSTEM PUBLIC "${glad_dir}/include")
