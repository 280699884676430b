/* The CUDA back end, as the layers above see it. */
#pragma once
#include "backend/backend.h"
#include "cache/memory.h"
#include "describe/count.h"
#include "kernels/cuda/block/launch.h"

enum { WFI_CUDA_CURRENT = -1 };

/* `ordinal` is a device's, or WFI_CUDA_CURRENT. */
wf_status wfi_cuda_open(int ordinal, wf_context **opened);
/* A context that only compiles, for a card of `arch`. It needs no driver, and is not closed. */
wf_status wfi_cuda_imagine(int arch, wf_context *context);
wf_status wfi_cuda_memory_device(const void *memory, int *ordinal);
/* The GPU of this thread's current context; -1 if it has none, or if there is no driver. */
int wfi_cuda_current_device(void);

typedef struct wfi_stream_traits {
    bool is_captured;
    bool is_blocking; /* it and the legacy stream wait for each other */
} wfi_stream_traits;

wf_status wfi_cuda_describe_stream(wf_context *context, void *stream, wfi_stream_traits *traits);

/* Lives as long as its module. */
typedef struct wfi_kernel {
    const char *name;
    void *function;
    int threads, registers, local_bytes;
    int resident_blocks; /* on the whole card, with the most shared memory that it takes */
} wfi_kernel;

wf_status wfi_cuda_find_kernel(wf_context *context, void *loaded, const char *name, int threads, int most_shared_bytes,
                               wfi_kernel **kernel);

typedef struct wfi_scratch_need {
    size_t zeroed_bytes, room_bytes;
} wfi_scratch_need;

size_t wfi_scratch_total(wfi_scratch_need need);

/* How a thread stands to a context. */
typedef enum wfi_entry { WFI_OUTSIDE, WFI_WAS_CURRENT, WFI_PUSHED } wfi_entry;

/* The launches of one call, between wfi_cuda_begin and wfi_cuda_end. */
typedef struct wfi_cuda_call {
    wf_scratch scratch; /* for the first launch */
    char *room;         /* the scratch that may hold anything */

    struct wfi_cuda_context *context;
    const char *algorithm;
    void *stream;
    wfi_entry entry;
    bool capturing, launched, has_locked_kept;
    wfi_scratch_need need;
    enum { WFI_BORROWED, WFI_POOLED, WFI_PLAIN, WFI_FROM_ALLOCATOR } block_source;
    void *block; /* all of the scratch that is not kept */
    size_t block_bytes;
    struct wfi_kept_scratch *kept;
} wfi_cuda_call;

/* Makes the context current and finds the scratch. Gives WF_ERROR_DATA, without a message, for a fault of earlier work.
 * End the call whatever this returns. */
wf_status wfi_cuda_begin(wfi_cuda_call *call, wf_context *context, const char *algorithm, wfi_cached *program,
                         const wfi_queue *queue, wfi_scratch_need need);
/* Passes `status` on. */
wf_status wfi_cuda_end(wfi_cuda_call *call, wf_status status);

typedef struct wfi_grid {
    int64_t blocks;
    int shared_bytes;
    int tile;      /* items, for the log */
    bool overlaps; /* the kernel calls wf_await_earlier_launch, so it may start before the call's previous one ends */
} wfi_grid;

/* `launch` and `state` are the kernel's two parameters. */
wf_status wfi_cuda_launch(wfi_cuda_call *call, const wfi_kernel *kernel, wfi_grid grid, const void *launch,
                          const void *state);
wf_status wfi_cuda_zero(wfi_cuda_call *call, void *memory, size_t bytes);
wf_count wfi_cuda_count(const wfi_count *count);
