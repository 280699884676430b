add_subdirectory(standin)
add_subdirectory(suite)
add_subdirectory(runtime)
add_subdirectory(toolkit)
