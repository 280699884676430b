add_executable(sum programs/sum.c)
target_link_libraries(sum PRIVATE warpfold)

find_path(NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
          PATH_SUFFIXES include)
if(NVTX_INCLUDE_DIR)
  add_library(nvtx_tool MODULE programs/nvtx_tool.c)
  target_include_directories(nvtx_tool SYSTEM PRIVATE ${NVTX_INCLUDE_DIR})
  add_dependencies(sum nvtx_tool)
endif()

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c support/*.c)
list(FILTER sources EXCLUDE REGEX "^cpu_")
add_executable(test_runtime ${sources})
target_link_libraries(test_runtime PRIVATE test_runner test_fixture warpfold_objects)
add_dependencies(test_runtime sum warpfold_command file_stats)
warpfold_add_test(test_runtime DEVICES cpu standin cuda)

file(GLOB cpu_sources CONFIGURE_DEPENDS cpu_*.c)
if(cpu_sources)
  add_executable(test_cpu_runtime ${cpu_sources})
  target_link_libraries(test_cpu_runtime PRIVATE test_runner test_fixture warpfold_objects)
  warpfold_add_test(test_cpu_runtime DEVICES cpu)
endif()
