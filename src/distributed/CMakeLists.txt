# Part of warpfold_mpi and of the Python extension, each of which brings a transport.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(warpfold_distributed OBJECT EXCLUDE_FROM_ALL ${sources})
set_target_properties(warpfold_distributed PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(warpfold_distributed PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(warpfold_distributed PRIVATE _GNU_SOURCE)
target_compile_options(warpfold_distributed PRIVATE -Wconversion -Wmissing-prototypes)
