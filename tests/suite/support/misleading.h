/* Input that misleads the first sample of a selection, so that its bounds miss or hold too many items. */
#pragma once
#include <math.h>
#include <stdint.h>

#include "../../../kernels/common/sampling.h"

/* Gives `value` to the items of the sample that takes one of each `stride`. */
static inline void set_sampled(uint32_t *items, int64_t count, int64_t stride, uint32_t value) {
    for (int64_t i = 0; i < count / stride; i++)
        items[wf_sampled_position(i, stride)] = value + (uint32_t)i;
}
