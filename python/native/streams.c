/* The order of a call with the streams of its arrays.
 *
 * A call waits for each array's stream, and as a rule that stream then waits for the call. But a library's current
 * stream, or the default one, is common to all arrays: if it waited for a call on a stream that the user has named, so
 * would every later call on any other. There the arrays are held instead. */
#include "call.h"

#include <cuda/cuda.h>

bool choose_stream(call *self, PyObject *given) {
    void *stream = NULL;
    if (given != Py_None && !to_pointer(given, &stream))
        return false;
    self->names_stream = canonical_stream(stream) != NULL;
    touch each;
    for (cursor at = {0}; given == Py_None && self->device != CPU && next_touch(self, &at, &each);)
        if (each.array->has_stream) {
            stream = each.array->stream;
            break;
        }
    self->args.stream = canonical_stream(stream);
    return true;
}

static bool is_on_another_stream(const call *self, const array_object *array) {
    return array->has_stream && canonical_stream(array->stream) != self->args.stream;
}

/* A capture must be joined again by every stream that it has drawn in. */
static bool will_follow_call(const call *self, const array_object *array) {
    const bool is_common = array->library == CUPY || array->library == TORCH || !canonical_stream(array->stream);
    return is_on_another_stream(self, array) && !(is_common && self->names_stream && !self->traits.is_captured);
}

/* The legacy stream and a blocking one wait for each other unasked. An event would draw in all other blocking ones. */
static bool must_precede_call(const call *self, const array_object *array) {
    return is_on_another_stream(self, array) && (canonical_stream(array->stream) || !self->traits.is_blocking);
}

typedef bool (*condition)(const call *self, const array_object *array);

/* Whether `array` is the first of its stream to meet the condition. */
static bool is_first(const call *self, condition holds, cursor end, const array_object *array) {
    touch each;
    for (cursor at = {0}; next_touch(self, &at, &each) && (at.node != end.node || at.item != end.item);)
        if (holds(self, each.array) && canonical_stream(each.array->stream) == canonical_stream(array->stream))
            return false;
    return true;
}

wf_status precede_call(const call *self, const array_object *array) {
    return must_precede_call(self, array) ? wf_order(self->context, self->args.stream, canonical_stream(array->stream))
                                          : WF_OK;
}

wf_status order_before(call *self) {
    touch each;
    bool has_traits = !self->names_stream;
    for (cursor at = {0}; next_touch(self, &at, &each);) {
        if (each.array->tally) {
            note_tally_writer(each.array->tally, self->args.stream);
            continue;
        }
        self->needs_follow_up |= each.array->library == OTHER || each.array->library == JAX;
        if (!is_on_another_stream(self, each.array))
            continue;
        self->needs_follow_up = true;
        if (!has_traits)
            WFI_TRY(wfi_cuda_describe_stream(self->context, self->args.stream, &self->traits));
        has_traits = true;
        if (is_first(self, must_precede_call, at, each.array))
            WFI_TRY(precede_call(self, each.array));
    }
    return WF_OK;
}

wf_status follow_earlier_calls(const call *self) {
    touch each;
    for (cursor at = {0}; next_touch(self, &at, &each);)
        WFI_TRY(follow_holds(self->device, self->args.stream, each.array, each.written));
    return WF_OK;
}

/* An array of an unknown library may be freed on any stream, whichever it names. */
static bool must_hold(const call *self, const array_object *array) {
    if (!array->size || array->library == JAX || array->tally)
        return false;
    if (array->library == OTHER)
        return true;
    return is_on_another_stream(self, array) && !will_follow_call(self, array);
}

static wf_status hold_arrays(const call *self) {
    queued *work = NULL;
    wf_status status = WF_OK;
    touch each;
    for (cursor at = {0}; status == WF_OK && next_touch(self, &at, &each);) {
        if (!must_hold(self, each.array))
            continue;
        if (!work)
            WFI_TRY(begin_holding(self, &work));
        status = hold_array(work, each.array, each.written);
    }
    const wf_status ended = work ? end_holding(work) : WF_OK;
    return status == WF_OK ? ended : status;
}

/* JAX has no stream that could be held back, and cannot donate an array that is held, so the call waits. */
wf_status order_after(const call *self) {
    bool waits = false;
    touch each;
    for (cursor at = {0}; next_touch(self, &at, &each);) {
        waits |= each.array->library == JAX;
        if (will_follow_call(self, each.array) && is_first(self, will_follow_call, at, each.array))
            WFI_TRY(wf_order(self->context, canonical_stream(each.array->stream), self->args.stream));
    }
    wf_status status = hold_arrays(self);
    if (status == WF_OK && waits)
        WITHOUT_GIL(status, wf_wait(self->context, self->args.stream));
    return status;
}
