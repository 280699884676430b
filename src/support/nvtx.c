/* The application's side of NVTX version 3. A tool names its library in NVTX_INJECTION64_PATH. That library's entry
 * point asks us for one table of slots for each module of NVTX, and fills in the functions that it implements. */
#include "support/nvtx.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

enum { VERSION = 3, EXPORT_CALLBACKS = 1, EXPORT_VERSION = 3, MESSAGE_ASCII = 1 };
enum { DOMAIN_MODULE = 5, MODULES = 7, MAX_SLOTS = 16 };
enum { DOMAIN_PUSH = 4, DOMAIN_POP = 5, DOMAIN_CREATE = 12 }; /* slots of DOMAIN_MODULE */

typedef void (*tool_function)(void);
typedef int (*tool_entry)(const void *(*get_export)(uint32_t id));

/* nvtxEventAttributes_t */
typedef struct event {
    uint16_t version, size;
    uint32_t category, color_type, color, payload_type, reserved;
    uint64_t payload;
    int32_t message_type;
    const char *message;
} event;

static tool_function slots[MODULES][MAX_SLOTS];
static void *domain;
static atomic_bool no_tool;

/* Tools ask for every module and may give up if one is missing, so we offer those that we never call too. Module 0 and
 * slot 0 are unused, and a table ends with NULL. */
static int get_module_table(int module, tool_function ***table, unsigned *size) {
    static const unsigned slot_counts[MODULES] = {0, 16, 9, 15, 7, 16, 7};
    static tool_function *tables[MODULES][MAX_SLOTS + 1];
    if (module <= 0 || module >= MODULES)
        return 0;
    for (unsigned slot = 1; slot < slot_counts[module]; slot++)
        tables[module][slot] = &slots[module][slot];
    if (table)
        *table = tables[module];
    if (size)
        *size = slot_counts[module];
    return 1;
}

static void ignore_tool_version(uint32_t version) {
    (void)version;
}

static const void *get_export(uint32_t id) {
    static const struct {
        size_t size;
        int (*get_module_table)(int module, tool_function ***table, unsigned *size);
    } callbacks = {sizeof callbacks, get_module_table};
    static const struct {
        size_t size;
        uint32_t version, reserved;
        void (*set_tool_version)(uint32_t version);
    } version = {sizeof version, VERSION, 0, ignore_tool_version};
    if (id == EXPORT_CALLBACKS)
        return &callbacks;
    return id == EXPORT_VERSION ? &version : NULL;
}

static void attach(void) {
    const char *path = secure_getenv("NVTX_INJECTION64_PATH");
    void *library = path && path[0] ? dlopen(path, RTLD_LAZY) : NULL;
    const tool_entry enter = library ? (tool_entry)dlsym(library, "InitializeInjectionNvtx2") : NULL;
    const tool_function *functions = slots[DOMAIN_MODULE];
    if (enter && enter(get_export) && functions[DOMAIN_CREATE] && functions[DOMAIN_PUSH] && functions[DOMAIN_POP])
        domain = ((void *(*)(const char *))functions[DOMAIN_CREATE])("warpfold");
    else
        no_tool = true;
}

static bool attached(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (atomic_load_explicit(&no_tool, memory_order_relaxed))
        return false;
    pthread_once(&once, attach);
    return !no_tool;
}

void wfi_range_push(const char *name) {
    if (!attached())
        return;
    const event range = {.version = VERSION, .size = sizeof range, .message_type = MESSAGE_ASCII, .message = name};
    ((int (*)(void *, const event *))slots[DOMAIN_MODULE][DOMAIN_PUSH])(domain, &range);
}

void wfi_range_pop(void) {
    if (attached())
        ((int (*)(void *))slots[DOMAIN_MODULE][DOMAIN_POP])(domain);
}
