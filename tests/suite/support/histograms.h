/* A slow and plain model of a histogram. */
#pragma once
#include "numbers.h"

#define HISTOGRAM(...) (&(wf_histogram_args){WF_HISTOGRAM, __VA_ARGS__})

/* Each gives -1 for a sample that is dropped. */
int64_t integer_bin(wf_i128 x, wf_i128 lower, wf_i128 upper, int64_t bins, bool closed);
int64_t bin_among(double x, const double *edges, int64_t bins, bool closed);
/* As numpy.linspace; from test_alloc. */
double *even_edges(double lower, double upper, int64_t bins);

/* A histogram of `x`, with the bounds in device memory, is that of the model. */
void check_integer_bins(const array *x, wf_i128 lower, wf_i128 upper, int64_t bins, bool closed);
void check_real_bins(const array *x, double lower, double upper, int64_t bins, bool closed);
/* The counts of the model, for samples that f64 holds. */
int64_t *counts_among(const array *x, const double *edges, int64_t bins, bool closed);
