/* A reduce finds the span of each member, and those are packed into as few 64-bit words as they need. Positions are
 * sorted by the first word, which mostly tells the keys apart. If not, those that tie are sorted by the other
 * words. One gather then moves the items.
 *
 * The host lists every step that the type could need, and the device gives the needless ones a count of 0. */
#include "algorithms/packed_sort.h"

#include "algorithms/member_images.h"
#include "generate/include.h"
#include "support/numbers.h"

#include <string.h>

enum { MOST_MEMBERS = 8, MOST_MOVED_BYTES = 128, WORD_BITS = 64 };
enum { ENTRY_BYTES = sizeof(uint64_t) + sizeof(uint32_t) }; /* a word with its position */

enum { COUNTS, COUNTS_AGAIN, EDGES, PACKED, UNPACKED }; /* the first fields of the layout */

typedef struct packed_sort {
    wfi_composer *composer;
    wf_scope *scope;
    const wfi_job *job;
    int members, words;
    const wf_iter *images;
    const wf_iter *layout;
} packed_sort;

static bool moves_items(const wfi_job *job) {
    return job->out->traits.kind != WFI_DISCARD;
}

static bool moves_only_positions(const wfi_job *job) {
    return !moves_items(job) && job->order.value && job->order.in_values->traits.kind == WFI_COUNTING;
}

static int words_of(const wf_type *key) {
    return (int)wfi_divide_up(wfi_image_bits(key), WORD_BITS);
}

/* Whether the words, the positions, a sort's scratch and `further_bytes` for each item fit in 2.2 copies of the data.
 */
static bool has_room(const wfi_job *job, int words, size_t further_bytes) {
    const size_t bytes = (size_t)words * sizeof(uint64_t) + sizeof(uint32_t) + ENTRY_BYTES * 3 / 2 + further_bytes;
    return 10 * bytes <= 22 * (job->item->size + (job->order.value ? job->order.value->size : 0));
}

/* The radix sort takes narrower keys as they are. */
static bool can_pack(const wfi_job *job) {
    const wfi_ordering *order = &job->order;
    if (job->item->size <= WF_MAX_RADIX_KEY_BYTES || order->less || order->spare || order->spare_values)
        return false;
    const size_t moved_bytes = (moves_items(job) ? job->item->size : 0) + (order->value ? order->value->size : 0);
    return moved_bytes <= MOST_MOVED_BYTES && wfi_member_count(job->item) <= MOST_MEMBERS &&
           has_room(job, words_of(job->item), 0);
}

/* A GPU's merge sort needs no gather for narrow items. It then beats the steps wherever those must break ties, and so
 * gets all keys that need a second word. */
static bool packs_one_word(const wfi_job *job, const wfi_target *target) {
    return target->kind == WFI_CUDA && !moves_only_positions(job) && !job->order.gathers_values &&
           !job->order.gathers_keys;
}

/* The counts are those from which the steps cost little where they gain nothing, on an H200 and on one x86 core. */
bool wfi_packing_pays(const void *args, const wfi_job *job, const wfi_target *target, int64_t count) {
    (void)args;
    if (count > UINT32_MAX || !can_pack(job))
        return false;
    if (target->kind == WFI_CPU)
        return count >= 1 << 14;
    return count >= (packs_one_word(job, target) ? 1 << 23 : words_of(job->item) << 20);
}

/* The function `name` of packed_keys.h, which the define `section` selects. */
static const wf_op *packing_op(const packed_sort *sort, const char *section, const wf_type *result, const char *name,
                               const wf_type *first, const wf_type *second) {
    wfi_text source = {0};
    wfi_text_addf(&source, "#define MEMBERS %d\n#define WORDS %d\n#define %s\n", sort->members, sort->words, section);
    wf_status status = wfi_add_file(&source, "kernels/common/packed_keys.h");
    if (status == WF_OK)
        status = wfi_text_status(&source);
    const wf_type *const parameters[] = {first, second};
    const wf_op *op = status == WF_OK ? wf_function(sort->scope, result, name, parameters, second ? 2 : 1, source.data)
                                      : wfi_failure(sort->scope, __func__, status);
    wfi_text_free(&source);
    return op;
}

static wf_status find_layout(const packed_sort *sort) {
    wf_scope *scope = sort->scope;
    const int members = sort->members;
    const wf_field fields[] = {{"least", WF_U64, members},
                               {"greatest", WF_U64, members},
                               {"common_bits", WF_U8, members},
                               {"falls", WF_U8, 0},
                               {"count", WF_U32, 0}};
    const wf_type *spans = wf_struct(scope, "wf_spans", fields, WFI_COUNT(fields)), *images = sort->images->type;
    WFI_TRY(wf_check(spans));
    char no_items[sizeof(uint64_t) * 3 * MOST_MEMBERS] = {0};
    memset(no_items + spans->fields[0].offset, 0xff, (size_t)members * sizeof(uint64_t));
    memset(no_items + spans->fields[2].offset, 0xff, (size_t)members);

    const wf_op *before = packing_op(sort, "BEFORE", WF_U32, "before", WF_U32, NULL);
    const wf_iter *earlier = wf_permutation(scope, wfi_without_length(scope, sort->images),
                                            wf_map(scope, wf_counting(scope, WF_U32, NULL, NULL), before));
    const wf_op *spans_of = packing_op(sort, "SPANS_OF", spans, "spans_of", images, images);
    const wf_op *join = packing_op(sort, "JOIN_SPANS", spans, "join_spans", spans, spans);
    const wf_op *lay_out = packing_op(sort, "LAY_OUT", sort->layout->type, "lay_out", spans, NULL);
    return wfi_step(sort->composer,
                    &(wf_reduce_args){WF_REDUCE, .in = wf_map(scope, wf_zip2(scope, earlier, sort->images), spans_of),
                                      .out = wf_output_map(scope, sort->layout, lay_out),
                                      .op = wf_commutative(scope, join), .init = wf_constant(scope, spans, no_items)});
}

/* The first sort takes words[0] and `unsorted` to `sorted_words` and `positions`. */
typedef struct arrays {
    const wf_iter *positions, *unsorted, *sorted_words, *words[MOST_MEMBERS];
} arrays;

/* Gives `op` a wf_packing as its state. */
static const wf_op *with_arrays(const packed_sort *sort, const arrays *all, const wf_op *op) {
    wf_scope *scope = sort->scope;
    const wf_type *to_positions = wf_pointer(scope, WF_U32), *to_words = wf_pointer(scope, WF_U64);
    const wf_field fields[] = {{"layout", wf_pointer(scope, sort->layout->type), 0},
                               {"positions", to_positions, 0},
                               {"unsorted", to_positions, 0},
                               {"sorted_words", to_words, 0},
                               {"words", to_words, sort->words}};
    const void *addresses[4 + MOST_MEMBERS] = {wfi_array_data(sort->layout), wfi_array_data(all->positions),
                                               wfi_array_data(all->unsorted), wfi_array_data(all->sorted_words)};
    for (int w = 0; w < sort->words; w++)
        addresses[4 + w] = wfi_array_data(all->words[w]);
    return wf_with_state(scope, op, wf_struct(scope, "wf_packing", fields, WFI_COUNT(fields)), addresses);
}

/* Calls the function `name` of packed_keys.h on each item of `in`, with its number. */
static wf_status for_each(const packed_sort *sort, const arrays *all, const char *section, const char *name,
                          const wf_iter *in) {
    WFI_TRY(wf_check(in));
    const wf_op *op = with_arrays(sort, all, packing_op(sort, section, NULL, name, WF_U32, in->type));
    const wf_iter *numbered = wf_zip2(sort->scope, wf_counting(sort->scope, WF_U32, NULL, NULL), in);
    return wfi_step(sort->composer, &(wf_for_each_args){WF_FOR_EACH, .in = numbered, .op = op});
}

static const int64_t *count_in(const packed_sort *sort, int field) {
    return (const int64_t *)(wfi_array_data(sort->layout) + sort->layout->type->fields[field].offset);
}

static const wf_iter *counted(const packed_sort *sort, const wf_iter *iter, const int64_t *count, int64_t capacity) {
    return wfi_with_count(sort->scope, iter, (wfi_count){capacity, count, 0, WF_KIND_I64});
}

/* `iter`, with the length that one of the layout's counts has. */
static const wf_iter *those(const packed_sort *sort, const wf_iter *iter, int field) {
    return counted(sort, iter, count_in(sort, field), sort->composer->count.capacity);
}

/* Each run of equal first words is a segment, and is sorted by each later word, from the last on. */
static wf_status break_ties(const packed_sort *sort, const arrays *all) {
    wfi_composer *composer = sort->composer;
    wf_scope *scope = sort->scope;
    const int64_t capacity = composer->count.capacity, *counts = count_in(sort, COUNTS_AGAIN),
                  *edges = count_in(sort, EDGES);
    WFI_TRY(for_each(sort, all, "CHECK_TIE", "check_tie",
                     counted(sort, all->sorted_words, count_in(sort, COUNTS) + 1, capacity)));

    const wf_iter *offsets = wfi_temporary(composer, WF_U32, capacity + 1);
    const wf_iter *places = counted(sort, wf_counting(scope, WF_U32, NULL, NULL), counts, capacity + 1);
    const wf_op *is_edge = with_arrays(sort, all, packing_op(sort, "IS_EDGE", WF_BOOL, "is_edge", WF_U32, NULL));
    const wf_op *note_edges =
        with_arrays(sort, all, packing_op(sort, "NOTE_EDGES", WF_I64, "note_edges", WF_I64, NULL));
    const wf_iter *edge_count = wf_output_map(scope, wf_array(scope, edges, WF_I64, 1), note_edges);
    WFI_TRY(wfi_step(composer, &(wf_select_args){WF_SELECT, .in = places, .cond = is_edge, .out = offsets,
                                                 .out_count = edge_count}));

    for (int w = sort->words - 1; w > 0; w--) {
        const wf_segments *runs = wf_offset_segments(scope, counted(sort, offsets, edges + w, capacity + 1));
        const wf_iter *so_far = counted(sort, all->positions, counts + w, capacity);
        const wf_iter *word = wf_permutation(scope, wfi_without_length(scope, all->words[w]), so_far);
        WFI_TRY(wfi_step(composer, &(wf_transform_args){WF_TRANSFORM, .in = word, .out = all->words[0]}));
        WFI_TRY(wfi_step(composer, &(wf_segmented_sort_args){
                                       WF_SEGMENTED_SORT, .in = counted(sort, all->words[0], counts + w, capacity),
                                       .segments = runs, .out = all->words[0], .in_values = all->positions,
                                       .out_values = all->positions}));
    }
    return WF_OK;
}

static wf_status add_array(const packed_sort *sort, const wf_type *type, const wf_iter **array) {
    *array = wfi_temporary(sort->composer, type, sort->composer->count.capacity);
    return wf_check(*array);
}

static wf_status sort_positions(const packed_sort *sort, const wf_iter *positions) {
    arrays all = {.positions = positions, .unsorted = positions};
    for (int w = 0; !w || w < sort->words; w++)
        WFI_TRY(add_array(sort, WF_U64, &all.words[w]));
    all.sorted_words = all.words[0];
    if (has_room(sort->job, sort->words, ENTRY_BYTES)) { /* a sort in place may take one more pass */
        WFI_TRY(add_array(sort, WF_U32, &all.unsorted));
        WFI_TRY(add_array(sort, WF_U64, &all.sorted_words));
    }
    WFI_TRY(for_each(sort, &all, "PACK_WORDS", "pack_words", those(sort, sort->images, PACKED)));
    WFI_TRY(wfi_step(sort->composer,
                     &(wf_sort_args){WF_SORT, .in = those(sort, all.words[0], COUNTS), .out = all.sorted_words,
                                     .in_values = all.unsorted, .out_values = positions}));
    return sort->words > 1 ? break_ties(sort, &all) : WF_OK;
}

/* `items`, `values`, or a zip of the two, as the job has them. */
static const wf_iter *moved(const packed_sort *sort, const wf_iter *items, const wf_iter *values) {
    wf_scope *scope = sort->scope;
    if (!moves_items(sort->job) || !values)
        return wfi_without_length(scope, values ? values : items);
    return wf_zip2(scope, wfi_without_length(scope, items), wfi_without_length(scope, values));
}

/* A copy lets the outputs be the inputs, and brings the columns of an item together, for one scattered read. */
static wf_status gather(const packed_sort *sort, const wf_iter *positions) {
    wfi_composer *composer = sort->composer;
    wf_scope *scope = sort->scope;
    const wfi_job *job = sort->job;
    const wf_iter *from = moved(sort, job->in, job->order.in_values);
    WFI_TRY(wf_check(from));
    if (!moves_only_positions(job)) {
        const wf_iter *copy = wfi_temporary(composer, from->type, composer->count.capacity);
        WFI_TRY(wfi_step(composer, &(wf_transform_args){WF_TRANSFORM, .out = copy, .in = those(sort, from, PACKED)}));
        from = wfi_without_length(scope, copy);
    }
    const wf_iter *in_order = wf_permutation(scope, from, those(sort, positions, PACKED));
    return wfi_step(composer, &(wf_transform_args){WF_TRANSFORM, .in = in_order,
                                                   .out = moved(sort, job->out, job->order.out_values)});
}

static wf_status sort_and_gather(const packed_sort *sort) {
    const wf_iter *positions;
    WFI_TRY(add_array(sort, WF_U32, &positions));
    const size_t mark = wfi_mark_temporaries(sort->composer);
    WFI_TRY(sort_positions(sort, positions));
    wfi_drop_temporaries(sort->composer, mark);
    return gather(sort, positions);
}

wf_status wfi_sort_packed(wfi_composer *composer, const void *args) {
    (void)args;
    wf_scope *scope = composer->scope;
    const wfi_job *job = composer->job;
    packed_sort sort = {composer,
                        scope,
                        job,
                        (int)wfi_member_count(job->item),
                        packs_one_word(job, composer->target) ? 1 : words_of(job->item),
                        NULL,
                        NULL};
    const wf_field fields[] = {[COUNTS] = {"counts", WF_I64, sort.words},
                               [COUNTS_AGAIN] = {"counts_again", WF_I64, sort.words},
                               [EDGES] = {"edges", WF_I64, sort.words},
                               [PACKED] = {"packed", WF_I64, 0},
                               [UNPACKED] = {"unpacked", WF_I64, 0},
                               {"least", WF_U64, sort.members},
                               {"dropped_bits", WF_I32, sort.members},
                               {"places", WF_I32, sort.members},
                               {"words", WF_I32, 0}};
    sort.layout = wfi_temporary(composer, wf_struct(scope, "wf_layout", fields, WFI_COUNT(fields)), 1);
    sort.images = wf_map(scope, wfi_with_count(scope, job->in, composer->count),
                         wfi_member_images(scope, job->item, job->order.descending));
    WFI_TRY(wf_check(sort.layout));
    WFI_TRY(wf_check(sort.images));
    WFI_TRY(find_layout(&sort));

    const size_t mark = wfi_mark_temporaries(composer);
    WFI_TRY(sort_and_gather(&sort));
    wfi_drop_temporaries(composer, mark);
    if (sort.words == words_of(job->item))
        return WF_OK;
    return wfi_step(composer, &(wf_sort_args){WF_SORT, .in = those(&sort, job->in, UNPACKED), .out = job->out,
                                              .in_values = job->order.in_values, .out_values = job->order.out_values,
                                              .descending = job->order.descending});
}
