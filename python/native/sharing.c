/* Memory that a call shares with its operators. The C library cannot see what an operator captures, so those overlaps
 * are refused here. */
#include "call.h"
#include "layout.h"

#include <describe/nd_array.h>
#include <describe/sharing.h>

static bool share_memory(const array_object *a, const array_object *b) {
    if (a->library == PROXY || b->library == PROXY)
        return false;
    wfi_layout first, second;
    layout_of(a, &first);
    layout_of(b, &second);
    return wfi_layouts_share_bytes(&first, &second);
}

PyObject *node_writes_to(PyObject *self, PyObject *array) {
    const node_object *node = (node_object *)self;
    if (!is_a(array, array_class))
        return NULL;
    bool shared = false;
    for (int i = 0; !shared && i < node->reached_count; i++)
        if (node->reached[i].use & CHANGED)
            shared = share_memory((array_object *)node->reached[i].object, (array_object *)array);
    return PyBool_FromLong(shared);
}

static bool same_items(const array_object *a, const array_object *b) {
    return a->address == b->address && a->type->size == b->type->size && a->ob_base.ob_size == b->ob_base.ob_size &&
           memcmp(a->axes, b->axes, (size_t)a->ob_base.ob_size * sizeof *a->axes) == 0;
}

static bool note_overlap(PyObject *found, PyObject *arrays, Py_ssize_t i, Py_ssize_t j) {
    const array_object *a = (array_object *)PyTuple_GetItem(arrays, i), *b = (array_object *)PyTuple_GetItem(arrays, j);
    const bool is_same = a->library != PROXY && a->size && a->type == b->type && same_items(a, b);
    if (!is_same && !share_memory(a, b))
        return true;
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
    if (!share_memory(captured.array, direct.array))
        return true;
    if (direct.written)
        PyErr_SetString(PyExc_ValueError,
                        "an output overlaps an array that an operator or an iterator captures, so the "
                        "result would depend on timing: write elsewhere, or capture a copy");
    else
        PyErr_SetString(PyExc_ValueError, "an operator or an iterator writes to a captured array that overlaps an "
                                          "input, so the result would depend on timing: pass a copy as the input");
    return false;
}

/* What a user's output iterator writes to is an output too, for the other arguments that read it. */
static bool is_hidden_output(const call *self, cursor at, touch each) {
    return each.captured && each.written && self->outputs >> at.node & 1;
}

/* Whether the count keeps an argument that is an array short of `captured`. */
static bool stops_short(const call *self, cursor at, const array_object *captured) {
    if (at.node >= self->node_count || !Py_IS_TYPE((PyObject *)self->nodes[at.node], iter_class))
        return false;
    const wf_iter *iter = self->nodes[at.node]->description;
    if (!wfi_is_array(iter) || self->nodes[at.node]->reached_count != 1)
        return false;
    const int algorithm = (int)self->args.algorithm;
    const bool follows_input = algorithm == WF_ALGORITHM_TRANSFORM || algorithm == WF_ALGORITHM_INCLUSIVE_SCAN ||
                               algorithm == WF_ALGORITHM_EXCLUSIVE_SCAN;
    const int64_t length = wf_iter_length(follows_input ? self->args.fields[0].pointer : iter);
    if (length == 0 || length > wf_iter_length(iter))
        return length == 0;
    wfi_stretch used;
    wfi_stretch_of(iter, length, &used);
    return !wfi_spans_meet(wfi_layout_span(&used.layout), span_of(captured));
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
