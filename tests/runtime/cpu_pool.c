/* The thread pool, as operators and applications meet it. */
#include "cpu/pool.h"
#include "fixture.h"
#include "support/process.h"

#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { MANY = 300000, CALLERS = 6 };

static const wf_iter *indices(wf_scope *s, int64_t n) {
    return wf_take(s, wf_counting(s, WF_I64, NULL, NULL), n);
}

/* Of 0 to MANY - 1, by a scan and by a reduce. For any thread. */
static void check_sums(wf_context *context) {
    wf_scope *s = wf_scope_new();
    int64_t total = 0, *sums = calloc(MANY, sizeof *sums);
    const wf_scan_args scan = {WF_INCLUSIVE_SCAN, .in = indices(s, MANY), .out = wf_array(s, sums, WF_I64, MANY),
                               .op = wf_builtin(WF_PLUS)};
    const wf_reduce_args reduce = {WF_REDUCE, .in = scan.in, .out = wf_array(s, &total, WF_I64, 1), .op = scan.op};
    bool right =
        sums && wf_run(context, &scan) == WF_OK && wf_run(context, &reduce) == WF_OK && total == sums[MANY - 1];
    for (int64_t i = 0; right && i < MANY; i++)
        right = sums[i] == i * (i + 1) / 2;
    free(sums);
    wf_scope_free(s);
    CHECK(right);
}

static const wf_op *host_op(void (*function)(const int64_t *x, int64_t *result)) {
    const wf_type *type = WF_I64;
    return wf_with_host_function(test_scope(), wf_external(test_scope(), type, "on_host", &type, 1),
                                 (wf_host_function)function);
}

/* function(i) for each i below n. */
static const int64_t *map_on_host(void (*function)(const int64_t *, int64_t *), int64_t n) {
    int64_t *out = test_alloc((size_t)n * sizeof *out);
    const wf_transform_args args = {WF_TRANSFORM, .in = indices(test_scope(), n),
                                    .out = wf_array(test_scope(), out, WF_I64, n), .op = host_op(function)};
    CHECK_OK(wf_transform(test_context(), &args));
    return out;
}

static pthread_t caller;
static atomic_bool worker_came;
static int64_t (*question)(void);

/* The caller's items wait for a worker to take one, so these tests hang unless the pool has workers. */
static void ask_if_worker(const int64_t *x, int64_t *answer) {
    (void)x;
    const bool is_worker = !pthread_equal(pthread_self(), caller);
    *answer = is_worker ? question() : -1;
    if (is_worker)
        worker_came = true;
    while (!worker_came)
        usleep(100);
}

static void check_workers_answer(int64_t (*asked)(void), int64_t expected) {
    test_set(WF_SETTING_THREADS, "4");
    caller = pthread_self();
    worker_came = false;
    question = asked;
    const int64_t *answers = map_on_host(ask_if_worker, MANY);
    for (int64_t i = 0; i < MANY; i++)
        if (answers[i] != -1)
            CHECK_INT(answers[i], expected);
}

static int64_t rounding_mode(void) {
    return fegetround();
}

static void round_to_nearest(void *unused) {
    (void)unused;
    fesetround(FE_TONEAREST);
}

TEST(workers_round_as_the_caller_does) {
    test_defer(round_to_nearest, NULL);
    const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_TONEAREST};
    for (int k = 0; k < COUNT_OF(modes); k++) {
        fesetround(modes[k]);
        check_workers_answer(rounding_mode, modes[k]);
    }
}

static int64_t blocks_signals(void) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    return sigismember(&blocked, SIGINT) && sigismember(&blocked, SIGCHLD) && !sigismember(&blocked, SIGSEGV);
}

TEST(workers_leave_signals_to_the_application) {
    check_workers_answer(blocks_signals, true);
    CHECK(!blocks_signals());
}

TEST(a_forked_child_gets_workers_of_its_own) {
#ifdef __SANITIZE_THREAD__
    test_skip("ThreadSanitizer allows no new threads after a fork");
#endif
    check_workers_answer(rounding_mode, FE_TONEAREST);
    const pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        alarm(120);
        check_workers_answer(rounding_mode, FE_TONEAREST);
        check_sums(test_context());
        _exit(0);
    }
    CHECK_INT(wait_for(child), 0);
    check_sums(test_context());
}

static void *keep_calling(void *context) {
    for (int round = 0; round < 10; round++)
        check_sums(context);
    return NULL;
}

TEST(many_threads_call_at_once) {
    test_set(WF_SETTING_THREADS, "4");
    pthread_t threads[CALLERS];
    for (int k = 0; k < CALLERS; k++)
        CHECK_INT(pthread_create(&threads[k], NULL, keep_calling, test_context()), 0);
    for (int k = 0; k < CALLERS; k++)
        pthread_join(threads[k], NULL);
}

static wf_context *shared_context;

static void call_the_library(const int64_t *x, int64_t *result) {
    if (*x % (MANY / 10) == 0)
        check_sums(shared_context);
    *result = *x;
}

TEST(an_operator_may_call_the_library) {
    test_set(WF_SETTING_THREADS, "4");
    shared_context = test_context();
    const int64_t *out = map_on_host(call_the_library, MANY);
    for (int64_t i = 0; i < MANY; i++)
        CHECK_INT(out[i], i);
}

static atomic_int calls;

static void take_a_while(const int64_t *x, int64_t *result) {
    usleep(1000);
    calls++;
    *result = *x;
}

TEST(a_few_slow_items_are_shared_out) {
    enum { FEW = 40 };
    test_set(WF_SETTING_THREADS, "4");
    log_capture();
    const int64_t *out = map_on_host(take_a_while, FEW);
    CHECK_CONTAINS(log_latest(LOG_LAUNCH), "threads 4,");
    CHECK_INT(calls, FEW);
    for (int64_t i = 0; i < FEW; i++)
        CHECK_INT(out[i], i);
}

static void stall_now_and_then(const int64_t *x, int64_t *result) {
    if (*x % 40009 == 0)
        usleep(3000);
    *result = *x;
}

/* The other threads sleep on their tiles meanwhile. */
TEST(a_scan_in_place_outlasts_stalled_threads) {
    test_set(WF_SETTING_THREADS, "8");
    int64_t *x = test_alloc(MANY * sizeof *x);
    for (int64_t i = 0; i < MANY; i++)
        x[i] = i;
    const wf_iter *array = wf_array(test_scope(), x, WF_I64, MANY);
    const wf_scan_args args = {WF_EXCLUSIVE_SCAN, .in = wf_map(test_scope(), array, host_op(stall_now_and_then)),
                               .out = array, .op = wf_builtin(WF_PLUS)};
    CHECK_OK(wf_exclusive_scan(test_context(), &args));
    for (int64_t i = 0; i < MANY; i++)
        CHECK_INT(x[i], i * (i - 1) / 2);
}

static atomic_int workers_held;
static atomic_bool may_go_on;

static void hold(void *unused) {
    (void)unused;
    workers_held++;
    while (!may_go_on)
        usleep(100);
}

static void *hold_all_workers(void *threads) {
    wfi_pool_share(*(int *)threads, hold, NULL);
    return NULL;
}

static void release_and_await_a_worker(void *unused) {
    (void)unused;
    may_go_on = true;
    if (!pthread_equal(pthread_self(), caller))
        worker_came = true;
    while (!worker_came)
        usleep(100);
}

/* It hangs unless one does. */
TEST(a_worker_that_was_busy_joins_later) {
    int threads = 16; /* no other test starts more */
    pthread_t holder;
    CHECK_INT(pthread_create(&holder, NULL, hold_all_workers, &threads), 0);
    while (workers_held < threads)
        usleep(100);
    caller = pthread_self();
    worker_came = false;
    wfi_pool_share(2, release_and_await_a_worker, NULL);
    pthread_join(holder, NULL);
    CHECK(worker_came);
}
