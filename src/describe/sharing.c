/* Walk one layout up from its lowest item, and the other down from its highest. They meet if some steps along their
 * axes add up to the distance between the two, give or take an item: a bounded knapsack, searched from the widest
 * stride. */
#include "describe/sharing.h"

#include "support/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_TRIES = 100000 };

typedef struct term {
    int64_t stride, steps;  /* it adds `stride` from 0 to `steps` times */
    int64_t reach, divisor; /* of it and all later terms: their greatest sum, and what divides every sum */
} term;

typedef struct search {
    int64_t tries_left;
    int count;
    term terms[2 * WF_MAX_RANK]; /* by falling stride */
} search;

static void add_term(search *s, wfi_axis axis) {
    const int64_t stride = labs(axis.stride);
    if (!stride || axis.extent == 1)
        return;
    int place = 0;
    while (place < s->count && s->terms[place].stride > stride)
        place++;
    if (place == s->count || s->terms[place].stride != stride) {
        memmove(s->terms + place + 1, s->terms + place, (size_t)(s->count - place) * sizeof(term));
        s->terms[place] = (term){.stride = stride};
        s->count++;
    }
    s->terms[place].steps += axis.extent - 1;
}

/* Whether the terms from `own` on have a sum from `low` to `high`. */
static bool has_sum(search *s, const term *own, int64_t low, int64_t high) {
    if (high < 0 || low > own->reach || high - high % own->divisor < low)
        return false;
    const term *next = own + 1;
    if (next == s->terms + s->count)
        return true;
    /* `period` steps of this term can be traded for steps of the next, while that has some left. So the least number of
     * steps that works is within a period of what the next cannot cover. */
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): no term has a stride of 0
    const int64_t period = next->stride / wfi_gcd(own->stride, next->stride);
    const int64_t uncovered = wfi_max(high - next->steps * next->stride, 0) / own->stride;
    const int64_t most = wfi_min(wfi_min(own->steps, high / own->stride), uncovered + period);
    for (int64_t steps = wfi_divide_up(wfi_max(low - next->reach, 0), own->stride); steps <= most; steps++)
        if (--s->tries_left < 0 || has_sum(s, next, low - steps * own->stride, high - steps * own->stride))
            return true;
    return false;
}

bool wfi_layouts_share_bytes(const wfi_layout *a, const wfi_layout *b) {
    if (!wfi_layout_count(a) || !wfi_layout_count(b))
        return false;
    const wfi_span rising = wfi_layout_span(a), falling = wfi_layout_span(b);
    if (!wfi_spans_meet(rising, falling))
        return false;
    search s;
    s.count = 0;
    for (int k = 0; k < a->rank; k++)
        add_term(&s, a->axes[k]);
    for (int k = 0; k < b->rank; k++)
        add_term(&s, b->axes[k]);
    if (!s.count)
        return true;
    int64_t reach = 0, divisor = 0;
    for (int k = s.count - 1; k >= 0; k--) {
        term *each = &s.terms[k];
        each->reach = reach += each->steps * each->stride;
        each->divisor = divisor = wfi_gcd(each->stride, divisor);
    }
    s.tries_left = s.count > 2 ? MOST_TRIES : INT64_MAX;
    const int64_t high = falling.high - 1 - rising.low;
    return has_sum(&s, s.terms, high - (a->item_bytes - 1) - (b->item_bytes - 1), high);
}

static bool is_whole(const wfi_stretch *stretch) {
    return stretch->count == wfi_layout_count(&stretch->layout);
}

static bool part_shares_bytes(const wfi_stretch *a, int64_t skipped, int64_t count, const wfi_stretch *b) {
    wfi_stretch part;
    part.first = a->first + skipped;
    part.count = count;
    wfi_copy_layout(&part.layout, &a->layout, 0);
    wfi_trim_stretch(&part);
    return wfi_stretches_share_bytes(&part, b);
}

bool wfi_stretches_share_bytes(const wfi_stretch *a, const wfi_stretch *b) {
    if (!wfi_layouts_share_bytes(&a->layout, &b->layout))
        return false;
    if (is_whole(a))
        return is_whole(b) || wfi_stretches_share_bytes(b, a);
    /* Split off the incomplete step of the outermost axis, at the start or else at the end. */
    const int64_t period = wfi_layout_count(&a->layout) / a->layout.axes[0].extent;
    const int64_t cut = a->first ? period - a->first : a->count - a->count % period;
    return part_shares_bytes(a, 0, cut, b) || part_shares_bytes(a, cut, a->count - cut, b);
}

/* Two items that overlap first differ along some axis, and moving both alike puts one at the start of it. In memory
 * order, the spans alone decide all but tangled layouts. */
bool wfi_overlaps_itself(const wfi_layout *layout) {
    int order[WF_MAX_RANK];
    wfi_layout sorted, first, rest;
    wfi_copy_layout(&sorted, layout, 0);
    wfi_memory_order(&sorted, order);
    wfi_reorder_axes(&sorted, order);
    for (int k = 0; k < sorted.rank; k++) {
        wfi_copy_layout(&first, &sorted, k + 1);
        wfi_copy_layout(&rest, &sorted, k);
        rest.base += rest.axes[0].stride;
        rest.axes[0].extent--;
        if (wfi_layouts_share_bytes(&first, &rest))
            return true;
    }
    return false;
}
