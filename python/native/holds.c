/* Arrays that queued work still uses, and whose own library does not know that. Each is held until the work is past, so
 * that its memory is not given to another array, and so that later calls on other streams can follow the work.
 *
 * Everything here needs the GIL. Releasing an array runs arbitrary code, so a hold first leaves its list. */
#include "call.h"

#include <cuda/context.h>
#include <cuda/marks.h>

/* For each stream. Past either limit, a call waits for the calls before it. */
enum { MOST_HOLDS = 2048, MOST_DROPPED_BYTES = 512 << 20 };
enum { MOST_BUSY_STREAMS = 16 };

struct queued {
    wf_context *context;
    wfi_mark *mark;
    void *stream;
    int device, references;
};

typedef struct hold {
    array_object *array;
    wfi_span bytes;
    bool written;
    queued *work;
    struct hold *next;
} hold;

static hold *on_streams, *in_graphs; /* oldest first */
static bool is_watched;

static void drop_work(queued *work) {
    if (--work->references)
        return;
    wfi_mark_free(work->context, work->mark);
    free(work);
}

static void move(hold **link, hold **to) {
    hold *moved = *link;
    *link = moved->next;
    moved->next = *to;
    *to = moved;
}

/* A producer may free memory, which must not break a capture on another thread. */
static void release(hold *first) {
    if (!first)
        return;
    const int mode = wfi_cuda_relax();
    for (hold *next; first; first = next) {
        next = first->next;
        drop_work(first->work);
        Py_DECREF((PyObject *)first->array);
        free(first);
    }
    wfi_cuda_restore(mode);
}

/* One handle stands for a stream of each thread's own. */
static bool is_on(const queued *work, int device, const void *stream) {
    return work->device == device && work->stream == stream && (uintptr_t)stream != WFI_CU_STREAM_PER_THREAD;
}

/* A stream is asked no further than its first work that is not past. */
static void collect_past(hold **link, hold **past) {
    const queued *busy[MOST_BUSY_STREAMS], *done = NULL;
    int busy_count = 0;
    while (*link) {
        const queued *work = (*link)->work;
        bool is_busy = false;
        for (int i = 0; i < busy_count && !is_busy; i++)
            is_busy = is_on(busy[i], work->device, work->stream);
        if (!is_busy && (work == done || wfi_mark_is_past(work->context, work->mark))) {
            done = work;
            move(link, past);
            continue;
        }
        if (!is_busy && busy_count < MOST_BUSY_STREAMS && !wfi_mark_is_graph(work->mark))
            busy[busy_count++] = work;
        link = &(*link)->next;
    }
}

void release_past_holds(void) {
    hold *past = NULL;
    collect_past(&on_streams, &past);
    collect_past(&in_graphs, &past);
    release(past);
}

static wf_status await_and_release(queued *work) {
    wf_status status;
    work->references++;
    WITHOUT_GIL(status, wfi_mark_await(work->context, work->mark));
    drop_work(work);
    release_past_holds();
    return status;
}

bool holds_any(void) {
    return on_streams != NULL;
}

/* Of the calls on one stream, the latest stands for all. An array without a stream is its user's to order. */
wf_status follow_holds(int device, void *stream, const array_object *array, bool written) {
    const wfi_span bytes = span_of(array);
    const queued *latest = NULL;
    for (const hold *each = on_streams; each; each = each->next) {
        const queued *work = each->work;
        const bool conflicts = (written || each->written) && wfi_spans_meet(bytes, each->bytes);
        if (!conflicts || !each->array->has_stream)
            continue;
        if (work->device != device || is_on(work, device, stream))
            continue;
        if (latest && latest != work && !is_on(latest, device, work->stream))
            WFI_TRY(wfi_mark_precede(latest->context, latest->mark, stream));
        latest = work;
    }
    return latest ? wfi_mark_precede(latest->context, latest->mark, stream) : WF_OK;
}

wf_status begin_holding(const call *self, queued **work) {
    queued made = {self->context, .stream = self->args.stream, .device = self->device, .references = 1};
    WFI_TRY(wfi_mark_stream(made.context, made.stream, &made.mark));
    if (!(*work = malloc(sizeof made))) {
        wfi_mark_free(made.context, made.mark);
        return wfi_out_of_memory();
    }
    **work = made;
    return WF_OK;
}

static bool is_same_use(const hold *held, const array_object *array, wfi_span bytes, bool written) {
    const bool same_bytes = held->bytes.low == bytes.low && held->bytes.high == bytes.high;
    return held->array->owner == array->owner && same_bytes && held->written == written;
}

/* An earlier hold of the same array on the same stream moves up to this work. */
wf_status hold_array(queued *work, array_object *array, bool written) {
    const bool is_graph = wfi_mark_is_graph(work->mark);
    const wfi_span bytes = span_of(array);
    hold **link = is_graph ? &in_graphs : &on_streams, *own = NULL;
    while (*link) {
        const hold *each = *link;
        if (!is_graph && !own && is_same_use(each, array, bytes, written) &&
            is_on(each->work, work->device, work->stream))
            move(link, &own);
        else
            link = &(*link)->next;
    }
    if (!own && !(own = calloc(1, sizeof *own)))
        return wfi_out_of_memory();
    work->references++;
    if (own->work)
        drop_work(own->work);
    *own = (hold){own->array ? own->array : (array_object *)Py_NewRef((PyObject *)array), bytes, written, work, NULL};
    *link = own;
    return WF_OK;
}

/* The oldest work on the stream of `newest`, if that stream holds too much. Memory that the user still has is free. */
static queued *excess(const queued *newest) {
    queued *oldest = NULL;
    size_t count = 0, dropped_bytes = 0;
    for (const hold *each = on_streams; each; each = each->next) {
        if (each->work == newest || each->work->device != newest->device || each->work->stream != newest->stream)
            continue;
        oldest = oldest ? oldest : each->work;
        count++;
        if (Py_REFCNT((PyObject *)each->array) == 1 && Py_REFCNT(each->array->owner) == 1)
            dropped_bytes += (size_t)(each->bytes.high - each->bytes.low);
    }
    return count > MOST_HOLDS || dropped_bytes > MOST_DROPPED_BYTES ? oldest : NULL;
}

/* Without the thread, later calls still release what is past. */
static void watch(void) {
    is_watched = true;
    PyObject *function = package_attribute("warpfold._runtime.holds", "watch");
    PyObject *result = function ? PyObject_CallNoArgs(function) : NULL;
    if (!result) {
        is_watched = false;
        PyErr_Clear();
    }
    Py_XDECREF(result);
    Py_XDECREF(function);
}

/* Work that was queued just now is seldom past, so its own event is not asked about. */
wf_status end_holding(queued *work) {
    if (on_streams && on_streams->work != work)
        release_past_holds();
    wf_status status = WF_OK;
    for (queued *oldest; status == WF_OK && !wfi_mark_is_graph(work->mark) && (oldest = excess(work));)
        status = await_and_release(oldest);
    drop_work(work);
    if (!is_watched)
        watch();
    return status;
}

static PyObject *keep_watching(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    release_past_holds();
    is_watched = on_streams || in_graphs;
    return PyBool_FromLong(is_watched);
}

static PyObject *await_holds(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    const bool held = holds_any();
    while (on_streams)
        if (!succeeded(await_and_release(on_streams->work)))
            return NULL;
    return PyBool_FromLong(held);
}

PyMethodDef hold_functions[] = {
    {"keep_watching", keep_watching, METH_NOARGS, NULL},
    {"await_holds", await_holds, METH_NOARGS, NULL},
    {0},
};
