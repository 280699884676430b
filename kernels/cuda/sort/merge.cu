/* The kernels of a merge, which is one pass of the merge sort. */
#include "kernels/cuda/sort/gather.cu"
#include "kernels/cuda/sort/merge_pass.cu"
#include "kernels/cuda/sort/merge_splits.cu"
