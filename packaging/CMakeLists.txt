# Two components, each also a Debian package: "program", and "library", whose targets engine/ installs.

set(id app.partscope.Partscope)
set(data_dir ${CMAKE_INSTALL_DATADIR})
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)

install(TARGETS partscope)
install(FILES ${id}.desktop DESTINATION ${data_dir}/applications)
install(FILES ${id}.metainfo.xml DESTINATION ${data_dir}/metainfo)
install(FILES mime.xml DESTINATION ${data_dir}/mime/packages RENAME ${id}.xml)
install(FILES ../resources/partscope.svg DESTINATION ${data_dir}/icons/hicolor/scalable/apps RENAME ${id}.svg)
install(FILES partscope.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.bash DESTINATION ${data_dir}/bash-completion/completions RENAME partscope)
install(FILES ../README.md ../CHANGELOG.md ../CONTRIBUTING.md ../LICENSE DESTINATION ${data_dir}/doc/partscope)
install(DIRECTORY ../docs ../examples DESTINATION ${data_dir}/doc/partscope USE_SOURCE_PERMISSIONS)

# Debian 12's C++ runtime is older than the compiler's, so the compiler's runtime is bundled.
if(LINUX)
    foreach(name libstdc++.so.6 libgcc_s.so.1)
        execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${name}
                        OUTPUT_VARIABLE link OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
        file(REAL_PATH ${link} library)
        install(FILES ${library} DESTINATION lib/partscope RENAME ${name})
    endforeach()
    set_target_properties(partscope PROPERTIES INSTALL_RPATH $ORIGIN/../lib/partscope)
endif()

include(CMakePackageConfigHelpers)
set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Partscope)
write_basic_package_version_file(PartscopeConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT PartscopeTargets NAMESPACE Partscope:: DESTINATION ${config_dir} COMPONENT library)
install(FILES PartscopeConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/PartscopeConfigVersion.cmake
        DESTINATION ${config_dir} COMPONENT library)

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Partscope project")
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)

set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME partscope)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PROGRAM_DESCRIPTION
    "Model-assisted bounding box annotation, and step-by-step training of\npart-based classifiers and detectors.")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SHLIBDEPS ON)
# Plugins and fonts are loaded at run time, so dpkg-shlibdeps cannot detect them.
set(CPACK_DEBIAN_PROGRAM_PACKAGE_DEPENDS "qt6-qpa-plugins, qt6-image-formats-plugins, fonts-dejavu-core, fonts-inter")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_RECOMMENDS ca-certificates)

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libpartscope-dev)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "The engine's headers and static libraries, for GCC 16.")
string(JOIN ", " CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS
       qt6-base-dev qt6-image-formats-plugins libopencv-dev libeigen3-dev libsvm-dev libvlfeat-dev libhwy-dev
       liblbfgs-dev libcereal-dev libpugixml-dev libyaml-cpp-dev libcsv-dev libexif-dev libtiff-dev libdnnl-dev
       libssl-dev)
include(CPack)
