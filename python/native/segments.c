/* The class Segments. */
#include "native.h"

static PyObject *offset_segments(PyObject *Py_UNUSED(module), PyObject *offsets) {
    node_object *made = is_a(offsets, iter_class) ? node_begin(segments_class, &offsets, 1) : NULL;
    return made ? node_finish(made, wf_offset_segments(&made->scope, described(offsets))) : NULL;
}

static PyObject *range_segments(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    if (!takes("range_segments", count, 2, 2) || !is_a(args[0], iter_class) || !is_a(args[1], iter_class))
        return NULL;
    node_object *made = node_begin(segments_class, args, 2);
    return made ? node_finish(made, wf_range_segments(&made->scope, described(args[0]), described(args[1]))) : NULL;
}

static PyObject *row_segments(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    int64_t rows, columns;
    if (!takes("row_segments", count, 2, 2) || !to_int64(args[0], &rows) || !to_int64(args[1], &columns))
        return NULL;
    node_object *made = node_begin(segments_class, NULL, 0);
    return made ? node_finish(made, wf_row_segments(&made->scope, rows, columns)) : NULL;
}

static PyObject *column_segments(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    int64_t matrices, rows, columns;
    if (!takes("column_segments", count, 3, 3) || !to_int64(args[0], &matrices) || !to_int64(args[1], &rows) ||
        !to_int64(args[2], &columns))
        return NULL;
    node_object *made = node_begin(segments_class, NULL, 0);
    return made ? node_finish(made, wf_column_segments(&made->scope, matrices, rows, columns)) : NULL;
}

TRACEABLE(range_segments, "range_segments")
TRACEABLE(row_segments, "row_segments")
TRACEABLE(column_segments, "column_segments")
TRACEABLE_ONE(offset_segments, "offset_segments")

PyMethodDef segments_functions[] = {
    {"offset_segments", traceable_offset_segments, METH_O, NULL},
    {"range_segments", METHOD(traceable_range_segments), METH_FASTCALL, NULL},
    {"row_segments", METHOD(traceable_row_segments), METH_FASTCALL, NULL},
    {"column_segments", METHOD(traceable_column_segments), METH_FASTCALL, NULL},
    {0},
};

static PyGetSetDef properties[] = {{.name = "device", .get = node_device}, {0}};

PyType_Spec segments_spec = {
    "warpfold._native.Segments", sizeof(node_object), sizeof(reach),
    SEALED | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    (PyType_Slot[]){{Py_tp_dealloc, node_dealloc}, {Py_tp_traverse, node_traverse}, {Py_tp_getset, properties}, {0}}};
