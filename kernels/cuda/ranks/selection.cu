/* Selection by rank, for top-k and quantiles. A few lanes take a short segment, and a block any other. Where that would
 * leave the card idle, many blocks first filter the segment by bounds from a sample. */
#include "kernels/cuda/ranks/blocks.cu"
#include "kernels/cuda/ranks/filter.cu"
#include "kernels/cuda/ranks/merge.cu"
#include "kernels/cuda/ranks/short.cu"
