add_executable(warpfold_command main.c command.c)
target_link_libraries(warpfold_command PRIVATE warpfold)
set_target_properties(warpfold_command PROPERTIES OUTPUT_NAME warpfold RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
