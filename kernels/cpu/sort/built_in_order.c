/* The calls of a sort in the built-in order. */
#include "kernels/cpu/sort/method.h"
#include "kernels/cpu/sort/order_calls.h"

#if WF_SORTS_NUMBERS
#include "kernels/cpu/sort/number_tiles.h"
WF_ENTRY const wf_order_kernel wf_kernel = {WF_NUMBER_CALLS};
#else
#include "kernels/cpu/sort/entry_sort.h"
WF_ENTRY const wf_order_kernel wf_kernel = {WF_IMAGE_CALLS};
#endif
