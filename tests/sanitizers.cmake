# For builds with WARPFOLD_SANITIZE. `scripts/sanitize JOBS quick` runs the tests that are added here.

# Unoptimised, the hash and the stand-in's scheduler take a third of a test's time.
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/support/hash.c TARGET_DIRECTORY warpfold_objects
                            PROPERTIES COMPILE_OPTIONS -O2)
target_compile_options(standin_driver PRIVATE -O2)

# The further arguments are parts of names, as in test.h.
function(add_quick_test target device)
  add_test(NAME ${target}.${device}.quick COMMAND ${target} --device ${device} ${ARGN}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${target}.${device}.quick PROPERTIES LABELS quick TIMEOUT 900
                       ENVIRONMENT LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/tests/standin/lib)
endfunction()

if(WARPFOLD_SANITIZE STREQUAL "thread")
  add_quick_test(suite cpu threads.)
  add_quick_test(test_cpu_runtime cpu cpu_pool.)
  add_quick_test(test_runtime cpu memory_cache.)
  add_quick_test(test_cuda_path standin streams_test.threads_share streams_test.one_handle)
elseif(NOT WARPFOLD_SANITIZE MATCHES fuzzer)
  add_quick_test(suite cpu properties.)
  add_quick_test(fuzz_saved_plan cpu)
  add_quick_test(fuzz_cache_entry cpu)
endif()
