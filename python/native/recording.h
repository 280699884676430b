/* Calls of algorithms that were described at made-up addresses, and that run later on real ones, without Python. */
#pragma once
#include "call.h"
#include "rebase.h"

enum { KEY_LENGTH = 32 };

/* Where the array of a slot lies, among the operands and then the results. */
typedef struct place {
    int64_t buffer, offset, bytes;
} place;

typedef struct recorded_call {
    call opened;
    wf_plan *plan;
    bool takes_scratch; /* that of the recording, in place of the library's own */
} recorded_call;

/* Nothing tells when the last executable that names one has finished, so a recording lasts as long as the process. */
typedef struct recording {
    char key[KEY_LENGTH + 1]; /* a digest of all that it does, the same in every process */
    int device, vocabulary;
    int operand_count, buffer_count;
    int slot_count; /* the last is the scratch */
    place *places;
    size_t scratch_bytes;
    Py_ssize_t call_count;
    recorded_call *calls;
    PyObject *kept; /* what the calls' descriptions belong to */
    const struct recording *older;
} recording;

/* These two need no GIL. */
const recording *find_recording(const char *key, size_t length);
wf_status run_recording(const recording *self, int device, void *stream, char *const *address_of_slot);
