#include "recording.h"

#include <cpu/cpu.h>
#include <inttypes.h>
#include <stdio.h>
#include <support/vocabulary.h>

enum { BUCKETS = 4096, SMALL_SCRATCH_BYTES = 1 << 16 };

/* Lists that grow under the GIL, and are read without it. */
static const recording *_Atomic newest[BUCKETS];

static const recording *_Atomic *bucket_of(const char *key) {
    wfi_digest start;
    memcpy(&start, key, sizeof start);
    return &newest[wfi_mix((wfi_digest){0}, start).low % BUCKETS];
}

const recording *find_recording(const char *key, size_t length) {
    const recording *each = length == KEY_LENGTH ? atomic_load_explicit(bucket_of(key), memory_order_acquire) : NULL;
    while (each && memcmp(each->key, key, KEY_LENGTH) != 0)
        each = each->older;
    return each;
}

static field *field_of(const any_args *args, const wfi_parameter *parameter) {
    return (field *)((char *)args + parameter->offset);
}

/* ---- Running ---- */

static wf_status run_call(const recording *self, const recorded_call *each, wf_context *context, void *stream,
                          const real_addresses *addresses) {
    any_args args = each->opened.args;
    args.stream = stream;
    if (each->takes_scratch) {
        args.scratch = addresses->of_slot[self->slot_count - 1];
        args.scratch_bytes = self->scratch_bytes;
    }
    wfi_scope_room room;
    wf_scope scope = wfi_scope_in(&room);
    bool failed = false;
    for (const wfi_parameter *parameter = wfi_algorithm_of(args.algorithm)->parameters; parameter->name; parameter++) {
        field *given = field_of(&args, parameter);
        if (wfi_takes_description(parameter->role))
            given->pointer = rebased(&scope, given->pointer, addresses, &failed);
    }
    wf_status status;
    if (failed)
        status = wfi_out_of_memory();
    else /* an executable may run on any GPU, and on several at once */
        status = context == each->plan->context ? wf_plan_run(each->plan, &args) : wf_run(context, &args);
    wfi_scope_clear(&scope);
    return status;
}

wf_status run_recording(const recording *self, int device, void *stream, char *const *address_of_slot) {
    wf_context *context = opened_context(device);
    if (!context)
        return wfi_fail(WF_ERROR_UNAVAILABLE, "cuda:%d was not among JAX's devices when the call was lowered", device);
    for (int i = 0; device == CPU && i < self->slot_count; i++)
        if (self->places[i].buffer >= self->operand_count) /* or else the page faults cost more than most kernels */
            wfi_ask_for_huge_pages(address_of_slot[i], (size_t)self->places[i].bytes);
    const real_addresses addresses = {self->slot_count, address_of_slot};
    const unsigned vocabulary = wfi_use_vocabulary((unsigned)self->vocabulary);
    wf_status status = WF_OK;
    for (Py_ssize_t i = 0; status == WF_OK && i < self->call_count; i++)
        status = run_call(self, &self->calls[i], context, stream, &addresses);
    (void)wfi_use_vocabulary(vocabulary);
    return status;
}

/* ---- Recording ---- */

static bool take_places(recording *self, PyObject *places) {
    if (Py_SIZE(places) < 1 || Py_SIZE(places) > MOST_SLOTS) {
        PyErr_Format(PyExc_ValueError, "%zd arrays are outside the limits of 1 and %d", Py_SIZE(places), MOST_SLOTS);
        return false;
    }
    self->slot_count = (int)Py_SIZE(places);
    if (!(self->places = calloc((size_t)self->slot_count, sizeof *self->places)))
        return PyErr_NoMemory();
    for (int i = 0; i < self->slot_count; i++) {
        PyObject *given = PyTuple_GetItem(places, i);
        int buffer;
        long long offset, bytes;
        if (!is_a(given, &PyTuple_Type) || !PyArg_ParseTuple(given, "iLL:place", &buffer, &offset, &bytes))
            return false;
        if (buffer < 0 || buffer >= self->buffer_count || offset < 0 || bytes < 0) {
            PyErr_Format(PyExc_ValueError, "buffer %d has no %lld bytes at %lld", buffer, bytes, offset);
            return false;
        }
        self->places[i] = (place){buffer, offset, bytes};
    }
    return true;
}

static bool has_room_for(const recording *self, const array_object *written) {
    const uint64_t slot = slot_of((uintptr_t)written->address);
    return slot < (uint64_t)self->slot_count && self->places[slot].buffer >= self->operand_count &&
           self->places[slot].bytes >= written->size * written->type->size;
}

static bool writes_only_results(const recording *self, const call *opened) {
    touch each;
    for (cursor at = {0}; next_touch(opened, &at, &each);) {
        if (each.written && !has_room_for(self, each.array)) {
            PyErr_SetString(PyExc_ValueError, "a recorded call cannot write to any but its own arrays");
            return false;
        }
    }
    return true;
}

/* `given` is the algorithm, and then its fields. */
static bool take_call(const recording *self, PyObject *given, call *opened) {
    PyObject *args[1 + MOST_FIELDS] = {0};
    int algorithm;
    if (!is_a(given, &PyTuple_Type) || !takes("a recorded call", Py_SIZE(given), 1, 1 + MOST_FIELDS))
        return false;
    for (Py_ssize_t i = 0; i < Py_SIZE(given); i++)
        args[i] = PyTuple_GetItem(given, i);
    return to_int(args[0], &algorithm) &&
           call_open(opened, algorithm, self->device, Py_None, args + 1, Py_SIZE(given) - 1) &&
           holds_no_proxy(opened->marks) && writes_only_results(self, opened);
}

static bool take_calls(recording *self, PyObject *calls) {
    self->kept = Py_NewRef(calls);
    if (!(self->calls = calloc((size_t)Py_SIZE(calls) + 1, sizeof *self->calls)))
        return PyErr_NoMemory();
    for (; self->call_count < Py_SIZE(calls); self->call_count++)
        if (!take_call(self, PyTuple_GetItem(calls, self->call_count), &self->calls[self->call_count].opened))
            return false;
    return true;
}

static bool plan_calls(recording *self) {
    wf_context *context = context_of(self->device, false);
    for (Py_ssize_t i = 0; context && i < self->call_count; i++) {
        recorded_call *each = &self->calls[i];
        size_t bytes = 0;
        wf_status status;
        WITHOUT_GIL(status, wf_plan_create(context, &each->opened.args, &each->plan));
        if (!succeeded(status) || !succeeded(wf_plan_scratch_bytes(each->plan, &each->opened.args, &bytes)))
            return false;
        /* The CPU takes only what its route needs. What a GPU keeps for a stream is zeroed, which spares a launch. */
        each->takes_scratch = self->device != CPU && bytes > SMALL_SCRATCH_BYTES;
        if (each->takes_scratch && bytes > self->scratch_bytes)
            self->scratch_bytes = bytes;
    }
    return context;
}

static wfi_digest digest_with_call(wfi_digest digest, const call *opened) {
    digest = wfi_mix(digest, (wfi_digest){.low = opened->args.algorithm});
    for (const wfi_parameter *each = wfi_algorithm_of(opened->args.algorithm)->parameters; each->name; each++) {
        const field *given = field_of(&opened->args, each);
        if (wfi_takes_description(each->role))
            digest = digest_with_state(digest, given->pointer);
        else if (each->role == WFI_BIT_RANGE)
            digest = wfi_hash(digest, &opened->bits, given->pointer ? sizeof opened->bits : 0);
        else
            digest = wfi_hash(digest, &given->number, sizeof given->number);
    }
    return digest;
}

static void make_key(recording *self) {
    const int64_t numbers[] = {self->device, self->operand_count, self->buffer_count, (int64_t)self->scratch_bytes};
    wfi_digest digest = wfi_hash((wfi_digest){0}, numbers, sizeof numbers);
    digest = wfi_hash(digest, self->places, (size_t)self->slot_count * sizeof *self->places);
    for (Py_ssize_t i = 0; i < self->call_count; i++)
        digest = digest_with_call(digest, &self->calls[i].opened);
    snprintf(self->key, sizeof self->key, "%016" PRIx64 "%016" PRIx64, digest.high, digest.low);
}

static void discard(recording *self) {
    PyThreadState *saved = leave_python();
    for (Py_ssize_t i = 0; i < self->call_count; i++)
        wf_plan_free(self->calls[i].plan);
    return_to_python(saved);
    Py_XDECREF(self->kept);
    free(self->calls);
    free(self->places);
    free(self);
}

/* Gives an earlier one that does the same, if there is one. */
static const recording *keep(recording *made) {
    make_key(made);
    const recording *same = find_recording(made->key, KEY_LENGTH);
    if (same) {
        discard(made);
        return same;
    }
    made->older = atomic_load_explicit(bucket_of(made->key), memory_order_relaxed);
    atomic_store_explicit(bucket_of(made->key), made, memory_order_release);
    return made;
}

static PyObject *record_calls(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *device, *vocabulary, *places, *calls;
    int operands, buffers;
    if (!PyArg_ParseTuple(args, "OOiiO!O!:record_calls", &device, &vocabulary, &operands, &buffers, &PyTuple_Type,
                          &places, &PyTuple_Type, &calls))
        return NULL;
    recording *made = calloc(1, sizeof *made);
    if (!made)
        return PyErr_NoMemory();
    made->operand_count = operands;
    made->buffer_count = buffers;
    if (!to_device(device, &made->device) || !settle_device(&made->device) ||
        !to_vocabulary(vocabulary, &made->vocabulary) || !take_places(made, places) || !take_calls(made, calls) ||
        !plan_calls(made)) {
        discard(made);
        return NULL;
    }
    const recording *kept = keep(made);
    return Py_BuildValue("sk", kept->key, kept->scratch_bytes);
}

static PyObject *made_up_address(PyObject *Py_UNUSED(module), PyObject *number) {
    int slot;
    return to_int(number, &slot) ? PyLong_FromUnsignedLongLong(FIRST_MADE_UP_ADDRESS + ((uint64_t)slot << SLOT_BITS))
                                 : NULL;
}

PyMethodDef recording_functions[] = {
    {"record_calls", record_calls, METH_VARARGS, NULL},
    {"made_up_address", made_up_address, METH_O, NULL},
    {0},
};
