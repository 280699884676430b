/* These tests use the real NVRTC: over the stand-in driver, where kernels are planned but cannot run, or on a card. */
#pragma once
#include "access.h"
#include "fixture.h"

/* 1209 for 12.9: the newest that the driver takes. Skips the test if there is none. */
int nvrtc_version(void);
/* Until the test ends: a stand-in card of that architecture, with a real one's shared memory. Skips the test on a real
 * card, or if there is no NVRTC. */
wf_context *pretend_card(int arch);
/* The real card if the tests run on one, else pretend_card(90). */
wf_context *any_card(void);
/* Plans `args`, any algorithm's, and frees the plan. */
wf_status try_plan(wf_context *context, const void *args);
/* On a pretended card: plans `args`, and checks that its kernel keeps everything in registers. */
void check_no_stack(wf_context *context, const void *args);
/* Likewise: the greatest stack among the kernels of a call without items. A plan may also load a kernel for counts past
 * 32 bits. */
int stack_bytes(wf_context *card, const void *args);
/* The sorts fill every register with items, and may put a few words aside between their loops: more with an old NVRTC.
 */
int sort_stack_bytes(void);

/* An array to plan with. */
const wf_iter *some_array(const wf_type *type);
