/* The class Plan. */
#include "call.h"

typedef struct plan_object {
    PyObject ob_base;
    wf_plan *plan;
    wf_context *context;
    int algorithm, device;
    library lender;
} plan_object;

static PyObject *plan_new(PyTypeObject *class, PyObject *tuple, PyObject *keywords) {
    const Py_ssize_t count = Py_SIZE(tuple);
    if (keywords && PyDict_Size(keywords))
        return PyErr_Format(PyExc_TypeError, "Plan() takes no keyword arguments");
    if (!takes("Plan", count, 2, 2 + MOST_FIELDS))
        return NULL;
    PyObject *args[2 + MOST_FIELDS] = {0};
    for (Py_ssize_t i = 0; i < count; i++)
        args[i] = PyTuple_GetItem(tuple, i);
    int algorithm, device;
    call opened;
    wf_context *context;
    plan_object *made;
    if (!to_int(args[0], &algorithm) || !to_device(args[1], &device) ||
        !call_open(&opened, algorithm, device, Py_None, args + 2, count - 2) ||
        !(context = context_of(opened.device, opened.lender != OTHER)) ||
        !(made = (plan_object *)PyType_GenericAlloc(class, 0)))
        return NULL;
    made->context = context;
    made->algorithm = algorithm;
    made->device = opened.device;
    made->lender = opened.lender;
    wf_status status;
    WITHOUT_GIL(status, wf_plan_create(context, &opened.args, &made->plan));
    if (!succeeded(status))
        Py_CLEAR(made);
    return (PyObject *)made;
}

/* Opens the call, and gives the scratch that it needs. */
static PyObject *open_planned(plan_object *self, call *opened, PyObject *scratch, PyObject *const *arguments,
                              Py_ssize_t count) {
    size_t bytes;
    if (!call_open(opened, self->algorithm, self->device, scratch, arguments, count) ||
        !succeeded(wf_plan_scratch_bytes(self->plan, &opened->args, &bytes)))
        return NULL;
    opened->context = self->context;
    if (opened->lender == OTHER)
        opened->lender = self->lender;
    return PyLong_FromSize_t(bytes);
}

static PyObject *scratch_bytes(plan_object *self, PyObject *const *args, Py_ssize_t count) {
    call opened;
    return open_planned(self, &opened, Py_None, args, count);
}

static PyObject *run(plan_object *self, PyObject *const *args, Py_ssize_t count) {
    call opened;
    if (!takes("run", count, 2, 2 + MOST_FIELDS))
        return NULL;
    PyObject *bytes = open_planned(self, &opened, args[1], args + 2, count - 2);
    if (bytes && !call_run(&opened, args[0], self->plan))
        Py_CLEAR(bytes);
    return bytes;
}

static void dealloc(plan_object *self) {
    PyThreadState *saved = PyEval_SaveThread();
    wf_plan_free(self->plan);
    PyEval_RestoreThread(saved);
    free_instance(self);
}

static PyMethodDef methods[] = {
    {"scratch_bytes", METHOD(scratch_bytes), METH_FASTCALL, NULL},
    {"run", METHOD(run), METH_FASTCALL, NULL},
    {0},
};

PyType_Spec plan_spec = {
    "warpfold._native.Plan", sizeof(plan_object), 0, SEALED,
    (PyType_Slot[]){{Py_tp_new, plan_new}, {Py_tp_dealloc, dealloc}, {Py_tp_methods, methods}, {0}}};
