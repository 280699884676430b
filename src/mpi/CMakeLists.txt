add_library(warpfold_mpi SHARED handle.c transport.c ../support/failing.c ../support/hash.c
            ../support/vocabulary.c)
set_target_properties(warpfold_mpi PROPERTIES C_VISIBILITY_PRESET hidden VERSION ${PROJECT_VERSION} SOVERSION 0
                      EXPORT_NAME mpi LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_options(warpfold_mpi PRIVATE -Wconversion -Wmissing-prototypes)
target_link_libraries(warpfold_mpi PUBLIC warpfold MPI::MPI_C PRIVATE warpfold_distributed)
add_library(warpfold::mpi ALIAS warpfold_mpi)
