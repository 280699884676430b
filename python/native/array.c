/* The class Array. */
#include "layout.h"
#include "libraries.h"

#include <describe/iter.h>
#include <structmember.h>

static PyObject *array_new(PyTypeObject *Py_UNUSED(class), PyObject *args, PyObject *keywords) {
    if (keywords && PyDict_Size(keywords))
        return PyErr_Format(PyExc_TypeError, "Array() takes no keyword arguments");
    if (!takes("Array", Py_SIZE(args), 1, 1))
        return NULL;
    PyObject *owner = PyTuple_GetItem(args, 0);
    return is_traced(owner) ? record(Py_None, "array_of", &owner, 1) : (PyObject *)array_of(owner);
}

static bool has_padding(const wf_type *type) {
    return type->field_count && (size_t)wfi_image_bits(type) != 8 * type->size;
}

/* NULL, without an error, if there is none. */
static PyObject *attribute(PyObject *object, const char *name) {
    PyObject *found = PyObject_GetAttrString(object, name);
    PyErr_Clear();
    return found;
}

/* Whether NumPy allocated the memory for this very dtype. */
static bool owns_whole_items(PyObject *array, PyObject *dtype) {
    PyObject *base = attribute(array, "base");
    PyObject *own = base && base != Py_None ? attribute(base, "dtype") : NULL;
    const bool same = own && (own == dtype || PyObject_RichCompareBool(own, dtype, Py_EQ) > 0);
    PyErr_Clear();
    const bool owns = base == Py_None || (same && owns_whole_items(base, dtype));
    Py_XDECREF(own);
    Py_XDECREF(base);
    return owns;
}

/* A view of some fields, such as table[["a", "c"]], has the others in its padding. Only NumPy makes those; on a GPU
 * it takes a dtype whose offsets are spelled out. */
static bool may_hide_fields(const array_object *array) {
    PyObject *dtype = attribute(array->owner, "dtype");
    PyObject *aligned = dtype && array->device != CPU ? attribute(dtype, "isalignedstruct") : NULL;
    const bool may = array->device == CPU ? !dtype || !owns_whole_items(array->owner, dtype) : aligned == Py_False;
    Py_XDECREF(aligned);
    Py_XDECREF(dtype);
    return may;
}

static const wf_iter *describe_axes(wf_scope *scope, const array_object *array, const wfi_axis *axes, int rank) {
    if (rank == 1)
        return wf_strided(scope, array->address, array->type->type, axes->extent, axes->stride);
    int64_t shape[WF_MAX_RANK], strides[WF_MAX_RANK];
    for (int k = 0; k < rank; k++) {
        shape[k] = axes[k].extent;
        strides[k] = axes[k].stride;
    }
    return wf_nd_array(scope, array->address, array->type->type, rank, shape, strides);
}

PyObject *walk_axes(array_object *self, const wfi_axis *axes, int rank) {
    node_object *made = node_begin(iter_class, (PyObject *[]){(PyObject *)self}, 1);
    if (!made)
        return NULL;
    made->readonly = self->readonly;
    const wf_iter *items = describe_axes(&made->scope, self, axes, rank);
    const bool spares_padding = has_padding(self->type->type) && may_hide_fields(self);
    return node_finish(made, spares_padding ? wfi_fields_only(&made->scope, items) : items);
}

PyObject *walk(array_object *self, int64_t length, int64_t stride) {
    return walk_axes(self, &(wfi_axis){length, stride}, 1);
}

static PyObject *flat(array_object *self, PyObject *const *args, Py_ssize_t count) {
    if (!takes("flat", count, 0, 1))
        return NULL;
    const int any_order = count ? PyObject_IsTrue(args[0]) : 0;
    if (any_order < 0)
        return NULL;
    Py_ssize_t stride;
    if (single_stride(self, false, &stride) ||
        (any_order && single_stride(self, true, &stride) && stride == self->type->size))
        return walk(self, self->size, stride);
    return Py_NewRef(Py_None);
}

static bool copy_and_wait(const array_object *array, void *to, const void *from) {
    Py_ssize_t stride;
    if (!single_stride(array, false, &stride) || stride != array->type->size) {
        PyErr_SetString(PyExc_ValueError, "the array is not contiguous");
        return false;
    }
    int device = array->device;
    wf_context *context = holds_no_proxy(marks_of(array)) && settle_device(&device) ? context_of(device, false) : NULL;
    if (!context)
        return false;
    wf_status status = follow_holds(device, array->stream, array, to == array->address);
    if (status == WF_OK)
        WITHOUT_GIL(status, copy_now(context, to, from, (size_t)(array->size * stride), array->stream));
    return succeeded(status);
}

static PyObject *read_bytes(array_object *self, PyObject *Py_UNUSED(nothing)) {
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, self->size * self->type->size);
    if (bytes && !copy_and_wait(self, PyBytes_AsString(bytes), self->address))
        Py_CLEAR(bytes);
    return bytes;
}

static PyObject *write_bytes(array_object *self, PyObject *bytes) {
    if (!is_a(bytes, &PyBytes_Type))
        return NULL;
    if (self->readonly || PyBytes_Size(bytes) != self->size * self->type->size)
        return PyErr_Format(PyExc_ValueError, "the array is read-only, or does not have %zd bytes",
                            PyBytes_Size(bytes));
    return copy_and_wait(self, self->address, PyBytes_AsString(bytes)) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *get_axes(PyObject *self, void *want_strides) {
    const array_object *array = (array_object *)self;
    PyObject *tuple = PyTuple_New(Py_SIZE(self));
    for (Py_ssize_t i = 0; tuple && i < Py_SIZE(self); i++) {
        PyObject *number = PyLong_FromSsize_t(want_strides ? array->axes[i].stride : array->axes[i].length);
        if (!number || PyTuple_SetItem(tuple, i, number) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *get_library(PyObject *self, void *Py_UNUSED(closure)) {
    static const char *const texts[LIBRARY_COUNT] = {"numpy", "cupy", "torch", "numba", "jax", "proxy", "other"};
    static PyObject *names[LIBRARY_COUNT];
    const library which = ((array_object *)self)->library;
    if (!names[which])
        names[which] = PyUnicode_InternFromString(texts[which]);
    return Py_XNewRef(names[which]);
}

static PyObject *get_device(PyObject *self, void *Py_UNUSED(closure)) {
    int device = ((array_object *)self)->device;
    return settle_device(&device) ? PyLong_FromLong(device) : NULL;
}

static PyObject *get_stream(PyObject *self, void *Py_UNUSED(closure)) {
    const array_object *array = (array_object *)self;
    return array->has_stream ? PyLong_FromVoidPtr(array->stream) : Py_NewRef(Py_None);
}

static int traverse(array_object *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE((PyObject *)self));
    Py_VISIT(self->owner);
    Py_VISIT(self->lease);
    Py_VISIT(self->type);
    return 0;
}

static void dealloc(array_object *self) {
    PyObject_GC_UnTrack(self);
    Py_XDECREF(self->lease);
    Py_XDECREF(self->owner);
    Py_XDECREF((PyObject *)self->type);
    give_spare(&spare_arrays, (PyObject *)self);
}

/* Whether the axes from `rank` on are dense in C order, and have `bytes` in all. */
static bool fills_item(const array_object *array, Py_ssize_t rank, Py_ssize_t bytes) {
    Py_ssize_t filled = array->type->size;
    for (Py_ssize_t i = array->ob_base.ob_size - 1; i >= rank; i--)
        if ((array->axes[i].length != 1 && array->axes[i].stride != filled) ||
            __builtin_mul_overflow(filled, array->axes[i].length, &filled))
            return false;
    return filled == bytes;
}

static PyObject *leading(array_object *self, PyObject *const *args, Py_ssize_t count) {
    int64_t rank;
    if (!takes("leading", count, 2, 2 + Py_SIZE((PyObject *)self)) || !to_int64(args[0], &rank) ||
        !is_a(args[1], type_class))
        return NULL;
    const type_object *type = (type_object *)args[1];
    const Py_ssize_t others = Py_SIZE((PyObject *)self) - rank;
    bool fits = rank >= 0 && others >= 0 &&
                (count == 2 ? fills_item(self, rank, type->size) : count - 2 == others && type == self->type);
    uintptr_t address = (uintptr_t)self->address;
    for (Py_ssize_t i = 0; fits && i < count - 2; i++) {
        int64_t index;
        if (!to_int64(args[2 + i], &index))
            return NULL;
        fits = index >= 0 && index < self->axes[rank + i].length;
        address += (uintptr_t)index * (uintptr_t)self->axes[rank + i].stride;
    }
    if (!fits)
        return PyErr_Format(PyExc_ValueError, "the array's last axes do not hold such an item");
    array_object *view = blank_array(self->library, self->device, args[1], rank);
    if (!view)
        return NULL;
    view->owner = Py_NewRef(self->owner);
    view->lease = Py_XNewRef(self->lease);
    view->address = (char *)address;
    view->stream = self->stream;
    view->has_stream = self->has_stream;
    view->readonly = self->readonly;
    view->is_new = self->is_new;
    view->size = 1;
    for (Py_ssize_t i = 0; i < rank; i++) {
        view->axes[i] = self->axes[i];
        view->size *= self->axes[i].length;
    }
    return (PyObject *)view;
}

TRACEABLE(array_items, "items")
TRACEABLE(leading, "leading")

static PyMethodDef methods[] = {
    {"flat", METHOD(flat), METH_FASTCALL, NULL},
    {"items", METHOD(traceable_array_items), METH_FASTCALL, NULL},
    {"leading", METHOD(traceable_leading), METH_FASTCALL, NULL},
    {"read", METHOD(read_bytes), METH_NOARGS, NULL},
    {"write", METHOD(write_bytes), METH_O, NULL},
    {0},
};

static PyMemberDef members[] = {
    {"owner", T_OBJECT_EX, offsetof(array_object, owner), READONLY, NULL},
    {"type", T_OBJECT_EX, offsetof(array_object, type), READONLY, NULL},
    {"address", T_ULONG, offsetof(array_object, address), READONLY, NULL},
    {"size", T_PYSSIZET, offsetof(array_object, size), READONLY, NULL},
    {"readonly", T_BOOL, offsetof(array_object, readonly), READONLY, NULL},
    {0},
};

static PyGetSetDef properties[] = {
    {.name = "library", .get = get_library},
    {.name = "device", .get = get_device},
    {.name = "stream", .get = get_stream},
    {.name = "shape", .get = get_axes},
    {.name = "strides", .get = get_axes, .closure = "strides"},
    {0},
};

PyType_Spec array_spec = {"warpfold._native.Array", sizeof(array_object), 2 * sizeof(Py_ssize_t),
                          SEALED | Py_TPFLAGS_HAVE_GC,
                          (PyType_Slot[]){{Py_tp_new, array_new},
                                          {Py_tp_dealloc, dealloc},
                                          {Py_tp_traverse, traverse},
                                          {Py_tp_methods, methods},
                                          {Py_tp_members, members},
                                          {Py_tp_getset, properties},
                                          {0}}};
