/* What the files of the CUDA back end share. */
#pragma once
#include "cuda/cuda.h"
#include "cuda/driver.h"

#include <pthread.h>
#include <stdatomic.h>

enum { WFI_KEPT_STREAMS = 64 };

/* The library's scratch for one stream, two halves that calls use in turn, and then room. */
typedef struct wfi_kept_scratch {
    unsigned long long stream_id;
    pthread_mutex_t lock; /* held through a call, so that calls reach the stream whole, in the order they took it */
    char *memory;
    int clean_half;
    size_t dirty_bytes; /* of the other half */
} wfi_kept_scratch;

typedef struct wfi_cuda_context {
    wf_context base;
    void *handle;
    int device, driver_version;
    int has_pools;
    pthread_mutex_t lock; /* for making the pool, for `blocks`, and for adding to `kept` */
    void *pool;
    struct wfi_plain_block *blocks; /* in place of the pool */
    struct wfi_fault_table *faults;
    atomic_int kept_count;
    wfi_kept_scratch kept[WFI_KEPT_STREAMS];
} wfi_cuda_context;

/* Makes the context current, if it is not, and holds the driver. */
wf_status wfi_cuda_enter(const wfi_cuda_context *context, wfi_entry *entry);
void wfi_cuda_leave(wfi_entry entry);

/* Between these two, the thread may allocate, free and load without breaking a capture, its own or another thread's. */
int wfi_cuda_relax(void);
void wfi_cuda_restore(int mode);

/* Returns `work`'s status from the calling function, having evaluated it entered and relaxed. */
#define WFI_RETURN_IN_CONTEXT(context, work)       \
    do {                                           \
        wfi_entry entry_;                          \
        WFI_TRY(wfi_cuda_enter(context, &entry_)); \
        const int mode_ = wfi_cuda_relax();        \
        const wf_status status_ = (work);          \
        wfi_cuda_restore(mode_);                   \
        wfi_cuda_leave(entry_);                    \
        return status_;                            \
    } while (0)

/* Needs the context entered. */
bool wfi_cuda_is_capturing(void *stream);
/* Passes `status` on, with a better message if the driver failed because `stream` is another context's. */
wf_status wfi_cuda_explain(const wfi_cuda_context *context, void *stream, wf_status status);

wf_status wfi_cuda_load(wf_context *context, const wfi_text *binary, void **loaded);
void wfi_cuda_unload(void *loaded);

wf_status wfi_faults_open(wfi_cuda_context *context);
/* Points `faults` at the call's record, and fails as wfi_read_fault does if earlier work has noted a fault there. */
wf_status wfi_faults_begin(wfi_cuda_call *call, wf_faults *faults);
/* As wfi_take_fault, after a wait. */
wf_status wfi_faults_take(wfi_cuda_context *context, void *stream);
wf_status wfi_faults_take_any(wfi_cuda_context *context);

wf_status wfi_cuda_with_scratch(wf_context *context, wfi_queue *queue, size_t bytes, wf_status (*work)(void *argument),
                                void *argument);
wf_status wfi_scratch_take(wfi_cuda_call *call, const wfi_queue *queue);
void wfi_scratch_give_back(wfi_cuda_call *call);
wf_status wfi_scratch_free_all(wfi_cuda_context *context);

/* The first two need the context's lock, and the first the thread relaxed. */
wf_status wfi_blocks_take(wfi_cuda_call *call);
void wfi_blocks_give_back(wfi_cuda_call *call);
void wfi_blocks_free_all(wfi_cuda_context *context);
