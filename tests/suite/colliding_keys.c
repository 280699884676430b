/* Keys that mislead the CPU's numbering: they collide in its hash set, or hide from its sample. */
#include "suite.h"

#include "../../kernels/cpu/groups/code_hash.h"

#include <stdlib.h>

enum { COUNT = 600000 };

static int compare(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Sorts `keys`. */
static void check_counts(uint64_t *keys) {
    skip_on_standin();
    const array *in = input(WF_U64, keys, COUNT), *out = output(WF_U64, COUNT), *out_lengths = output(WF_I64, COUNT);
    const array *out_count = output(WF_I64, 1);
    RUN_ONCE((&(wf_group_reduce_args){WF_GROUP_REDUCE, .keys = in->iter, .in = CONSTANT(WF_I64, int64_t, 1), .op = PLUS,
                                      .out_keys = out->iter, .out = out_lengths->iter, .out_count = out_count->iter}));
    qsort(keys, COUNT, sizeof *keys, compare);
    int64_t groups = 0, *lengths = test_alloc(COUNT * sizeof *lengths);
    for (int64_t i = 0; i < COUNT; i++) {
        if (!groups || keys[i] != keys[groups - 1])
            keys[groups++] = keys[i];
        lengths[groups - 1]++;
    }
    CHECK_HOLDS(out_count, &groups, 1);
    CHECK_HOLDS(out, keys, groups);
    CHECK_HOLDS(out_lengths, lengths, groups);
}

/* They share a bucket in sets of up to 2^bits. */
static void check_colliding(int distinct, int bits) {
    uint64_t *keys = test_alloc(COUNT * sizeof *keys), next = 0;
    for (int i = 0; i < distinct; i++) {
        while (wf_home_of(next, bits))
            next += 1000003;
        keys[i] = next;
        next += 1000003;
    }
    for (int64_t i = distinct; i < COUNT; i++)
        keys[i] = keys[random_below(distinct)];
    check_counts(keys);
}

CASE(a_few_share_a_bucket, check_colliding(50, 12))
CASE(no_set_parts_them, check_colliding(300, 16))

static void check_unsampled(int64_t distinct) {
    uint64_t *keys = test_alloc(COUNT * sizeof *keys);
    for (int64_t i = 0; i < COUNT; i++)
        keys[i] = (uint64_t)(i % distinct) << 40;
    for (int64_t k = 0; k < COUNT / 100; k++)
        keys[wf_sampled_position(k, COUNT)] = 7;
    check_counts(keys);
}

CASE(unsampled_keys_outgrow_the_first_set, check_unsampled(2000))
CASE(unsampled_keys_outgrow_every_set, check_unsampled(COUNT))
