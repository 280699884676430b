/* What a composite algorithm is written with. Its `compose` asks for temporaries and lists steps, and runs nothing: the
 * same list is checked, measured, compiled for a plan, or run. It may be called twice for one call, and must then list
 * the same steps. */
#pragma once
#include "calls/algorithm.h"

struct wfi_composer {
    wf_scope *scope; /* for the steps' descriptions */
    const wfi_target *target;
    const wfi_job *job;         /* of an algorithm that also has engines */
    const wf_type *accumulator; /* as the algorithm's rules of typing chose it */
    /* Lengths that have been checked. They are 0 for a plan, whose arguments may have any. */
    wfi_count count, other_count;
    int64_t out_length;
    bool rows_in_place; /* rows are written over those that are read */

    struct wfi_steps *steps;
    struct wfi_listed_step *before_route; /* while one is open, as is the next */
    const wf_iter *route_taken;
};

/* A dense array in the call's scratch, which holds anything at first, and lasts until this composite's last step. It
 * may reuse the scratch of the steps before it. Like any description, it may be a failure. */
const wf_iter *wfi_temporary(wfi_composer *composer, const wf_type *type, int64_t length);

/* Gives the room of the temporaries that were made since the mark to later steps and temporaries. */
size_t wfi_mark_temporaries(const wfi_composer *composer);
void wfi_drop_temporaries(wfi_composer *composer, size_t mark);

/* Adds a call of any algorithm. Its stream and scratch are left zero. The composite's own checks must leave a step
 * nothing to refuse, since that message would name the step's arguments. */
wf_status wfi_step(wfi_composer *composer, const void *args);
/* The same for an algorithm that only serves as a step, and so is not registered. */
wf_status wfi_inner_step(wfi_composer *composer, const wfi_algorithm *algorithm, const void *args);

/* Likewise, for an engine that reads and writes its iterators at any places: no length or overlap is checked. */
wf_status wfi_unchecked_step(wfi_composer *composer, const wfi_algorithm *algorithm, const void *args);

/* For a choice of route by length: `is_chosen`, but true for a plan, which must hold the kernels of every route. */
bool wfi_takes_route(const wfi_composer *composer, bool is_chosen);
/* Whether the steps are only listed for their scratch, which may then cover the routes of fewer items too. */
bool wfi_only_measures(const wfi_composer *composer);

/* The steps between these two are a route that the data choose. It is taken unless `taken`, an array of one i64 that
 * an earlier step writes, is 0. A CPU skips the others, and compiles them only to measure a caller's scratch. A GPU
 * runs every route, so one that is not taken must also have counts of 0. */
void wfi_begin_route(wfi_composer *composer, const wf_iter *taken);
void wfi_end_route(wfi_composer *composer);
