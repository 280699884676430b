/* The waits that report faults in the data. */
#include "native.h"

#include <calls/faults.h>

static PyObject *wait_for(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    void *stream = NULL;
    wf_context *context;
    if (!takes("wait", count, 2, 2) || (args[1] != Py_None && !to_pointer(args[1], &stream)) ||
        !(context = context_named(args[0])))
        return NULL;
    wf_status status;
    WITHOUT_GIL(status, args[1] == Py_None ? wf_wait_all(context) : wf_wait(context, stream));
    const bool waited = succeeded(status);
    if (waited)
        release_past_holds();
    return waited ? Py_NewRef(Py_None) : NULL;
}

static PyObject *poll_faults(PyObject *Py_UNUSED(module), PyObject *device) {
    wf_context *context = context_named(device);
    return context && succeeded(wfi_poll_faults(context)) ? Py_NewRef(Py_None) : NULL;
}

PyMethodDef fault_functions[] = {
    {"wait", METHOD(wait_for), METH_FASTCALL, NULL},
    {"poll_faults", poll_faults, METH_O, NULL},
    {0},
};
