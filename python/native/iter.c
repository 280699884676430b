/* The class Iter. */
#include "native.h"

#include <describe/rows.h>

/* Begins an iterator that writes wherever `self` does. */
static node_object *derive(PyObject *self, PyObject *other_part) {
    node_object *made = node_begin(iter_class, (PyObject *[]){self, other_part}, 2);
    if (!made)
        return NULL;
    made->readonly = ((node_object *)self)->readonly;
    for (int i = ((node_object *)self)->reached_count; i < made->reached_count; i++)
        made->reached[i].use &= ~(unsigned)TARGET;
    return made;
}

static PyObject *reframe(PyObject *self, PyObject *number, const wf_iter *(*by)(wf_scope *, const wf_iter *, int64_t)) {
    int64_t n;
    node_object *made = to_int64(number, &n) ? derive(self, Py_None) : NULL;
    return made ? node_finish(made, by(&made->scope, described(self), n)) : NULL;
}

static PyObject *take(PyObject *self, PyObject *n) {
    return reframe(self, n, wf_take);
}

static PyObject *take_counted(PyObject *self, PyObject *count) {
    node_object *made = is_a(count, iter_class) ? derive(self, count) : NULL;
    return made ? node_finish(made, wf_take_counted(&made->scope, described(self), described(count))) : NULL;
}

static PyObject *offset(PyObject *self, PyObject *n) {
    return reframe(self, n, wf_offset);
}

static PyObject *reverse(PyObject *self, PyObject *Py_UNUSED(nothing)) {
    node_object *made = derive(self, Py_None);
    return made ? node_finish(made, wf_reverse(&made->scope, described(self))) : NULL;
}

static PyObject *member(PyObject *self, PyObject *number) {
    const wf_iter *zipped = described(self);
    int index;
    if (!to_int(number, &index))
        return NULL;
    if (zipped->traits.kind != WFI_ZIP || index < 0 || index >= zipped->followers)
        return PyErr_Format(PyExc_IndexError, "the iterator has no member %d", index);
    node_object *made = derive(self, Py_None);
    return made ? node_finish(made, wfi_with_count(&made->scope, wfi_child_iter(zipped, index), zipped->count)) : NULL;
}

static PyObject *cache_modified(PyObject *self, PyObject *number) {
    int hint;
    node_object *made = to_int(number, &hint) ? derive(self, Py_None) : NULL;
    return made ? node_finish(made, wf_cache_modified(&made->scope, described(self), (wf_cache_hint)hint)) : NULL;
}

static PyObject *map(PyObject *self, PyObject *op) {
    node_object *made = is_a(op, op_class) ? derive(self, op) : NULL;
    return made ? node_finish(made, wf_map(&made->scope, described(self), described(op))) : NULL;
}

static PyObject *output_map(PyObject *self, PyObject *op) {
    node_object *made = is_a(op, op_class) ? derive(self, op) : NULL;
    return made ? node_finish(made, wf_output_map(&made->scope, described(self), described(op))) : NULL;
}

static PyObject *permutation(PyObject *self, PyObject *indices) {
    node_object *made = is_a(indices, iter_class) ? derive(self, indices) : NULL;
    return made ? node_finish(made, wfi_permutation_from_end(&made->scope, described(self), described(indices))) : NULL;
}

static PyObject *trusted_permutation(PyObject *self, PyObject *indices) {
    node_object *made = is_a(indices, iter_class) ? derive(self, indices) : NULL;
    return made ? node_finish(made, wfi_trusted_permutation(&made->scope, described(self), described(indices))) : NULL;
}

static PyObject *row_permutation(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    int64_t row_length;
    if (!takes("row_permutation", count, 3, 3) || !is_a(args[0], iter_class) || !is_a(args[1], iter_class) ||
        !to_int64(args[2], &row_length))
        return NULL;
    node_object *made = derive(args[0], args[1]);
    if (!made)
        return NULL;
    return node_finish(made,
                       wfi_row_permutation(&made->scope, described(args[0]), described(args[1]), row_length, true));
}

static PyObject *counting(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    const wf_type *type;
    Py_buffer start, step = {0};
    if (!takes("counting", count, 2, 3) || !to_type(args[0], &type) || !borrow_value(args[1], type, &start))
        return NULL;
    const bool stepped = count > 2 && args[2] != Py_None;
    node_object *made = !stepped || borrow_value(args[2], type, &step) ? node_begin(iter_class, args, 1) : NULL;
    PyObject *iter = made ? node_finish(made, wf_counting(&made->scope, type, start.buf, step.buf)) : NULL;
    PyBuffer_Release(&start);
    PyBuffer_Release(&step);
    return iter;
}

static PyObject *constant(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    const wf_type *type;
    Py_buffer value;
    if (!takes("constant", count, 2, 3) || !to_type(args[0], &type) || !borrow_value(args[1], type, &value))
        return NULL;
    node_object *made = node_begin_reaching(iter_class, args, 1, args + 2, count - 2);
    PyObject *iter = made ? node_finish(made, wf_constant(&made->scope, type, value.buf)) : NULL;
    PyBuffer_Release(&value);
    return iter;
}

static PyObject *discard(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    node_object *made = node_begin(iter_class, NULL, 0);
    return made ? node_finish(made, wf_discard(&made->scope)) : NULL;
}

static PyObject *shuffle(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    int64_t length;
    if (!takes("shuffle", count, 2, 2) || !to_int64(args[0], &length))
        return NULL;
    const uint64_t seed = PyLong_AsUnsignedLongLongMask(args[1]);
    node_object *made = PyErr_Occurred() ? NULL : node_begin(iter_class, NULL, 0);
    return made ? node_finish(made, wf_shuffle(&made->scope, length, seed)) : NULL;
}

static PyObject *zip(PyObject *Py_UNUSED(module), PyObject *const *parts, Py_ssize_t count) {
    const wf_iter *members[WF_MAX_MEMBERS];
    bool readonly = false;
    if (!fits_members(count, "members of a zip"))
        return NULL;
    for (Py_ssize_t i = 0; i < count; i++) {
        if (!is_a(parts[i], iter_class))
            return NULL;
        members[i] = described(parts[i]);
        readonly |= ((node_object *)parts[i])->readonly;
    }
    node_object *made = node_begin(iter_class, parts, count);
    if (!made)
        return NULL;
    made->readonly = readonly;
    return node_finish(made, wf_zip(&made->scope, count ? members : NULL, (int)count));
}

static PyObject *custom(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    const wf_type *type;
    Py_buffer state;
    if (!takes("custom", count, 5, 7) || !to_type(args[0], &type))
        return NULL;
    PyObject *const *ops = args + 2;
    for (int i = 0; i < 3; i++)
        if (ops[i] != Py_None && !is_a(ops[i], op_class))
            return NULL;
    if (!borrow_value(args[1], type, &state))
        return NULL;
    node_object *made =
        node_begin_reaching(iter_class, (PyObject *[]){ops[0], ops[1], ops[2], args[0]}, 4, args + 5, count - 5);
    PyObject *iter = made ? node_finish(made, wf_custom(&made->scope, type, state.buf, described(ops[0]),
                                                        described(ops[1]), described(ops[2])))
                          : NULL;
    PyBuffer_Release(&state);
    return iter;
}

static PyObject *get_length(PyObject *self, void *Py_UNUSED(closure)) {
    return PyLong_FromLong(wf_iter_length(described(self)));
}

TRACEABLE(counting, "counting")
TRACEABLE(constant, "constant")
TRACEABLE(shuffle, "shuffle")
TRACEABLE(custom, "custom")
TRACEABLE(zip, "zip")
TRACEABLE(row_permutation, "row_permutation")
TRACEABLE_ONE(take, "take")
TRACEABLE_ONE(take_counted, "take_counted")
TRACEABLE_ONE(offset, "offset")
TRACEABLE_ONE(map, "map")
TRACEABLE_ONE(output_map, "output_map")
TRACEABLE_ONE(permutation, "permutation")
TRACEABLE_ONE(trusted_permutation, "trusted_permutation")

PyMethodDef iter_functions[] = {
    {"counting", METHOD(traceable_counting), METH_FASTCALL, NULL},
    {"constant", METHOD(traceable_constant), METH_FASTCALL, NULL},
    {"discard", discard, METH_NOARGS, NULL},
    {"shuffle", METHOD(traceable_shuffle), METH_FASTCALL, NULL},
    {"zip", METHOD(traceable_zip), METH_FASTCALL, NULL},
    {"row_permutation", METHOD(traceable_row_permutation), METH_FASTCALL, NULL},
    {"custom", METHOD(traceable_custom), METH_FASTCALL, NULL},
    {0},
};

static PyMethodDef methods[] = {
    {"take", traceable_take, METH_O, NULL},
    {"take_counted", traceable_take_counted, METH_O, NULL},
    {"offset", traceable_offset, METH_O, NULL},
    {"reverse", reverse, METH_NOARGS, NULL},
    {"member", member, METH_O, NULL},
    {"cache_modified", cache_modified, METH_O, NULL},
    {"map", traceable_map, METH_O, NULL},
    {"output_map", traceable_output_map, METH_O, NULL},
    {"permutation", traceable_permutation, METH_O, NULL},
    {"trusted_permutation", traceable_trusted_permutation, METH_O, NULL},
    {0},
};

static PyGetSetDef properties[] = {{.name = "length", .get = get_length},
                                   {.name = "device", .get = node_device},
                                   {.name = "writes", .get = node_writes},
                                   {.name = "key", .get = node_key},
                                   {0}};

PyType_Spec iter_spec = {"warpfold._native.Iter", sizeof(node_object), sizeof(reach),
                         SEALED | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                         (PyType_Slot[]){{Py_tp_dealloc, node_dealloc},
                                         {Py_tp_traverse, node_traverse},
                                         {Py_tp_methods, methods},
                                         {Py_tp_getset, properties},
                                         {0}}};
