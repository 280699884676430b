/* The seam between the library and a kind of device. A back end knows no algorithm. */
#pragma once
#include "backend/faults.h"
#include "support/hash.h"
#include "support/text.h"

typedef enum wfi_device_kind { WFI_CPU, WFI_CUDA, WFI_DEVICE_KINDS } wfi_device_kind;

/* The shapes that wf_tune chose for a card, as the engines number them; 0 for none. */
typedef uint64_t wfi_choices;

/* All that generating a kernel may know of a device. */
typedef struct wfi_target {
    wfi_device_kind kind;
    int arch;         /* CUDA: 90 for sm_90 */
    int shared_bytes; /* CUDA: the most shared memory that a block can have */
    wfi_choices choices;
} wfi_target;

/* An external operator: the kernel calls `alias`, which must reach `symbol` as `modules` define it. The two are equal
 * unless an earlier link of the source has the same symbol. Links may repeat each other's modules. */
typedef struct wfi_link {
    const char *symbol, *alias;
    int pointer_count; /* parameters of the symbol */
    const wfi_bytes *modules;
    int module_count;
} wfi_link;

/* A binary is right wherever its key arises, which covers the release, the device's instructions and the source. */
typedef struct wfi_code {
    int arch; /* as in wfi_target */
    wfi_digest key;
    wfi_text binary;
} wfi_code;

typedef struct wfi_saved_code {
    int arch;
    wfi_digest key;
    wfi_bytes binary;
} wfi_saved_code;

/* Binaries from a saved plan, which may spare a compile. */
typedef struct wfi_offer {
    const wfi_saved_code *codes;
    int count;
} wfi_offer;

enum { WFI_MAX_SOURCE_PARTS = 5 };

typedef struct wfi_source {
    const char *name; /* of the algorithm */
    wfi_text text;    /* one translation unit that includes nothing */
    /* CUDA may compile it this many more times at once, with WF_PART counting from 0, if each defines other kernels. */
    int further_parts;
    const wfi_link *links;
    int link_count;
    wfi_offer offer;
} wfi_source;

/* The caller's choices for one call. */
typedef struct wfi_queue {
    void *stream;
    void *scratch;     /* NULL, or aligned to WFI_SCRATCH_ALIGNMENT and as large as the engine asked */
    wf_faults *faults; /* in the launch state; a back end that queues work gives it a record that lasts */
    /* `scratch` is a block of the library's, so a GPU may take the part that starts as zeros from what it keeps. */
    bool may_take_kept_zeros;
} wfi_queue;

enum { WFI_SCRATCH_ALIGNMENT = 256 };

typedef struct wfi_backend {
    /* Finds the compiler, and adds what tells it and its options from others. Comes before `compile`. */
    wf_status (*identify_compiler)(wf_context *context, wfi_text *identity);
    /* On WF_ERROR_COMPILE the message is the compiler's own output. */
    wf_status (*compile)(wf_context *context, const wfi_source *source, wfi_text *binary);
    /* The module is NULL for a device that is only imagined, which has none of the functions below. */
    wf_status (*load)(wf_context *context, const wfi_text *binary, void **module);
    /* May come after the context that loaded the module was closed. */
    void (*unload)(void *module);

    wf_status (*allocate)(wf_context *context, size_t bytes, void **memory);
    void (*release)(wf_context *context, void *memory);
    wf_status (*allocate_host)(wf_context *context, size_t bytes, void **memory);
    void (*release_host)(wf_context *context, void *memory);
    wf_status (*copy)(wf_context *context, void *to, const void *from, size_t bytes, void *stream);
    /* Calls `work`, having given a queue without scratch `bytes` of the library's, for as long as what `work` queues
     * needs them. Gives WF_ERROR_DATA instead, without a message, for a fault of earlier work. */
    wf_status (*with_scratch)(wf_context *context, wfi_queue *queue, size_t bytes, wf_status (*work)(void *argument),
                              void *argument);
    /* This and the next two take a fault that queued work has noted, as wfi_take_fault does. */
    wf_status (*wait)(wf_context *context, void *stream);
    /* These four are NULL where work is never queued. */
    wf_status (*wait_all)(wf_context *context);
    wf_status (*poll_faults)(wf_context *context);
    wf_status (*order)(wf_context *context, void *stream, void *earlier);
    wf_status (*is_captured)(wf_context *context, void *stream, bool *captured);
    /* Whether kernels can use `address`. NULL where they can use any. */
    wf_status (*reaches)(wf_context *context, const void *address, bool *reached);
    /* Frees the context itself. */
    void (*close)(wf_context *context);
} wfi_backend;

/* The first member of a back end's own context. */
struct wf_context {
    const wfi_backend *backend;
    wfi_target target;
    wfi_digest features;   /* a CPU's; devices that agree in these and in `target.arch` run each other's binaries */
    uint64_t module_owner; /* contexts of one kind that agree in this can share loaded modules */
    int ordinal, processors, nvrtc_version; /* as the public queries give them */
    char device[16], model[128], description[256];
    struct {
        wf_allocate_function allocate;
        wf_release_function release;
        void *user;
    } allocator;
};

/* A context opens without its compiler, which saved plans do not need. If that is missing, the last error says so. */
bool wfi_can_compile(wf_context *context);
/* Loads `source` from its offer or the disk cache, or else compiles and stores it. Free the binary whatever this
 * returns. */
wf_status wfi_build_module(wf_context *context, const wfi_source *source, wfi_code *code, void **module);

/* The choices of a kind of card are an entry of the disk cache, and as safe to lose. */
wfi_choices wfi_load_choices(const wf_context *context);
wf_status wfi_store_choices(const wf_context *context, wfi_choices choices);
