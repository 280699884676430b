/* The kernels of a flat sort in the built-in order. */
#include "kernels/cuda/sort/block_sort.cu"
#include "kernels/cuda/sort/bucket_cuts.cu"
#include "kernels/cuda/sort/counting_sort.cu"
#include "kernels/cuda/sort/gather.cu"
#include "kernels/cuda/sort/magnitudes.cu"
#include "kernels/cuda/sort/radix_histogram.cu"
#include "kernels/cuda/sort/radix_pass.cu"
#include "kernels/cuda/sort/radix_survey.cu"
