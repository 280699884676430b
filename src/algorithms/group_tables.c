/* Groups as slots of a table, which ascend as their keys do. A reduce by index fills it, and a select takes the slots
 * that have items. Where numbering chooses the route, the host lists all three, and two get a count of 0. */
#include "algorithms/group_numbering.h"
#include "algorithms/grouping.h"
#include "support/numbers.h"

enum { NUMBERING_WORDS = sizeof(wf_numbering) / sizeof(int64_t) };

enum { SLOTS_OF_ONE_PASS = 255 << 8 };

typedef struct table {
    wfi_slots slots;
    const wf_iter *lengths;         /* only bools, unless they are asked for */
    const wf_iter *totals, *firsts; /* either may be NULL */
} table;

/* Equal reals may differ in their bits, so the key of a slot is that of its first item. */
static bool gathers_keys(const wfi_grouping *groups) {
    return groups->out_keys && !wfi_has_plain_integers(groups->keys->type);
}

static bool needs_firsts(const wfi_grouping *groups) {
    return groups->out_index || gathers_keys(groups);
}

static const wf_type *length_type(const wfi_grouping *groups) {
    return groups->out_lengths ? WF_I64 : WF_BOOL;
}

static size_t slot_bytes(const wfi_grouping *groups) {
    return length_type(groups)->size + (groups->in ? groups->result->size : 0) + needs_firsts(groups) * sizeof(int64_t);
}

/* The scratch may be 2.5 times what the sorting route moves. Hashing stores a bucket for each item, and a reduce by
 * index moves its value with 2 bytes of index in the last pass, and with 4 in one before. */
int wfi_affordable_passes(const wfi_grouping *groups) {
    const size_t value_bytes = groups->in ? groups->in->type->size : 1;
    const size_t moved = needs_firsts(groups) && value_bytes < sizeof(uint32_t) ? sizeof(uint32_t) : value_bytes;
    const size_t for_one = sizeof(uint32_t) + moved + 2, for_two = for_one + moved + 4;
    const size_t room = wfi_entry_bytes(groups) * 5 / 2;
    return (for_one < room) + (for_two < room);
}

static table new_table(const wfi_grouping *groups, int64_t slots) {
    table made = {.lengths = wfi_temporary(groups->composer, length_type(groups), slots)};
    made.totals = groups->in ? wfi_temporary(groups->composer, groups->result, slots) : NULL;
    made.firsts = needs_firsts(groups) ? wfi_temporary(groups->composer, WF_I64, slots) : NULL;
    return made;
}

static const wf_iter *images_of(const wfi_grouping *groups) {
    wf_scope *scope = groups->composer->scope;
    const wf_iter *keys = groups->keys;
    if (wfi_key_holds(keys->type, WFI_COMPLEX))
        keys = wf_map(scope, keys, wfi_group_operator(groups, WFI_WITH_ONE_NAN));
    return wf_map(scope, keys, wfi_group_operator(groups, WFI_KEY_IMAGES));
}

/* `fold` has its indices. */
static wf_status find_firsts(const wfi_grouping *groups, wf_reduce_by_index_args fold, const wf_iter *firsts,
                             wfi_count items) {
    wf_scope *scope = groups->composer->scope;
    fold.op = wf_builtin(WF_MINIMUM);
    fold.accumulator = WF_I64;
    fold.out = wf_output_map(scope, firsts, wfi_group_operator(groups, WFI_FIRST_OR_ZERO));
    for (int wide = 0; wide <= 1; wide++) {
        fold.in = wfi_with_count(scope, wf_counting(scope, wide ? WF_I64 : WF_U32, NULL, NULL), items);
        if (wfi_takes_route(groups->composer, wide == (items.capacity > UINT32_MAX)))
            WFI_TRY(wfi_step(groups->composer, &fold));
    }
    return WF_OK;
}

/* `indices` gives the slot of each item of this route. */
static wf_status fill_table(const wfi_grouping *groups, const table *to, const wf_iter *indices, wfi_count slots) {
    wfi_composer *composer = groups->composer;
    wf_scope *scope = composer->scope;
    WFI_TRY(wf_check(indices));
    const wfi_count items = indices->count;
    if (groups->passes)
        indices = wf_map(scope, wf_zip2(scope, indices, wfi_with_count(scope, groups->passes, items)),
                         wfi_group_operator(groups, WFI_SLOT_IF));
    const wf_iter *lengths = wfi_converting(scope, wfi_with_count(scope, to->lengths, slots), WF_I64);
    wf_reduce_by_index_args fold = {WF_REDUCE_BY_INDEX, .indices = indices, .out_lengths = lengths, .drop = true};
    if (to->firsts) {
        WFI_TRY(find_firsts(groups, fold, wfi_with_count(scope, to->firsts, slots), items));
        fold.out_lengths = NULL;
    }
    if (to->totals) {
        fold.in = wfi_with_count(scope, groups->in, items);
        fold.op = groups->op;
        fold.init = groups->init;
        fold.accumulator = groups->accumulator;
        fold.out = wfi_with_count(scope, to->totals, slots);
    } else {
        fold.in = wfi_with_count(scope, wf_constant(scope, WF_U8, &(uint8_t){0}), items);
        fold.op = wf_builtin(WF_MAXIMUM);
        fold.out = wfi_with_count(scope, wf_discard(scope), slots);
    }
    return to->totals || !to->firsts ? wfi_step(composer, &fold) : WF_OK;
}

/* The slots of the route that has one for each code. */
static const wf_iter *codes_of(const wfi_grouping *groups, const table *in, wfi_count items) {
    wf_scope *scope = groups->composer->scope;
    return wf_map(scope, wfi_with_count(scope, images_of(groups), items),
                  wfi_with_slots(scope, wfi_group_operator(groups, WFI_SLOT_OF), &in->slots));
}

/* On that route, an item's group is the number of slots with items before its own. */
static wf_status invert_codes(const wfi_grouping *groups, const table *to, wfi_count items, wfi_count slots) {
    wfi_composer *composer = groups->composer;
    wf_scope *scope = composer->scope;
    if (!groups->out_inverse)
        return WF_OK;
    const size_t mark = wfi_mark_temporaries(composer);
    const wf_iter *ranks = wfi_temporary(composer, WF_U32, slots.capacity);
    const wf_iter *has_items =
        wf_map(scope, wfi_with_count(scope, to->lengths, slots), wf_builtin_on(scope, WF_IDENTITY, WF_BOOL));
    WFI_TRY(wfi_step(composer,
                     &(wf_scan_args){WF_EXCLUSIVE_SCAN, .in = has_items, .out = ranks, .op = wf_builtin(WF_PLUS)}));
    const wf_iter *inverse = wf_permutation(scope, wfi_without_length(scope, ranks), codes_of(groups, to, items));
    WFI_TRY(wfi_step(composer, &(wf_transform_args){WF_TRANSFORM, .in = inverse,
                                                    .out = wfi_with_count(scope, wfi_inverse_sink(groups), items)}));
    wfi_drop_temporaries(composer, mark);
    return WF_OK;
}

/* The route of a slot for each code that occurs. Sorting those into `codes` gives each bucket its slot. */
static wf_status fill_by_buckets(const wfi_grouping *groups, const table *to, const wfi_numbering_args *found,
                                 const wf_iter *codes) {
    wfi_composer *composer = groups->composer;
    wf_scope *scope = composer->scope;
    const wfi_count items = wfi_count_at(&to->slots.numbering->hashed_items, composer->count.capacity),
                    slots = wfi_count_at(&to->slots.numbering->hashed_slots, codes->count.capacity);
    const wf_iter *ranks = wfi_without_length(scope, wfi_temporary(composer, WF_U32, 2 * slots.capacity + 1));
    const size_t mark = wfi_mark_temporaries(composer);
    const wf_iter *in_order = wfi_with_count(scope, wfi_temporary(composer, WF_U32, slots.capacity), slots);
    WFI_TRY(
        wfi_step(composer, &(wf_sort_args){WF_SORT, .in = wfi_with_count(scope, found->found_codes, slots),
                                           .out = codes, .in_values = found->found_buckets, .out_values = in_order}));
    const wf_iter *rising = wfi_with_count(scope, wf_counting(scope, WF_U32, NULL, NULL), slots);
    WFI_TRY(wfi_step(composer,
                     &(wf_transform_args){WF_TRANSFORM, .in = rising, .out = wf_permutation(scope, ranks, in_order)}));
    wfi_drop_temporaries(composer, mark);

    WFI_TRY(wf_check(ranks));
    const void *first_rank = wfi_array_data(ranks);
    const wf_op *rank_of =
        wf_with_state(scope, wfi_group_operator(groups, WFI_RANK_OF), wf_pointer(scope, WF_U32), &first_rank);
    const wf_iter *indices = wf_map(scope, wfi_with_count(scope, found->buckets, items), rank_of);
    WFI_TRY(fill_table(groups, to, indices, slots));
    if (!groups->out_inverse)
        return WF_OK;
    return wfi_step(composer, &(wf_transform_args){WF_TRANSFORM, .in = indices,
                                                   .out = wfi_with_count(scope, wfi_inverse_sink(groups), items)});
}

typedef struct columns {
    const wf_iter *from[4], *to[4];
    int count;
    int64_t room;
} columns;

static void add_column(wf_scope *scope, columns *all, const wf_iter *from, const wf_iter *to) {
    all->from[all->count] = wfi_without_length(scope, from);
    all->to[all->count++] = wfi_without_length(scope, to);
    all->room = wfi_min(all->room, wf_iter_length(to));
}

static const wf_iter *keys_of_slots(const wfi_grouping *groups, const table *from) {
    wf_scope *scope = groups->composer->scope;
    if (gathers_keys(groups))
        return wf_permutation(scope, wfi_without_length(scope, groups->keys), from->firsts);
    return wf_map(scope, wf_counting(scope, WF_U32, NULL, NULL),
                  wfi_with_slots(scope, wfi_group_operator(groups, WFI_KEY_OF), &from->slots));
}

static wf_status take_groups(const wfi_grouping *groups, const table *from, wfi_count slots, const wf_iter *out_count) {
    wf_scope *scope = groups->composer->scope;
    columns all = {.room = WF_ENDLESS};
    if (groups->out_keys)
        add_column(scope, &all, keys_of_slots(groups, from), groups->out_keys);
    if (groups->out)
        add_column(scope, &all, from->totals, wfi_converting(scope, groups->out, groups->result));
    if (groups->out_index)
        add_column(scope, &all, from->firsts, wfi_converting(scope, groups->out_index, WF_I64));
    if (groups->out_lengths)
        add_column(scope, &all, from->lengths, wfi_converting(scope, groups->out_lengths, WF_I64));
    if (!all.count)
        add_column(scope, &all, from->lengths, wf_discard(scope));
    const wf_iter *in = wfi_with_count(scope, wf_zip(scope, all.from, all.count), slots);
    const wf_iter *out = wfi_with_count(scope, wf_zip(scope, all.to, all.count), (wfi_count){.capacity = all.room});
    return wfi_step(groups->composer, &(wf_select_args){WF_SELECT, .in = in, .flags = from->lengths, .out = out,
                                                        .out_count = out_count, .truncate = groups->truncates});
}

wf_status wfi_group_in_box(const wfi_grouping *groups, const wf_key_box *box, int64_t codes) {
    const size_t mark = wfi_mark_temporaries(groups->composer);
    const wfi_count items = groups->composer->count, slots = {.capacity = codes};
    table filled = new_table(groups, codes);
    filled.slots.box = *box;
    WFI_TRY(fill_table(groups, &filled, codes_of(groups, &filled, items), slots));
    WFI_TRY(invert_codes(groups, &filled, items, slots));
    WFI_TRY(take_groups(groups, &filled, slots, groups->out_count));
    wfi_drop_temporaries(groups->composer, mark);
    return WF_OK;
}

static const wf_iter *word_at(wf_scope *scope, const int64_t *address) {
    return wf_array(scope, address, WF_I64, 1);
}

/* Numbers the keys, and takes either route through the table. */
static wf_status number_and_fill(const wfi_grouping *groups, const table *to, const wf_iter *codes,
                                 int64_t most_ranged_slots) {
    wfi_composer *composer = groups->composer;
    wf_scope *scope = composer->scope;
    const size_t mark = wfi_mark_temporaries(composer);
    wfi_numbering_args found = {.images = images_of(groups),
                                .numbering = wf_array(scope, to->slots.numbering, WF_I64, NUMBERING_WORDS),
                                .ranged_slots = wf_take(scope, wf_discard(scope), most_ranged_slots)};
    found.buckets = wfi_temporary(composer, WF_U32, composer->count.capacity);
    found.found_codes = wfi_temporary(composer, WF_U64, codes->count.capacity);
    found.found_buckets = wfi_temporary(composer, WF_U32, codes->count.capacity);
    WFI_TRY(wfi_begin_numbering(composer, &found));

    const wfi_count items = wfi_count_at(&to->slots.numbering->ranged_items, composer->count.capacity),
                    slots = wfi_count_at(&to->slots.numbering->ranged_slots, most_ranged_slots);
    wfi_begin_route(composer, word_at(scope, items.address));
    WFI_TRY(fill_table(groups, to, codes_of(groups, to, items), slots));
    WFI_TRY(wfi_finish_numbering(composer, &found));
    WFI_TRY(invert_codes(groups, to, items, slots));
    wfi_end_route(composer);

    wfi_begin_route(composer, word_at(scope, &to->slots.numbering->hashed_items));
    WFI_TRY(fill_by_buckets(groups, to, &found, codes));
    wfi_end_route(composer);
    wfi_drop_temporaries(composer, mark);
    return WF_OK;
}

wf_status wfi_group_by_numbering(const wfi_grouping *groups) {
    wfi_composer *composer = groups->composer;
    wf_scope *scope = composer->scope;
    const int64_t count = composer->count.capacity;
    const size_t item_bytes = groups->keys->type->size + (groups->in ? groups->in->type->size : 0);
    wfi_numbering_limits most =
        wfi_limits_of_numbering(composer, wfi_sorts_keys_alone(groups), item_bytes, slot_bytes(groups));
    if (wfi_affordable_passes(groups) < 2)
        most = (wfi_numbering_limits){wfi_min(most.ranged_slots, SLOTS_OF_ONE_PASS),
                                      wfi_min(most.hashed_slots, wfi_floor_power_of_two(SLOTS_OF_ONE_PASS))};
    const int64_t most_slots = wfi_max(most.ranged_slots, most.hashed_slots);
    table filled = new_table(groups, most_slots);
    const wf_iter *words = wfi_temporary(composer, WF_I64, NUMBERING_WORDS);
    const wf_iter *codes = wfi_temporary(composer, WF_U64, most.hashed_slots);
    WFI_TRY(wf_check(words));
    WFI_TRY(wf_check(codes));
    const wf_numbering *numbering = wf_iter_data(words);
    filled.slots = (wfi_slots){.numbering = numbering, .codes = wf_iter_data(codes)};
    WFI_TRY(number_and_fill(groups, &filled, codes, most.ranged_slots));

    const int64_t *sorted_groups = &numbering->groups;
    wfi_grouping sorting = *groups;
    sorting.out_count = word_at(scope, sorted_groups);
    wfi_begin_route(composer, word_at(scope, &numbering->sorted_items));
    WFI_TRY(wfi_group_by_sorting(&sorting, wfi_count_at(&numbering->sorted_items, count)));
    wfi_end_route(composer);

    /* This always runs, so it stores the number of groups for every route. */
    const wf_op *add =
        wf_with_state(scope, wfi_group_operator(groups, WFI_ADD_GROUPS), wf_pointer(scope, WF_I64), &sorted_groups);
    return take_groups(groups, &filled, wfi_count_at(&numbering->slots, most_slots),
                       wf_output_map(scope, groups->out_count, add));
}
