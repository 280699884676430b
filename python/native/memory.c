/* The class Memory. */
#include "native.h"

#include <structmember.h>

typedef struct memory_object {
    PyObject ob_base;
    wf_context *context;
    void *address;
    size_t size;
} memory_object;

wf_status copy_now(wf_context *context, void *to, const void *from, size_t bytes, void *stream) {
    const wf_status status = wf_copy(context, to, from, bytes, stream);
    return status == WF_OK ? wf_wait(context, stream) : status;
}

static bool allocate_zeroed(memory_object *memory) {
    void *zeros = PyMem_Calloc(memory->size, 1);
    if (!zeros) {
        PyErr_NoMemory();
        return false;
    }
    wf_status status;
    WITHOUT_GIL(status, wf_alloc(memory->context, memory->size, &memory->address));
    if (status == WF_OK)
        WITHOUT_GIL(status, copy_now(memory->context, memory->address, zeros, memory->size, NULL));
    PyMem_Free(zeros);
    return succeeded(status);
}

static PyObject *memory_new(PyTypeObject *class, PyObject *args, PyObject *keywords) {
    PyObject *device;
    Py_ssize_t size;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "On:Memory", (char *[]){"", "", NULL}, &device, &size))
        return NULL;
    if (size < 0)
        return PyErr_Format(PyExc_ValueError, "the size is negative (%zd)", size);
    memory_object *made = (memory_object *)PyType_GenericAlloc(class, 0);
    if (!made)
        return NULL;
    made->size = (size_t)size;
    if (!(made->context = context_named(device)) || !allocate_zeroed(made))
        Py_CLEAR(made);
    return (PyObject *)made;
}

static PyObject *read_bytes(memory_object *self, PyObject *Py_UNUSED(nothing)) {
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)self->size);
    if (!bytes)
        return NULL;
    char *to = PyBytes_AsString(bytes);
    wf_status status;
    WITHOUT_GIL(status, copy_now(self->context, to, self->address, self->size, NULL));
    if (!succeeded(status))
        Py_CLEAR(bytes);
    return bytes;
}

static void dealloc(memory_object *self) {
    PyThreadState *saved = leave_python();
    wf_free(self->context, self->address);
    return_to_python(saved);
    free_instance(self);
}

static PyMethodDef methods[] = {{"read", METHOD(read_bytes), METH_NOARGS, NULL}, {0}};
static PyMemberDef members[] = {{"address", T_ULONG, offsetof(memory_object, address), READONLY, NULL}, {0}};

PyType_Spec memory_spec = {
    "warpfold._native.Memory", sizeof(memory_object), 0, SEALED,
    (PyType_Slot[]){
        {Py_tp_new, memory_new}, {Py_tp_dealloc, dealloc}, {Py_tp_methods, methods}, {Py_tp_members, members}, {0}}};
