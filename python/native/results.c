/* Results whose length depends on the data. */
#include "native.h"

/* A short result is a view of the array that it was written to, unless that would pin this much more memory. */
enum { MOST_SLACK = 8, FEW_BYTES = 1 << 20 };

static PyObject *cut(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    enum { ARRAY, LENGTH, COPY, STREAM, COUNT };
    int64_t length;
    if (!takes("cut", count, COUNT, COUNT) || !is_a(args[ARRAY], array_class) || !to_int64(args[LENGTH], &length))
        return NULL;
    const array_object *array = (array_object *)args[ARRAY];
    const int64_t rows = Py_SIZE(args[ARRAY]) ? array->axes[0].length : 1;
    if (length == rows)
        return Py_NewRef(array->owner);
    const bool is_wasteful = rows / MOST_SLACK > length && array->size * array->type->size > FEW_BYTES;
    if (is_wasteful && args[COPY] != Py_None)
        return PyObject_CallFunctionObjArgs(args[COPY], array->owner, args[LENGTH], args[STREAM], NULL);
    PyObject *leading = PySlice_New(NULL, args[LENGTH], NULL);
    PyObject *view = leading ? PyObject_GetItem(array->owner, leading) : NULL;
    Py_XDECREF(leading);
    return view;
}

PyMethodDef result_functions[] = {{"cut", METHOD(cut), METH_FASTCALL, NULL}, {0}};
