/* The engine that gives unsorted keys small numbers, by which their values can be reduced by index. */
#pragma once
#include "engines/engine.h"

/* load(i).of holds the WF_MEMBERS images of a key. The engine fills in the wf_numbering (kernels/common/key_codes.h)
 * at wfi_numbering_of, for one of three routes. Its choice may depend on the keys, but not on timing or threads.
 *
 *   ranged   The box holds every key, and has at most wfi_most_ranged_slots codes.
 *   hashed   The box holds every key, and its codes fit 64 bits; that of a lone member may be all its values. Each
 *            code that occurs gets one bucket of the engine's choice, at most wfi_hash_buckets, and each item
 *            store_bucket(i, its code's). The codes, at most half of wfi_hash_buckets, go in any order to
 *            store_found_code(r, a code) and store_found_bucket(r, its bucket).
 *   sorted   Neither pays.
 *
 * With no items, every count is 0. The extras are dense arrays, and may be left with anything on another route. */
extern const wfi_engine wfi_numbering_cpu;
/* A GPU does that in two jobs, with the ranged route between them. The first may guess the box of a lone member, and
 * the route then sets `has_strays` if it meets a key outside. The second hashes, for that reason too. */
extern const wfi_engine wfi_key_survey_cuda, wfi_key_hashing_cuda;
/* Their names are these in lower case. Buckets are u32, and codes u64. The kernel need not know the first. */
enum { WFI_NUMBERING, WFI_BUCKET, WFI_FOUND_CODE, WFI_FOUND_BUCKET };

static inline void *wfi_numbering_of(const wfi_job *job) {
    return wf_iter_data(job->extras[WFI_NUMBERING].description);
}

static inline void wfi_define_members(const wfi_workload *workload, wfi_text *defines) {
    wfi_define_int(defines, "WF_MEMBERS", workload->item_bytes / (int)sizeof(uint64_t));
}

/* A power of two. The table itself is the engine's scratch. */
static inline int64_t wfi_hash_buckets(const wfi_job *job) {
    return 2 * wfi_extra_length(job, WFI_FOUND_CODE);
}

/* `out` is a discard of this length. */
static inline int64_t wfi_most_ranged_slots(const wfi_job *job) {
    return job->out->count.capacity;
}
