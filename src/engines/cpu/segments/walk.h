/* Shares segments among threads by their cost, without knowing it beforehand. Nothing here may affect how items are
 * grouped. */
#pragma once
#include "engines/cpu/shared/views.h"
#include "engines/cpu/shared/window.h"

enum { WFI_STRIP_BYTES = 4096 };

typedef struct wfi_walk {
    const wfi_run *run;
    const wf_segment_kernel *kernel;
    wf_layout layout;
    int64_t units;
    int threads;        /* at most */
    int64_t most_alone; /* a unit past `layout.longest` still goes to one thread up to this, if there are many such */
    /* The buffers of one of the threads. May be NULL. */
    wf_room (*room_of)(const struct wfi_walk *walk, int thread);
    /* Does one unit with all threads. The run is windowed. */
    wf_status (*together)(const wfi_run *run);
} wfi_walk;

/* The most columns of a strip. */
int wfi_strip_width(const wfi_cpu_views *views);

/* A walk that suits a reduce or scan. */
wfi_walk wfi_walk_of(const wfi_run *run, const wf_segment_kernel *kernel, wf_status (*together)(const wfi_run *run));
/* For columns: makes strips of up to `widest` the units. Where threads could share one strip in only so many `parts`,
 * each may get a narrower one instead. */
void wfi_cut_into_strips(wfi_walk *walk, int widest, int64_t parts);
wf_status wfi_walk_units(const wfi_walk *walk);
