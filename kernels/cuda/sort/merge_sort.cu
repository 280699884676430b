/* The kernels of a sort by comparison: sort each tile, then split and merge runs until one is left. */
#include "kernels/cuda/sort/gather.cu"
#include "kernels/cuda/sort/merge_pass.cu"
#include "kernels/cuda/sort/merge_splits.cu"
#include "kernels/cuda/sort/tile_sort.cu"
