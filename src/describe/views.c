/* Offsets, reversal and bounds: the same iterator, seen through another frame. */
#include "describe/nd_array.h"

/* Endless iterators may be offset at will, so positions wrap instead of overflowing. */
static int64_t moved(int64_t position, int64_t distance, int64_t step) {
    return (int64_t)((uint64_t)position + (uint64_t)distance * (uint64_t)step);
}

/* Item i of the result is item `first + i` of `iter`, or `first - i` if `flip`. */
static const wf_iter *reframe(wf_scope *scope, const wf_iter *iter, int64_t first, bool flip, wfi_count count) {
    if (iter->traits.kind == WFI_ND_ARRAY && (first || flip))
        return wfi_reframe_nd_array(scope, iter, first, flip, count);
    const void *children[WF_MAX_MEMBERS + 1];
    wfi_iter_model model = wfi_iter_model_of(iter);
    for (int i = 0; i < model.child_count; i++)
        children[i] = model.children[i];
    for (int i = 0; i < model.followers && (first || flip); i++) {
        children[i] = reframe(scope, children[i], first, flip, count);
        WFI_VET(children[i], WFI_ITER);
    }
    model.children = children;
    model.count = count;

    int64_t *words = model.state.words;
    const wfi_iter_kind kind = model.traits.kind;
    if (kind == WFI_ARRAY) {
        words[0] = moved(words[0], first, words[1]);
        words[1] = moved(0, words[1], flip ? -1 : 1);
    } else if (kind == WFI_COUNTING || kind == WFI_SHUFFLE || kind == WFI_CUSTOM) {
        words[0] = moved(words[0], first, model.traits.backwards ? -1 : 1);
        model.traits.backwards = (int16_t)(model.traits.backwards != flip);
    }
    return wfi_iter_new(scope, __func__, &model);
}

const wf_iter *wf_reverse(wf_scope *scope, const wf_iter *iter) {
    WFI_VET(iter, WFI_ITER);
    if (iter->count.capacity == WF_ENDLESS)
        WFI_REJECT("{'iter'} is endless: give it a length with {wf_take}");
    if (iter->count.address)
        WFI_REJECT("the length of {'iter'} is in device memory");
    return reframe(scope, iter, iter->count.capacity - 1, true, iter->count);
}

static wf_status check_within(const wf_iter *iter, int64_t n) {
    if (n < 0)
        return wfi_refuse("{'n'} is negative (%ld)", n);
    if (n > iter->count.capacity)
        return wfi_refuse("{'n'} is %ld, past the length of {'iter'}, %ld", n, iter->count.capacity);
    return WF_OK;
}

const wf_iter *wf_offset(wf_scope *scope, const wf_iter *iter, int64_t n) {
    WFI_VET(iter, WFI_ITER);
    wfi_count count = iter->count;
    if (count.capacity != WF_ENDLESS) {
        WFI_ENSURE(check_within(iter, n));
        count.capacity -= n;
        count.skipped += count.address ? n : 0;
    }
    return reframe(scope, iter, n, false, count);
}

const wf_iter *wf_take(wf_scope *scope, const wf_iter *iter, int64_t n) {
    WFI_VET(iter, WFI_ITER);
    WFI_ENSURE(check_within(iter, n));
    wfi_count count = iter->count;
    count.capacity = n;
    return reframe(scope, iter, 0, false, count);
}

const wf_iter *wf_take_counted(wf_scope *scope, const wf_iter *iter, const wf_iter *count) {
    WFI_VET(iter, WFI_ITER);
    WFI_VET(count, WFI_ITER);
    if (iter->count.capacity == WF_ENDLESS)
        WFI_REJECT("{'iter'} is endless: state its capacity with {wf_take}");
    if (iter->count.address)
        WFI_REJECT("the length of {'iter'} is already in device memory");
    if (!wfi_is_array(count) || count->count.address || !(count->type->family & WFI_INTEGER) ||
        (count->type->size != 4 && count->type->size != 8))
        WFI_REJECT("'count' must be an array of 32- or 64-bit integers");
    /* An empty count can only describe a plan, whose arrays are all empty. */
    if (count->count.capacity == 0 && iter->count.capacity != 0)
        WFI_REJECT("'count' is empty");
    if (count->count.capacity == 0)
        return reframe(scope, iter, 0, false, iter->count);
    const wfi_count counted = {iter->count.capacity, wfi_first_item(count), 0, count->type->kind};
    return reframe(scope, iter, 0, false, counted);
}

const wf_iter *wfi_with_count(wf_scope *scope, const wf_iter *iter, wfi_count count) {
    WFI_VET(iter, WFI_ITER);
    return reframe(scope, iter, 0, false, count);
}

const wf_iter *wfi_without_length(wf_scope *scope, const wf_iter *iter) {
    return wfi_with_count(scope, iter, (wfi_count){.capacity = WF_ENDLESS});
}
