/* The class Type. */
#include "native.h"

#include <describe/promotion.h>

#include <structmember.h>

bool to_type(PyObject *value, const wf_type **to) {
    if (!is_a(value, type_class))
        return false;
    *to = ((type_object *)value)->type;
    return true;
}

bool to_optional_type(PyObject *value, const wf_type **to) {
    *to = NULL;
    return value == Py_None || to_type(value, to);
}

bool borrow_value(PyObject *value, const wf_type *type, Py_buffer *view) {
    if (PyObject_GetBuffer(value, view, PyBUF_SIMPLE) < 0)
        return false;
    if ((size_t)view->len >= wf_type_size(type))
        return true;
    PyErr_Format(PyExc_ValueError, "the value has %zd bytes, but its type has %zu", view->len, wf_type_size(type));
    PyBuffer_Release(view);
    return false;
}

/* Takes over `scope`. */
static PyObject *wrap(PyObject *class, wf_scope *scope, const wf_type *type) {
    type_object *made = succeeded(wf_check(type)) ? (type_object *)PyType_GenericAlloc((PyTypeObject *)class, 0) : NULL;
    if (!made) {
        wf_scope_free(scope);
        return NULL;
    }
    made->scope = scope;
    made->type = type;
    made->size = (Py_ssize_t)wf_type_size(type);
    made->alignment = (Py_ssize_t)wf_type_alignment(type);
    return (PyObject *)made;
}

static PyObject *primitive(PyObject *class, PyObject *number) {
    int kind;
    return to_int(number, &kind) ? wrap(class, NULL, wf_primitive((wf_kind)kind)) : NULL;
}

static bool to_field(PyObject *row, wf_field *field) {
    PyObject *type;
    return is_a(row, &PyTuple_Type) && PyArg_ParseTuple(row, "sOl:struct", &field->name, &type, &field->length) &&
           to_type(type, &field->type);
}

static PyObject *struct_of(PyObject *class, PyObject *args) {
    const char *name;
    PyObject *given, *rows, *made = NULL;
    if (!PyArg_ParseTuple(args, "sO:struct", &name, &given) || !(rows = PySequence_Tuple(given)))
        return NULL;
    wf_field fields[WF_MAX_MEMBERS];
    int count = 0;
    if (fits_members(Py_SIZE(rows), "fields")) {
        while (count < Py_SIZE(rows) && to_field(PyTuple_GetItem(rows, count), &fields[count]))
            count++;
        if (count == Py_SIZE(rows)) {
            wf_scope *scope = wf_scope_new();
            made = wrap(class, scope, wf_struct(scope, name, fields, count));
        }
    }
    Py_DECREF(rows);
    return made;
}

static PyObject *pointer_to(PyObject *class, PyObject *value) {
    const wf_type *target;
    if (!to_type(value, &target))
        return NULL;
    wf_scope *scope = wf_scope_new();
    return wrap(class, scope, wf_pointer(scope, target));
}

static PyObject *field_offset(type_object *self, PyObject *number) {
    int field;
    if (!to_int(number, &field))
        return NULL;
    const int64_t offset = wf_type_field_offset(self->type, field);
    return offset < 0 ? PyErr_Format(PyExc_IndexError, "the type has no field %d", field) : PyLong_FromLong(offset);
}

static bool to_numbers(const type_object *self, PyObject *other, const wf_type **type) {
    if (!to_type(other, type))
        return false;
    if (self->type->family & WFI_NUMBER && (*type)->family & WFI_NUMBER)
        return true;
    PyErr_SetString(PyExc_TypeError, "both types must be of numbers");
    return false;
}

static PyObject *holds(type_object *self, PyObject *other) {
    const wf_type *type;
    return to_numbers(self, other, &type) ? PyBool_FromLong(wfi_holds_every_value(self->type, type)) : NULL;
}

static PyObject *common_kind(type_object *self, PyObject *other) {
    const wf_type *type;
    return to_numbers(self, other, &type) ? PyLong_FromLong(wfi_common_type(self->type, type)->kind) : NULL;
}

static PyObject *get_digits(PyObject *self, void *Py_UNUSED(closure)) {
    const wf_type *type = ((type_object *)self)->type;
    return PyLong_FromLong(type->family & WFI_NUMBER ? wfi_digits(type) : 0);
}

static void dealloc(type_object *self) {
    wf_scope_free(self->scope);
    free_instance(self);
}

static PyMethodDef methods[] = {
    {"primitive", primitive, METH_O | METH_CLASS, NULL},
    {"struct", struct_of, METH_VARARGS | METH_CLASS, NULL},
    {"pointer_to", pointer_to, METH_O | METH_CLASS, NULL},
    {"field_offset", METHOD(field_offset), METH_O, NULL},
    {"_holds", METHOD(holds), METH_O, NULL},
    {"_common_kind", METHOD(common_kind), METH_O, NULL},
    {0},
};

static PyMemberDef members[] = {
    {"size", T_PYSSIZET, offsetof(type_object, size), READONLY, NULL},
    {"alignment", T_PYSSIZET, offsetof(type_object, alignment), READONLY, NULL},
    {0},
};

static PyGetSetDef properties[] = {{.name = "_digits", .get = get_digits}, {0}};

PyType_Spec type_spec = {
    "warpfold._native.Type", sizeof(type_object), 0, SEALED | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    (PyType_Slot[]){
        {Py_tp_dealloc, dealloc}, {Py_tp_methods, methods}, {Py_tp_members, members}, {Py_tp_getset, properties}, {0}}};
