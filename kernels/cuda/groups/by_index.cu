/* The kernels of a reduce by index, whose route is in by_index_launch.h. Every step keeps the order, unless the
 * operator commutes, and only counting is atomic. */
#include "kernels/cuda/groups/index_partition.cu"
#include "kernels/cuda/groups/index_tables.cu"
