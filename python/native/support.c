/* Checking and converting arguments. */
#include "native.h"

PyObject *package_attribute(const char *module, const char *name) {
    PyObject *imported = PyImport_ImportModule(module);
    PyObject *found = imported ? PyObject_GetAttrString(imported, name) : NULL;
    Py_XDECREF(imported);
    return found;
}

bool takes(const char *function, Py_ssize_t given, Py_ssize_t least, Py_ssize_t most) {
    if (given >= least && given <= most)
        return true;
    PyErr_Format(PyExc_TypeError, "%s() takes at %s %zd arguments (%zd given)", function,
                 given < least ? "least" : "most", given < least ? least : most, given);
    return false;
}

bool is_subclass_instance(PyObject *value, PyTypeObject *class) {
    if (PyObject_TypeCheck(value, class))
        return true;
    PyErr_Format(PyExc_TypeError, "expected %R, not %R", class, Py_TYPE(value));
    return false;
}

bool holds_no_proxy(unsigned marks) {
    if (marks & HAS_PROXY)
        PyErr_SetString(
            PyExc_RuntimeError,
            "a ProxyArray or ProxyValue is a placeholder for a make_ function: a call needs real arrays and values");
    return !(marks & HAS_PROXY);
}

bool to_int64(PyObject *value, int64_t *to) {
    *to = PyLong_AsLongLong(value);
    return *to != -1 || !PyErr_Occurred();
}

bool to_int(PyObject *value, int *to) {
    int64_t wide;
    if (!to_int64(value, &wide))
        return false;
    *to = (int)wide;
    if (*to != wide)
        PyErr_Format(PyExc_OverflowError, "%R does not fit in 32 bits", value);
    return *to == wide;
}

bool to_pointer(PyObject *value, void **to) {
    *to = PyLong_AsVoidPtr(value);
    return *to || !PyErr_Occurred();
}

void free_instance(void *instance) {
    PyTypeObject *class = Py_TYPE((PyObject *)instance);
    ((freefunc)PyType_GetSlot(class, Py_tp_free))(instance);
    Py_DECREF(class);
}

bool fits_rank(Py_ssize_t rank) {
    if (rank > WF_MAX_RANK)
        PyErr_Format(PyExc_ValueError, "%zd axes are past the limit of %d", rank, WF_MAX_RANK);
    return rank <= WF_MAX_RANK;
}

bool fits_members(Py_ssize_t count, const char *noun) {
    if (count > WF_MAX_MEMBERS)
        PyErr_Format(PyExc_ValueError, "%zd %s are past the limit of %d", count, noun, WF_MAX_MEMBERS);
    return count <= WF_MAX_MEMBERS;
}
