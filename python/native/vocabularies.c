/* The words that the C library's messages have in Python. warpfold/_calls/vocabulary.py chooses them. */
#include "native.h"

#include <support/vocabulary.h>

enum { CHECKSUM_DIGITS = 8 };

/* Each has keys and words by turns, and ends with an empty key. They are never freed, so no reader needs the GIL. */
static const char *vocabularies[WFI_VOCABULARIES];
static unsigned vocabulary_count;

static const char *after(const char *text) {
    return text + strlen(text) + 1;
}

static const char *look_up(unsigned vocabulary, const char *key) {
    for (const char *each = vocabularies[vocabulary]; each && *each; each = after(after(each)))
        if (strcmp(each, key) == 0)
            return after(each);
    return NULL;
}

/* Undoes what the package adds to names in C: a prefix for a function, and 8 digits that tell namesakes apart. */
static const char *as_in_python(char *name) {
    static const char prefix[] = "python_";
    char *checksum = strrchr(name, '_');
    if (checksum && strlen(checksum + 1) == CHECKSUM_DIGITS &&
        strspn(checksum + 1, "0123456789abcdef") == CHECKSUM_DIGITS)
        *checksum = '\0';
    else
        checksum = NULL;
    if (strncmp(name, prefix, strlen(prefix)) == 0)
        return name + strlen(prefix);
    return checksum ? name : NULL;
}

/* The first vocabulary has what all share. */
static const char *translate(unsigned vocabulary, char *key) {
    const char *word = look_up(vocabulary, key);
    if (!word)
        word = look_up(0, key);
    return word ? word : as_in_python(key);
}

static PyObject *add_vocabulary(PyObject *Py_UNUSED(module), PyObject *words) {
    if (!is_a(words, &PyBytes_Type))
        return NULL;
    if (vocabulary_count == WFI_VOCABULARIES)
        return PyErr_Format(PyExc_RuntimeError, "there is room for only %d vocabularies", WFI_VOCABULARIES);
    if (!vocabulary_count)
        wfi_set_translator(translate);
    vocabularies[vocabulary_count] = PyBytes_AsString(Py_NewRef(words));
    return PyLong_FromLong(vocabulary_count++);
}

bool to_vocabulary(PyObject *number, int *to) {
    if (!to_int(number, to))
        return false;
    if ((unsigned)*to >= vocabulary_count)
        PyErr_Format(PyExc_ValueError, "there is no vocabulary %d", *to);
    return (unsigned)*to < vocabulary_count;
}

static PyObject *use_vocabulary(PyObject *Py_UNUSED(module), PyObject *number) {
    int vocabulary;
    return to_vocabulary(number, &vocabulary) ? PyLong_FromLong(wfi_use_vocabulary((unsigned)vocabulary)) : NULL;
}

PyMethodDef vocabulary_functions[] = {
    {"add_vocabulary", add_vocabulary, METH_O, NULL},
    {"use_vocabulary", use_vocabulary, METH_O, NULL},
    {0},
};
