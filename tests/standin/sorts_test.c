/* Sorting and searching in graphs, and without memory. */
#include "support/job.h"

#include <stdlib.h>

enum { ITEMS = 30000, TOP = 10 };

static void *new_words(int64_t count) {
    return device_buffer(count * sizeof(uint32_t));
}

static const wf_iter *words(const void *data, int64_t count) {
    return wf_array(test_scope(), data, WF_U32, count);
}

static int compare_words(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* Uploads `count` words that vary in the bits of `mask`, and gives them sorted. */
static const uint32_t *refill(void *device, int64_t count, uint32_t mask) {
    uint32_t *items = random_bytes(count * sizeof *items);
    for (int64_t i = 0; i < count; i++)
        items[i] &= mask;
    upload(device, items, count * sizeof *items);
    qsort(items, count, sizeof *items, compare_words);
    return items;
}

/* Each replay has another count and other passes to skip, which only the device can know. */
TEST(a_graph_of_sorts_a_merge_a_bound_and_a_top_k_sees_new_data) {
    enter_device(0);
    wf_scope *s = test_scope();
    void *stream = test_stream(), *count = new_words(1), *items = new_words(ITEMS), *compared = new_words(ITEMS);
    void *merged = new_words(2 * ITEMS), *ranks = new_words(ITEMS), *top = new_words(TOP);
    const wf_iter *x = wf_take_counted(s, words(items, ITEMS), words(count, 1));
    const wf_iter *y = wf_take_counted(s, words(compared, ITEMS), words(count, 1));
    const wf_op *less = wf_comparator(s, WF_U32, "before", "bool before(uint32_t a, uint32_t b) { return a < b; }");
    const void *const calls[] = {
        &(wf_top_k_args){WF_TOP_K, stream, .in = x, .out = words(top, TOP), .k = TOP, .smallest = 1},
        &(wf_sort_args){WF_SORT, stream, .in = x, .out = y, .less = less},
        &(wf_sort_args){WF_SORT, stream, .in = x, .out = x},
        &(wf_merge_args){WF_MERGE, stream, .in = x, .other = y, .out = words(merged, 2 * ITEMS)},
        &(wf_bound_args){WF_LOWER_BOUND, stream, .in = x, .sorted = y, .out_index = words(ranks, ITEMS)}};
    begin_capture(stream);
    for (int i = 0; i < COUNT_OF(calls); i++)
        CHECK_OK(wf_run(test_context(), calls[i]));
    void *graph = end_capture(stream);

    const uint32_t rounds[][2] = {{ITEMS, 0xff00}, {ITEMS / 4, UINT32_MAX}, {TOP, 0}, {ITEMS / 5, 0xff00ff}};
    for (int round = 0; round < COUNT_OF(rounds); round++) {
        test_note("round %d", round);
        const uint32_t n = rounds[round][0], *sorted = refill(items, n, rounds[round][1]);
        upload(count, &n, sizeof n);
        CHECK_CU(cuGraphLaunch, graph, stream);
        CHECK_OK(wf_wait(test_context(), stream));
        CHECK_ITEMS(download(top, TOP * sizeof n), sorted, TOP, sizeof n);
        CHECK_ITEMS(download(items, n * sizeof n), sorted, n, sizeof n);
        CHECK_ITEMS(download(compared, n * sizeof n), sorted, n, sizeof n);
        const uint32_t *both = download(merged, n * sizeof n * 2), *found = download(ranks, n * sizeof n);
        for (uint32_t i = 0; i < 2 * n; i++)
            CHECK_INT(both[i], sorted[i / 2]);
        for (uint32_t i = 0; i < n; i++)
            CHECK_INT(found[i], i > 0 && sorted[i] == sorted[i - 1] ? found[i - 1] : i);
    }
}

static void *lend_nothing(void *user, size_t bytes, void *stream) {
    (void)user, (void)bytes, (void)stream;
    return NULL;
}

static void take_nothing_back(void *user, void *memory, size_t bytes, void *stream) {
    (void)user, (void)memory, (void)bytes, (void)stream;
    FAIL("nothing was lent");
}

/* There is room for a million keys, of which a count on the device takes few. */
TEST(a_sort_without_scratch_fails_and_the_next_one_works) {
    enter_device(0);
    const uint32_t capacity = 1000000, count = 5000;
    void *items = new_words(capacity), *out = new_words(capacity);
    const uint32_t *sorted = refill(items, count, UINT32_MAX);
    const wf_iter *in =
        wf_take_counted(test_scope(), words(items, capacity), words(device_copy(&count, sizeof count), 1));
    const wf_sort_args args = {WF_SORT, .in = in, .out = words(out, capacity)};
    wf_context *context = open_context("cuda");
    CHECK_OK(wf_context_set_allocator(context, lend_nothing, take_nothing_back, NULL));
    CHECK_FAILS(wf_sort(context, &args), WF_ERROR_MEMORY, "allocat");
    CHECK_INT(*(const unsigned char *)download(out, 1), POISON);
    CHECK_OK(wf_context_set_allocator(context, NULL, NULL, NULL));
    CHECK_OK(wf_sort(context, &args));
    CHECK_ITEMS(download(out, count * sizeof count), sorted, count, sizeof count);
}

enum { LENDER_WORDS = 300000 }; /* more than is kept for a stream */

typedef struct lender {
    wf_context *context;
    wf_reduce_args sum;
    void *memory;
    wf_status status;
} lender;

static void *sum_and_lend(void *user, size_t bytes, void *stream) {
    (void)stream;
    lender *self = user;
    self->status = wf_reduce(self->context, &self->sum);
    return bytes <= sizeof(uint32_t) * 8 * LENDER_WORDS ? self->memory : NULL;
}

static void keep_lending(void *user, void *memory, size_t bytes, void *stream) {
    (void)user, (void)memory, (void)bytes, (void)stream;
}

/* As a finaliser in Python may. Both calls want the scratch that the context keeps for the stream. */
TEST(an_allocator_may_call_the_library) {
    enter_device(0);
    const uint32_t count = 5000;
    void *items = new_words(LENDER_WORDS);
    const uint32_t *sorted = refill(items, count, UINT32_MAX);
    lender own = {open_context("cuda"),
                  {WF_REDUCE, .in = words(new_words(LENDER_WORDS), LENDER_WORDS), .out = words(new_words(1), 1),
                   .op = wf_builtin(WF_PLUS)},
                  new_words(8 * LENDER_WORDS),
                  WF_ERROR_SYSTEM};
    CHECK_OK(wf_context_set_allocator(own.context, sum_and_lend, keep_lending, &own));
    const wf_iter *in =
        wf_take_counted(test_scope(), words(items, LENDER_WORDS), words(device_copy(&count, sizeof count), 1));
    CHECK_OK(wf_sort(own.context, &(wf_sort_args){WF_SORT, .in = in, .out = words(items, LENDER_WORDS)}));
    CHECK_OK(own.status);
    CHECK_ITEMS(download(items, count * sizeof count), sorted, count, sizeof count);
}
