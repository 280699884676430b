#include "cpu/vector_math.h"

#include "support/locks.h"

#include <ctype.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* Powers, roots and logarithms to base 2 and 10 are left out, since programs rely on their exact results. */
static const char *const functions[] = {"acos", "acosh", "asin",  "asinh", "atan",  "atanh", "cos",  "cosh", "erf",
                                        "erfc", "exp",   "expm1", "log",   "log1p", "sin",   "sinh", "tan",  "tanh"};
/* Each function has one for f64, and then one for f32. */
enum { ROUTINES = 2 * WFI_COUNT(functions) };
static const char marker[] = "#define WF_VECTOR_ROUTINES ";

static void *routines[ROUTINES][2]; /* for AVX2 and for AVX-512, which came to glibc together */

typedef struct routine_name {
    char text[8];
} routine_name;

static routine_name name_of(int routine) {
    routine_name name;
    snprintf(name.text, sizeof name.text, "%s%s", functions[routine / 2], routine % 2 ? "f" : "");
    return name;
}

/* glibc has had a few since 2.22, and the rest since 2.35. */
static void find_routines(void) {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return;
    void *library = dlopen("libmvec.so.1", RTLD_NOW | RTLD_LOCAL);
    for (int routine = 0; library && routine < ROUTINES; routine++) {
        for (int wide = 0; wide < 2; wide++) {
            char symbol[32];
            const int lanes = (routine % 2 ? 8 : 4) << wide;
            snprintf(symbol, sizeof symbol, "_ZGV%cN%dv_%s", wide ? 'e' : 'd', lanes, name_of(routine).text);
            routines[routine][wide] = dlsym(library, symbol);
        }
    }
#endif
}

static void *routine_at(int routine) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    wfi_lock_shared(WFI_LOADER_LOCK);
    pthread_once(&once, find_routines);
    wfi_unlock(WFI_LOADER_LOCK);
    return routines[routine][0];
}

static bool is_in_name(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

static bool has_word(const char *code, const char *word) {
    for (const char *at = strstr(code, word); at; at = strstr(at + 1, word))
        if ((at == code || !is_in_name(at[-1])) && !is_in_name(at[strlen(word)]))
            return true;
    return false;
}

static bool is_wanted(const char *code, int routine) {
    return has_word(code, name_of(routine).text) && routine_at(routine);
}

bool wfi_begin_vector_math(const char *code, wfi_text *text) {
    for (int routine = 0; routine < ROUTINES; routine++) {
        if (is_wanted(code, routine)) {
            wfi_text_addf(text, "%s%d\n", marker, ROUTINES);
            return true;
        }
    }
    return false;
}

void wfi_define_vector_math(const char *code, wfi_text *text) {
    for (int routine = 0; routine < ROUTINES; routine++) {
        if (!is_wanted(code, routine))
            continue;
        const routine_name name = name_of(routine);
        const char *ordinary = strcmp(functions[routine / 2], "acosh") == 0 ? "1.5" : "0.5";
        wfi_text_addf(text, "WF_VECTOR_FUNCTION(%s, %d, %s, %s)\n#define %s wf_vector_%s\n", name.text, routine,
                      ordinary, routine % 2 ? "float, 4, 8, 16" : "double, 2, 4, 8", name.text, name.text);
    }
}

bool wfi_has_vector_math(const char *source) {
    return strstr(source, marker) != NULL;
}

void wfi_supply_vector_math(void *kernel_routines) {
    routine_at(0);
    memcpy(kernel_routines, (const void *)routines, sizeof routines);
}
