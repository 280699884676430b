if(NOT TARGET warpfold_mpi)
  add_custom_target(run_bench_mpi COMMAND ${CMAKE_COMMAND} -E echo "No MPI (libopenmpi-dev): bench_mpi is left out" VERBATIM)
  return()
endif()

add_executable(bench_mpi main.c)
target_compile_options(bench_mpi PRIVATE -O3 -march=native)
target_link_libraries(bench_mpi PRIVATE warpfold_mpi)
add_custom_target(run_bench_mpi
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/on-ranks 2 $<TARGET_FILE:bench_mpi> >mpi.csv
  COMMAND ${CMAKE_COMMAND} -E copy mpi.csv ${PROJECT_SOURCE_DIR}/bench/results/mpi.csv)
