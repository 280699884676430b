/* A total is what threads, warps and blocks hand each other. The engine's defines say which kind a kernel has. Each
 * kind gives the names that item_total.cuh explains. */
#pragma once

/* The totals of a recurrence mostly have exponents, and lanes that branched on that would wait for each other.
 * Folds of totals up to WF_MOST_UNROLLED_BYTES are unrolled, which is quicker to run and slower to compile. */
#ifdef WF_COMPOSES_MAPS
#define wf_combine_totals(s, left, right) wf_compose_any(left, right)
#define WF_MOST_UNROLLED_BYTES 24
#else
#define wf_combine_totals wf_combine
#define WF_MOST_UNROLLED_BYTES 16
#endif

#if defined(WF_TOTAL_OF_TALLIES)
#include "kernels/cuda/block/tally_total.cuh"
#elif defined(WF_TOTAL_OF_SEGMENTS)
#include "kernels/cuda/block/segment_total.cuh"
#else
#include "kernels/cuda/block/item_total.cuh"
#endif
