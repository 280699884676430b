/* Hands a call of one of the extension's functions to the tracer, if an argument only stands for a value. */
#include "native.h"

PyObject *traced_class;
static PyObject *recorder;

bool holds_traced(PyObject *members) {
    const bool is_tuple = PyTuple_CheckExact(members);
    for (Py_ssize_t i = 0; i < Py_SIZE(members); i++) {
        PyObject *member = is_tuple ? PyTuple_GetItem(members, i) : PyList_GetItem(members, i);
        if (is_or_holds_traced(member))
            return true;
    }
    return false;
}

PyObject *tuple_of(PyObject *const *members, Py_ssize_t count) {
    PyObject *tuple = PyTuple_New(count);
    for (Py_ssize_t i = 0; tuple && i < count; i++)
        PyTuple_SetItem(tuple, i, Py_NewRef(members[i]));
    return tuple;
}

PyObject *record(PyObject *receiver, const char *name, PyObject *const *args, Py_ssize_t count) {
    PyObject *operands = tuple_of(args, count);
    PyObject *result =
        operands ? PyObject_CallFunction(recorder, "ONO", receiver, PyUnicode_InternFromString(name), operands) : NULL;
    Py_XDECREF(operands);
    return result;
}

static PyObject *set_tracer(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    if (!takes("set_tracer", count, 2, 2))
        return NULL;
    traced_class = Py_NewRef(args[0]);
    recorder = Py_NewRef(args[1]);
    return Py_NewRef(Py_None);
}

static PyObject *make_tuple(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    return tuple_of(args, count);
}

PyMethodDef tracing_functions[] = {
    {"set_tracer", METHOD(set_tracer), METH_FASTCALL, NULL},
    {"tuple_of", METHOD(make_tuple), METH_FASTCALL, NULL},
    {0},
};
