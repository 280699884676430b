/* Walking arrays of any shape and strides as one sequence, without a copy: broadcasting, and the order of the loops. */
#include "layout.h"

void layout_of(const array_object *array, wfi_layout *layout) {
    layout->base = (intptr_t)array->address;
    layout->item_bytes = array->type->size;
    layout->rank = (int)array->ob_base.ob_size;
    for (int k = 0; k < layout->rank; k++)
        layout->axes[k] = (wfi_axis){array->axes[k].length, array->axes[k].stride};
}

wfi_span span_of(const array_object *array) {
    wfi_layout layout;
    layout_of(array, &layout);
    return array->size ? wfi_layout_span(&layout) : (wfi_span){0};
}

bool single_stride(const array_object *array, bool f_order, Py_ssize_t *stride) {
    wfi_layout layout;
    layout_of(array, &layout);
    for (int k = 0; f_order && k < layout.rank; k++)
        layout.axes[layout.rank - 1 - k] = (wfi_axis){array->axes[k].length, array->axes[k].stride};
    wfi_merge_axes(&layout);
    *stride = layout.axes[0].stride;
    return layout.rank == 1;
}

static PyObject *shape_tuple(const loops *nest) {
    PyObject *tuple = PyTuple_New(nest->rank);
    for (int k = 0; tuple && k < nest->rank; k++) {
        PyObject *extent = PyLong_FromLong(nest->shape[k]);
        if (!extent || PyTuple_SetItem(tuple, k, extent) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

static void loops_of(const array_object *array, loops *nest) {
    nest->rank = (int)array->ob_base.ob_size;
    nest->is_reordered = false;
    for (int k = 0; k < nest->rank; k++)
        nest->shape[k] = array->axes[k].length;
}

static bool refuse_broadcast(const char *format, const array_object *array, const loops *nest) {
    loops own;
    loops_of(array, &own);
    PyObject *first = shape_tuple(&own), *second = first ? shape_tuple(nest) : NULL;
    if (second)
        PyErr_Format(PyExc_ValueError, format, first, second);
    Py_XDECREF(first);
    Py_XDECREF(second);
    return false;
}

bool join_shape(loops *nest, const array_object *array) {
    loops joined;
    const int own_rank = (int)array->ob_base.ob_size, rank = own_rank > nest->rank ? own_rank : nest->rank;
    for (int back = 1; back <= rank; back++) {
        const int64_t own = back <= own_rank ? array->axes[own_rank - back].length : 1;
        const int64_t others = back <= nest->rank ? nest->shape[nest->rank - back] : 1;
        if (own != others && own != 1 && others != 1)
            return refuse_broadcast("the shapes %R and %R cannot be broadcast together", array, nest);
        joined.shape[rank - back] = own == 1 ? others : own;
    }
    nest->rank = rank;
    memcpy(nest->shape, joined.shape, (size_t)rank * sizeof *nest->shape);
    return true;
}

static bool has_shape(const array_object *array, const loops *nest) {
    if (array->ob_base.ob_size != nest->rank)
        return false;
    for (int k = 0; k < nest->rank; k++)
        if (array->axes[k].length != nest->shape[k])
            return false;
    return true;
}

static bool repeats_items(const array_object *array) {
    for (Py_ssize_t k = 0; k < array->ob_base.ob_size; k++)
        if (array->axes[k].length > 1 && !array->axes[k].stride)
            return true;
    return false;
}

/* Whether the items lie together in C order, as most do. */
static bool is_dense(const array_object *array) {
    Py_ssize_t packed = array->type->size;
    for (Py_ssize_t k = array->ob_base.ob_size - 1; k >= 0; packed *= array->axes[k--].length)
        if (array->axes[k].stride != packed)
            return false;
    return true;
}

/* Whether no axis has a longer stride than the one before it, so that the array's order is C's. */
static bool strides_fall(const array_object *array) {
    for (Py_ssize_t k = 1; k < array->ob_base.ob_size; k++)
        if (labs(array->axes[k].stride) > labs(array->axes[k - 1].stride))
            return false;
    return true;
}

/* False for an array that says nothing about the order of the loops. */
static bool order_of(const array_object *array, const loops *nest, int order[WF_MAX_RANK]) {
    if (!array->size || !has_shape(array, nest) || repeats_items(array))
        return false;
    wfi_layout layout;
    layout_of(array, &layout);
    wfi_memory_order(&layout, order);
    return true;
}

static bool is_c_order(const int *order, int rank) {
    for (int k = 0; k < rank; k++)
        if (order[k] != k)
            return false;
    return true;
}

void follow_memory(loops *nest, array_object *const *arrays, Py_ssize_t count) {
    const size_t order_bytes = (size_t)nest->rank * sizeof *nest->order;
    Py_ssize_t most_bytes = 0;
    nest->is_reordered = false;
    bool all_fall = true;
    for (Py_ssize_t i = 0; i < count; i++)
        all_fall &= strides_fall(arrays[i]);
    for (Py_ssize_t i = 0; !all_fall && i < count; i++) {
        int order[WF_MAX_RANK], other[WF_MAX_RANK];
        if (!order_of(arrays[i], nest, order))
            continue;
        Py_ssize_t bytes = arrays[i]->type->size;
        for (Py_ssize_t j = i + 1; j < count; j++)
            if (order_of(arrays[j], nest, other) && memcmp(order, other, order_bytes) == 0)
                bytes += arrays[j]->type->size;
        const bool is_reordered = !is_c_order(order, nest->rank);
        if (bytes > most_bytes || (bytes == most_bytes && !is_reordered)) {
            most_bytes = bytes;
            nest->is_reordered = is_reordered;
            memcpy(nest->order, order, order_bytes);
        }
    }
}

static bool broadcast_layout(const array_object *array, const loops *nest, wfi_layout *layout) {
    static const char mismatch[] = "the shape %R cannot be broadcast to %R";
    const int added = nest->rank - (int)array->ob_base.ob_size;
    if (added < 0)
        return refuse_broadcast(mismatch, array, nest);
    layout->base = (intptr_t)array->address;
    layout->item_bytes = array->type->size;
    layout->rank = nest->rank;
    int64_t count = 1;
    for (int k = 0; k < nest->rank; k++) {
        const bool repeats = k < added || array->axes[k - added].length == 1;
        if (nest->shape[k] < 0 || (!repeats && array->axes[k - added].length != nest->shape[k]))
            return refuse_broadcast(mismatch, array, nest);
        if (__builtin_mul_overflow(count, nest->shape[k], &count))
            return refuse_broadcast("the shape %R, broadcast to %R, has too many items", array, nest);
        layout->axes[k] = (wfi_axis){nest->shape[k], repeats ? 0 : array->axes[k - added].stride};
    }
    return true;
}

PyObject *items_in(array_object *array, const loops *nest) {
    wfi_layout layout;
    if (!broadcast_layout(array, nest, &layout))
        return NULL;
    if (nest->is_reordered)
        wfi_reorder_axes(&layout, nest->order);
    wfi_merge_axes(&layout);
    return walk_axes(array, layout.axes, layout.rank);
}

/* ---- From Python ---- */

static bool to_shape(PyObject *tuple, loops *nest) {
    if (!is_a(tuple, &PyTuple_Type) || !fits_rank(Py_SIZE(tuple)))
        return false;
    nest->rank = (int)Py_SIZE(tuple);
    nest->is_reordered = false;
    for (int k = 0; k < nest->rank; k++)
        if (!to_int64(PyTuple_GetItem(tuple, k), &nest->shape[k]))
            return false;
    return true;
}

static bool to_order(PyObject *tuple, loops *nest) {
    if (!is_a(tuple, &PyTuple_Type))
        return false;
    bool is_taken[WF_MAX_RANK] = {0}, is_valid = Py_SIZE(tuple) == nest->rank;
    for (int k = 0; is_valid && k < nest->rank; k++) {
        int axis;
        if (!to_int(PyTuple_GetItem(tuple, k), &axis))
            return false;
        if ((is_valid = axis >= 0 && axis < nest->rank && !is_taken[axis]))
            is_taken[axis] = true;
        nest->order[k] = axis;
    }
    if (!is_valid)
        PyErr_Format(PyExc_ValueError, "%R is not an order of %d axes", tuple, nest->rank);
    nest->is_reordered = true;
    return is_valid;
}

PyObject *array_items(array_object *self, PyObject *const *args, Py_ssize_t count) {
    loops nest;
    if (!takes("items", count, 0, 2))
        return NULL;
    if (count < 1 || args[0] == Py_None)
        loops_of(self, &nest);
    else if (!to_shape(args[0], &nest))
        return NULL;
    if ((count < 2 || args[1] == Py_None) && has_shape(self, &nest) && (nest.rank <= 1 || is_dense(self)))
        return walk(self, self->size, self->size > 1 ? self->axes[nest.rank - 1].stride : self->type->size);
    return count < 2 || args[1] == Py_None || to_order(args[1], &nest) ? items_in(self, &nest) : NULL;
}

static bool are_arrays(PyObject *const *args, Py_ssize_t count) {
    for (Py_ssize_t i = 0; i < count; i++)
        if (!is_a(args[i], array_class))
            return false;
    return true;
}

static PyObject *broadcast_shape(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    loops nest;
    nest.rank = 0;
    if (!are_arrays(args, count))
        return NULL;
    for (Py_ssize_t i = 0; i < count; i++)
        if (!join_shape(&nest, (array_object *)args[i]))
            return NULL;
    return shape_tuple(&nest);
}

static PyObject *shared_order(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    loops nest;
    if (!takes("shared_order", count, 1, PY_SSIZE_T_MAX) || !to_shape(args[0], &nest) ||
        !are_arrays(args + 1, count - 1))
        return NULL;
    follow_memory(&nest, (array_object *const *)args + 1, count - 1);
    if (!nest.is_reordered)
        return Py_NewRef(Py_None);
    PyObject *tuple = PyTuple_New(nest.rank);
    for (int k = 0; tuple && k < nest.rank; k++) {
        PyObject *axis = PyLong_FromLong(nest.order[k]);
        if (!axis || PyTuple_SetItem(tuple, k, axis) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

/* Whether the axis that is innermost in memory has a negative stride. */
static PyObject *runs_backwards(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    if (!takes("runs_backwards", count, 1, 1) || !are_arrays(args, count))
        return NULL;
    const array_object *array = (array_object *)args[0];
    Py_ssize_t least = PY_SSIZE_T_MAX;
    for (Py_ssize_t k = 0; k < array->ob_base.ob_size; k++)
        if (array->axes[k].length > 1 && array->axes[k].stride && labs(array->axes[k].stride) < labs(least))
            least = array->axes[k].stride;
    return PyBool_FromLong(least < 0);
}

TRACEABLE(runs_backwards, "runs_backwards")
TRACEABLE(broadcast_shape, "broadcast_shape")
TRACEABLE(shared_order, "shared_order")

PyMethodDef layout_functions[] = {
    {"broadcast_shape", METHOD(traceable_broadcast_shape), METH_FASTCALL, NULL},
    {"shared_order", METHOD(traceable_shared_order), METH_FASTCALL, NULL},
    {"runs_backwards", METHOD(traceable_runs_backwards), METH_FASTCALL, NULL},
    {0},
};
