/* What Op, Iter and Segments share: a description, and everything in Python that it reaches. */
#include "native.h"

static bool is_node(PyObject *part) {
    return Py_IS_TYPE(part, iter_class) || Py_IS_TYPE(part, op_class);
}

static bool add_part(node_object *node, PyObject *part) {
    if (is_node(part)) {
        const node_object *inner = (node_object *)part;
        for (int i = 0; i < inner->reached_count; i++)
            node->reached[node->reached_count++] = Py_NewRef(inner->reached[i]);
        node->marks |= inner->marks;
        return join_devices(&node->device, inner->device);
    }
    if (part != Py_None)
        node->reached[node->reached_count++] = Py_NewRef(part);
    if (!Py_IS_TYPE(part, array_class))
        return true;
    node->marks |= marks_of((array_object *)part);
    return join_devices(&node->device, ((array_object *)part)->device);
}

static node_object *begin(PyTypeObject *class, PyObject *const *parts, Py_ssize_t part_count, Py_ssize_t room) {
    for (Py_ssize_t i = 0; i < part_count; i++)
        room += is_node(parts[i]) ? ((node_object *)parts[i])->reached_count : 1;
    node_object *node = (node_object *)PyType_GenericAlloc(class, room);
    if (!node)
        return NULL;
    node->device = NO_DEVICE;
    node->scope = wf_scope_new();
    for (Py_ssize_t i = 0; node && i < part_count; i++)
        if (!add_part(node, parts[i]))
            Py_CLEAR(node);
    return node;
}

node_object *node_begin(PyTypeObject *class, PyObject *const *parts, Py_ssize_t part_count) {
    return begin(class, parts, part_count, 0);
}

node_object *node_begin_reaching(PyTypeObject *class, PyObject *const *parts, Py_ssize_t part_count,
                                 PyObject *const *optional, Py_ssize_t given) {
    PyObject *verify = given > 1 ? optional[1] : Py_None;
    if (given && !is_a(optional[0], &PyTuple_Type))
        return NULL;
    if (verify != Py_None && !PyCallable_Check(verify))
        return (node_object *)PyErr_Format(PyExc_TypeError, "'verify' must be callable or None");
    const Py_ssize_t array_count = given ? Py_SIZE(optional[0]) : 0;
    node_object *node = begin(class, parts, part_count, array_count + 1);
    for (Py_ssize_t i = 0; node && i < array_count; i++) {
        PyObject *array = PyTuple_GetItem(optional[0], i);
        if (!is_a(array, array_class) || !add_part(node, array))
            Py_CLEAR(node);
    }
    if (node)
        add_part(node, verify);
    return node;
}

PyObject *node_finish(node_object *node, const void *description) {
    node->description = description;
    const wf_status status = wf_check(description);
    if (status != WF_OK && !succeeded(status))
        Py_CLEAR(node);
    return (PyObject *)node;
}

void node_dealloc(node_object *node) {
    PyObject_GC_UnTrack(node);
    wf_scope_free(node->scope);
    for (int i = 0; i < node->reached_count; i++)
        Py_DECREF(node->reached[i]);
    free_instance(node);
}

int node_traverse(node_object *node, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE((PyObject *)node));
    for (int i = 0; i < node->reached_count; i++)
        Py_VISIT(node->reached[i]);
    return 0;
}

PyObject *node_device(PyObject *self, void *Py_UNUSED(closure)) {
    int device = ((node_object *)self)->device;
    if (device == NO_DEVICE)
        return Py_NewRef(Py_None);
    return settle_device(&device) ? PyLong_FromLong(device) : NULL;
}
