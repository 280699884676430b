/* A recipe is what the inference of a call leaves behind: a list of steps, each a call of some function on values that
 * earlier steps gave. warpfold/_runtime/tracing.py writes them, and explains why replaying one is never stale. */
#pragma once
#include "native.h"

/* The arguments of a call, as vectorcall has them. */
typedef struct arguments {
    PyObject *callee;
    PyObject *const *values;
    Py_ssize_t count; /* with those that have keywords */
    PyObject *keywords;
    PyObject *const *arrays; /* for each value its Array, or None */
} arguments;

/* Gives the call's result. NULL without an exception means that the recipe does not suit these arguments, and that
 * nothing has been done. Unless it `is_new`, an exception before the first effect counts as that too. */
PyObject *replay(PyObject *recipe, const arguments *given, bool is_new);
