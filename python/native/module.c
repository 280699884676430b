#include "native.h"

PyTypeObject *type_class, *array_class, *op_class, *iter_class, *segments_class;

static bool add_classes(PyObject *module) {
    static PyTypeObject *plan_class, *memory_class, *group_class;
    const struct {
        PyType_Spec *spec;
        PyTypeObject **class;
    } rows[] = {{&type_spec, &type_class},     {&array_spec, &array_class},       {&op_spec, &op_class},
                {&iter_spec, &iter_class},     {&segments_spec, &segments_class}, {&plan_spec, &plan_class},
                {&memory_spec, &memory_class}, {&group_spec, &group_class}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        *rows[i].class = (PyTypeObject *)PyType_FromSpec(rows[i].spec);
        if (!*rows[i].class || PyModule_AddType(module, *rows[i].class) < 0)
            return false;
    }
    compile_error = PyErr_NewExceptionWithDoc("warpfold.CompileError", "An operator does not compile or link.",
                                              PyExc_RuntimeError, NULL);
    return PyModule_AddObjectRef(module, "CompileError", compile_error) == 0;
}

static bool add_functions(PyObject *module) {
    PyMethodDef *const tables[] = {array_functions,    dlpack_functions, op_functions,   iter_functions,
                                   segments_functions, call_functions,   plan_functions, shortcut_functions,
                                   device_functions,   setting_functions};
    for (size_t i = 0; i < sizeof tables / sizeof(PyMethodDef *); i++)
        if (PyModule_AddFunctions(module, tables[i]) < 0)
            return false;
    return true;
}

static bool add_constants(PyObject *module) {
    static const struct {
        const char *name;
        long value;
    } rows[] = {
        {"CPU", CPU},
        {"ENDLESS", WF_ENDLESS},
        {"MAX_TABLE_BYTES", WF_MAX_TABLE_BYTES},
        {"ERROR_ARGUMENT", WF_ERROR_ARGUMENT},
        {"ERROR_COMPILE", WF_ERROR_COMPILE},
        {"ERROR_MEMORY", WF_ERROR_MEMORY},
        {"ERROR_SYSTEM", WF_ERROR_SYSTEM},
        {"REDUCE", WF_ALGORITHM_REDUCE},
        {"ARG_MIN", WF_ALGORITHM_ARG_MIN},
        {"ARG_MAX", WF_ALGORITHM_ARG_MAX},
        {"INCLUSIVE_SCAN", WF_ALGORITHM_INCLUSIVE_SCAN},
        {"EXCLUSIVE_SCAN", WF_ALGORITHM_EXCLUSIVE_SCAN},
        {"TRANSFORM", WF_ALGORITHM_TRANSFORM},
        {"FILL", WF_ALGORITHM_FILL},
        {"FOR_EACH", WF_ALGORITHM_FOR_EACH},
        {"SORT", WF_ALGORITHM_SORT},
        {"ARG_SORT", WF_ALGORITHM_ARG_SORT},
        {"MERGE", WF_ALGORITHM_MERGE},
        {"LOWER_BOUND", WF_ALGORITHM_LOWER_BOUND},
        {"UPPER_BOUND", WF_ALGORITHM_UPPER_BOUND},
        {"TOP_K", WF_ALGORITHM_TOP_K},
        {"SELECT", WF_ALGORITHM_SELECT},
        {"PARTITION", WF_ALGORITHM_PARTITION},
        {"FIND", WF_ALGORITHM_FIND},
        {"UNIQUE", WF_ALGORITHM_UNIQUE},
        {"RUN_LENGTH_ENCODE", WF_ALGORITHM_RUN_LENGTH_ENCODE},
        {"REDUCE_BY_KEY", WF_ALGORITHM_REDUCE_BY_KEY},
        {"INCLUSIVE_SCAN_BY_KEY", WF_ALGORITHM_INCLUSIVE_SCAN_BY_KEY},
        {"EXCLUSIVE_SCAN_BY_KEY", WF_ALGORITHM_EXCLUSIVE_SCAN_BY_KEY},
        {"ADJACENT_DIFFERENCE", WF_ALGORITHM_ADJACENT_DIFFERENCE},
        {"REPEAT", WF_ALGORITHM_REPEAT},
        {"COPY_RANGES", WF_ALGORITHM_COPY_RANGES},
        {"REDUCE_BY_INDEX", WF_ALGORITHM_REDUCE_BY_INDEX},
        {"HISTOGRAM", WF_ALGORITHM_HISTOGRAM},
        {"SEGMENTED_REDUCE", WF_ALGORITHM_SEGMENTED_REDUCE},
        {"SEGMENTED_ARG_MIN", WF_ALGORITHM_SEGMENTED_ARG_MIN},
        {"SEGMENTED_ARG_MAX", WF_ALGORITHM_SEGMENTED_ARG_MAX},
        {"SEGMENTED_INCLUSIVE_SCAN", WF_ALGORITHM_SEGMENTED_INCLUSIVE_SCAN},
        {"SEGMENTED_EXCLUSIVE_SCAN", WF_ALGORITHM_SEGMENTED_EXCLUSIVE_SCAN},
        {"SEGMENTED_SORT", WF_ALGORITHM_SEGMENTED_SORT},
        {"SEGMENTED_ARG_SORT", WF_ALGORITHM_SEGMENTED_ARG_SORT},
        {"SEGMENTED_TOP_K", WF_ALGORITHM_SEGMENTED_TOP_K},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        if (PyModule_AddIntConstant(module, rows[i].name, rows[i].value) < 0)
            return false;
    return PyModule_AddStringConstant(module, "VERSION", wf_version()) == 0;
}

PyMODINIT_FUNC PyInit__native(void);
PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "warpfold._native",
                                     .m_doc = "The C library, as Python objects.", .m_size = -1};
    threads_start();
    PyObject *module = PyModule_Create(&definition);
    if (module && !(add_classes(module) && add_functions(module) && add_constants(module) && arrays_start()))
        Py_CLEAR(module);
    return module;
}
