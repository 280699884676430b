/* One thread's stable sort of entries by their images, with the method that suits the processor. */
#pragma once
#include "kernels/cpu/sort/buckets.h"
#include "kernels/cpu/sort/entries.h"
#include "kernels/cpu/sort/method.h"
#include "kernels/cpu/sort/order_calls.h"

#if WF_PACKS_WORDS
#include "kernels/cpu/sort/packed_sort.h"
#else
#include "kernels/cpu/sort/radix_sort.h"
#endif

static void wf_sort_bucket(wf_buffer from, wf_buffer temporary, wf_buffer to, int64_t n, const wf_wide_image *mask) {
    wf_sort_entries(from, temporary, to, n, (wf_image)*mask);
}

#define WF_IMAGE_CALLS                                                                                                \
    WF_ENTRY_CALLS, .sort_entries = wf_sort_bucket, .sample = wf_sample, .survey = wf_take_survey, .count = wf_count, \
                    .scatter = wf_scatter
