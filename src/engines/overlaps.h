/* The search for ragged segments or copied ranges that overlap. It is an engine that shares another's program and
 * scratch, and notes what it finds as a fault. It also notes each faulty segment that it reads. */
#pragma once
#include "engines/map.h"

#include "kernels/common/filing.h"

extern const wfi_engine wfi_overlaps_cpu, wfi_overlaps_cuda;

static inline bool wfi_copies_ranges(const wfi_job *job) {
    return !job->segmenting.segments;
}

/* NULL for a job that never needs one. */
static inline const wfi_engine *wfi_overlap_search_for(const wfi_engine *engine, const wfi_job *job,
                                                       wfi_device_kind device) {
    if (!engine->needs_disjoint || job->allows_overlaps || (job->op && !job->segmenting.segments))
        return NULL;
    const bool has_offsets =
        wfi_copies_ranges(job) ? job->extras[WFI_RANGE_TO].name != NULL : job->segmenting.segments->kind == WFI_RAGGED;
    if (!has_offsets)
        return NULL;
    return device == WFI_CPU ? &wfi_overlaps_cpu : &wfi_overlaps_cuda;
}

static inline const wfi_count *wfi_interval_count(const wfi_run *run) {
    return wfi_copies_ranges(run->job) ? &run->count : &run->other_count;
}

static inline const wfi_count *wfi_interval_items(const wfi_run *run) {
    return wfi_copies_ranges(run->job) ? &run->other_count : &run->count;
}

/* Offsets that rise cannot overlap, and the engine checks that they do, unless it has no items and so does not run. */
static inline bool wfi_searches_overlaps(const wfi_run *run) {
    const wfi_job *job = run->job;
    if (!run->program->overlap_search || !wfi_interval_count(run)->capacity ||
        !run->program->engine->needs_disjoint(run))
        return false;
    return wfi_copies_ranges(job) || !job->segmenting.segments->must_rise || !run->count.capacity;
}
