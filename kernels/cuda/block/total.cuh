/* A total is what threads, warps and blocks hand each other. The engine's defines say which kind a kernel has. Each
 * kind gives the names that item_total.cuh explains. */
#pragma once
#if defined(WF_TOTAL_OF_TALLIES)
#include "kernels/cuda/block/tally_total.cuh"
#elif defined(WF_TOTAL_OF_SEGMENTS)
#include "kernels/cuda/block/segment_total.cuh"
#else
#include "kernels/cuda/block/item_total.cuh"
#endif
