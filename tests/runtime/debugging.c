/* The log, dumped source and NVTX ranges. */
#include "support/files.h"
#include "support/kernels.h"
#include "support/process.h"

#include <string.h>

TEST(the_library_is_silent_unless_asked) {
    CHECK_STRING(CHECK_PRINTS(RUN("WARPFOLD_CACHE_SIZE=0", SUM_PROGRAM), "4950\n"), "");
    CHECK_STRING(CHECK_PRINTS(RUN("WARPFOLD_DEBUG=sync,check", SUM_PROGRAM), "4950\n"), "");
}

TEST(the_log_goes_to_stderr) {
    const char *log = CHECK_PRINTS(RUN("WARPFOLD_CACHE_SIZE=0", "WARPFOLD_DEBUG=sync,log", SUM_PROGRAM), "4950\n");
    CHECK_INT(count_lines(log, "warpfold: " LOG_COMPILE), 1);
    CHECK(count_lines(log, "warpfold: " LOG_LAUNCH) >= 1);
    CHECK_INT(count_lines(log, "warpfold: "), count_lines(log, ""));
}

TEST(the_log_tells_of_compiles_hits_and_launches) {
    use_fresh_cache();
    const sum work = new_sum();
    log_capture();
    run_sum(&work);
    const int launches = log_count(LOG_LAUNCH);
    CHECK_INT(log_count(LOG_CACHE_HIT), 0);
    run_sum(&work);
    CHECK_INT(log_count(LOG_COMPILE), 1);
    CHECK_INT(log_count(LOG_CACHE_HIT), 1);
    CHECK_INT(log_count(LOG_LAUNCH), 2 * launches);
    CHECK_CONTAINS(log_latest(LOG_COMPILE), "reduce");
    CHECK_CONTAINS(log_latest(LOG_CACHE_HIT), "reduce");
    CHECK_CONTAINS(log_latest(LOG_LAUNCH), "reduce");
    const char *const facts[] = {"grid", "block", "stream", "tile", "registers", "occupancy"};
    for (int i = 0; i < COUNT_OF(facts) && !test_device_is("cpu"); i++)
        CHECK_CONTAINS(log_latest(LOG_LAUNCH), facts[i]);
}

static void count_line(void *count, const char *line) {
    CHECK(strchr(line, '\n') == NULL);
    ++*(int *)count;
}

TEST(a_callback_gets_its_pointer_and_only_while_the_log_is_on) {
    const sum work = new_sum();
    int *lines = test_alloc(sizeof *lines);
    log_capture(); /* for its clean-up */
    wf_set_log_function(count_line, lines);
    run_sum(&work);
    CHECK(*lines >= 2);
    *lines = 0;
    CHECK_OK(wf_set(WF_SETTING_DEBUG, NULL));
    run_sum(&work);
    CHECK_INT(*lines, 0);
}

static const char *dump_of(const char *source, const char *cache) {
    const char *directory = test_directory();
    RUN(test_format("WARPFOLD_DUMP_DIR=%s", directory), test_format("WARPFOLD_CACHE_DIR=%s", cache), SUM_PROGRAM,
        source);
    const glob_t *dumps = list_files(directory, test_device_is("cpu") ? "*.c" : "*.cu");
    CHECK_INT(dumps->gl_pathc, 1);
    return read_file(dumps->gl_pathv[0], NULL);
}

TEST(source_is_dumped_whether_it_compiles_is_cached_or_fails) {
    const char *cache = test_directory(), *good = "int32_t join(int32_t a, int32_t b) { return a ^ b; }";
    const char *compiled = dump_of(good, cache);
    CHECK_CONTAINS(compiled, "{ return a ^ b; }");
    CHECK_STRING(dump_of(good, cache), compiled);
    CHECK_CONTAINS(dump_of("int32_t join(int32_t a, int32_t b) { return undeclared; }", cache), "undeclared");
}

static const char *nvtx_tool_variable(void) {
    const char *tool = built("tests/runtime/libnvtx_tool.so");
    if (!file_exists(tool))
        test_skip("the tool needs NVTX's headers, which the build did not find");
    return test_format("NVTX_INJECTION64_PATH=%s", tool);
}

static void check_one_range(const char *out) {
    CHECK_INT(count_lines(out, "push warpfold reduce"), 1);
    CHECK_INT(count_lines(out, "pop warpfold"), count_lines(out, "push warpfold "));
}

TEST(a_call_is_an_nvtx_range) {
    const outcome result = RUN(nvtx_tool_variable(), SUM_PROGRAM);
    CHECK_INT(result.status, 0);
    check_one_range(result.out);
}

TEST(a_failed_call_closes_its_range) {
    const outcome result = RUN(nvtx_tool_variable(), SUM_PROGRAM, "not C");
    CHECK_INT(result.status, 1);
    check_one_range(result.out);
}

TEST(a_missing_or_unwilling_nvtx_tool_is_ignored) {
    CHECK_PRINTS(RUN(test_format("NVTX_INJECTION64_PATH=%s/none.so", test_directory()), SUM_PROGRAM), "4950\n");
    CHECK_PRINTS(RUN("NVTX_INJECTION64_PATH=libm.so.6", SUM_PROGRAM), "4950\n");
    CHECK_PRINTS(RUN(nvtx_tool_variable(), "NVTX_TOOL_DECLINES=1", SUM_PROGRAM), "4950\n");
}
