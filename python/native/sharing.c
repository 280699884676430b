/* Memory that a call shares with its operators, and with PyTorch's autograd. The C library cannot see what an operator
 * captures, so those overlaps are refused here. */
#include "call.h"

#include <describe/iter.h>
#include <stdlib.h>

/* The greatest common divisor of `period` and the strides. */
static size_t common_period(const array_object *array, size_t period) {
    for (Py_ssize_t i = 0; i < array->ob_base.ob_size; i++)
        for (size_t step = (size_t)labs(array->axes[i].stride); step && array->axes[i].length > 1;) {
            const size_t rest = period % step;
            period = step;
            step = rest;
        }
    return period;
}

/* Whether they keep to different bytes of a period, as two fields of one table do. */
static bool interleave(const array_object *a, const array_object *b) {
    const size_t period = common_period(a, common_period(b, 0));
    if (!period)
        return false;
    const size_t gap = ((uintptr_t)b->address % period + period - (uintptr_t)a->address % period) % period;
    return gap >= (size_t)a->type->size && period - gap >= (size_t)b->type->size;
}

/* 1, 0, or -1 with an error set. */
static int share_memory(const array_object *a, const array_object *b) {
    if (a->library == PROXY || b->library == PROXY || !spans_meet(span_of(a), span_of(b)) || interleave(a, b))
        return 0;
    PyObject *function = package_attribute("warpfold._arrays.layout", "share_memory");
    PyObject *answer = function ? PyObject_CallFunctionObjArgs(function, a, b, NULL) : NULL;
    const int shared = answer ? PyObject_IsTrue(answer) : -1;
    Py_XDECREF(answer);
    Py_XDECREF(function);
    return shared;
}

PyObject *node_writes_to(PyObject *self, PyObject *array) {
    const node_object *node = (node_object *)self;
    int shared = is_a(array, array_class) ? 0 : -1;
    for (int i = 0; !shared && i < node->reached_count; i++)
        if (node->reached[i].use & CHANGED)
            shared = share_memory((array_object *)node->reached[i].object, (array_object *)array);
    return shared < 0 ? NULL : PyBool_FromLong(shared);
}

static bool same_items(const array_object *a, const array_object *b) {
    return a->address == b->address && a->type->size == b->type->size && a->ob_base.ob_size == b->ob_base.ob_size &&
           memcmp(a->axes, b->axes, (size_t)a->ob_base.ob_size * sizeof *a->axes) == 0;
}

static bool note_overlap(PyObject *found, PyObject *arrays, Py_ssize_t i, Py_ssize_t j) {
    const array_object *a = (array_object *)PyTuple_GetItem(arrays, i), *b = (array_object *)PyTuple_GetItem(arrays, j);
    const bool is_same = a->library != PROXY && a->size && a->type == b->type && same_items(a, b);
    const int shared = is_same ? 1 : share_memory(a, b);
    if (shared <= 0)
        return shared == 0;
    PyObject *entry = Py_BuildValue("nnO", i, j, is_same ? Py_True : Py_False);
    const bool noted = entry && PyList_Append(found, entry) == 0;
    Py_XDECREF(entry);
    return noted;
}

PyObject *overlaps(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    int written;
    if (!takes("overlaps", count, 2, 2) || !is_a(args[0], &PyTuple_Type) || !to_int(args[1], &written))
        return NULL;
    PyObject *arrays = args[0], *found = PyList_New(0);
    for (Py_ssize_t j = 0; found && j < Py_SIZE(arrays); j++) {
        if (!is_a(PyTuple_GetItem(arrays, j), array_class))
            Py_CLEAR(found);
        for (Py_ssize_t i = 0; found && i < j && i < written; i++)
            if (!note_overlap(found, arrays, i, j))
                Py_CLEAR(found);
    }
    return found;
}

/* Only these read each item once, and before the operator sees it. */
static bool goes_item_by_item(const call *self) {
    return self->args.algorithm == WF_ALGORITHM_TRANSFORM || self->args.algorithm == WF_ALGORITHM_FOR_EACH;
}

static bool check_pair(const call *self, touch captured, touch direct) {
    if (!direct.written && (!captured.written || (goes_item_by_item(self) && same_items(captured.array, direct.array))))
        return true;
    const int shared = share_memory(captured.array, direct.array);
    if (shared > 0 && direct.written)
        PyErr_SetString(PyExc_ValueError,
                        "an output overlaps an array that an operator or an iterator captures, so the "
                        "result would depend on timing: write elsewhere, or capture a copy");
    else if (shared > 0)
        PyErr_SetString(PyExc_ValueError, "an operator or an iterator writes to a captured array that overlaps an "
                                          "input, so the result would depend on timing: pass a copy as the input");
    return shared == 0;
}

/* What a user's output iterator writes to is an output too, for the other arguments that read it. */
static bool is_hidden_output(const call *self, cursor at, touch each) {
    return each.captured && each.written && self->outputs >> at.node & 1;
}

/* Whether the count keeps an argument that is a plain array short of `captured`. */
static bool stops_short(const call *self, cursor at, const array_object *captured) {
    if (at.node >= self->node_count || !Py_IS_TYPE((PyObject *)self->nodes[at.node], iter_class))
        return false;
    const wf_iter *iter = self->nodes[at.node]->description;
    if (iter->traits.kind != WFI_ARRAY || self->nodes[at.node]->reached_count != 1)
        return false;
    const int algorithm = (int)self->args.algorithm;
    const bool follows_input = algorithm == WF_ALGORITHM_TRANSFORM || algorithm == WF_ALGORITHM_INCLUSIVE_SCAN ||
                               algorithm == WF_ALGORITHM_EXCLUSIVE_SCAN;
    const int64_t length = wf_iter_length(follows_input ? self->args.fields[0].pointer : iter);
    if (length == 0 || length > wf_iter_length(iter))
        return length == 0;
    const uintptr_t first = (uintptr_t)wfi_array_data(iter);
    const uintptr_t last = first + (uintptr_t)(length - 1) * (uintptr_t)iter->node.state.words[1];
    const span used = {first < last ? first : last, (first < last ? last : first) + wf_type_size(iter->type)};
    return !spans_meet(used, span_of(captured));
}

bool check_captures(const call *self) {
    touch captured, other;
    for (cursor outer = {0}; next_touch(self, &outer, &captured);)
        for (cursor inner = {0}; captured.captured && next_touch(self, &inner, &other);) {
            const bool is_argument = !other.captured || (is_hidden_output(self, inner, other) && !captured.written &&
                                                         inner.node != outer.node);
            if (is_argument && !stops_short(self, inner, captured.array) && !check_pair(self, captured, other))
                return false;
        }
    return true;
}

static bool is_written_tensor(touch each) {
    return each.written && each.array->library == TORCH;
}

bool announce_to_pytorch(const call *self) {
    static PyObject *announce;
    if (!announce && !(announce = package_attribute("warpfold._arrays.tensors", "announce")))
        return false;
    touch each;
    Py_ssize_t count = 0;
    for (cursor at = {0}; next_touch(self, &at, &each);)
        count += is_written_tensor(each);
    PyObject *written = PyTuple_New(count);
    for (cursor at = {0}; written && count && next_touch(self, &at, &each);)
        if (is_written_tensor(each))
            PyTuple_SetItem(written, --count, Py_NewRef(each.array->owner));
    PyObject *result = written ? PyObject_CallObject(announce, written) : NULL;
    Py_XDECREF(written);
    Py_XDECREF(result);
    return result != NULL;
}
