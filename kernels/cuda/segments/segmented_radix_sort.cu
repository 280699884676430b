/* The kernels of a segmented sort in the built-in order. */
#include "kernels/cuda/segments/short_segments.cu"
#include "kernels/cuda/sort/block_sort.cu"
#include "kernels/cuda/sort/bucket_cuts.cu"
#include "kernels/cuda/sort/radix_histogram.cu"
#include "kernels/cuda/sort/radix_pass.cu"
#include "kernels/cuda/sort/radix_survey.cu"
