/* Seeded compositions of iterators, each beside a model of it on the host. */
#include "folds.h"

enum { DEPTH = 5 };

typedef struct source {
    const wf_iter *iter; /* of u32 */
    uint32_t *items;
} source;

static source random_source(int64_t length, int depth);

static source leaf_source(int64_t length) {
    wf_scope *s = test_scope();
    uint32_t *items = test_alloc(length * sizeof *items), start = random_bits(), step = random_bits();
    int64_t choice = random_below(6), stride = choice < 4 ? 1 : random_below(7) - 3, skipped = random_below(9) - 4;
    if (choice < 2) {
        for (int64_t i = 0; i < length; i++)
            items[i] = start + (choice ? (uint32_t)(i + skipped) * step : 0);
        const wf_iter *endless = choice ? wf_counting(s, WF_U32, &start, &step) : wf_constant(s, WF_U32, &start);
        return (source){wf_take(s, wf_offset(s, endless, skipped), length), items};
    }
    const array *x = random_input(WF_U32, 3 * length + 4);
    int64_t first = random_below(4) + (stride < 0 ? 3 * length : 0);
    for (int64_t i = 0; i < length; i++)
        items[i] = ITEMS(uint32_t, x)[first + i * stride];
    const wf_iter *view = wf_strided(s, x->data + 4 * first, WF_U32, length, 4 * stride);
    return (source){wf_cache_modified(s, view, (wf_cache_hint)random_below(4)), items};
}

static const wf_op *scramble(uint32_t key) {
    const char *text = "uint32_t scramble(const uint32_t *key, uint32_t x) { return (x ^ *key) * 77; }";
    return wf_with_state(test_scope(), wf_unary(test_scope(), WF_U32, "scramble", WF_U32, text), WF_U32, &key);
}

static source gathered_source(int64_t length, int depth) {
    wf_scope *s = test_scope();
    uint32_t bound = 1 + random_below(500);
    source values = random_source(bound, depth), order = random_source(length, depth);
    for (int64_t i = 0; i < length; i++) {
        uint32_t index = order.items[i] % (bound + 9);
        order.items[i] = values.items[index < bound ? index : bound - 1];
    }
    const wf_iter *small = wf_map(s, ZIP(order.iter, CONSTANT(WF_U32, uint32_t, bound + 9)), wf_builtin(WF_MODULUS));
    return (source){wf_permutation(s, values.iter, small), order.items};
}

static source random_source(int64_t length, int depth) {
    wf_scope *s = test_scope();
    if (depth == 0)
        return leaf_source(length);
    int64_t choice = random_below(6), before = random_below(20), after = random_below(20);
    if (choice == 0)
        return gathered_source(length, depth - 1);
    if (choice == 1) {
        source whole = random_source(before + length + after, depth - 1);
        return (source){wf_take(s, wf_offset(s, whole.iter, before), length), whole.items + before};
    }
    source a = random_source(length, depth - 1), made = {NULL, test_alloc(length * sizeof(uint32_t))};
    if (choice == 2) {
        made.iter = wf_reverse(s, a.iter);
        for (int64_t i = 0; i < length; i++)
            made.items[i] = a.items[length - 1 - i];
    } else if (choice == 3) {
        uint32_t key = random_bits();
        made.iter = wf_map(s, a.iter, scramble(key));
        for (int64_t i = 0; i < length; i++)
            made.items[i] = (a.items[i] ^ key) * 77;
    } else {
        source b = random_source(length, depth - 1);
        made.iter = wf_map(s, ZIP(a.iter, b.iter), wf_builtin(WF_MINUS));
        for (int64_t i = 0; i < length; i++)
            made.items[i] = a.items[i] - b.items[i];
    }
    return made;
}

typedef struct sink {
    const wf_iter *iter;
    const array *memory;
    const uint32_t *expected;
} sink;

/* An output, and what its memory will hold once it is given `items` wherever `written` is true. */
static sink random_sink(uint32_t *items, bool *written, int64_t length, int depth) {
    wf_scope *s = test_scope();
    int64_t choice = depth ? 1 + random_below(4) : 0, spread = choice == 0 ? 1 + random_below(2) : 1;
    int64_t before = choice < 2 ? random_below(5) : 0, inner_length = before + spread * length;
    uint32_t key = random_bits(), *inner_items = test_alloc(inner_length * sizeof *items);
    bool *inner_written = test_alloc(inner_length);
    int64_t *places = test_alloc(length * sizeof *places), turn = random_below(length);
    for (int64_t i = 0; i < length; i++) {
        places[i] = choice == 2 ? length - 1 - i : choice == 3 ? (i + turn) % length : before + spread * i;
        inner_written[places[i]] = written[i];
        inner_items[places[i]] = !written[i] ? 0 : choice == 4 ? (items[i] ^ key) * 77 : items[i];
    }
    if (choice == 0) {
        const array *memory = updated(WF_U32, NULL, inner_length);
        return (sink){wf_strided(s, memory->data + 4 * before, WF_U32, length, 4 * spread), memory, inner_items};
    }
    sink made = random_sink(inner_items, inner_written, inner_length, depth - 1);
    if (choice == 1)
        made.iter = wf_offset(s, made.iter, before);
    else if (choice == 2)
        made.iter = wf_reverse(s, made.iter);
    else if (choice == 3)
        made.iter = wf_permutation(s, made.iter, input(WF_I64, places, length)->iter);
    else
        made.iter = wf_output_map(s, made.iter, scramble(key));
    return made;
}

static void check_compositions(wf_algorithm algorithm) {
    fold f = packed_affine_fold(WF_U32);
    for (int round = 0; round < by_device(3, 8, 12); round++) {
        test_note("round %d", round);
        int mark = test_mark();
        int64_t length = 1 + random_below(round % 2 ? 300 : MANY / 3);
        int64_t results = algorithm == WF_ALGORITHM_REDUCE ? 1 : length;
        source in = random_source(length, DEPTH - round % 3);
        uint32_t *prefixes = (uint32_t *)fold_prefixes(&f, NULL, in.items, length);
        uint32_t *items = algorithm == WF_ALGORITHM_TRANSFORM ? in.items : prefixes + 1 + length - results;
        sink out = random_sink(items, memset(test_alloc(results), true, results), results, round % DEPTH);
        if (algorithm == WF_ALGORITHM_TRANSFORM)
            RUN(TRANSFORM(.in = in.iter, .out = out.iter));
        else if (algorithm == WF_ALGORITHM_REDUCE)
            RUN(REDUCE(.in = in.iter, .out = out.iter, .op = f.op));
        else
            RUN(INCLUSIVE_SCAN(.in = in.iter, .out = out.iter, .op = f.op));
        CHECK_HOLDS(out.memory, out.expected, out.memory->length);
        test_unwind(mark);
    }
}

TEST(transform) {
    check_compositions(WF_ALGORITHM_TRANSFORM);
}

TEST(reduce) {
    check_compositions(WF_ALGORITHM_REDUCE);
}

TEST(scan) {
    check_compositions(WF_ALGORITHM_INCLUSIVE_SCAN);
}
