# klens_embed(TARGET FOLDER PATTERN...) compiles the matching files of FOLDER into TARGET.
# support/embedded.hpp declares the resulting function, embedded_FOLDER().
function(klens_embed target folder)
    cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY "${PROJECT_SOURCE_DIR}" OUTPUT_VARIABLE root)
    cmake_path(GET root FILENAME folder)
    list(TRANSFORM ARGN PREPEND "${root}/" OUTPUT_VARIABLE patterns)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS ${patterns})
    set(output "${PROJECT_BINARY_DIR}/generated/embedded_${folder}.cpp")
    set(script "${PROJECT_SOURCE_DIR}/cmake/WriteEmbedded.cmake")
    add_custom_command(
        OUTPUT "${output}"
        COMMAND "${CMAKE_COMMAND}" "-DROOT=${root}" "-DFILES=${files}" "-DNAME=${folder}" "-DOUTPUT=${output}"
                -P "${script}"
        DEPENDS ${files} "${script}"
        COMMENT "Embedding ${folder}/"
        VERBATIM)
    target_sources(${target} PRIVATE "${output}")
    set_source_files_properties("${output}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
endfunction()
