# What `cmake --install` installs. Its files find each other by relative paths, so the tree can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/warpfold)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

# Installs the TARGETS, include/NAME.h, and the file through which find_package knows the targets.
function(warpfold_install_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" TARGETS)
  install(TARGETS ${arg_TARGETS} EXPORT ${name}-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(FILES include/${name}.h TYPE INCLUDE)
  install(EXPORT ${name}-targets NAMESPACE warpfold:: DESTINATION ${package_directory})
endfunction()

function(warpfold_install_pkg_config name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "DESCRIPTION;REQUIRES;LIBS;LIBS_PRIVATE" "")
  configure_file(cmake/warpfold.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

warpfold_install_library(warpfold TARGETS warpfold warpfold_static)
write_basic_package_version_file(warpfold-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/warpfold-config.cmake ${PROJECT_BINARY_DIR}/warpfold-config-version.cmake
        DESTINATION ${package_directory})

# nvcc takes -Xlinker, but not -Wl.
set(static_needs "-lpthread -ldl -lm -Xlinker -znodelete")
warpfold_install_pkg_config(warpfold DESCRIPTION "Parallel algorithms for NVIDIA GPUs and CPUs"
                            LIBS -lwarpfold LIBS_PRIVATE ${static_needs})
# Even with `pkg-config --static`, a linker prefers the shared library.
warpfold_install_pkg_config(warpfold-static DESCRIPTION "Warpfold as a static library"
                            LIBS "-l:libwarpfold.a ${static_needs}")

if(WARPFOLD_MPI)
  set_property(TARGET warpfold_mpi APPEND PROPERTY INSTALL_RPATH $ORIGIN)
  warpfold_install_library(warpfold_mpi TARGETS warpfold_mpi)
  # Each MPI names its own file differently, so its flags are left to mpicc.
  warpfold_install_pkg_config(warpfold-mpi DESCRIPTION "Warpfold across the ranks of MPI; compile with mpicc"
                              REQUIRES "warpfold = ${PROJECT_VERSION}" LIBS -lwarpfold_mpi)
endif()

set_property(TARGET warpfold_command APPEND PROPERTY INSTALL_RPATH $ORIGIN/${bin_to_lib})
install(TARGETS warpfold_command)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/warpfold)
