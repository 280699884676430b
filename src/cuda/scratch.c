/* Scratch for a call: a part that starts as zeros, and room that may hold anything.
 *
 * The usual call takes both from what is kept for its stream, so that nothing but its kernels is queued. For the first
 * it takes one of two halves, and its kernel zeroes the other half for the next call. Otherwise that part is zeroed by
 * a memset: the caller's, what is too large to keep, and that of a captured call, which may be replayed on any stream
 * and must own its memory. */
#include "cuda/context.h"

#include <limits.h>

enum { HALF_BYTES = 480 << 10, HALVES_BYTES = 2 * HALF_BYTES, KEPT_ROOM_BYTES = 1 << 20 };
/* Mapping a gigabyte anew takes half as long as sorting it. The driver takes idle memory back from a pool when another
 * allocation of the process needs it. */
static const uint64_t pool_keeps_bytes = (uint64_t)4 << 30;

static wfi_kept_scratch *search(wfi_cuda_context *context, unsigned long long stream_id) {
    const int count = atomic_load_explicit(&context->kept_count, memory_order_acquire);
    for (int i = 0; i < count; i++)
        if (context->kept[i].stream_id == stream_id)
            return &context->kept[i];
    return NULL;
}

/* Under the context's lock. Entries are never reused: nothing cheap tells when another stream is done with one. */
static wf_status add_stream(wfi_cuda_call *call, unsigned long long stream_id) {
    wfi_cuda_context *context = call->context;
    call->kept = search(context, stream_id);
    if (call->kept || context->kept_count == WFI_KEPT_STREAMS)
        return WF_OK;
    void *memory;
    WFI_TRY(WFI_CU(cuMemAlloc, &memory, (size_t)HALVES_BYTES + KEPT_ROOM_BYTES));
    const wf_status status = wfi_cuda_zero(call, memory, HALVES_BYTES);
    if (status != WF_OK) {
        wfi_cu.cuMemFree(memory);
        return status;
    }
    call->kept = &context->kept[context->kept_count];
    *call->kept = (wfi_kept_scratch){.stream_id = stream_id, .lock = PTHREAD_MUTEX_INITIALIZER, .memory = memory};
    atomic_fetch_add_explicit(&context->kept_count, 1, memory_order_release);
    return WF_OK;
}

/* Leaves `call->kept` NULL if there is no room for this stream. */
static wf_status find_kept(wfi_cuda_call *call) {
    unsigned long long stream_id = ULLONG_MAX; /* the legacy stream, the only one whose handle is never another's */
    if ((uintptr_t)call->stream > WFI_CU_STREAM_LEGACY)
        WFI_TRY(WFI_CU(cuStreamGetId, call->stream, &stream_id));
    call->kept = search(call->context, stream_id);
    if (!call->kept) {
        const int mode = wfi_cuda_relax();
        pthread_mutex_lock(&call->context->lock);
        const wf_status status = add_stream(call, stream_id);
        pthread_mutex_unlock(&call->context->lock);
        wfi_cuda_restore(mode);
        WFI_TRY(status);
    }
    return WF_OK;
}

static void lock_kept(wfi_cuda_call *call) {
    wfi_kept_scratch *kept = call->kept;
    pthread_mutex_lock(&kept->lock);
    call->has_locked_kept = true;
    if (call->need.zeroed_bytes)
        call->scratch = (wf_scratch){.zeroed = kept->memory + (kept->clean_half ? HALF_BYTES : 0),
                                     .stale = kept->memory + (kept->clean_half ? 0 : HALF_BYTES),
                                     .stale_bytes = (int64_t)kept->dirty_bytes};
}

/* A pool of our own, because the device's default one gives its memory back at every wait. */
static wf_status make_pool(wfi_cuda_context *context) {
    if (context->pool)
        return WF_OK;
    const wfi_cu_pool_properties properties = {.allocation_type = WFI_CU_MEM_ALLOCATION_TYPE_PINNED,
                                               .location_type = WFI_CU_MEM_LOCATION_TYPE_DEVICE,
                                               .location_id = context->device};
    WFI_TRY(WFI_CU(cuMemPoolCreate, &context->pool, &properties));
    return WFI_CU(cuMemPoolSetAttribute, context->pool, WFI_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
                  &(uint64_t){pool_keeps_bytes});
}

static wf_status take_pooled(wfi_cuda_call *call) {
    wfi_cuda_context *context = call->context;
    const int mode = wfi_cuda_relax();
    pthread_mutex_lock(&context->lock);
    wf_status status = make_pool(context);
    pthread_mutex_unlock(&context->lock);
    if (status == WF_OK)
        status = WFI_CU(cuMemAllocFromPoolAsync, &call->block, call->block_bytes, context->pool, call->stream);
    wfi_cuda_restore(mode);
    if (status == WF_OK)
        call->block_source = WFI_POOLED;
    return status;
}

static wf_status take_plain(wfi_cuda_call *call) {
    const int mode = wfi_cuda_relax();
    pthread_mutex_lock(&call->context->lock);
    const wf_status status = wfi_blocks_take(call);
    pthread_mutex_unlock(&call->context->lock);
    wfi_cuda_restore(mode);
    if (status == WF_OK)
        call->block_source = WFI_PLAIN;
    return status;
}

static wf_status take_from_allocator(wfi_cuda_call *call) {
    const wf_context *base = &call->context->base;
    call->block = base->allocator.allocate(base->allocator.user, call->block_bytes, call->stream);
    if (!call->block)
        return wfi_fail(WF_ERROR_MEMORY, "the context's allocator gave no memory for %zu bytes of scratch",
                        call->block_bytes);
    call->block_source = WFI_FROM_ALLOCATOR;
    return WF_OK;
}

size_t wfi_scratch_total(wfi_scratch_need need) {
    const size_t padding = need.room_bytes ? -need.zeroed_bytes % WFI_SCRATCH_ALIGNMENT : 0;
    return need.zeroed_bytes + padding + need.room_bytes;
}

static wf_status take_block(wfi_cuda_call *call) {
    const bool large = call->block_bytes > HALF_BYTES;
    if (call->context->base.allocator.allocate && large && !call->capturing)
        return take_from_allocator(call);
    return call->context->has_pools ? take_pooled(call) : take_plain(call);
}

static wf_status take_kept(wfi_cuda_call *call, void *given_room) {
    const size_t room_bytes = call->need.room_bytes;
    if (given_room) {
        call->room = room_bytes ? given_room : NULL;
    } else if (room_bytes > KEPT_ROOM_BYTES) {
        call->block_bytes = room_bytes;
        WFI_TRY(take_block(call)); /* before the lock, since the caller's allocator may make calls of its own */
        call->room = call->block;
    } else if (room_bytes) {
        call->room = call->kept->memory + HALVES_BYTES;
    }
    lock_kept(call);
    return WF_OK;
}

static bool suits_kept(wfi_scratch_need need) {
    return need.zeroed_bytes ? need.zeroed_bytes <= HALF_BYTES : need.room_bytes <= KEPT_ROOM_BYTES;
}

wf_status wfi_scratch_take(wfi_cuda_call *call, const wfi_queue *queue) {
    const wfi_scratch_need need = call->need;
    void *callers = queue->scratch;
    if ((!callers || (queue->may_take_kept_zeros && need.zeroed_bytes)) && !call->capturing && suits_kept(need))
        WFI_TRY(find_kept(call));
    if (call->kept)
        return take_kept(call, callers);
    call->block = callers;
    call->block_bytes = wfi_scratch_total(need);
    if (!callers)
        WFI_TRY(take_block(call));
    if (need.room_bytes)
        call->room = (char *)call->block + call->block_bytes - need.room_bytes;
    if (!need.zeroed_bytes)
        return WF_OK;
    call->scratch.zeroed = call->block;
    return wfi_cuda_zero(call, call->block, need.zeroed_bytes);
}

void wfi_scratch_give_back(wfi_cuda_call *call) {
    if (call->has_locked_kept) {
        if (call->launched && call->need.zeroed_bytes) {
            call->kept->clean_half ^= 1;
            call->kept->dirty_bytes = (call->need.zeroed_bytes + 15) / 16 * 16;
        }
        pthread_mutex_unlock(&call->kept->lock);
    }
    if (call->block_source == WFI_POOLED) {
        const int mode = wfi_cuda_relax();
        wfi_cu.cuMemFreeAsync(call->block, call->stream);
        wfi_cuda_restore(mode);
    } else if (call->block_source == WFI_PLAIN) {
        pthread_mutex_lock(&call->context->lock);
        wfi_blocks_give_back(call);
        pthread_mutex_unlock(&call->context->lock);
    } else if (call->block_source == WFI_FROM_ALLOCATOR) {
        const wf_context *base = &call->context->base;
        base->allocator.release(base->allocator.user, call->block, call->block_bytes, call->stream);
    }
}

/* cuMemFree waits for queued work, and a pool lasts until its last allocation is freed. */
wf_status wfi_scratch_free_all(wfi_cuda_context *context) {
    for (int i = 0; i < context->kept_count; i++)
        wfi_cu.cuMemFree(context->kept[i].memory);
    wfi_blocks_free_all(context);
    return context->pool ? WFI_CU(cuMemPoolDestroy, context->pool) : WF_OK;
}
