/* One call of an algorithm, shared by `run` and Plan. */
#pragma once
#include "native.h"

#include <calls/plan.h>
#include <cuda/cuda.h>
#include <distributed/distributed.h>

enum { MOST_FIELDS = WFI_MAX_PARAMETERS };

typedef union field {
    const void *pointer;
    const wf_type *type;
    int64_t number;
} field;

/* Makes one call collective. */
typedef struct across_ranks {
    wfi_group *group;
    wfi_group_options options;
    bool failed_together; /* set by the call, if it failed on every rank */
} across_ranks;

/* Laid out as every algorithm's struct is. */
typedef struct any_args {
    WF_ARGS_HEADER;
    field fields[MOST_FIELDS];
} any_args;

typedef struct call {
    any_args args;
    wf_bit_range bits;
    node_object *nodes[MOST_FIELDS];
    int node_count;
    unsigned outputs; /* a bit for each of the nodes that is written to */
    int device;
    unsigned marks;
    library lender;        /* of large scratch: CUPY, TORCH or OTHER for none */
    array_object *scratch; /* the caller's */
    PyObject *borrowed;    /* NULL, or a list of the lender's Arrays */
    bool readonly_output;
    bool names_stream;        /* other than the default one */
    bool needs_follow_up;     /* by `order_after` */
    wfi_stream_traits traits; /* of a named stream, if an array has another */
    wf_context *context;
    across_ranks *ranks; /* NULL for a local call */
} call;

/* Leaves the device as the arguments give it, which may be none. */
bool call_gather(call *self, int algorithm, PyObject *const *arguments, Py_ssize_t count);
/* Gathers the arguments and settles the device. `scratch` may be None. */
bool call_open(call *self, int algorithm, int device, PyObject *scratch, PyObject *const *arguments, Py_ssize_t count);
/* Runs on `self->context`, through `plan` unless that is NULL. */
bool call_run(call *self, PyObject *stream, const wf_plan *plan);
/* All of a call, from the arguments of the module's `run`. `ranks` may be NULL. */
PyObject *run_algorithm(across_ranks *ranks, PyObject *const *args, Py_ssize_t count);

/* One use of an array by a call. */
typedef struct touch {
    array_object *array;
    bool written, captured;
} touch;

typedef struct cursor {
    int node, item;
} cursor;

/* Steps, from a zeroed cursor, through the arrays of the arguments and then the scratch. */
bool next_touch(const call *self, cursor *at, touch *found);

/* sharing.c */
/* Refuses a captured array that overlaps an output, or that is written and overlaps an input. */
bool check_captures(const call *self);

/* torch.c */
/* Refuses a call that is being traced, and gives each tensor that it writes a new version. */
bool announce_to_pytorch(const call *self);

/* streams.c. Those that give a status are for a GPU, and leave the error to the caller. */
bool choose_stream(call *self, PyObject *given);
/* Makes the call's stream wait for the held work that conflicts with it. */
wf_status follow_earlier_calls(const call *self);
/* Makes it wait for one array's stream, or for those of all. Neither needs the GIL. */
wf_status precede_call(const call *self, const array_object *array);
wf_status order_before(call *self);
/* Keeps the arrays' memory safe until the queued work has finished. */
wf_status order_after(const call *self);

/* holds.c. The work is all that the call's stream has so far. Ending may wait, if the stream holds too much. */
typedef struct queued queued;
wf_status begin_holding(const call *self, queued **work);
wf_status hold_array(queued *work, array_object *array, bool written);
wf_status end_holding(queued *work);
