/* Another thread, which keeps the device busy on a stream of its own, and checks its results. */
#pragma once
#include "trial.h"

typedef struct rival rival;

/* Works until the test unwinds. */
rival *start_rival(wf_context *context, const row *of, int64_t count);
/* Returns once it has made another call. On the stand-in, whose one lock it would hog, it makes only those. */
void await_rival(rival *other);
