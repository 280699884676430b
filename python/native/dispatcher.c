/* The class Dispatcher: a function that replays a recipe if it has one that suits, and else asks Python to infer one.
 */
#include "recipe.h"

#include <structmember.h>

/* These joined the stable ABI in 3.12, with the values and the meaning that they have in 3.11. */
#define HAS_VECTORCALL (1UL << 11)
#define COUNT_MASK (SIZE_MAX >> 1)
typedef PyObject *(*vectorcall_function)(PyObject *self, PyObject *const *values, size_t count, PyObject *keywords);

enum { STACK_ARGUMENTS = 24, MOST_SIGNATURES = 1024, MOST_RECIPES = 32, MOST_INFERENCES = 3 };

typedef struct dispatcher_object {
    PyObject ob_base;
    vectorcall_function vectorcall;
    PyObject *recipes; /* for each signature a list, with the most used first; several may share it */
} dispatcher_object;

static PyObject *function_class, *code_getter, *infer_name, *hand_over_name;
static descrgetfunc get_code;

bool dispatchers_start(void) {
    function_class = package_attribute("types", "FunctionType");
    code_getter = function_class ? PyObject_GetAttrString(function_class, "__code__") : NULL;
    if (!code_getter)
        return false;
    get_code = (descrgetfunc)PyType_GetSlot(Py_TYPE(code_getter), Py_tp_descr_get);
    return (infer_name = PyUnicode_InternFromString("_infer")) &&
           (hand_over_name = PyUnicode_InternFromString("_hand_over"));
}

static uint64_t mixed(uint64_t hash, uint64_t word) {
    return (hash ^ word ^ hash >> 29) * 0x9E3779B97F4A7C15;
}

/* Reads an array once for all the recipes. If that fails, inference reads it again and raises. */
static PyObject *read_argument(PyObject *value, known_stream *known) {
    PyObject *array = array_or_none(value, known);
    if (array || !PyErr_ExceptionMatches(PyExc_Exception))
        return array;
    PyErr_Clear();
    return Py_NewRef(Py_None);
}

/* What is quick to see of an argument. It only narrows the search: each recipe checks all that it relies on. */
static uint64_t sketch(PyObject *value, PyObject *array) {
    if (array != Py_None) {
        const array_object *read = (array_object *)array;
        return (uintptr_t)read->type + (uint64_t)Py_SIZE(array) + ((uint64_t)read->library << 48) +
               ((uint64_t)read->device << 52);
    }
    if (PyBool_Check(value) || PyType_CheckExact(value))
        return (uintptr_t)value;
    if (PyUnicode_CheckExact(value))
        return (uint64_t)PyObject_Hash(value);
    if ((PyObject *)Py_TYPE(value) != function_class)
        return (uintptr_t)Py_TYPE(value);
    PyObject *code = get_code(code_getter, value, NULL);
    Py_XDECREF(code);
    return (uintptr_t)code;
}

/* NULL without an exception if none suits. */
static PyObject *replay_known(dispatcher_object *self, PyObject *signature, const arguments *given) {
    PyObject *recipes = Py_XNewRef(PyDict_GetItemWithError(self->recipes, signature)), *result = NULL;
    /* Other threads may change the list meanwhile, which at worst hides a recipe. */
    for (Py_ssize_t i = 0; recipes && !result && i < Py_SIZE(recipes) && !PyErr_Occurred(); i++) {
        PyObject *recipe = Py_NewRef(PyList_GetItem(recipes, i));
        result = replay(recipe, given, false);
        if (result && i > 0 && i < Py_SIZE(recipes) && PyList_GetItem(recipes, i) == recipe) {
            PyList_SetItem(recipes, i, Py_NewRef(PyList_GetItem(recipes, i - 1)));
            PyList_SetItem(recipes, i - 1, Py_NewRef(recipe));
        }
        Py_DECREF(recipe);
    }
    Py_XDECREF(recipes);
    return result;
}

static bool remember(dispatcher_object *self, PyObject *signature, PyObject *recipe) {
    if (PyDict_Size(self->recipes) >= MOST_SIGNATURES)
        PyDict_Clear(self->recipes);
    PyObject *older = PyDict_GetItemWithError(self->recipes, signature);
    PyObject *recipes = older ? PyList_GetSlice(older, 0, MOST_RECIPES - 1) : PyList_New(0);
    const bool kept =
        recipes && PyList_Insert(recipes, 0, recipe) == 0 && PyDict_SetItem(self->recipes, signature, recipes) == 0;
    Py_XDECREF(recipes);
    return kept;
}

static PyObject *infer(dispatcher_object *self, const arguments *given) {
    PyObject *values = tuple_of(given->values, given->count), *arrays = tuple_of(given->arrays, given->count);
    PyObject *keywords = given->keywords ? given->keywords : Py_None;
    PyObject *recipe = values && arrays
                           ? PyObject_CallMethodObjArgs((PyObject *)self, infer_name, values, arrays, keywords, NULL)
                           : NULL;
    Py_XDECREF(values);
    Py_XDECREF(arrays);
    if (recipe && !is_a(recipe, recipe_class))
        Py_CLEAR(recipe);
    return recipe;
}

/* A new recipe suits, unless another thread or a property has changed what it relies on. */
static PyObject *infer_and_replay(dispatcher_object *self, PyObject *signature, const arguments *given) {
    for (int i = 0; i < MOST_INFERENCES; i++) {
        PyObject *recipe = infer(self, given);
        PyObject *result = recipe && remember(self, signature, recipe) ? replay(recipe, given, true) : NULL;
        Py_XDECREF(recipe);
        if (result || PyErr_Occurred())
            return result;
    }
    PyErr_SetString(PyExc_RuntimeError,
                    "an argument, or a value that an operator captures, changes its type each time that it is read");
    return NULL;
}

/* No recipe suits an array that belongs to a framework's machinery, so only the calls that have none ask about that. */
static PyObject *hand_over_or_infer(dispatcher_object *self, PyObject *signature, const arguments *given) {
    PyObject *values = tuple_of(given->values, given->count), *keywords = given->keywords ? given->keywords : Py_None;
    PyObject *result =
        values ? PyObject_CallMethodObjArgs((PyObject *)self, hand_over_name, values, keywords, NULL) : NULL;
    Py_XDECREF(values);
    if (result != Py_NotImplemented)
        return result;
    Py_DECREF(result);
    return infer_and_replay(self, signature, given);
}

static PyObject *dispatch(dispatcher_object *self, const arguments *given) {
    uint64_t hash = given->keywords ? (uint64_t)PyObject_Hash(given->keywords) : 0;
    for (Py_ssize_t i = 0; i < given->count; i++)
        hash = mixed(hash, sketch(given->values[i], given->arrays[i]));
    PyObject *signature = PyErr_Occurred() ? NULL : PyLong_FromLong((long)(hash >> 34));
    if (!signature)
        return NULL;
    PyObject *result = replay_known(self, signature, given);
    if (!result && !PyErr_Occurred())
        result = hand_over_or_infer(self, signature, given);
    Py_DECREF(signature);
    return result;
}

static PyObject *vectorcall(PyObject *self, PyObject *const *values, size_t positional, PyObject *keywords) {
    keywords = keywords && Py_SIZE(keywords) ? keywords : NULL;
    const Py_ssize_t count = (Py_ssize_t)(positional & COUNT_MASK) + (keywords ? Py_SIZE(keywords) : 0);
    PyObject *on_stack[STACK_ARGUMENTS];
    PyObject **arrays = count <= STACK_ARGUMENTS ? on_stack : PyMem_New(PyObject *, (size_t)count);
    if (!arrays)
        return PyErr_NoMemory();
    Py_ssize_t read = 0;
    known_stream known = {0};
    while (read < count && (arrays[read] = read_argument(values[read], &known)))
        read++;
    PyObject *result =
        read == count ? dispatch((dispatcher_object *)self, &(arguments){self, values, count, keywords, arrays}) : NULL;
    while (read--)
        Py_DECREF(arrays[read]);
    if (arrays != on_stack)
        PyMem_Free(arrays);
    return result;
}

/* For callers that have a tuple and a dict. */
static PyObject *call(PyObject *self, PyObject *positional, PyObject *named) {
    const Py_ssize_t first_named = Py_SIZE(positional), count = first_named + (named ? PyDict_Size(named) : 0);
    PyObject **values = PyMem_New(PyObject *, (size_t)count);
    if (!values)
        return PyErr_NoMemory();
    PyObject *keywords = PyTuple_New(count - first_named), *keyword, *result = NULL;
    if (keywords) {
        for (Py_ssize_t i = 0; i < first_named; i++)
            values[i] = PyTuple_GetItem(positional, i);
        for (Py_ssize_t i = first_named, at = 0; i < count && PyDict_Next(named, &at, &keyword, &values[i]); i++)
            PyTuple_SetItem(keywords, i - first_named, Py_NewRef(keyword));
        result = vectorcall(self, values, (size_t)first_named, keywords);
        Py_DECREF(keywords);
    }
    PyMem_Free(values);
    return result;
}

static PyObject *dispatcher_new(PyTypeObject *class, PyObject *args, PyObject *keywords) {
    PyObject *recipes;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O!:Dispatcher", (char *[]){"", NULL}, &PyDict_Type, &recipes))
        return NULL;
    dispatcher_object *self = (dispatcher_object *)PyType_GenericAlloc(class, 0);
    if (self) {
        self->vectorcall = vectorcall;
        self->recipes = Py_NewRef(recipes);
    }
    return (PyObject *)self;
}

static int traverse(dispatcher_object *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE((PyObject *)self));
    Py_VISIT(self->recipes);
    return 0;
}

static void dealloc(dispatcher_object *self) {
    PyObject_GC_UnTrack(self);
    Py_XDECREF(self->recipes);
    free_instance(self);
}

static PyMemberDef members[] = {
    {"__vectorcalloffset__", T_PYSSIZET, offsetof(dispatcher_object, vectorcall), READONLY, NULL},
    {"_recipes", T_OBJECT_EX, offsetof(dispatcher_object, recipes), READONLY, NULL},
    {0},
};

/* In Python 3.11, a class written in Python does not inherit vectorcall, and a keyword then costs a dict. */
static PyObject *with_vectorcall(PyObject *Py_UNUSED(module), PyObject *base) {
    static PyMemberDef offset[] = {
        {"__vectorcalloffset__", T_PYSSIZET, offsetof(dispatcher_object, vectorcall), READONLY, NULL}, {0}};
    static PyType_Slot slots[] = {{Py_tp_members, offset}, {0}};
    static PyType_Spec spec = {"warpfold.algorithm", 0, 0, Py_TPFLAGS_DEFAULT | HAS_VECTORCALL, slots};
    if (!PyType_Check(base) || !PyType_IsSubtype((PyTypeObject *)base, dispatcher_class))
        return PyErr_Format(PyExc_TypeError, "%R is no subclass of Dispatcher", base);
    return PyType_FromSpecWithBases(&spec, base);
}

PyMethodDef dispatcher_functions[] = {{"with_vectorcall", with_vectorcall, METH_O, NULL}, {0}};

PyType_Spec dispatcher_spec = {"warpfold._native.Dispatcher", sizeof(dispatcher_object), 0,
                               SEALED | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC | HAS_VECTORCALL,
                               (PyType_Slot[]){{Py_tp_new, dispatcher_new},
                                               {Py_tp_call, call},
                                               {Py_tp_dealloc, dealloc},
                                               {Py_tp_traverse, traverse},
                                               {Py_tp_members, members},
                                               {0}}};
