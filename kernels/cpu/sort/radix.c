#include "kernels/cpu/sort/order_calls.h"
#include "kernels/cpu/sort/partition.h"

WF_ENTRY const wf_order_kernel wf_kernel = {WF_RADIX_CALLS};
