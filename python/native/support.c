/* Errors and arguments. */
#include "native.h"

PyObject *compile_error;

PyObject *package_attribute(const char *module, const char *name) {
    PyObject *imported = PyImport_ImportModule(module);
    PyObject *found = imported ? PyObject_GetAttrString(imported, name) : NULL;
    Py_XDECREF(imported);
    return found;
}

static PyObject *last_error(void) {
    const char *message = wf_last_error();
    return PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "replace");
}

/* The message may come from another thread or rank, and is all that does. It names the file, whatever its wording. */
static bool misses_toolkit(wf_status status) {
    return status == WF_ERROR_UNAVAILABLE &&
           (strstr(wf_last_error(), "libnvrtc.so") || strstr(wf_last_error(), "libnvJitLink.so"));
}

/* Takes over `message`. */
static PyObject *ask_toolkit(const char *function_name, PyObject *message) {
    PyObject *function = message ? package_attribute("warpfold._runtime.toolkit", function_name) : NULL;
    PyObject *answer = function ? PyObject_CallFunctionObjArgs(function, message, NULL) : NULL;
    Py_XDECREF(function);
    Py_XDECREF(message);
    return answer;
}

static bool load_library(PyObject *message) {
    PyObject *answer = ask_toolkit("load", message);
    const bool loaded = answer == Py_True;
    Py_XDECREF(answer);
    return loaded;
}

bool load_toolkit(wf_status status) {
    return misses_toolkit(status) && load_library(last_error());
}

bool load_nvrtc(void) {
    return load_library(PyUnicode_FromString("libnvrtc"));
}

bool load_nvjitlink(void) {
    return load_library(PyUnicode_FromString("libnvJitLink"));
}

/* An error that a callback raised is the better explanation, so it stays. So is a signal's: Ctrl-C ends the C compiler
 * too. */
bool succeeded(wf_status status) {
    if (status != WF_OK && !PyErr_Occurred() && PyErr_CheckSignals() == 0) {
        PyObject *class = status == WF_ERROR_ARGUMENT  ? PyExc_ValueError
                          : status == WF_ERROR_COMPILE ? compile_error
                          : status == WF_ERROR_MEMORY  ? PyExc_MemoryError
                                                       : PyExc_RuntimeError;
        PyObject *message = misses_toolkit(status) ? ask_toolkit("with_advice", last_error()) : last_error();
        if (message && status == WF_ERROR_DATA)
            raise_fault(message);
        else if (message)
            PyErr_SetObject(class, message);
        Py_XDECREF(message);
    }
    deliver_log();
    return status == WF_OK;
}

bool takes(const char *function, Py_ssize_t given, Py_ssize_t least, Py_ssize_t most) {
    if (given >= least && given <= most)
        return true;
    PyErr_Format(PyExc_TypeError, "%s() takes at %s %zd arguments (%zd given)", function,
                 given < least ? "least" : "most", given < least ? least : most, given);
    return false;
}

bool is_a(PyObject *value, PyTypeObject *class) {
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

bool fits_members(PyObject *tuple, const char *noun) {
    if (Py_SIZE(tuple) > WF_MAX_MEMBERS)
        PyErr_Format(PyExc_ValueError, "%zd %s are past the limit of %d", Py_SIZE(tuple), noun, WF_MAX_MEMBERS);
    return Py_SIZE(tuple) <= WF_MAX_MEMBERS;
}
