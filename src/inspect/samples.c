/* Chooses items that the call itself would give its operator: none past the count, and none outside every segment. */
#include "inspect/probe.h"
#include "support/numbers.h"

/* Item j lies at first + j * step. */
typedef struct span {
    int64_t first, length, step;
} span;

static int64_t scattered(int i, int64_t bound) {
    return (int64_t)(wfi_hash((wfi_digest){0}, &i, sizeof i).low % (uint64_t)bound);
}

/* From the ith of `parts` equal stretches below `bound`, so that a short range is covered whole. */
static int64_t spread(int i, int parts, int64_t bound) {
    return (i * bound + scattered(i, bound)) / parts;
}

static wf_status read_count(wfi_probe *probe, wfi_count count, int64_t *found) {
    union {
        int32_t i32;
        uint32_t u32;
        int64_t i64;
    } counter = {.i64 = 0};
    if (count.address) {
        WFI_TRY(wf_copy(probe->context, &counter, count.address, wf_primitive(count.kind)->size, probe->stream));
        WFI_TRY(wf_wait(probe->context, probe->stream));
        count.address = &counter;
    }
    *found = wfi_read_count(&count);
    return WF_OK;
}

static wf_status gather(wfi_probe *probe, const wf_iter *iter, const wf_type *type, const int64_t *positions, int count,
                        char **items) {
    wf_scope *scope = &probe->scope;
    const wf_iter *indices = wfi_probe_array(probe, WF_I64, positions, count);
    return wfi_probe_read(probe, wf_permutation(scope, wfi_without_length(scope, iter), indices), type, items);
}

static wf_status find_ragged(wfi_probe *probe, const wfi_segmenting *segmenting, int64_t items, const int64_t *chosen,
                             int count, span *spans) {
    char *sides[2];
    for (int side = WFI_BEGINS; side <= WFI_ENDS; side++)
        WFI_TRY(gather(probe, wfi_segment_side(segmenting->segments, side), WF_I64, chosen, count, &sides[side]));
    for (int i = 0; i < count; i++) {
        const int64_t begin = ((const int64_t *)sides[WFI_BEGINS])[i];
        const int64_t end = wfi_min(((const int64_t *)sides[WFI_ENDS])[i], items);
        spans[i] = (span){segmenting->mirrored ? items - end : begin, end - begin, 1};
    }
    return WF_OK;
}

/* The spans come as zeros. */
static wf_status choose_segments(wfi_probe *probe, const wfi_segmenting *segmenting, int64_t items, int count,
                                 span *spans) {
    const wf_segments *segments = segmenting->segments;
    int64_t segment_count, chosen[WFI_MAX_SAMPLES];
    WFI_TRY(read_count(probe, segments->count, &segment_count));
    if (segment_count < 1)
        return WF_OK;
    for (int i = 0; i < count; i++)
        chosen[i] = spread(i, count, segment_count);
    if (segments->kind == WFI_RAGGED)
        return find_ragged(probe, segmenting, items, chosen, count, spans);
    for (int i = 0; i < count; i++) {
        const int64_t column = chosen[i] % segments->step;
        spans[i] = (span){(chosen[i] - column) * segments->length + column, segments->length, segments->step};
    }
    return WF_OK;
}

wf_status wfi_draw(wfi_probe *probe, const wfi_population *from, int wanted, int streak, wfi_samples *samples) {
    const bool segmented = from->segmenting.segments;
    int64_t items;
    span spans[WFI_MAX_SAMPLES] = {0};
    WFI_TRY(read_count(probe, from->count, &items));
    if (segmented)
        WFI_TRY(choose_segments(probe, &from->segmenting, items, wanted, spans));
    samples->count = 0;
    for (int i = 0; i < wanted; i++) {
        const span within = segmented ? spans[i] : (span){0, items, 1};
        const int64_t starts = within.length - streak + 1;
        if (starts < 1)
            continue;
        const int64_t start = segmented ? scattered(~i, starts) : spread(i, wanted, starts);
        for (int j = 0; j < streak; j++)
            samples->positions[samples->count++] = within.first + (start + j) * within.step;
    }
    return samples->count ? gather(probe, from->iter, from->type, samples->positions, samples->count, &samples->items)
                          : WF_OK;
}
