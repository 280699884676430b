enable_language(CXX)
file(GLOB_RECURSE suite_sources CONFIGURE_DEPENDS *.c *.cpp)
add_executable(suite ${suite_sources})
set_target_properties(suite PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
target_include_directories(suite PRIVATE support)
# The references must round as the kernels do, and they view one buffer as several types.
target_compile_options(suite PRIVATE -ffp-contract=off -fno-strict-aliasing $<$<COMPILE_LANGUAGE:CXX>:-pedantic>)
target_link_libraries(suite PRIVATE test_runner test_fixture warpfold ${CMAKE_DL_LIBS})
warpfold_add_test(suite DEVICES cpu standin cuda SHARDS 4)
