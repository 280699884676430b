/* The class Recipe. Its registers hold the arguments, their Arrays, the object that was called, the constants, and then
 * each step's result. */
#include "recipe.h"

#include <support/vocabulary.h>

enum { STACK_REGISTERS = 256, STACK_OPERANDS = 32 };

/* What a step's result must be for the recipe to suit. In the order of tracing.Expect. */
typedef enum expectation { ANYTHING, SAME, EQUAL, OF_CLASS, LIKE_ARRAY, AN_ERROR } expectation;

/* How a step's function is called. Those written in C are called directly. A getter is a descriptor. */
typedef enum convention { NO_FUNCTION, NO_ARGUMENTS, ONE_ARGUMENT, MANY_ARGUMENTS, GETTER, BY_TUPLE } convention;

typedef PyObject *(*fast_function)(PyObject *self, PyObject *const *args, Py_ssize_t count);

/* What inference may know of an array without a step that reads it. */
typedef struct array_form {
    const type_object *type;
    Py_ssize_t rank;
    library library;
    int device, settled_device;
    bool readonly;
} array_form;

typedef struct step {
    convention convention;
    PyCFunction pointer;
    descrgetfunc get;
    int callee; /* the register of the pointer's `self`, or else of the callable */
    int operand_count;
    int *operands;
    expectation expectation;
    PyObject *expected; /* borrowed: the recipe is dropped before that is */
    array_form form;    /* of an array that is expected */
} step;

typedef struct recipe_object {
    PyObject ob_base;
    PyObject *keywords, *constants, *kept;
    Py_ssize_t argument_count, constant_count, step_count;
    Py_ssize_t first_effect; /* no step before this one has any, and none from it on expects anything */
    int result;
    int vocabulary; /* of the C library's messages; negative to keep the caller's */
    step *steps;
    PyObject **constant_values;
} recipe_object;

static Py_ssize_t first_result_of(const recipe_object *self) {
    return 2 * self->argument_count + 1 + self->constant_count;
}

/* ---- Replaying ---- */

static PyObject *call_by_tuple(const step *self, PyObject *const *registers) {
    PyObject *operands = PyTuple_New(self->operand_count);
    for (int i = 0; operands && i < self->operand_count; i++)
        PyTuple_SetItem(operands, i, Py_NewRef(registers[self->operands[i]]));
    PyObject *result = operands ? PyObject_CallObject(registers[self->callee], operands) : NULL;
    Py_XDECREF(operands);
    return result;
}

static PyObject *call_with_many(const step *self, PyObject *const *registers) {
    PyObject *on_stack[STACK_OPERANDS];
    PyObject **operands =
        self->operand_count <= STACK_OPERANDS ? on_stack : PyMem_New(PyObject *, (size_t)self->operand_count);
    if (!operands)
        return PyErr_NoMemory();
    for (int i = 0; i < self->operand_count; i++)
        operands[i] = registers[self->operands[i]];
    const fast_function function = (fast_function)(void (*)(void))self->pointer;
    PyObject *result = function(registers[self->callee], operands, self->operand_count);
    if (operands != on_stack)
        PyMem_Free(operands);
    return result;
}

static PyObject *take_step(const step *self, PyObject *const *registers) {
    switch (self->convention) {
    case NO_FUNCTION:
        return Py_NewRef(registers[self->operands[0]]);
    case NO_ARGUMENTS:
        return self->pointer(registers[self->callee], NULL);
    case ONE_ARGUMENT:
        return self->pointer(registers[self->callee], registers[self->operands[0]]);
    case MANY_ARGUMENTS:
        return call_with_many(self, registers);
    case GETTER:
        return self->get(registers[self->callee], registers[self->operands[0]], NULL);
    default:
        return call_by_tuple(self, registers);
    }
}

static bool has_form(const array_object *array, const array_form *form) {
    int device = array->device;
    if (array->type != form->type || array->ob_base.ob_size != form->rank || array->library != form->library ||
        array->readonly != form->readonly || device != form->device)
        return false;
    return device != SOME_GPU || (settle_device(&device) && device == form->settled_device);
}

/* A comparison that fails leaves its exception set. */
static bool is_expected(const step *self, PyObject *result) {
    switch (self->expectation) {
    case ANYTHING:
        return true;
    case SAME:
        return result == self->expected;
    case EQUAL:
        return Py_TYPE(result) == Py_TYPE(self->expected) &&
               PyObject_RichCompareBool(result, self->expected, Py_EQ) > 0;
    case OF_CLASS:
        return (PyObject *)Py_TYPE(result) == self->expected;
    case LIKE_ARRAY:
        return Py_IS_TYPE(result, array_class) && has_form((array_object *)result, &self->form);
    default:
        return false;
    }
}

/* Gives the number of steps that were taken, whose results the caller owns. `*suits` says whether that is all. */
static Py_ssize_t take_steps(const recipe_object *self, PyObject **registers, PyObject **results, bool *suits) {
    *suits = false;
    for (Py_ssize_t i = 0; i < self->step_count; i++) {
        const step *next = &self->steps[i];
        results[i] = take_step(next, registers);
        if (results[i]) {
            if (!is_expected(next, results[i]))
                return i + 1;
        } else if (next->expectation == AN_ERROR && PyErr_Occurred() == next->expected) {
            PyErr_Clear();
            results[i] = Py_NewRef(Py_None);
        } else {
            return i;
        }
    }
    *suits = true;
    return self->step_count;
}

static bool takes_arguments(const recipe_object *self, const arguments *given) {
    if (given->count != self->argument_count || !given->keywords != (self->keywords == Py_None))
        return false;
    return !given->keywords || PyObject_RichCompareBool(given->keywords, self->keywords, Py_EQ) > 0;
}

PyObject *replay(PyObject *recipe, const arguments *given, bool is_new) {
    const recipe_object *self = (recipe_object *)recipe;
    if (!takes_arguments(self, given))
        return NULL;
    const Py_ssize_t first_result = first_result_of(self), size = first_result + self->step_count;
    PyObject *on_stack[STACK_REGISTERS];
    PyObject **registers = size <= STACK_REGISTERS ? on_stack : PyMem_New(PyObject *, (size_t)size);
    if (!registers)
        return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < given->count; i++) {
        registers[i] = given->values[i];
        registers[given->count + i] = given->arrays[i];
    }
    registers[2 * given->count] = given->callee;
    memcpy(registers + 2 * given->count + 1, self->constant_values, (size_t)self->constant_count * sizeof(PyObject *));

    bool suits;
    const unsigned outer = self->vocabulary < 0 ? wfi_vocabulary() : wfi_use_vocabulary((unsigned)self->vocabulary);
    const Py_ssize_t taken = take_steps(self, registers, registers + first_result, &suits);
    (void)wfi_use_vocabulary(outer);
    PyObject *result = suits ? Py_NewRef(registers[self->result]) : NULL;
    if (!suits && !is_new && taken < self->first_effect && PyErr_ExceptionMatches(PyExc_Exception))
        PyErr_Clear(); /* inferring again meets the cause, and can explain it */
    for (Py_ssize_t i = taken - 1; i >= 0; i--)
        Py_DECREF(registers[first_result + i]);
    if (registers != on_stack)
        PyMem_Free(registers);
    return result;
}

/* ---- Making one ---- */

static convention convention_of(PyObject *function) {
    if (function == Py_None)
        return NO_FUNCTION;
    if (Py_IS_TYPE(function, &PyGetSetDescr_Type) || Py_IS_TYPE(function, &PyMemberDescr_Type))
        return GETTER;
    switch (PyCFunction_Check(function) ? PyCFunction_GetFlags(function) : 0) {
    case METH_NOARGS:
        return NO_ARGUMENTS;
    case METH_O:
        return ONE_ARGUMENT;
    case METH_FASTCALL:
        return MANY_ARGUMENTS;
    default:
        return BY_TUPLE;
    }
}

static PyObject *is_called_directly(PyObject *Py_UNUSED(module), PyObject *function) {
    return PyBool_FromLong(convention_of(function) != BY_TUPLE);
}

static bool to_register(PyObject *number, Py_ssize_t filled, int *to) {
    if (!to_int(number, to))
        return false;
    if (*to < 0 || *to >= filled)
        PyErr_Format(PyExc_ValueError, "the register %d is read before it is set", *to);
    return !PyErr_Occurred();
}

static bool read_form(PyObject *expected, array_form *to) {
    if (!is_a(expected, array_class))
        return false;
    const array_object *array = (array_object *)expected;
    *to = (array_form){array->type, Py_SIZE(expected), array->library, array->device, array->device, array->readonly};
    return array->device != SOME_GPU || settle_device(&to->settled_device);
}

/* `given` is as _native.pyi describes a step. The first `filled` registers are set when it is taken. */
static bool read_step(PyObject *given, Py_ssize_t filled, step *to) {
    PyObject *function, *callee, *operands;
    if (!PyArg_ParseTuple(given, "OOO!iO", &function, &callee, &PyTuple_Type, &operands, &to->expectation,
                          &to->expected))
        return false;
    to->operand_count = (int)Py_SIZE(operands);
    if (!(to->operands = PyMem_New(int, (size_t)to->operand_count)))
        return PyErr_NoMemory();
    for (int i = 0; i < to->operand_count; i++)
        if (!to_register(PyTuple_GetItem(operands, i), filled, &to->operands[i]))
            return false;
    to->convention = convention_of(function);
    const bool takes_one = to->convention == NO_FUNCTION || to->convention == ONE_ARGUMENT || to->convention == GETTER;
    if ((takes_one && !takes("a step", to->operand_count, 1, 1)) ||
        (to->expectation == LIKE_ARRAY && !read_form(to->expected, &to->form)))
        return false;
    if (to->convention == NO_FUNCTION)
        return true;
    if (to->convention == GETTER)
        to->get = (descrgetfunc)PyType_GetSlot(Py_TYPE(function), Py_tp_descr_get);
    else if (to->convention != BY_TUPLE)
        to->pointer = PyCFunction_GetFunction(function);
    return to_register(callee, filled, &to->callee);
}

static bool read_steps(recipe_object *self, PyObject *steps) {
    self->steps = PyMem_Calloc((size_t)self->step_count, sizeof(step));
    self->constant_values = PyMem_New(PyObject *, (size_t)self->constant_count);
    if (!self->steps || !self->constant_values)
        return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < self->constant_count; i++)
        self->constant_values[i] = PyTuple_GetItem(self->constants, i);
    const Py_ssize_t first_result = first_result_of(self);
    for (Py_ssize_t i = 0; i < self->step_count; i++)
        if (!read_step(PyTuple_GetItem(steps, i), first_result + i, &self->steps[i]))
            return false;
    return true;
}

static PyObject *recipe_new(PyTypeObject *class, PyObject *args, PyObject *keywords) {
    static char *names[] = {"argument_count", "keywords", "constants",  "steps", "first_effect",
                            "result",         "kept",     "vocabulary", NULL};
    recipe_object *self = (recipe_object *)PyType_GenericAlloc(class, 0);
    if (!self)
        return NULL;
    PyObject *call_keywords, *constants, *steps, *result, *kept, *vocabulary = Py_None;
    bool made = PyArg_ParseTupleAndKeywords(args, keywords, "nOO!O!nOO|O:Recipe", names, &self->argument_count,
                                            &call_keywords, &PyTuple_Type, &constants, &PyTuple_Type, &steps,
                                            &self->first_effect, &result, &kept, &vocabulary);
    self->vocabulary = -1;
    made = made && (vocabulary == Py_None || to_vocabulary(vocabulary, &self->vocabulary));
    if (made) {
        self->keywords = Py_NewRef(call_keywords);
        self->constants = Py_NewRef(constants);
        self->kept = Py_NewRef(kept);
        self->constant_count = Py_SIZE(constants);
        self->step_count = Py_SIZE(steps);
        const Py_ssize_t registers = first_result_of(self) + self->step_count;
        made = read_steps(self, steps) && to_register(result, registers, &self->result);
    }
    if (!made)
        Py_CLEAR(self);
    return (PyObject *)self;
}

static int traverse(recipe_object *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE((PyObject *)self));
    Py_VISIT(self->constants);
    Py_VISIT(self->kept);
    return 0;
}

static void dealloc(recipe_object *self) {
    PyObject_GC_UnTrack(self);
    Py_XDECREF(self->keywords);
    Py_XDECREF(self->constants);
    Py_XDECREF(self->kept);
    for (Py_ssize_t i = 0; self->steps && i < self->step_count; i++)
        PyMem_Free(self->steps[i].operands);
    PyMem_Free(self->steps);
    PyMem_Free(self->constant_values);
    free_instance(self);
}

PyType_Spec recipe_spec = {
    "warpfold._native.Recipe", sizeof(recipe_object), 0, SEALED | Py_TPFLAGS_HAVE_GC,
    (PyType_Slot[]){{Py_tp_new, recipe_new}, {Py_tp_dealloc, dealloc}, {Py_tp_traverse, traverse}, {0}}};

PyMethodDef recipe_functions[] = {{"is_called_directly", is_called_directly, METH_O, NULL}, {0}};
