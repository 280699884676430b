/* The kernels of a sort in the built-in order: count the digits, then one pass for each that varies. */
#include "kernels/cuda/sort/counting_sort.cu"
#include "kernels/cuda/sort/gather.cu"
#include "kernels/cuda/sort/radix_histogram.cu"
#include "kernels/cuda/sort/radix_pass.cu"
