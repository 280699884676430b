#include "native.h"

#include <calls/algorithm.h>
#include <calls/faults.h>

PyTypeObject *type_class, *array_class, *op_class, *iter_class, *segments_class, *recipe_class, *dispatcher_class;

static bool add_classes(PyObject *module) {
    static PyTypeObject *plan_class, *memory_class, *group_class;
    const struct {
        PyType_Spec *spec;
        PyTypeObject **class;
    } rows[] = {{&type_spec, &type_class},
                {&array_spec, &array_class},
                {&op_spec, &op_class},
                {&iter_spec, &iter_class},
                {&segments_spec, &segments_class},
                {&plan_spec, &plan_class},
                {&memory_spec, &memory_class},
                {&group_spec, &group_class},
                {&recipe_spec, &recipe_class},
                {&dispatcher_spec, &dispatcher_class}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        *rows[i].class = (PyTypeObject *)PyType_FromSpec(rows[i].spec);
        if (!*rows[i].class || PyModule_AddType(module, *rows[i].class) < 0)
            return false;
    }
    return add_compile_error(module);
}

static bool add_functions(PyObject *module) {
    PyMethodDef *const tables[] = {array_functions,      dlpack_functions,  op_functions,         iter_functions,
                                   segments_functions,   call_functions,    plan_functions,       recipe_functions,
                                   dispatcher_functions, tracing_functions, result_functions,     device_functions,
                                   setting_functions,    fault_functions,   hold_functions,       layout_functions,
                                   empty_functions,      tally_functions,   vocabulary_functions, recording_functions,
                                   xla_functions};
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
        {"FIRST_BINDING_SITE", WFI_FIRST_BINDING_SITE},
        {"ERROR_ARGUMENT", WF_ERROR_ARGUMENT},
        {"ERROR_COMPILE", WF_ERROR_COMPILE},
        {"ERROR_MEMORY", WF_ERROR_MEMORY},
        {"ERROR_SYSTEM", WF_ERROR_SYSTEM},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        if (PyModule_AddIntConstant(module, rows[i].name, rows[i].value) < 0)
            return false;
    return PyModule_AddStringConstant(module, "VERSION", wf_version()) == 0;
}

/* Each one's id, under its name in capitals. */
static bool add_algorithms(PyObject *module) {
    for (int id = 0; id < WFI_ALGORITHM_IDS; id++) {
        const wfi_algorithm *algorithm = wfi_algorithm_of((uint64_t)id);
        if (!algorithm)
            continue;
        char name[64] = "";
        for (size_t i = 0; algorithm->name[i] && i + 1 < sizeof name; i++) {
            const char letter = algorithm->name[i];
            name[i] = (char)(letter >= 'a' ? letter - 'a' + 'A' : letter); /* toupper would follow the locale */
        }
        if (PyModule_AddIntConstant(module, name, id) < 0)
            return false;
    }
    return true;
}

PyMODINIT_FUNC PyInit__native(void);
PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "warpfold._native",
                                     .m_doc = "The C library, as Python objects.", .m_size = -1};
    threads_start();
    PyObject *module = PyModule_Create(&definition);
    if (module && !(add_classes(module) && add_functions(module) && add_constants(module) && add_algorithms(module) &&
                    arrays_start() && dispatchers_start()))
        Py_CLEAR(module);
    return module;
}
