enable_language(CXX)
include(declarations.cmake)

add_executable(test_toolkit architectures_test.c ltoir_test.c registers_test.c rolling_test.c segments_test.c
               small_cards_test.c toolkit.c versions_test.c)
target_link_libraries(test_toolkit PRIVATE test_runner test_fixture test_driver_access warpfold_objects)
add_dependencies(test_toolkit standin_driver)
warpfold_add_test(test_toolkit DEVICES standin cuda)

string(JOIN : driver_path ${PROJECT_BINARY_DIR}/tests/standin/driver-only $ENV{LD_LIBRARY_PATH})
set_tests_properties(test_toolkit.standin PROPERTIES LABELS toolkit ENVIRONMENT LD_LIBRARY_PATH=${driver_path})
