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

bool find_property(property *self, PyObject *class, const char *name) {
    property found = {.name = PyUnicode_InternFromString(name)};
    if (!found.name)
        return false;
    found.descriptor = PyObject_GetAttr(class, found.name);
    PyErr_Clear(); /* the instances may have it all the same */
    if (found.descriptor && Py_IS_TYPE(found.descriptor, &PyGetSetDescr_Type)) {
        found.class = (PyTypeObject *)Py_NewRef(class);
        found.get = (descrgetfunc)PyType_GetSlot(&PyGetSetDescr_Type, Py_tp_descr_get);
    }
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
