include(CMakePackageConfigHelpers)

# The library. Its dependencies are all private, so a user's build needs none of their headers.
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/klens")
install(TARGETS klens_engine EXPORT klens FILE_SET HEADERS)
install(TARGETS klens_reader DESTINATION "${KLENS_LIBEXEC}")
install(EXPORT klens NAMESPACE klens:: FILE klens-config.cmake DESTINATION "${package_dir}")
write_basic_package_version_file(klens-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/klens-config-version.cmake" DESTINATION "${package_dir}")
install(FILES ../LICENSE ../NOTICES.md TYPE DOC)

if(NOT KLENS_PROGRAM)
    return()
endif()

# All that cmake --install takes, without any tests or benchmarks.
add_custom_target(klens_installable)
add_dependencies(klens_installable klens klens_engine)

set(share "${CMAKE_INSTALL_DATAROOTDIR}")
install(TARGETS klens)
install(TARGETS klens_recorder DESTINATION "${KLENS_LIBEXEC}")
install(FILES klens.desktop DESTINATION "${share}/applications")
install(FILES klens.svg DESTINATION "${share}/icons/hicolor/scalable/apps")
install(FILES klens.bash DESTINATION "${share}/bash-completion/completions" RENAME klens)
install(FILES klens.fish DESTINATION "${share}/fish/vendor_completions.d")
# Debian's zsh looks in the first folder under /usr, and in the second under /usr/local.
install(FILES klens.zsh DESTINATION "${share}/zsh/vendor-completions" RENAME _klens)
install(FILES klens.zsh DESTINATION "${share}/zsh/site-functions" RENAME _klens)
install(FILES ../README.md TYPE DOC)
install(DIRECTORY ../docs ../examples ../assets TYPE DOC PATTERN astronaut.png EXCLUDE)

if(NOT CMAKE_CROSSCOMPILING)
    add_custom_command(OUTPUT klens.1 COMMAND klens __man > klens.1 DEPENDS klens)
    add_custom_target(klens_man ALL DEPENDS klens.1)
    add_dependencies(klens_installable klens_man)
    install(FILES "${CMAKE_CURRENT_BINARY_DIR}/klens.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
endif()

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR DEB)
    set(CPACK_STRIP_FILES ON)
    set(CPACK_PACKAGE_CONTACT "The klens authors")
    set(CPACK_PACKAGE_DESCRIPTION
        "A viewer and command line to write, time, compare and apply OpenCL image\nfilters, and a C++ library that runs them in other programs.")
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    # What the programs load at run time, which dpkg-shlibdeps cannot see.
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "pocl-opencl-icd | opencl-icd")
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libgl1-mesa-dri, libvulkan1, xclip | wl-clipboard")
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS "oclgrind")
    set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
        OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
    set(CPACK_OUTPUT_CONFIG_FILE "${PROJECT_BINARY_DIR}/CPackConfig.cmake")
    include(CPack)
endif()
