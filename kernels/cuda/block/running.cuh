/* A thread's fold of items that it takes in order, and numbers as it likes. An arg-min then needs no positions: only a
 * better item replaces the best, and a number of 32 bits remembers which did. */
#pragma once

struct wf_running {
    wf_item total;
    int number;

    void enter(const wf_state *s, bool has_begun, wf_item x, int number_of_x) {
#if WF_FINDS_EXTREME
        total.field_1 = 0;
        x.field_1 = 1;
        if (!has_begun || wf_combine(s, total, x).field_1) {
            total = x;
            number = number_of_x;
        }
#else
        total = has_begun ? wf_combine(s, total, x) : x;
#endif
    }
    /* `position` is that of the item whose number is `number`. */
    wf_item result(int64_t position) const {
        wf_item folded = total;
#if WF_FINDS_EXTREME
        folded.field_1 = position;
#endif
        return folded;
    }
};
