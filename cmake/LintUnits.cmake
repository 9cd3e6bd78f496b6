# For scripts/lint. Most of clang-tidy's time goes into the system's headers, so whole targets are joined into a few units.

# The compile commands then hold one unit, NAME, in place of the targets that follow.
function(klens_lint_unit name)
    add_library(${name} OBJECT)
    foreach(target IN LISTS ARGN)
        get_target_property(sources ${target} SOURCES)
        get_target_property(folder ${target} SOURCE_DIR)
        foreach(source IN LISTS sources)
            cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${folder}")
            if(source MATCHES "/generated/")
                continue()
            endif()
            get_source_file_property(apart "${source}" TARGET_DIRECTORY ${target} SKIP_UNITY_BUILD_INCLUSION)
            set_source_files_properties("${source}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION "${apart}")
            target_sources(${name} PRIVATE "${source}")
        endforeach()
        target_include_directories(${name} PRIVATE "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
        target_compile_definitions(${name} PRIVATE "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
        set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    endforeach()
    # Each file's main() gets a name of its own.
    set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 UNITY_BUILD_UNIQUE_ID main)
endfunction()

klens_lint_unit(lint_1_program klens_model klens_viewer klens)
klens_lint_unit(lint_2_tests klens_test_main klens_tests klens_opencv_tests)
klens_lint_unit(lint_3_engine klens_core)
klens_lint_unit(lint_4_tools klens_test_support contest responsiveness soak klens_fuzz platform_child)
