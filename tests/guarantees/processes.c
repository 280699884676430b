/* Forks and exits, with other threads in the library. A child that hangs on a lock is ended by an alarm. */
#include "process.h"
#include "support/again.h"
#include "support/rival.h"
#include "support/wrappers.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { HANG_SECONDS = 60 };

static void in_child(void (*body)(trial *t), trial *t) {
    const pid_t child = fork();
    if (child == 0) {
        alarm(HANG_SECONDS);
        body(t);
        _exit(0);
    }
    CHECK_INT(wait_for(child), 0);
}

static void skip_unless_forks_work(void) {
    if (!test_device_is("cpu"))
        test_skip("CUDA does not work in the child of a fork");
#ifdef __SANITIZE_THREAD__
    test_skip("ThreadSanitizer allows no new threads after a fork");
#endif
    test_set(WF_SETTING_THREADS, "4");
}

/* A child starts without workers. It is refused all, then all but one, and then none. */
static void run_with_fewer_threads(trial *t) {
    for (int first_refused = 1; first_refused <= 2; first_refused++) {
        fail_host_call(THREAD_STARTS, first_refused);
        trial_run(t);
        /* An early hit wakes no thread. */
        CHECK(stop_failing_host_calls() != NULL || t->row->algorithm == WF_ALGORITHM_FIND);
    }
    trial_run(t);
}

static void check_child_and_parent(trial *t) {
    trial_run(t);
    in_child(run_with_fewer_threads, t);
    trial_run(t);
}

TEST(a_child_runs_every_row_with_the_threads_that_it_gets) {
    skip_unless_forks_work();
    for_each_row(4 * usual_count(), check_child_and_parent);
}

static void ignore_line(void *user, const char *line) {
    (void)user, (void)line;
}

static void check_every_lock(trial *t) {
    wf_set_log_function(ignore_line, NULL);
    CHECK_OK(wf_set(WF_SETTING_DEBUG, "log"));
    wf_cache_unload();
    trial_run(t);
}

static atomic_bool stopping;

static void *keep_taking_every_lock(void *own) {
    while (!stopping)
        check_every_lock(own);
    return NULL;
}

static void *keep_setting_the_log(void *unused) {
    while (!stopping)
        wf_set_log_function(ignore_line, NULL);
    return unused;
}

static void stop_thread(void *thread) {
    stopping = true;
    pthread_join(*(pthread_t *)thread, NULL);
}

static void start_thread(void *(*run)(void *), void *argument) {
    pthread_t *thread = test_alloc(sizeof *thread);
    stopping = false;
    CHECK_INT(pthread_create(thread, NULL, run, argument), 0);
    test_defer(stop_thread, thread);
}

TEST(forks_while_other_threads_load_unload_log_and_call) {
    skip_unless_forks_work();
    log_capture();
    trial *t = new_trial(row_named("fill"), test_context(), NULL, 5);
    check_every_lock(t);
    start_rival(t->context, row_named("inclusive_scan"), usual_count());
    start_thread(keep_taking_every_lock, new_trial(t->row, t->context, NULL, 5));
    start_thread(keep_setting_the_log, NULL);
    for (int i = 0; i < 200; i++)
        in_child(check_every_lock, t);
}

/* ---- While another thread opens a library ---- */

static sem_t inside, resumed;
static int dlopens_to_go;

static void pause_in_dlopen(void) {
    if (--dlopens_to_go) {
        before_next_dlopen(pause_in_dlopen);
        return;
    }
    sem_post(&inside);
    sem_wait(&resumed);
}

static void resume_dlopen(void *unused) {
    (void)unused;
    sem_post(&resumed);
}

/* Returns once the thread has come to its nth dlopen, where it stays until the test unwinds. */
static void start_paused_in_dlopen(int nth, void *(*run)(void *), void *argument) {
    dlopens_to_go = nth;
    sem_init(&inside, 0, 0);
    sem_init(&resumed, 0, 0);
    before_next_dlopen(pause_in_dlopen);
    start_thread(run, argument);
    sem_wait(&inside);
    test_defer(resume_dlopen, NULL);
}

static void open_and_run(trial *unused) {
    (void)unused;
    trial_run(new_trial(row_named("fill"), test_context(), NULL, 5));
}

static void *open_and_close(void *unused) {
    wf_context *context = NULL;
    CHECK_OK(wf_context_open("cuda", &context));
    wf_context_close(context);
    return unused;
}

TEST(a_fork_while_another_thread_opens_cuda) {
    if (!test_device_is("standin"))
        test_skip("only the stand-in works in the child of a fork");
    if (!number_of_new_process()) {
        for (int nth_library = 1; nth_library <= 2; nth_library++)
            CHECK_INT(run_in_new_process("a_fork_while_another_thread_opens_cuda", nth_library), 0);
        return;
    }
    start_paused_in_dlopen(number_of_new_process(), open_and_close, NULL);
    in_child(open_and_run, NULL);
}

static void *run_trial(void *t) {
    trial_run(t);
    return NULL;
}

/* As when a plugin's constructor makes a plan: the other thread cannot leave dlopen before this one has. */
TEST(a_kernel_loads_while_another_thread_is_stuck_in_the_loader) {
    if (!test_device_is("cpu"))
        test_skip("only the CPU's kernels go through the dynamic loader");
    trial *stuck = new_trial(row_named("fill"), test_context(), NULL, 5);
    trial *own = new_trial(row_named("transform"), test_context(), NULL, 5);
    wf_cache_unload();
    start_paused_in_dlopen(1, run_trial, stuck);
    alarm(HANG_SECONDS);
    trial_run(own);
    alarm(0);
}

/* ---- Exits ---- */

static atomic_int calls;

/* Once the exit has begun calls fail, but they return. */
static void *call_for_ever(void *argument) {
    const trial *t = argument;
    for (;; calls++) {
        wf_run(t->context, &t->call.args);
        wf_cache_unload();
    }
    return NULL;
}

static _Noreturn void exit_while_busy(const row *of) {
    wf_context *context = NULL; /* not the test's, which is closed at exit */
    CHECK_OK(wf_context_open(test_context_name(), &context));
    const trial *queued = new_trial(of, context, stream_if_any(), usual_count());
    start_thread(call_for_ever, new_trial(of, context, stream_if_any(), usual_count()));
    while (!calls)
        usleep(100);
    for (int i = 0; i < (test_device_is("cuda") ? 50 : 1); i++)
        CHECK_OK(wf_run(context, &queued->call.args));
    exit(0);
}

TEST(exit_with_work_queued_and_another_thread_calling) {
    if (number_of_new_process())
        exit_while_busy(&table[number_of_new_process() - 1]);
    for (const row *each = table; each->name; each++) {
        test_note("%s", each->name);
        CHECK_INT(run_in_new_process("exit_with_work_queued_and_another_thread_calling", 1 + (int)(each - table)), 0);
    }
}

static trial *latecomer;

static void compile_too_late(void) {
    const wf_status status = wf_run(latecomer->context, &latecomer->call.args);
    _exit(status == WF_ERROR_UNAVAILABLE && strstr(wf_last_error(), "exiting") ? 0 : EXIT_FAILURE);
}

TEST(nvrtc_is_not_entered_once_its_destructors_may_have_run) {
    skip_on_cpu();
    if (!number_of_new_process()) {
        CHECK_INT(run_in_new_process("nvrtc_is_not_entered", 1), 0);
        return;
    }
    test_set(WF_SETTING_CACHE_SIZE, "0");
    latecomer = new_trial(row_named("transform"), test_context(), NULL, 5);
    CHECK_INT(atexit(compile_too_late), 0);
    trial_run(new_trial(row_named("fill"), test_context(), NULL, 5));
    exit(EXIT_FAILURE);
}

static void *run_too_late(void *part) {
    const wf_status status = wf_run(latecomer->context, &latecomer->call.args);
    if (part ? status != WF_ERROR_UNAVAILABLE || !strstr(wf_last_error(), part) : status != WF_OK)
        _exit(EXIT_FAILURE);
    return NULL;
}

static void check_other_thread_is_refused(char *part) {
    pthread_t other;
    pthread_create(&other, NULL, run_too_late, part);
    pthread_join(other, NULL);
}

/* A kernel that can no longer be loaded must not be compiled instead. */
static void run_on_two_threads(void) {
    check_other_thread_is_refused("only that thread");
    run_too_late(NULL);
    wf_cache_unload();
    check_other_thread_is_refused("NVRTC can no longer");
    _exit(0);
}

TEST(only_the_exiting_thread_enters_the_driver) {
    if (!test_device_is("standin"))
        test_skip("this needs the stand-in, since with a card the runner opens a context before any test");
    if (!number_of_new_process()) {
        for (int run = 0; run < 2; run++) /* the second finds the kernel on disk, and so never compiles */
            CHECK_INT(run_in_new_process("only_the_exiting_thread", 1), 0);
        return;
    }
    CHECK_INT(atexit(run_on_two_threads), 0);
    wf_context *context = NULL;
    CHECK_OK(wf_context_open("cuda", &context));
    latecomer = new_trial(row_named("fill"), context, NULL, 5);
    trial_run(latecomer);
    exit(EXIT_FAILURE);
}
