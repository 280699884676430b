#include "histograms.h"

int64_t integer_bin(wf_i128 x, wf_i128 lower, wf_i128 upper, int64_t bins, bool closed) {
    if (lower >= upper || x < lower || x > upper)
        return -1;
    return x < upper ? (int64_t)((x - lower) * bins / (upper - lower)) : closed ? bins - 1 : -1;
}

int64_t bin_among(double x, const double *edges, int64_t bins, bool closed) {
    if (!(x >= edges[0] && (x < edges[bins] || (closed && x == edges[bins]))))
        return -1;
    int64_t reached = 0, missed = bins;
    while (missed - reached > 1) {
        const int64_t middle = (reached + missed) / 2;
        *(x >= edges[middle] ? &reached : &missed) = middle;
    }
    return reached;
}

double *even_edges(double lower, double upper, int64_t bins) {
    double *edges = test_alloc((bins + 1) * sizeof *edges);
    for (int64_t b = 0; b < bins; b++)
        edges[b] = (double)b * ((upper - lower) / (double)bins) + lower;
    edges[bins] = upper;
    return edges;
}

int64_t *counts_among(const array *x, const double *edges, int64_t bins, bool closed) {
    int64_t *counts = (int64_t *)test_alloc((bins + 1) * sizeof *counts) + 1;
    for (int64_t i = 0; i < x->length; i++)
        counts[bin_among(converted(number_at(x, i), WF_KIND_F64).re, edges, bins, closed)]++;
    return counts;
}

static void check_bins(const array *x, const array *bounds, int64_t bins, bool closed, const int64_t *counts) {
    const array *out = output(WF_I64, bins + 1);
    RUN_ONCE(HISTOGRAM(.in = x->iter, .out = slice(out, 0, bins), .lower = slice(bounds, 0, 1),
                       .upper = slice(bounds, 1, 1), .closed = closed));
    CHECK_HOLDS(out, counts, bins);
}

void check_integer_bins(const array *x, wf_i128 lower, wf_i128 upper, int64_t bins, bool closed) {
    const int mark = test_mark();
    test_note("%ld items, %ld bins from %.21Lg to %.21Lg", x->length, bins, (long double)lower, (long double)upper);
    int64_t *counts = (int64_t *)test_alloc((bins + 1) * sizeof *counts) + 1;
    for (int64_t i = 0; i < x->length; i++)
        counts[integer_bin((wf_i128)number_at(x, i).bits, lower, upper, bins, closed)]++;
    check_bins(x, input(WF_I128, VALUES(wf_i128, lower, upper)), bins, closed, counts);
    test_unwind(mark);
}

void check_real_bins(const array *x, double lower, double upper, int64_t bins, bool closed) {
    const int mark = test_mark();
    test_note("%ld items, %ld bins from %a to %a", x->length, bins, lower, upper);
    check_bins(x, input(WF_F64, VALUES(double, lower, upper)), bins, closed,
               counts_among(x, even_edges(lower, upper, bins), bins, closed));
    test_unwind(mark);
}
