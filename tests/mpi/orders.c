/* Sort and top-k, against a stable qsort of the whole input. */
#include "ranks.h"

#include <stdlib.h>
#include <string.h>

typedef struct sorted {
    uint32_t *keys, *positions;
} sorted;

static int compare_u64(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* By `(key ^ flip) & mask`. */
static sorted reference(const uint32_t *keys, int64_t count, uint32_t flip, uint32_t mask) {
    uint64_t *both = test_alloc(count * sizeof *both);
    for (int64_t i = 0; i < count; i++)
        both[i] = (uint64_t)((keys[i] ^ flip) & mask) << 32 | i;
    qsort(both, count, sizeof *both, compare_u64);
    const sorted result = {test_alloc(count * sizeof *keys), test_alloc(count * sizeof *keys)};
    for (int64_t i = 0; i < count; i++)
        result.keys[i] = keys[result.positions[i] = (uint32_t)both[i]];
    return result;
}

static const wf_iter *positions_in(share own) {
    uint32_t *all = test_alloc(own.total * sizeof *all);
    for (int64_t i = 0; i < own.total; i++)
        all[i] = (uint32_t)i;
    return part_of(all, WF_U32, own);
}

typedef enum placing { APART, IN_PLACE, INPUTS_ARE_SPARE } placing;

static void check_pairs(const uint32_t *keys, share own, placing how) {
    const bool in_place = how == IN_PLACE;
    wf_sort_args args = {WF_SORT, .in = part_of(keys, WF_U32, own), .in_values = positions_in(own)};
    args.out = in_place ? args.in : new_array(WF_U32, own.count);
    args.out_values = in_place ? args.in_values : new_array(WF_U32, own.count);
    args.spare = how == INPUTS_ARE_SPARE ? args.in : NULL;
    args.spare_values = how == INPUTS_ARE_SPARE ? args.in_values : NULL;
    CHECK_OK(wf_mpi_sort(mpi, &args));
    const sorted expected = reference(keys, own.total, 0, ~0U);
    CHECK_ARRAY(args.out, expected.keys + own.first);
    CHECK_ARRAY(args.out_values, expected.positions + own.first);
}

static void check_distributions(share own) {
    const uint32_t *spread = random_keys(own.total, UINT32_MAX);
    check_pairs(spread, own, APART);
    check_pairs(spread, own, INPUTS_ARE_SPARE);
    check_pairs(random_keys(own.total, 3), own, IN_PLACE);
    check_pairs(random_keys(own.total, 1), own, APART);
    check_pairs(reference(spread, own.total, ~0U, ~0U).keys, own, IN_PLACE);
}

RANKS_TEST(pairs_are_stable_and_each_rank_keeps_its_count) {
    for_each_layout(check_distributions);
}

/* Their buffers are too large for the block of small ones, and the second is larger than what the first left. */
RANKS_TEST(large_buffers_grow_and_are_used_again) {
    if (test_device_is("standin") || ranks > 3)
        skip_on_all("it would take too long");
    mpi = open_mpi(test_context(), MPI_COMM_WORLD);
    const int64_t counts[] = {300000, 1100000, 400000};
    for (int i = 0; i < COUNT_OF(counts); i++) {
        const share own = {rank ? counts[i] + rank - 1 : 0, rank ? 1 : counts[i], counts[i] + ranks - 1};
        check_pairs(random_keys(own.total, UINT32_MAX), own, APART);
    }
}

/* The stand-in's device memory is host memory, so any MPI takes it. */
RANKS_TEST(device_memory_goes_straight_to_an_mpi_that_takes_it) {
    if (test_device_is("cuda") && !wf_mpi_is_cuda_aware(mpi))
        skip_on_all("this MPI is not CUDA-aware");
    const share own = share_in(EVEN);
    for (int only_odd_ranks = 0; only_odd_ranks <= 1; only_odd_ranks++) {
        wf_mpi_set_cuda_aware(mpi, !only_odd_ranks || rank % 2);
        CHECK_INT(wf_mpi_is_cuda_aware(mpi), !only_odd_ranks || rank % 2);
        check_pairs(random_keys(own.total, 1000), own, APART);
    }
}

/* Its state chooses between an order and three that are none. */
static const wf_op *comparator(int32_t way) {
    const wf_op *less = wf_comparator(test_scope(), WF_U32, "before",
                                      "bool before(const int32_t *way, uint32_t a, uint32_t b) {\n"
                                      "    if (*way == 3) return (a * 2654435761u ^ b * 40503u) >> 13 & 1;\n"
                                      "    return *way == 2 || (*way == 1 ? a <= b : a < b);\n"
                                      "}");
    return wf_with_state(test_scope(), less, WF_I32, &way);
}

/* Sorts by the low byte, descending, into an output that cannot serve as a buffer. Gives the results. */
static uint32_t *sort_by_comparator(const uint32_t *keys, share own, int32_t way) {
    wf_scope *s = test_scope();
    const wf_iter *backwards = new_array(WF_U32, own.count);
    const wf_sort_args args = {WF_SORT,
                               .in = part_of(keys, WF_U32, own),
                               .out = wf_reverse(s, backwards),
                               .less = comparator(way),
                               .key =
                                   wf_unary(s, WF_U32, "low", WF_U32, "uint32_t low(uint32_t x) { return x & 255; }"),
                               .descending = 1};
    CHECK_OK(wf_mpi_sort(mpi, &args));
    const uint32_t *written = contents(backwards);
    uint32_t *results = test_alloc(own.count * sizeof *results);
    for (int64_t i = 0; i < own.count; i++)
        results[i] = written[own.count - 1 - i];
    return results;
}

static void check_comparator(share own) {
    const uint32_t *keys = random_keys(own.total, UINT32_MAX);
    CHECK_ITEMS(sort_by_comparator(keys, own, 0), reference(keys, own.total, ~0U, 255).keys + own.first, own.count,
                sizeof *keys);
}

RANKS_TEST(a_key_and_a_comparator_descending) {
    for_each_layout(check_comparator);
}

RANKS_TEST(a_broken_comparator_loses_nothing) {
    for (int32_t way = 1; way <= 4; way++) {
        test_note("way %d", way);
        const share own = share_in(way == 3 ? EVEN : UNEVEN);
        const uint32_t *keys = random_keys(own.total, UINT32_MAX);
        uint32_t *all = test_alloc(own.total * sizeof *all);
        memcpy(all + own.first, sort_by_comparator(keys, own, way < 4 ? way : rank % 4), own.count * sizeof *all);
        MPI_Allreduce(MPI_IN_PLACE, all, (int)own.total, MPI_UINT32_T, MPI_SUM, MPI_COMM_WORLD);
        CHECK_ITEMS(reference(all, own.total, 0, ~0U).keys, reference(keys, own.total, 0, ~0U).keys, own.total,
                    sizeof *all);
    }
}

static void check_top_k(share own) {
    const uint32_t *keys = random_keys(own.total, 200);
    const sorted expected = reference(keys, own.total, ~0U, ~0U);
    const int64_t ks[] = {0, own.total > 0, own.total / 50, own.total};
    for (int i = 0; i < COUNT_OF(ks); i++) {
        const wf_top_k_args args = {WF_TOP_K, .in = part_of(keys, WF_U32, own), .out_index = new_array(WF_I64, ks[i]),
                                    .out = new_array(WF_U32, ks[i]), .k = ks[i]};
        CHECK_OK(wf_mpi_top_k(mpi, &args));
        CHECK_ARRAY(args.out, expected.keys);
        const int64_t *positions = contents(args.out_index);
        for (int64_t j = 0; j < ks[i]; j++)
            CHECK_INT(positions[j], expected.positions[j]);
    }
}

RANKS_TEST(top_k_gives_positions_in_the_whole) {
    for_each_layout(check_top_k);
}

/* The two ranks swap all their items. Wide values make that cheap to sort. */
RANKS_TEST(huge_messages_pass_2_to_the_31_bytes) {
    if (ranks != 2 || test_device_is("standin"))
        skip_on_all("it is for two ranks of a real device");
    enum { WORDS = 16, ITEM_BYTES = WORDS * sizeof(int64_t) };
    const int64_t count = ((int64_t)1 << 31) / ITEM_BYTES + 4321, first = rank ? 0 : count;
    wf_scope *s = test_scope();
    const wf_type *row = wf_struct(s, "row", &(wf_field){"words", WF_I64, WORDS}, 1);
    const wf_op *spread = wf_unary(s, row, "spread", WF_I64,
                                   "row spread(int64_t x) {\n"
                                   "    row r;\n"
                                   "    for (int i = 0; i < 16; i++) r.words[i] = 16 * x + i;\n"
                                   "    return r;\n"
                                   "}");
    const wf_iter *keys = wf_take(s, wf_counting(s, WF_I64, &first, NULL), count);
    void *values;
    CHECK_OK(wf_alloc(test_context(), count * ITEM_BYTES, &values));
    const wf_sort_args args = {WF_SORT, .in = keys, .in_values = wf_map(s, keys, spread),
                               .out_values = wf_array(s, values, row, count)};
    CHECK_OK(wf_mpi_sort(open_mpi(test_context(), MPI_COMM_WORLD), &args));

    const wf_iter *expected = wf_counting(s, WF_I64, &(int64_t){(count - first) * WORDS}, NULL);
    const wf_find_args wrong = {WF_FIND, .in = wf_zip2(s, wf_array(s, values, WF_I64, count * WORDS), expected),
                                .out_index = new_array(WF_I64, 1), .cond = wf_builtin(WF_NOT_EQUAL_TO)};
    CHECK_OK(wf_find(test_context(), &wrong));
    CHECK_ARRAY(wrong.out_index, &(int64_t){-1});
    wf_free(test_context(), values);
}
