/* The class Plan, and saved plans. */
#include "call.h"

enum { MOST_ARCHITECTURES = 64 };

typedef struct plan_object {
    PyObject ob_base;
    wf_plan *plan;
    wf_context *context;
    int algorithm, device;
    library lender;
    bool transient;
} plan_object;

/* Without its wf_plan, which is to be made for the call. */
static plan_object *plan_begin(PyTypeObject *class, const call *opened) {
    wf_context *context = context_of(opened->device, opened->lender != OTHER);
    plan_object *made = context ? (plan_object *)PyType_GenericAlloc(class, 0) : NULL;
    if (made) {
        made->context = context;
        made->algorithm = (int)opened->args.algorithm;
        made->device = opened->device;
        made->lender = opened->lender;
        made->transient = opened->marks & TRANSIENT;
    }
    return made;
}

static PyObject *plan_finish(plan_object *made, wf_status status) {
    if (!succeeded(status))
        Py_CLEAR(made);
    return (PyObject *)made;
}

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
    plan_object *made;
    if (!to_int(args[0], &algorithm) || !to_device(args[1], &device) ||
        !call_open(&opened, algorithm, device, Py_None, args + 2, count - 2) || !(made = plan_begin(class, &opened)))
        return NULL;
    wf_status status;
    WITHOUT_GIL(status, wf_plan_create(made->context, &opened.args, &made->plan));
    return plan_finish(made, status);
}

static PyObject *load(PyTypeObject *class, PyObject *const *args, Py_ssize_t count) {
    int algorithm;
    call opened;
    plan_object *made;
    if (!takes("load", count, 2, 2 + MOST_FIELDS) || !to_int(args[0], &algorithm) || !is_a(args[1], &PyBytes_Type) ||
        !call_open(&opened, algorithm, NO_DEVICE, Py_None, args + 2, count - 2) || !holds_no_proxy(opened.marks) ||
        !(made = plan_begin(class, &opened)))
        return NULL;
    const char *saved = PyBytes_AsString(args[1]);
    const size_t bytes = (size_t)PyBytes_Size(args[1]);
    wf_status status;
    WITHOUT_GIL(status, wf_plan_load(made->context, saved, bytes, &made->plan));
    return plan_finish(made, status);
}

/* NULL gives no bytes. */
static PyObject *saved_bytes(const wf_plan *plan) {
    size_t bytes = 0;
    wf_status status = WF_OK;
    if (plan)
        WITHOUT_GIL(status, wf_plan_save(plan, NULL, 0, &bytes));
    PyObject *saved = succeeded(status) ? PyBytes_FromStringAndSize(NULL, (Py_ssize_t)bytes) : NULL;
    if (!saved || !plan)
        return saved;
    char *to = PyBytes_AsString(saved);
    WITHOUT_GIL(status, wf_plan_save(plan, to, bytes, &bytes));
    if (!succeeded(status))
        Py_CLEAR(saved);
    return saved;
}

static PyObject *save(plan_object *self, PyObject *Py_UNUSED(nothing)) {
    return saved_bytes(self->transient ? NULL : self->plan);
}

static bool to_architectures(PyObject *tuple, int *to) {
    if (!is_a(tuple, &PyTuple_Type))
        return false;
    if (Py_SIZE(tuple) > MOST_ARCHITECTURES) {
        PyErr_Format(PyExc_ValueError, "%zd architectures are too many", Py_SIZE(tuple));
        return false;
    }
    for (Py_ssize_t i = 0; i < Py_SIZE(tuple); i++)
        if (!to_int(PyTuple_GetItem(tuple, i), &to[i]))
            return false;
    return true;
}

static PyObject *compile_plan(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    int algorithm, architectures[MOST_ARCHITECTURES];
    call gathered;
    if (!takes("compile_plan", count, 2, 2 + MOST_FIELDS) || !to_int(args[0], &algorithm) ||
        !to_architectures(args[1], architectures) || !call_gather(&gathered, algorithm, args + 2, count - 2))
        return NULL;
    const int architecture_count = (int)Py_SIZE(args[1]);
    wf_plan *plan = NULL;
    wf_status status = WF_OK;
    if (!(gathered.marks & TRANSIENT))
        WITHOUT_GIL(status, wf_plan_compile(&gathered.args, architectures, architecture_count, &plan));
    PyObject *saved = succeeded(status) ? saved_bytes(plan) : NULL;
    wf_plan_free(plan);
    return saved;
}

static PyObject *verify_plan(PyObject *Py_UNUSED(module), PyObject *saved) {
    return is_a(saved, &PyBytes_Type) && succeeded(wf_plan_verify(PyBytes_AsString(saved), (size_t)PyBytes_Size(saved)))
               ? Py_NewRef(Py_None)
               : NULL;
}

static PyObject *fits(plan_object *self, PyObject *const *args, Py_ssize_t count) {
    call gathered;
    if (!call_gather(&gathered, self->algorithm, args, count) || !settle_device(&gathered.device))
        return NULL;
    return PyBool_FromLong(gathered.device == self->device && !wfi_needs_another_plan(self->plan, &gathered.args));
}

static bool open_planned(plan_object *self, call *opened, PyObject *scratch, PyObject *const *arguments,
                         Py_ssize_t count) {
    if (!call_open(opened, self->algorithm, self->device, scratch, arguments, count) || !holds_no_proxy(opened->marks))
        return false;
    opened->context = self->context;
    if (opened->lender == OTHER)
        opened->lender = self->lender;
    return true;
}

/* Never 0, which some allocators would answer with None. */
static PyObject *scratch_bytes(plan_object *self, PyObject *const *args, Py_ssize_t count) {
    call opened;
    size_t bytes;
    if (!open_planned(self, &opened, Py_None, args, count) ||
        !succeeded(wf_plan_scratch_bytes(self->plan, &opened.args, &bytes)))
        return NULL;
    return PyLong_FromSize_t(bytes ? bytes : 1);
}

static PyObject *run(plan_object *self, PyObject *const *args, Py_ssize_t count) {
    call opened;
    if (!takes("run", count, 2, 2 + MOST_FIELDS) || !open_planned(self, &opened, args[1], args + 2, count - 2) ||
        !call_run(&opened, args[0], self->plan))
        return NULL;
    return PyLong_FromSize_t(opened.args.scratch_bytes);
}

static void dealloc(plan_object *self) {
    PyThreadState *saved = leave_python();
    wf_plan_free(self->plan);
    return_to_python(saved);
    free_instance(self);
}

TRACEABLE(fits, "fits")
TRACEABLE(scratch_bytes, "scratch_bytes")

PyMethodDef plan_functions[] = {
    {"compile_plan", METHOD(compile_plan), METH_FASTCALL, NULL},
    {"verify_plan", verify_plan, METH_O, NULL},
    {0},
};

static PyMethodDef methods[] = {
    {"load", METHOD(load), METH_FASTCALL | METH_CLASS, NULL},
    {"save", METHOD(save), METH_NOARGS, NULL},
    {"fits", METHOD(traceable_fits), METH_FASTCALL, NULL},
    {"scratch_bytes", METHOD(traceable_scratch_bytes), METH_FASTCALL, NULL},
    {"run", METHOD(run), METH_FASTCALL, NULL},
    {0},
};

PyType_Spec plan_spec = {
    "warpfold._native.Plan", sizeof(plan_object), 0, SEALED,
    (PyType_Slot[]){{Py_tp_new, plan_new}, {Py_tp_dealloc, dealloc}, {Py_tp_methods, methods}, {0}}};
