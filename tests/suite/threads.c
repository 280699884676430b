#include "segmented.h"

#include <pthread.h>

#ifdef __SANITIZE_THREAD__ /* which sees a race without its having to strike */
enum { THREADS = 8, ROUNDS = 2 };
#else
enum { THREADS = 8, ROUNDS = 6 };
#endif

typedef struct worker {
    pthread_t thread;
    pthread_barrier_t *start;
    void (*work)(const struct worker *self);
    int index;
    const void *shared;
} worker;

static void *start_worker(void *argument) {
    const worker *self = argument;
    pthread_barrier_wait(self->start);
    self->work(self);
    return NULL;
}

static void run_together(void (*work)(const worker *), const void *shared) {
    worker workers[THREADS];
    pthread_barrier_t start;
    CHECK_INT(pthread_barrier_init(&start, NULL, THREADS), 0);
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (worker){.start = &start, .work = work, .index = i, .shared = shared};
        CHECK_INT(pthread_create(&workers[i].thread, NULL, start_worker, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    pthread_barrier_destroy(&start);
}

/* Each round of each thread folds its own window of the input, into its own outputs. */
typedef struct job {
    fold f;
    const wf_iter *in;
    const array *items, *scanned, *totals;
    const wf_plan *scan, *reduce; /* or NULL, for the one-call form */
    int64_t count;
} job;

static void fold_windows(const worker *self) {
    const job *j = self->shared;
    for (int window = self->index; window < THREADS * ROUNDS; window += THREADS) {
        wf_scope *s = wf_scope_new();
        const wf_iter *in = wf_take(s, wf_offset(s, j->in, window), j->count);
        const void *scan =
            INCLUSIVE_SCAN(.in = in, .out = wf_offset(s, j->scanned->iter, window * j->count), .op = j->f.op);
        const void *reduce = REDUCE(.in = in, .out = wf_offset(s, j->totals->iter, window), .op = j->f.op);
        CHECK_OK(j->scan ? wf_plan_run(j->scan, scan) : wf_run(test_context(), scan));
        CHECK_OK(j->reduce ? wf_plan_run(j->reduce, reduce) : wf_run(test_context(), reduce));
        wf_scope_free(s);
    }
}

static job new_job(void) {
    job j = {.f = packed_affine_fold(WF_U32), .count = MANY / 2};
    j.items = fold_input(&j.f, j.count + THREADS * ROUNDS);
    j.in = j.items->iter;
    j.scanned = output(j.f.type, THREADS * ROUNDS * j.count);
    j.totals = output(j.f.type, THREADS * ROUNDS);
    return j;
}

static void check_job(const job *j) {
    fetch_outputs();
    for (int window = 0; window < THREADS * ROUNDS; window++) {
        test_note("window %d", window);
        const uint32_t *prefixes =
            (const uint32_t *)fold_prefixes(&j->f, NULL, ITEMS(uint32_t, j->items) + window, j->count);
        CHECK_ITEMS(ITEMS(uint32_t, j->scanned) + window * j->count, prefixes + 1, j->count, sizeof *prefixes);
        CHECK_INT(ITEMS(uint32_t, j->totals)[window], prefixes[j->count]);
    }
}

TEST(eight_threads_share_plans) {
    job j = new_job();
    j.scan = plan_for(INCLUSIVE_SCAN(.in = j.in, .out = j.scanned->iter, .op = j.f.op));
    j.reduce = plan_for(REDUCE(.in = j.in, .out = j.totals->iter, .op = j.f.op));
    run_together(fold_windows, &j);
    check_job(&j);
}

TEST(eight_threads_compile_each_cold_kernel_once) {
    job j = new_job();
    j.in = wf_map(test_scope(), j.in, fresh_identity(j.f.type));
    log_capture();
    run_together(fold_windows, &j);
    CHECK_INT(log_count(LOG_COMPILE), 2);
    check_job(&j);
}

static void fold_or_unload(const worker *self) {
    wf_cache_unload();
    fold_windows(self);
    wf_cache_unload();
}

TEST(unloading_spares_the_calls_of_other_threads) {
    job j = new_job();
    run_together(fold_or_unload, &j);
    check_job(&j);
}

enum { TRIPLES = 1000 };

typedef struct triples {
    const wf_iter *in, *out;
    const wf_segments *segments;
    const wf_plan *plan; /* or NULL */
} triples;

static void sort_triples(const worker *self) {
    const triples *t = self->shared;
    wf_scope *s = wf_scope_new();
    const int64_t first = 3 * TRIPLES * self->index;
    const void *args = SEGMENTED_SORT(.in = wf_take(s, wf_offset(s, t->in, first), 3 * TRIPLES),
                                      .segments = t->segments, .out = wf_offset(s, t->out, first));
    for (int round = 0; round < by_device(1, ROUNDS, ROUNDS); round++)
        CHECK_OK(t->plan ? wf_plan_run(t->plan, args) : wf_run(test_context(), args));
    wf_scope_free(s);
}

static void check_triples(bool cold) {
    static uint32_t items[THREADS * 3 * TRIPLES], sorted[COUNT_OF(items)], offsets[TRIPLES + 1];
    for (int i = 0; i < COUNT_OF(items); i++)
        items[i] = i / (3 * TRIPLES) + (i + 2) % 3, sorted[i] = i / (3 * TRIPLES) + i % 3;
    for (int i = 0; i <= TRIPLES; i++)
        offsets[i] = 3 * i;
    const array *out = output(WF_U32, COUNT_OF(items));
    triples t = {input(WF_U32, items, out->length)->iter, out->iter,
                 wf_offset_segments(test_scope(), input(WF_I32, offsets, TRIPLES + 1)->iter), NULL};
    if (cold)
        t.in = wf_map(test_scope(), t.in, fresh_identity(WF_U32));
    else
        t.plan = plan_for(SEGMENTED_SORT(.in = t.in, .segments = t.segments, .out = t.out));
    run_together(sort_triples, &t);
    fetch_outputs();
    CHECK_HOLDS(out, sorted, out->length);
}

CASE(eight_threads_share_the_plan_of_a_segmented_sort, check_triples(false))
EXTRA_CASE(eight_threads_start_a_segmented_sort_cold, check_triples(true))

typedef struct repetition {
    const array *x, *first;
    char *device[THREADS], *host[THREADS];
} repetition;

static void repeat_on_own_stream(const worker *self) {
    const repetition *r = self->shared;
    void *const stream = (void *)2; /* cudaStreamPerThread */
    int64_t count = r->x->length;
    char *device = r->device[self->index], *host = r->host[self->index];
    wf_scope *s = wf_scope_new();
    for (int round = 0; round < by_device(2, 4, 13); round++) {
        CHECK_OK(wf_run(test_context(), INCLUSIVE_SCAN(.stream = stream, .in = r->x->iter,
                                                       .out = wf_array(s, device, WF_F32, count), .op = PLUS)));
        CHECK_OK(wf_copy(test_context(), host, device, count * sizeof(float), stream));
        CHECK_OK(wf_wait(test_context(), stream));
        CHECK_ITEMS(host, r->first->host, count, sizeof(float));
    }
    wf_scope_free(s);
}

TEST(competing_streams_give_the_same_bits) {
    const int64_t count = by_device(30011, 1 << 20, 1 << 22);
    repetition r = {.x = input(WF_F32, rounding_values(count), count), .first = output(WF_F32, count)};
    RUN(INCLUSIVE_SCAN(.in = r.x->iter, .out = r.first->iter, .op = PLUS));
    for (int i = 0; i < THREADS; i++)
        r.device[i] = device_buffer(count * sizeof(float)), r.host[i] = test_alloc(count * sizeof(float));
    run_together(repeat_on_own_stream, &r);
}

static void fail_to_compile(const worker *self) {
    CHECK_FAILS(wf_run(test_context(), self->shared), WF_ERROR_COMPILE, "nonsense");
}

TEST(eight_threads_each_learn_why_a_kernel_failed) {
    const wf_op *op = wf_unary(test_scope(), NULL, "f", WF_I64, "void f(int64_t x) { nonsense; }");
    test_context();
    run_together(fail_to_compile, FOR_EACH(.in = indices(1), .op = op));
}

static void fail_in_turn(const worker *self) {
    const char length[] = {'-', (char)('1' + self->index), '\0'};
    wf_scope *s = wf_scope_new();
    wf_status status = wf_check(wf_shuffle(s, -1 - self->index, 0));
    wf_scope_free(s);
    pthread_barrier_wait(self->start);
    CHECK_FAILS(status, WF_ERROR_ARGUMENT, length);
}

TEST(each_thread_has_its_own_message) {
    run_together(fail_in_turn, NULL);
}
