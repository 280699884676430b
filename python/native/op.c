/* The class Op. */
#include "native.h"

#include <describe/op.h>

static PyObject *builtin(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    int kind;
    const wf_type *operand = NULL;
    if (!takes("builtin", count, 1, 2) || !to_int(args[0], &kind) ||
        (count > 1 && !to_optional_type(args[1], &operand)))
        return NULL;
    node_object *made = node_begin(op_class, args + 1, count - 1);
    if (!made)
        return NULL;
    return node_finish(made, operand ? wf_builtin_on(&made->scope, (wf_builtin_kind)kind, operand)
                                     : wf_builtin((wf_builtin_kind)kind));
}

/* The operator of an arg-min or arg-max, on pairs of an item and its position. */
static PyObject *first_extreme(PyObject *Py_UNUSED(module), PyObject *is_least) {
    node_object *made = node_begin(op_class, NULL, 0);
    return made ? node_finish(made, wfi_builtin_op(is_least == Py_True ? WFI_FIRST_MINIMUM : WFI_FIRST_MAXIMUM)) : NULL;
}

static PyObject *joined(PyObject *Py_UNUSED(module), PyObject *const *parts, Py_ssize_t count) {
    const wf_op *members[WF_MAX_MEMBERS];
    if (!fits_members(count, "joined operators"))
        return NULL;
    for (Py_ssize_t i = 0; i < count; i++) {
        if (!is_a(parts[i], op_class))
            return NULL;
        members[i] = described(parts[i]);
    }
    node_object *made = node_begin(op_class, parts, count);
    return made ? node_finish(made, wf_joined(&made->scope, count ? members : NULL, (int)count)) : NULL;
}

static PyObject *describe_function(PyObject *result_type, const char *name, PyObject *types, const char *source) {
    const wf_type *result;
    if (!to_optional_type(result_type, &result))
        return NULL;
    const wf_type *parameters[WF_MAX_MEMBERS];
    if (!fits_members(Py_SIZE(types), "parameters"))
        return NULL;
    const int count = (int)Py_SIZE(types);
    for (int i = 0; i < count; i++)
        if (!to_type(PyTuple_GetItem(types, i), &parameters[i]))
            return NULL;
    node_object *made = node_begin(op_class, (PyObject *[]){result_type, types}, 2);
    if (!made)
        return NULL;
    return node_finish(made, source ? wf_function(&made->scope, result, name, parameters, count, source)
                                    : wf_external(&made->scope, result, name, parameters, count));
}

static PyObject *function(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *result_type, *parameters, *types;
    const char *name, *source;
    if (!PyArg_ParseTuple(args, "OsOz:function", &result_type, &name, &parameters, &source) ||
        !(types = PySequence_Tuple(parameters)))
        return NULL;
    PyObject *made = describe_function(result_type, name, types, source);
    Py_DECREF(types);
    return made;
}

static PyObject *with_ltoir(PyObject *self, PyObject *ltoir) {
    Py_buffer code;
    if (PyObject_GetBuffer(ltoir, &code, PyBUF_SIMPLE) < 0)
        return NULL;
    node_object *made = node_begin(op_class, &self, 1);
    if (made)
        made->marks |= HAS_LTOIR;
    PyObject *op =
        made ? node_finish(made, wf_with_ltoir(&made->scope, described(self), code.buf, (size_t)code.len)) : NULL;
    PyBuffer_Release(&code);
    return op;
}

static PyObject *with_host_function(PyObject *self, PyObject *const *args, Py_ssize_t count) {
    void *address;
    if (!takes("with_host_function", count, 2, 2) || !to_pointer(args[0], &address))
        return NULL;
    node_object *made = node_begin(op_class, (PyObject *[]){self, args[1]}, 2);
    return made ? node_finish(made, wf_with_host_function(&made->scope, described(self), (wf_host_function)address))
                : NULL;
}

static PyObject *with_state(PyObject *self, PyObject *const *args, Py_ssize_t count) {
    const wf_type *type;
    Py_buffer state;
    if (!takes("with_state", count, 2, 4) || !to_type(args[0], &type) || !borrow_value(args[1], type, &state))
        return NULL;
    node_object *made = node_begin_reaching(op_class, (PyObject *[]){self, args[0]}, 2, args + 2, count - 2);
    PyObject *op = made ? node_finish(made, wf_with_state(&made->scope, described(self), type, state.buf)) : NULL;
    PyBuffer_Release(&state);
    return op;
}

static PyObject *commutative(PyObject *self, PyObject *Py_UNUSED(nothing)) {
    node_object *made = node_begin(op_class, &self, 1);
    return made ? node_finish(made, wf_commutative(&made->scope, described(self))) : NULL;
}

static PyObject *mark_transient(PyObject *self, PyObject *Py_UNUSED(nothing)) {
    ((node_object *)self)->marks |= TRANSIENT;
    return Py_NewRef(Py_None);
}

static PyObject *key_with_state(PyObject *self, void *Py_UNUSED(closure)) {
    const wfi_node *node = described(self);
    const size_t size = node->state.value_type ? wf_type_size(node->state.value_type) : 0;
    return PyLong_FromUnsignedLongLong((size ? wfi_hash(node->digest, node->state.values, size) : node->digest).low);
}

static PyObject *is_in(PyObject *self, PyObject *keys) {
    getter const spellings[] = {key_with_state, node_key};
    int found = 0;
    for (int i = 0; !found && i < 2; i++) {
        PyObject *key = spellings[i](self, NULL);
        found = key ? PySet_Contains(keys, key) : -1;
        Py_XDECREF(key);
    }
    return found < 0 ? NULL : PyBool_FromLong(found);
}

TRACEABLE(joined, "joined")
TRACEABLE(with_state, "with_state")
TRACEABLE_ONE(node_writes_to, "writes_to")

PyMethodDef op_functions[] = {
    {"first_extreme", first_extreme, METH_O, NULL},
    {"builtin", METHOD(builtin), METH_FASTCALL, NULL},
    {"joined", METHOD(traceable_joined), METH_FASTCALL, NULL},
    {"function", function, METH_VARARGS, NULL},
    {"overlaps", METHOD(overlaps), METH_FASTCALL, NULL},
    {0},
};

static PyMethodDef methods[] = {
    {"with_ltoir", with_ltoir, METH_O, NULL},
    {"with_host_function", METHOD(with_host_function), METH_FASTCALL, NULL},
    {"with_state", METHOD(traceable_with_state), METH_FASTCALL, NULL},
    {"commutative", commutative, METH_NOARGS, NULL},
    {"is_in", is_in, METH_O, NULL},
    {"writes_to", traceable_node_writes_to, METH_O, NULL},
    {"mark_transient", mark_transient, METH_NOARGS, NULL},
    {0},
};

static PyGetSetDef properties[] = {{.name = "device", .get = node_device},
                                   {.name = "writes", .get = node_writes},
                                   {.name = "key", .get = node_key},
                                   {.name = "key_with_state", .get = key_with_state},
                                   {0}};

PyType_Spec op_spec = {"warpfold._native.Op", sizeof(node_object), sizeof(reach),
                       SEALED | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                       (PyType_Slot[]){{Py_tp_dealloc, node_dealloc},
                                       {Py_tp_traverse, node_traverse},
                                       {Py_tp_methods, methods},
                                       {Py_tp_getset, properties},
                                       {0}}};
