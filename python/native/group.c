/* The class Group: one rank of the distributed algorithms, over a transport that is written in Python. */
#include "call.h"

#include <structmember.h>

typedef struct group_object {
    PyObject ob_base;
    PyObject *transport;
    wfi_group group;
} group_object;

/* ---- The transport. It is called without the GIL, and an exception that it raises stays set. ---- */

static PyGILState_STATE enter_python(void) {
    count_busy(-1);
    const PyGILState_STATE state = PyGILState_Ensure();
    PyErr_Clear(); /* that of `borrow_scratch`, which every rank is about to hear of */
    return state;
}

static wf_status leave_with(PyGILState_STATE state, PyObject *result) {
    const wf_status status = result ? WF_OK : WF_ERROR_SYSTEM;
    Py_XDECREF(result);
    count_busy(1);
    PyGILState_Release(state);
    return status;
}

/* Making one reads no memory, so that may be a GPU's. */
static PyObject *view(void *data, Py_ssize_t bytes) {
    static char nothing;
    return PyMemoryView_FromMemory(bytes ? data : &nothing, bytes, PyBUF_WRITE);
}

static wf_status gather(void *user, void *records, int bytes) {
    const group_object *self = user;
    const PyGILState_STATE state = enter_python();
    const Py_ssize_t all = (Py_ssize_t)bytes * self->group.transport.size;
    return leave_with(state, PyObject_CallMethod(self->transport, "gather", "N", view(records, all)));
}

static wf_status sum(void *user, wfi_sum_kind kind, void *words, int count) {
    static const char *const methods[] = {
        [WFI_SUM_INTEGERS] = "sum_integers", [WFI_SUM_REALS] = "sum_reals", [WFI_SUM_LOWER_RANKS] = "sum_lower_ranks"};
    const group_object *self = user;
    const PyGILState_STATE state = enter_python();
    const Py_ssize_t bytes = count * (Py_ssize_t)sizeof(int64_t);
    return leave_with(state, PyObject_CallMethod(self->transport, methods[kind], "N", view(words, bytes)));
}

static wf_status send_receive(void *user, wfi_message sent, wfi_message received) {
    const group_object *self = user;
    const PyGILState_STATE state = enter_python();
    return leave_with(state, PyObject_CallMethod(self->transport, "send_receive", "NiNi", view(sent.data, sent.bytes),
                                                 sent.peer, view(received.data, received.bytes), received.peer));
}

/* ---- Calls ---- */

/* Tells the caller that the other ranks have the exception too, so that it must not wait for them to hear of it. */
static void mark_as_shared(group_object *self) {
    PyObject *class, *error, *traceback;
    PyErr_Fetch(&class, &error, &traceback);
    PyErr_NormalizeException(&class, &error, &traceback);
    (void)PyObject_SetAttrString(error, "_failed_on", (PyObject *)self);
    PyErr_Restore(class, error, traceback);
}

static PyObject *run(group_object *self, PyObject *const *args, Py_ssize_t count) {
    if (!takes("run", count, 2, PY_SSIZE_T_MAX))
        return NULL;
    across_ranks ranks = {.group = &self->group,
                          .options = {.generates_source = true,
                                      .fingerprint = PyLong_AsUnsignedLongLongMask(args[0]),
                                      .scans_backwards = args[1] == Py_True}};
    PyObject *result = PyErr_Occurred() ? NULL : run_algorithm(&ranks, args + 2, count - 2);
    if (ranks.failed_together)
        mark_as_shared(self);
    return result;
}

static PyObject *meet(group_object *self, PyObject *args, PyObject *keywords) {
    const wf_status own = restore_failure(args, keywords);
    if (PyErr_Occurred())
        return NULL;
    PyThreadState *saved = leave_python();
    const wf_status status = wfi_group_meet(&self->group, own);
    return_to_python(saved);
    return succeeded(status) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *knows_its_cuda_support(PyObject *Py_UNUSED(class), PyObject *version) {
    const char *text = PyBytes_AsString(version);
    return text ? PyBool_FromLong(wfi_knows_its_cuda_support(text)) : NULL;
}

/* ---- The class ---- */

static PyObject *group_new(PyTypeObject *class, PyObject *args, PyObject *keywords) {
    PyObject *given;
    wfi_transport transport = {.gather = gather, .sum = sum, .send_receive = send_receive};
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "Oii:Group", (char *[]){"", "", "", NULL}, &given, &transport.rank,
                                     &transport.size))
        return NULL;
    group_object *made = (group_object *)PyType_GenericAlloc(class, 0);
    if (!made)
        return NULL;
    made->transport = Py_NewRef(given);
    transport.user = made;
    PyThreadState *saved = leave_python();
    const wf_status status = wfi_agree(&transport, wfi_group_open(&made->group, transport));
    return_to_python(saved);
    if (!succeeded(status))
        Py_CLEAR(made);
    return (PyObject *)made;
}

static void dealloc(group_object *self) {
    PyThreadState *saved = leave_python();
    wfi_group_close(&self->group);
    return_to_python(saved);
    Py_DECREF(self->transport);
    free_instance(self);
}

static PyMethodDef methods[] = {{"run", METHOD(run), METH_FASTCALL, NULL},
                                {"meet", METHOD(meet), METH_VARARGS | METH_KEYWORDS, NULL},
                                {"knows_its_cuda_support", knows_its_cuda_support, METH_O | METH_STATIC, NULL},
                                {0}};
static PyMemberDef members[] = {
    {"cuda_aware", T_BOOL, offsetof(group_object, group.transport.takes_device_memory), 0, NULL}, {0}};

PyType_Spec group_spec = {
    "warpfold._native.Group", sizeof(group_object), 0, SEALED,
    (PyType_Slot[]){
        {Py_tp_new, group_new}, {Py_tp_dealloc, dealloc}, {Py_tp_methods, methods}, {Py_tp_members, members}, {0}}};
