add_executable(file_stats file_stats.c)
target_link_libraries(file_stats PRIVATE warpfold)
