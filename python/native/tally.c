/* Tallies: counts that a call writes and the host then waits for. On a GPU each is a word of pinned host memory, which
 * kernels write directly, so that reading it takes a wait and no copy.
 *
 * A tally belongs to no stream, so calls neither order it nor hold it. Instead it learns which stream writes to it, and
 * its word is reused only after a wait for that stream. The lists need the GIL, and their memory is never freed. */
#include "libraries.h"

#include <pthread.h>

enum { TALLIES_PER_BLOCK = 64 };

struct tally {
    int64_t *word;
    int device;
    void *stream;
    pthread_t writer; /* one handle stands for a stream of each thread's own */
    bool may_be_written;
    struct tally *next;
};

static tally *idle;
static tally *abandoned; /* dropped while they may be written, as by an exception */

static void push(tally **list, tally *each) {
    each->next = *list;
    *list = each;
}

static bool add_block(int device) {
    wf_context *context = context_of(device, false);
    tally *block = context ? calloc(TALLIES_PER_BLOCK, sizeof *block) : NULL;
    if (!block) {
        if (context)
            PyErr_NoMemory();
        return false;
    }
    void *words;
    wf_status status;
    WITHOUT_GIL(status, wf_alloc_host(context, TALLIES_PER_BLOCK * sizeof(int64_t), &words));
    if (!succeeded(status)) {
        free(block);
        return false;
    }
    for (int i = 0; i < TALLIES_PER_BLOCK; i++) {
        block[i] = (tally){.word = (int64_t *)words + i, .device = device};
        push(&idle, &block[i]);
    }
    return true;
}

static tally *take_idle(int device) {
    do {
        for (tally **link = &idle; *link; link = &(*link)->next) {
            tally *found = *link;
            if (found->device == device) {
                *link = found->next;
                return found;
            }
        }
    } while (add_block(device));
    return NULL;
}

static void give_back(tally *self) {
    push(self->may_be_written ? &abandoned : &idle, self);
}

static void drop_owner(PyObject *capsule) {
    give_back(PyCapsule_GetPointer(capsule, NULL));
}

void note_tally_writer(tally *self, void *stream) {
    self->stream = stream;
    self->writer = pthread_self();
    self->may_be_written = true;
}

static bool is_written_on(const tally *self, int device, const void *stream) {
    return self->device == device && self->stream == stream && pthread_equal(self->writer, pthread_self());
}

/* Also frees the words that this thread had abandoned on the stream. */
static bool await_stream(tally *self, void *stream) {
    wf_context *context = context_of(self->device, false);
    if (!context)
        return false;
    tally *earlier = abandoned; /* those that come during the wait may be written after it */
    abandoned = NULL;
    wf_status status;
    WITHOUT_GIL(status, wf_wait(context, stream));
    const bool is_past = status == WF_OK || status == WF_ERROR_DATA;
    for (tally *next; earlier; earlier = next) {
        next = earlier->next;
        earlier->may_be_written = !(is_past && is_written_on(earlier, self->device, stream));
        give_back(earlier);
    }
    if (is_past && is_written_on(self, self->device, stream))
        self->may_be_written = false;
    if (!succeeded(status))
        return false;
    if (holds_any())
        release_past_holds();
    return true;
}

static PyObject *new_tally(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    static PyObject *i64;
    int device;
    if (!takes("tally", count, 2, 2) || !to_device(args[0], &device) || !settle_device(&device) ||
        (args[1] != Py_None && !is_a(args[1], array_class)))
        return NULL;
    if (!i64 && !(i64 = package_attribute("warpfold._arrays.item_types", "I64")))
        return NULL;
    array_object *array = blank_array(OTHER, device, i64, 0);
    tally *taken = array ? take_idle(device) : NULL;
    if (taken && !(array->owner = PyCapsule_New(taken, NULL, drop_owner)))
        give_back(taken);
    if (!taken || !array->owner) {
        Py_XDECREF((PyObject *)array);
        return NULL;
    }
    *taken->word = 0;
    taken->stream = args[1] == Py_None ? NULL : ((array_object *)args[1])->stream;
    array->tally = taken;
    array->address = (char *)taken->word;
    array->size = 1;
    return (PyObject *)array;
}

static PyObject *read_tally(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    if (!takes("read_tally", count, 2, 2) || !is_a(args[0], array_class))
        return NULL;
    tally *self = ((array_object *)args[0])->tally;
    if (!self)
        return PyErr_Format(PyExc_TypeError, "the array is not a tally");
    void *stream = self->stream;
    if (args[1] != Py_None && !to_pointer(args[1], &stream))
        return NULL;
    if (self->device != CPU) {
        stream = canonical_stream(stream);
        if (self->may_be_written && self->stream != stream && !await_stream(self, self->stream))
            return NULL;
        if (!await_stream(self, stream))
            return NULL;
    }
    return PyLong_FromLong(*self->word);
}

PyMethodDef tally_functions[] = {
    {"tally", METHOD(new_tally), METH_FASTCALL, NULL},
    {"read_tally", METHOD(read_tally), METH_FASTCALL, NULL},
    {0},
};
