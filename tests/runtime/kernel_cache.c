/* Both caches as a user meets them, with real kernels. */
#include "support/files.h"
#include "support/kernels.h"
#include "support/process.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

enum { THREADS = 8 };

static const char maximum[] = "int32_t join(int32_t a, int32_t b) { return a > b ? a : b; }";

static const char *cache_variable(const char *directory) {
    return test_format("WARPFOLD_CACHE_DIR=%s", directory);
}

static int compiles_in(const char *log) {
    return count_lines(log, "warpfold: " LOG_COMPILE);
}

/* These run a new process. An empty `compiler` is the default. */
static const char *log_of_sum(const char *directory, const char *compiler) {
    const char *variable = test_format("WARPFOLD_CC=%s", compiler);
    return CHECK_PRINTS(RUN(cache_variable(directory), variable, "WARPFOLD_DEBUG=log", SUM_PROGRAM), "4950\n");
}

static int compiles_of_sum(const char *directory) {
    return compiles_in(log_of_sum(directory, ""));
}

static int compiles_of_maximum(const char *directory) {
    const outcome result = RUN(cache_variable(directory), "WARPFOLD_DEBUG=log", SUM_PROGRAM, maximum);
    return compiles_in(CHECK_PRINTS(result, "99\n"));
}

static pthread_barrier_t all_ready;

static void *run_together(void *work) {
    pthread_barrier_wait(&all_ready);
    run_sum(work);
    return NULL;
}

TEST(eight_threads_compile_once) {
    test_set(WF_SETTING_CACHE_SIZE, "0");
    sum sums[THREADS];
    for (int i = 0; i < THREADS; i++) {
        sums[i] = new_sum();
        sums[i].args.op = sums[0].args.op;
    }
    log_capture();
    pthread_t threads[THREADS];
    pthread_barrier_init(&all_ready, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        CHECK_INT(pthread_create(&threads[i], NULL, run_together, &sums[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&all_ready);
    CHECK_INT(log_count(LOG_COMPILE), 1);
    CHECK_INT(log_count(LOG_CACHE_HIT), THREADS - 1);
}

TEST(each_cache_covers_for_the_other) {
    use_fresh_cache();
    const sum work = new_sum();
    log_capture();
    run_sum(&work);
    wf_cache_unload();
    run_sum(&work);
    CHECK_CONTAINS(log_latest(LOG_CACHE_HIT), "disk");
    CHECK_OK(wf_cache_clear());
    run_sum(&work);
    CHECK_CONTAINS(log_latest(LOG_CACHE_HIT), "memory");
    CHECK_INT(log_count(LOG_COMPILE), 1);
    wf_cache_unload();
    run_sum(&work);
    CHECK_INT(log_count(LOG_COMPILE), 2);
}

TEST(a_plan_keeps_its_kernel_loaded) {
    test_set(WF_SETTING_CACHE_SIZE, "0");
    const sum work = new_sum();
    log_capture();
    wf_plan *plan;
    CHECK_OK(wf_plan_create(test_context(), &work.args, &plan));
    wf_cache_unload();
    CHECK_OK(wf_plan_run(plan, &work.args));
    check_sum(&work);
    run_sum(&work);
    CHECK_INT(log_count(LOG_COMPILE), 1);
    wf_plan_free(plan);
    wf_cache_unload();
    run_sum(&work);
    CHECK_INT(log_count(LOG_COMPILE), 2);
}

TEST(a_second_process_loads_from_disk_unless_the_operator_differs) {
    const char *directory = test_directory();
    CHECK_INT(compiles_of_sum(directory), 1);
    CHECK_INT(compiles_of_sum(directory), 0);
    CHECK_INT(compiles_of_maximum(directory), 1);
    CHECK_INT(compiles_of_maximum(directory), 0);
}

TEST(swapped_and_truncated_entries_are_rebuilt) {
    const char *directory = test_directory();
    compiles_of_sum(directory);
    const char *sum_path = list_files(directory, "*.wfkernel")->gl_pathv[0];
    size_t size;
    const char *sum_entry = read_file(sum_path, &size);
    compiles_of_maximum(directory);
    const glob_t *entries = list_files(directory, "*.wfkernel");
    CHECK_INT(entries->gl_pathc, 2);
    for (int i = 0; i < 2; i++)
        write_file(entries->gl_pathv[i], sum_entry, strcmp(entries->gl_pathv[i], sum_path) == 0 ? size / 2 : size);
    CHECK_INT(compiles_of_sum(directory) + compiles_of_maximum(directory), 2);
    CHECK_INT(compiles_of_sum(directory) + compiles_of_maximum(directory), 0);
}

TEST(eight_processes_start_cold_together) {
    const char *directory = test_format("%s/not/yet", test_directory());
    process running[8];
    for (int i = 0; i < COUNT_OF(running); i++)
        running[i] = START(cache_variable(directory), SUM_PROGRAM);
    for (int i = 0; i < COUNT_OF(running); i++)
        CHECK_STRING(CHECK_PRINTS(finish_process(running[i]), "4950\n"), "");
    CHECK_INT(list_files(directory, "*.wf*")->gl_pathc, 1);
    CHECK_INT(compiles_of_sum(directory), 0);
}

/* Runs two processes on a file system of their own, and gives their logs. */
static const char *logs_on_mount(const char *options) {
    const char *directory = test_directory();
    const char *script = "mount -t tmpfs -o \"mode=700,$1\" none \"$WARPFOLD_CACHE_DIR\" || exit 77\n"
                         "case $1 in size=*) cat /dev/zero >\"$WARPFOLD_CACHE_DIR/filler\" ;; esac\n"
                         "\"$2\" && \"$2\"";
    const outcome result = RUN(cache_variable(directory), "WARPFOLD_DEBUG=log", "unshare", "--map-root-user", "--mount",
                               "sh", "-c", script, "sh", options, SUM_PROGRAM);
    if (result.status == 77 || strstr(result.err, "unshare: "))
        test_skip("this user may not mount a file system in a namespace of its own");
    return CHECK_PRINTS(result, "4950\n4950\n");
}

TEST(a_full_disk_costs_a_compile) {
    const char *logs = logs_on_mount("size=4k");
    CHECK_INT(compiles_in(logs), 2);
    CHECK_CONTAINS(logs, "cache not written: cannot write to the cache directory: No space left");
}

TEST(a_read_only_disk_costs_a_compile) {
    const char *logs = logs_on_mount("ro");
    CHECK_INT(compiles_in(logs), 2);
    CHECK_CONTAINS(logs, "cache not written: cannot create a file in the cache directory: Read-only");
}

TEST(a_disk_that_forbids_execution_costs_nothing) {
    CHECK_INT(compiles_in(logs_on_mount("noexec")), 1);
}

TEST(the_directory_may_go_while_its_kernels_are_in_use) {
    const char *directory = use_fresh_cache();
    const sum work = new_sum();
    run_sum(&work);
    wf_cache_unload();
    run_sum(&work);
    CHECK_PRINTS(RUN("rm", "-r", directory), "");
    run_sum(&work);
    wf_cache_unload();
    run_sum(&work);
    CHECK_INT(list_files(directory, "*.wfkernel")->gl_pathc, 1);
}

TEST(a_process_killed_while_it_compiles_holds_up_no_other) {
    if (!test_device_is("cpu"))
        test_skip("WARPFOLD_CC concerns the CPU");
    const char *directory = test_directory(), *compiler = test_format("%s/cc", test_directory());
    write_script(compiler, "[ -z \"$KILL\" ] && exec cc \"$@\"; kill -KILL $PPID");
    const outcome killed = RUN(cache_variable(directory), test_format("WARPFOLD_CC=%s", compiler),
                               test_format("TMPDIR=%s", test_directory()), "KILL=1", SUM_PROGRAM);
    CHECK_INT(killed.status, 128 + SIGKILL);
    CHECK_INT(compiles_in(log_of_sum(directory, compiler)), 1);
    CHECK_INT(compiles_in(log_of_sum(directory, compiler)), 0);
}

TEST(the_log_says_why_a_directory_is_not_used) {
    const char *directory = test_directory();
    CHECK_INT(chmod(directory, 0777), 0);
    CHECK_CONTAINS(log_of_sum(directory, ""),
                   test_format("other users can write to the cache directory %s", directory));
    CHECK_INT(list_files(directory, "*")->gl_pathc, 0);
}

TEST(another_compiler_misses) {
    if (!test_device_is("cpu"))
        test_skip("WARPFOLD_CC concerns the CPU");
    const char *directory = test_directory(), *compiler = test_format("%s/cc", test_directory());
    CHECK_INT(compiles_of_sum(directory), 1);
    write_script(compiler, "exec cc \"$@\" # release 9");
    CHECK_INT(compiles_in(log_of_sum(directory, compiler)), 1);
    CHECK_INT(compiles_in(log_of_sum(directory, compiler)), 0);
    write_script(compiler, "exec cc \"$@\" # release 10");
    CHECK_INT(compiles_in(log_of_sum(directory, compiler)), 1);
}
