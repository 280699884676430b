/* An entry is what a merge sort moves and compares. The engine's defines say which kind a kernel has. */
#pragma once
#ifdef WF_TOP_K
#include "kernels/cuda/sort/image_entries.cuh"
#else
#include "kernels/cuda/sort/key_entries.cuh"
#endif
