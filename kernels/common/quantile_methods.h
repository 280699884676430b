/* The values of wf_quantile_method, and then the median's own. The host includes this file too. */
#pragma once

enum { WF_TAKES_LINEAR, WF_TAKES_LOWER, WF_TAKES_HIGHER, WF_TAKES_NEAREST, WF_TAKES_MIDPOINT, WF_TAKES_MEDIAN };

/* The other methods give one of the items. */
static inline bool wf_interpolates(int method) {
    return method == WF_TAKES_LINEAR || method >= WF_TAKES_MIDPOINT;
}
