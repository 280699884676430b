WF_ENTRY const wf_order_kernel wf_kernel = {WF_RADIX_CALLS};
