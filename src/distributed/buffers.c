/* A call's memory. Small device buffers come from a block that the group keeps, since allocating on a GPU takes longer
 * than a small call. On a CPU it keeps the large ones too, since touching fresh pages can take as long as sorting them,
 * but lets the system take their pages back when it needs them. */
#include "distributed/collective.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { SMALL_BUFFERS_BYTES = 1 << 20, BUFFER_ALIGNMENT = 256, PINNED_PIECES = 4, HUGE_PAGE_BYTES = 2 << 20 };

static wf_status take_small(wfi_collective *call, size_t bytes, char **data) {
    wfi_group *group = call->group;
    if (!group->small_buffers)
        WFI_TRY(wf_alloc(call->context, SMALL_BUFFERS_BYTES, &group->small_buffers));
    *data = (char *)group->small_buffers + call->small_bytes_used;
    call->small_bytes_used += (size_t)wfi_round_up((int64_t)bytes, BUFFER_ALIGNMENT);
    return WF_OK;
}

/* Applies to the whole huge pages within the block. It is only advice, so it may fail. */
static void advise(wfi_block block, int advice) {
    const int64_t start = (intptr_t)block.memory, end = start + (int64_t)block.bytes;
    const int64_t first_page = wfi_round_up(start, HUGE_PAGE_BYTES), end_of_pages = end - end % HUGE_PAGE_BYTES;
    if (first_page < end_of_pages)
        madvise((char *)block.memory + (first_page - start), (size_t)(end_of_pages - first_page), advice);
}

static void free_block(wf_context *context, wfi_block *block) {
    wf_free(context, block->memory);
    *block = (wfi_block){0};
}

static wf_status take_large(wfi_collective *call, size_t bytes, char **data) {
    wfi_block *block = &call->group->large_buffers[call->large_buffer_count++];
    if (block->bytes < bytes) {
        free_block(call->context, block);
        WFI_TRY(wf_alloc(call->context, bytes, &block->memory));
        block->bytes = bytes;
        if (wfi_is_on_cpu(call))
            advise(*block, MADV_HUGEPAGE);
    }
    *data = block->memory;
    return WF_OK;
}

wf_status wfi_new_column(wfi_collective *call, const wf_type *type, int64_t length, wfi_column *column) {
    *column = (wfi_column){.type = type, .item_bytes = (int64_t)wf_type_size(type)};
    size_t bytes;
    if (!type)
        return WF_OK;
    if (__builtin_mul_overflow(length, column->item_bytes, &bytes))
        return wfi_fail(WF_ERROR_MEMORY, "no memory holds %ld items of %ld bytes", length, column->item_bytes);
    if (bytes <= SMALL_BUFFERS_BYTES - call->small_bytes_used)
        return take_small(call, bytes, &column->data);
    return take_large(call, bytes, &column->data);
}

wf_status wfi_new_host(wfi_collective *call, int64_t bytes, void *pointer) {
    void *memory = calloc((size_t)bytes / sizeof(int64_t) + 1, sizeof(int64_t));
    memcpy(pointer, &memory, sizeof memory);
    call->host_buffers[call->host_buffer_count++] = memory;
    return memory ? WF_OK : wfi_out_of_memory();
}

wf_status wfi_prepare_exchange(wfi_collective *call) {
    wfi_group *group = call->group;
    if (group->pinned || call->size == 1 || !wfi_is_staged(call))
        return WF_OK;
    return wf_alloc_host(call->context, PINNED_PIECES * (size_t)group->piece_bytes, &group->pinned);
}

void wfi_release_buffers(wfi_collective *call) {
    for (int i = 0; i < call->host_buffer_count; i++)
        free(call->host_buffers[i]);
    for (int i = 0; i < call->large_buffer_count; i++) {
        if (wfi_is_on_cpu(call))
            advise(call->group->large_buffers[i], MADV_FREE);
        else
            free_block(call->context, &call->group->large_buffers[i]);
    }
}

void wfi_release_kept(wfi_group *group) {
    for (int i = 0; i < WFI_MAX_BUFFERS; i++)
        free_block(group->context, &group->large_buffers[i]);
    wf_free(group->context, group->small_buffers);
    wf_free_host(group->context, group->pinned);
    group->small_buffers = group->pinned = NULL;
}

const wf_iter *wfi_slice(wfi_collective *call, wfi_column column, int64_t first, int64_t length) {
    return column.type ? wf_array(call->scope, wfi_item_at(column, first), column.type, length) : NULL;
}

const wf_iter *wfi_placeholder(wfi_collective *call, const wf_type *type, int64_t length) {
    static _Alignas(WF_MAX_ALIGNMENT) char item[WF_MAX_ITEM_BYTES];
    return wf_strided(call->scope, item, type, length, 0);
}

static wf_status copy_now(wfi_collective *call, void *to, const void *from, int64_t bytes) {
    WFI_TRY(wf_copy(call->context, to, from, (size_t)bytes, call->stream));
    return wf_wait(call->context, call->stream);
}

wf_status wfi_upload(wfi_collective *call, wfi_column to, int64_t first, const void *from, int64_t length) {
    return copy_now(call, wfi_item_at(to, first), from, length * to.item_bytes);
}

wf_status wfi_download(wfi_collective *call, void *to, wfi_column from, int64_t first, int64_t length) {
    return copy_now(call, to, wfi_item_at(from, first), length * from.item_bytes);
}

wf_status wfi_copy_items(wfi_collective *call, const wf_iter *in, const wf_iter *out) {
    return wf_transform(call->context, &(wf_transform_args){WF_TRANSFORM, call->stream, .in = in, .out = out});
}
