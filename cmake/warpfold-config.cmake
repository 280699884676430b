# What find_package(warpfold) reads. It gives warpfold::warpfold and warpfold::static, and the component `mpi` gives
# warpfold::mpi.
include(CMakeFindDependencyMacro)
include(${CMAKE_CURRENT_LIST_DIR}/warpfold-targets.cmake)

if("mpi" IN_LIST warpfold_FIND_COMPONENTS AND EXISTS ${CMAKE_CURRENT_LIST_DIR}/warpfold_mpi-targets.cmake)
  find_dependency(MPI COMPONENTS C)
  include(${CMAKE_CURRENT_LIST_DIR}/warpfold_mpi-targets.cmake)
  set(warpfold_mpi_FOUND TRUE)
endif()

foreach(warpfold_component IN LISTS warpfold_FIND_COMPONENTS)
  if(warpfold_FIND_REQUIRED_${warpfold_component} AND NOT warpfold_${warpfold_component}_FOUND)
    set(warpfold_FOUND FALSE)
    set(warpfold_NOT_FOUND_MESSAGE
        "The component ${warpfold_component} is not installed; -DWARPFOLD_MPI=ON builds mpi, the only one.")
  endif()
endforeach()
