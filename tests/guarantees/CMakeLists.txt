file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(test_guarantees ${sources})
target_compile_options(test_guarantees PRIVATE -fno-strict-aliasing)
target_link_libraries(test_guarantees PRIVATE test_runner test_fixture test_driver_access runtime_support
                      warpfold_objects)
add_dependencies(test_guarantees standin_driver standin_nvrtc)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS support/wrappers.c)
file(STRINGS support/wrappers.c wrappers REGEX "^WRAP(_PLAIN)?\\(")
list(TRANSFORM wrappers REPLACE "^[^,]*, ([a-z_0-9]+),.*" "LINKER:--wrap=\\1")
target_link_options(test_guarantees PRIVATE ${wrappers})

warpfold_add_test(test_guarantees DEVICES cpu standin cuda FILTERS -huge)
