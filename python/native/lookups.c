/* Quick ways to what a warm call looks up in Python's objects. */
#include "libraries.h"

enum { MOST_KEYS = 1024 };

static PyObject *ask_package(memo *self, PyObject *key, PyObject *entry_key) {
    if (PyDict_Size(self->by_equality) >= MOST_KEYS)
        PyDict_Clear(self->by_equality);
    PyObject *function = package_attribute(self->module, self->function);
    PyObject *value = function ? PyObject_CallFunctionObjArgs(function, key, NULL) : NULL;
    Py_XDECREF(function);
    if (value && PyDict_SetItem(self->by_equality, entry_key, value) < 0)
        Py_CLEAR(value);
    return value;
}

PyObject *recall_by_equality(memo *self, PyObject *key) {
    if (!self->by_equality && !(self->by_equality = PyDict_New()))
        return NULL;
    /* A dict takes the same object for a match even if its hash has changed. In a new tuple the hash counts. */
    PyObject *entry_key = self->key_may_change ? PyTuple_Pack(1, key) : Py_NewRef(key);
    PyObject *value = entry_key ? Py_XNewRef(PyDict_GetItemWithError(self->by_equality, entry_key)) : NULL;
    if (!value && !PyErr_Occurred())
        value = ask_package(self, key, entry_key);
    Py_XDECREF(entry_key);
    if (!value || (self->key_may_change && self->key_may_change(value)))
        return value;
    struct memo_entry *entry = entry_for(self, key);
    const struct memo_entry evicted = *entry;
    *entry = (struct memo_entry){Py_NewRef(key), Py_NewRef(value)};
    Py_XDECREF(evicted.key);
    Py_XDECREF(evicted.value);
    return value;
}

/* NULL, without an error, if the descriptor is not from the table of a class in C. */
static const PyGetSetDef *definition_of(PyObject *descriptor, const char *name) {
    PyObject *definer = NULL;
    if (Py_IS_TYPE(descriptor, &PyGetSetDescr_Type))
        definer = PyObject_GetAttrString(descriptor, "__objclass__");
    const PyGetSetDef *each = definer ? PyType_GetSlot((PyTypeObject *)definer, Py_tp_getset) : NULL;
    PyErr_Clear();
    Py_XDECREF(definer);
    while (each && each->name && strcmp(each->name, name) != 0)
        each++;
    return each && each->name && each->get ? each : NULL;
}

bool find_property(property *self, PyObject *class, const char *name) {
    property found = {.name = PyUnicode_InternFromString(name)};
    if (!found.name)
        return false;
    PyObject *descriptor = PyObject_GetAttr(class, found.name);
    PyErr_Clear(); /* the instances may have it all the same */
    found.is_in_class = descriptor != NULL;
    found.definition = descriptor ? definition_of(descriptor, name) : NULL;
    found.class = found.definition ? (PyTypeObject *)Py_NewRef(class) : NULL;
    Py_XDECREF(descriptor);
    *self = found;
    return true;
}

bool package_attributes(const char *module, const package_name *names) {
    for (; names->name; names++) {
        PyObject *found = package_attribute(module, names->name);
        if (!found)
            return false;
        *names->to = found;
    }
    return true;
}

int take_truth(PyObject *value) {
    const int truth = value ? PyObject_IsTrue(value) : -1;
    Py_XDECREF(value);
    return truth;
}

bool take_int64(PyObject *value, int64_t *to) {
    const bool taken = value && to_int64(value, to);
    Py_XDECREF(value);
    return taken;
}

bool take_pointer(PyObject *value, void **to) {
    const bool taken = value && to_pointer(value, to);
    Py_XDECREF(value);
    return taken;
}
