#include "ranks.h"

enum { BINS = 300, VALUES = 2 * BINS + 50 }; /* more bins than one piece of a sum holds */

static void check_even_bins(share own) {
    wf_scope *s = test_scope();
    const uint32_t *all = random_keys(own.total, VALUES);
    uint32_t expected[BINS] = {0};
    for (int64_t i = 0; i < own.total; i++)
        if (all[i] < 2 * BINS)
            expected[all[i] / 2]++;
    const wf_histogram_args args = {WF_HISTOGRAM, .in = part_of(all, WF_U32, own), .out = new_array(WF_U32, BINS),
                                    .lower = wf_constant(s, WF_U32, &(uint32_t){0}),
                                    .upper = wf_constant(s, WF_U32, &(uint32_t){2 * BINS})};
    CHECK_OK(wf_mpi_histogram(mpi, &args));
    CHECK_ARRAY(args.out, expected);
}

RANKS_TEST(even_bins) {
    for_each_layout(check_even_bins);
}

/* The weights are halves, so their sums are exact in any order. */
static void check_weighted_channels(share own) {
    wf_scope *s = test_scope();
    const uint32_t edges[] = {1, 2, 7}, *channels[] = {random_keys(own.total, 9), random_keys(own.total, 4)};
    double *weights = test_alloc(own.total * sizeof *weights), expected[2][2] = {{0}};
    for (int64_t i = 0; i < own.total; i++) {
        weights[i] = (double)random_below(100) / 2 - 10;
        for (int c = 0; c < 2; c++)
            if (channels[c][i] >= 1 && channels[c][i] <= 7)
                expected[c][channels[c][i] >= 2] += weights[i];
    }
    const wf_iter *outs[] = {new_array(WF_F64, 2), new_array(WF_F64, 2)};
    const wf_histogram_args args = {
        WF_HISTOGRAM,
        .in = wf_zip2(s, part_of(channels[0], WF_U32, own), part_of(channels[1], WF_U32, own)),
        .out = wf_zip(s, outs, 2),
        .edges = part_of(edges, WF_U32, (share){.count = 3}),
        .weights = part_of(weights, WF_F64, own),
        .closed = 1};
    CHECK_OK(wf_mpi_histogram(mpi, &args));
    CHECK_ARRAY(outs[0], expected[0]);
    CHECK_ARRAY(outs[1], expected[1]);
}

RANKS_TEST(edges_weights_and_channels) {
    for_each_layout(check_weighted_channels);
}
