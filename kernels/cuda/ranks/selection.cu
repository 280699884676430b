/* Selection by rank, for top-k and quantiles. A few lanes take a short segment, and a block one that its
 * registers hold. Many blocks first filter a longer one, by bounds from a sample, until what is left is short enough.
 */
#include "kernels/cuda/ranks/blocks.cu"
#include "kernels/cuda/ranks/filter.cu"
#include "kernels/cuda/ranks/merge.cu"
#include "kernels/cuda/ranks/short.cu"
#include "kernels/cuda/ranks/sorted.cu"
