/* The usual operands, lowered in one step. Each gives None for anything else, which Python then lowers or explains. */
#include "native.h"

/* Takes over both. */
static PyObject *with_type(PyObject *iter, array_object *array) {
    PyObject *pair = iter == Py_None ? Py_NewRef(Py_None) : iter ? PyTuple_Pack(2, iter, array->type) : NULL;
    Py_XDECREF(iter);
    Py_DECREF((PyObject *)array);
    return pair;
}

static PyObject *leading_items(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t given) {
    int64_t count = 0;
    if (!takes("leading_items", given, 2, 2) || (args[1] != Py_None && !to_int64(args[1], &count)))
        return NULL;
    if (!is_known_array(args[0]))
        return Py_NewRef(Py_None);
    array_object *array = array_of(args[0]);
    if (!array)
        return NULL;
    count = args[1] == Py_None ? array->size : count;
    Py_ssize_t stride;
    const bool plain = count >= 0 && count <= array->size && single_stride(array, false, &stride);
    return with_type(plain ? walk(array, count, stride) : Py_NewRef(Py_None), array);
}

static PyObject *host_constant(PyObject *Py_UNUSED(module), PyObject *value) {
    array_object *array = is_known_array(value) ? array_of(value) : NULL;
    if (!array)
        return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
    if (array->library != NUMPY || !array->size)
        return with_type(Py_NewRef(Py_None), array);
    node_object *made = node_begin(iter_class, NULL, 0);
    return with_type(made ? node_finish(made, wf_constant(made->scope, array->type->type, array->address)) : NULL,
                     array);
}

PyMethodDef shortcut_functions[] = {
    {"leading_items", METHOD(leading_items), METH_FASTCALL, NULL},
    {"host_constant", host_constant, METH_O, NULL},
    {0},
};
