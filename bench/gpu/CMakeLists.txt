include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  set(left_out "The GPU benchmark is left out: nvcc was not found")
  message(STATUS ${left_out})
  add_custom_target(run_bench_gpu COMMAND ${CMAKE_COMMAND} -E echo ${left_out} VERBATIM)
  return()
endif()

set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "The GPUs that the benchmark and its peers are compiled for")
enable_language(CUDA)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
include_directories(.)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(wheel ${CMAKE_CURRENT_BINARY_DIR}/cuda-cccl)
set(newest_headers ${wheel}/cuda/cccl/headers/include)
add_custom_command(OUTPUT ${newest_headers}/cub/version.cuh
  COMMAND Python3::Interpreter -m pip install --quiet --no-deps --no-compile --upgrade --target ${wheel} cuda-cccl
  COMMENT "Fetching the newest CUB" VERBATIM)

file(GLOB peer_sources CONFIGURE_DEPENDS peers/*.cu)
foreach(peer peer_toolkit peer_newest)
  add_library(${peer} SHARED ${peer_sources})
  set_target_properties(${peer} PROPERTIES CUDA_VISIBILITY_PRESET hidden)
  target_compile_definitions(${peer} PRIVATE PEER_ENTRY=${peer} THRUST_CUB_WRAPPED_NAMESPACE=${peer}_cccl)
  target_link_options(${peer} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/peers/exports.map)
endforeach()
target_sources(peer_newest PRIVATE ${newest_headers}/cub/version.cuh)
target_include_directories(peer_newest PRIVATE ${newest_headers})

file(GLOB sources CONFIGURE_DEPENDS harness/*.cu rows/*.cu)
add_executable(bench_gpu ${sources})
add_executable(bench_gpu_overheads overheads.cu)
target_link_libraries(bench_gpu PRIVATE peer_toolkit peer_newest)
foreach(program bench_gpu bench_gpu_overheads)
  target_link_libraries(${program} PRIVATE warpfold)
  target_compile_options(${program} PRIVATE -Xcompiler=-Wall,-Wextra $<$<BOOL:${WARPFOLD_WERROR}>:-Werror=all-warnings>)
endforeach()

set(results ${PROJECT_SOURCE_DIR}/bench/results)
add_custom_target(run_bench_gpu
  COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:bench_gpu> -DOVERHEADS=$<TARGET_FILE:bench_gpu_overheads>
          -DRESULTS=${results} -P ${CMAKE_CURRENT_SOURCE_DIR}/run.cmake
  DEPENDS bench_gpu bench_gpu_overheads USES_TERMINAL VERBATIM)
