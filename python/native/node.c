/* What Op, Iter and Segments share: a description, and everything in Python that it reaches. */
#include "native.h"

enum { USUAL_ENTRIES = 12 };

static spares spare_nodes = {.capacity = USUAL_ENTRIES, .zeroed_bytes = offsetof(node_object, scope)};

static bool is_node(PyObject *part) {
    return Py_IS_TYPE(part, iter_class) || Py_IS_TYPE(part, op_class);
}

static PyObject **part_at(node_object *node, int index) {
    return &node->reached[Py_SIZE((PyObject *)node) - 1 - index].object;
}

static void keep(node_object *node, PyObject *part) {
    *part_at(node, node->part_count++) = Py_NewRef(part);
}

static bool add_array(node_object *node, PyObject *array, unsigned use) {
    node->reached[node->reached_count++] = (reach){array, use};
    node->marks |= marks_of((array_object *)array) | (use & CAPTURED ? CAPTURES : 0) | (use & CHANGED ? WRITES : 0);
    return join_devices(&node->device, ((array_object *)array)->device);
}

static bool add_part(node_object *node, PyObject *part) {
    keep(node, part);
    if (!is_node(part))
        return !Py_IS_TYPE(part, array_class) || add_array(node, part, TARGET);
    const node_object *inner = (node_object *)part;
    for (int i = 0; i < inner->reached_count; i++)
        node->reached[node->reached_count++] = inner->reached[i];
    node->marks |= inner->marks;
    return join_devices(&node->device, inner->device);
}

static node_object *begin(PyTypeObject *class, PyObject *const *parts, Py_ssize_t part_count, Py_ssize_t entries) {
    for (Py_ssize_t i = 0; i < part_count; i++)
        entries += 1 + (is_node(parts[i]) ? ((node_object *)parts[i])->reached_count : 1);
    node_object *node = (node_object *)take_spare(&spare_nodes, class, entries);
    if (!node)
        return NULL;
    node->device = NO_DEVICE;
    node->scope = (wf_scope){.room = node->room, .room_bytes = sizeof node->room};
    for (Py_ssize_t i = 0; node && i < part_count; i++)
        if (!add_part(node, parts[i]))
            Py_CLEAR(node);
    return node;
}

node_object *node_begin(PyTypeObject *class, PyObject *const *parts, Py_ssize_t part_count) {
    return begin(class, parts, part_count, 0);
}

static bool add_captures(node_object *node, PyObject *arrays, unsigned use) {
    keep(node, arrays);
    for (Py_ssize_t i = 0; i < Py_SIZE(arrays); i++) {
        PyObject *array = PyTuple_GetItem(arrays, i);
        if (!is_a(array, array_class) || !add_array(node, array, use))
            return false;
    }
    return true;
}

node_object *node_begin_reaching(PyTypeObject *class, PyObject *const *parts, Py_ssize_t part_count,
                                 PyObject *const *optional, Py_ssize_t given) {
    Py_ssize_t entries = given;
    for (Py_ssize_t i = 0; i < given; i++) {
        if (!is_a(optional[i], &PyTuple_Type))
            return NULL;
        entries += Py_SIZE(optional[i]);
    }
    node_object *node = begin(class, parts, part_count, entries);
    for (Py_ssize_t i = 0; node && i < given; i++)
        if (!add_captures(node, optional[i], i ? CAPTURED | CHANGED : CAPTURED))
            Py_CLEAR(node);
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
    wfi_scope_clear(&node->scope);
    for (int i = 0; i < node->part_count; i++)
        Py_DECREF(*part_at(node, i));
    give_spare(&spare_nodes, (PyObject *)node);
}

int node_traverse(node_object *node, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE((PyObject *)node));
    for (int i = 0; i < node->part_count; i++)
        Py_VISIT(*part_at(node, i));
    return 0;
}

PyObject *node_device(PyObject *self, void *Py_UNUSED(closure)) {
    int device = ((node_object *)self)->device;
    if (device == NO_DEVICE)
        return Py_NewRef(Py_None);
    return settle_device(&device) ? PyLong_FromLong(device) : NULL;
}

PyObject *node_writes(PyObject *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(((node_object *)self)->marks & WRITES);
}

PyObject *node_key(PyObject *self, void *Py_UNUSED(closure)) {
    const wfi_node *node = ((node_object *)self)->description;
    return PyLong_FromUnsignedLongLong(node->digest.low);
}
