/* The C library's failures as exceptions, and looking in NVIDIA's wheels for a library that it missed. */
#include "native.h"

#include <calls/faults.h>
#include <stdio.h>

static PyObject *compile_error;

bool add_compile_error(PyObject *module) {
    compile_error = PyErr_NewExceptionWithDoc("warpfold.CompileError", "An operator does not compile or link.",
                                              PyExc_RuntimeError, NULL);
    return PyModule_AddObjectRef(module, "CompileError", compile_error) == 0;
}

/* ---- The toolkit ---- */

/* As cuda.pathfinder names it; NULL for another cause. */
static const char *missing_library(wf_cause cause) {
    if (cause == WF_MISSING_NVRTC)
        return "nvrtc";
    return cause == WF_MISSING_NVJITLINK ? "nvJitLink" : NULL;
}

bool load_from_wheel(wf_cause missing) {
    PyObject *load = package_attribute("warpfold._runtime.toolkit", "load");
    PyObject *answer = load ? PyObject_CallFunction(load, "s", missing_library(missing)) : NULL;
    const bool loaded = answer == Py_True;
    Py_XDECREF(answer);
    Py_XDECREF(load);
    return loaded;
}

bool load_toolkit(wf_status status) {
    if (status != WF_ERROR_UNAVAILABLE)
        return false;
    wfi_saved_error saved; /* Python code may run, and make calls of its own */
    wfi_save_error(&saved);
    const bool loaded = missing_library(saved.failure.cause) && load_from_wheel(saved.failure.cause);
    wfi_restore_error(&saved);
    return loaded;
}

/* ---- Exceptions ---- */

static PyObject *class_of(wf_status status, wf_cause cause) {
    const bool is_index = cause == WF_FAULT_INDEX || cause == WF_FAULT_PERMUTATION || cause == WF_FAULT_RESULT_INDEX;
    switch (status) {
    case WF_ERROR_ARGUMENT:
        return PyExc_ValueError;
    case WF_ERROR_COMPILE:
        return compile_error;
    case WF_ERROR_MEMORY:
        return PyExc_MemoryError;
    case WF_ERROR_DATA:
        return is_index ? PyExc_IndexError : PyExc_ValueError;
    default:
        return PyExc_RuntimeError;
    }
}

/* Adds what only Python can say: which extra has a missing library, or which line a site stands for. */
static PyObject *full_message(PyObject *message, const wf_failure *failure) {
    if (missing_library(failure->cause))
        return PyUnicode_FromFormat("%U. To get it from PyPI: pip install \"warpfold[cu%d]\"", message,
                                    (int)failure->value);
    if (failure->site < WFI_FIRST_BINDING_SITE)
        return Py_NewRef(message);
    PyObject *place_of = package_attribute("warpfold._runtime.faults", "place_of");
    PyObject *place = place_of ? PyObject_CallFunction(place_of, "I", failure->site) : NULL;
    PyObject *full = place ? PyUnicode_FromFormat("%U, at %U", message, place) : NULL;
    Py_XDECREF(place);
    Py_XDECREF(place_of);
    return full;
}

static PyObject *failure_as_dict(wf_status status, PyObject *message, const wf_failure *failure) {
    return Py_BuildValue("{si sO si sI sI si sL ss}", "status", status, "message", message, "cause", failure->cause,
                         "algorithm", failure->algorithm, "site", failure->site, "rank", failure->rank, "value",
                         (long long)failure->value, "argument", failure->argument);
}

wf_status restore_failure(PyObject *args, PyObject *keywords) {
    static char *names[] = {"status", "message", "cause", "algorithm", "site", "rank", "value", "argument", NULL};
    int status = WF_OK, cause = WF_OTHER_CAUSE;
    long long value = 0;
    const char *message = "", *argument = "";
    wf_failure failure = {0};
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "|$isiIIiLs", names, &status, &message, &cause, &failure.algorithm,
                                     &failure.site, &failure.rank, &value, &argument))
        return WF_ERROR_ARGUMENT;
    failure.cause = (wf_cause)cause;
    failure.value = value;
    snprintf(failure.argument, sizeof failure.argument, "%s", argument);
    wf_set_last_error(message);
    wf_set_last_failure(failure);
    return (wf_status)status;
}

static void raise_last_failure(wf_status status) {
    const wf_failure failure = wf_last_failure();
    PyObject *class = class_of(status, failure.cause);
    PyObject *message = PyUnicode_DecodeUTF8(wf_last_error(), (Py_ssize_t)strlen(wf_last_error()), "replace");
    PyObject *details = message ? failure_as_dict(status, message, &failure) : NULL;
    PyObject *full = details ? full_message(message, &failure) : NULL;
    PyObject *error = full ? PyObject_CallFunctionObjArgs(class, full, NULL) : NULL;
    if (error && PyObject_SetAttrString(error, "_failure", details) == 0)
        PyErr_SetObject(class, error);
    Py_XDECREF(error);
    Py_XDECREF(full);
    Py_XDECREF(details);
    Py_XDECREF(message);
}

/* An error that a callback raised is the better explanation, so it stays. So is a signal's: Ctrl-C ends the C compiler
 * too. */
bool succeeded(wf_status status) {
    if (status != WF_OK && !PyErr_Occurred() && PyErr_CheckSignals() == 0)
        raise_last_failure(status);
    deliver_log();
    return status == WF_OK;
}
