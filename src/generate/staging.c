/* A scan whose accumulator is wider than both what it is given and what is taken from it keeps the narrow values in its
 * tiles, and widens them in registers. */
#include "describe/scaled.h"
#include "generate/prelude.h"
#include "support/numbers.h"

#include <string.h>

/* A wider accumulator would not stay in the registers of the many threads that narrow values get. */
enum { MOST_WIDENED_BYTES = 64 };

/* The accumulator of a scan's backward pass, which python/warpfold/_gradients/fused.py names. */
static bool is_backward_stretch(const wf_type *type) {
    static const char stem[] = "backward_stretch_";
    return type->field_count && strncmp(type->name, stem, sizeof stem - 1) == 0;
}

/* An operator may be costly or may write, so only the maps to and from these types, which are the library's own, count
 * as conversions. */
static bool is_made_of_steps(const wf_type *type) {
    return wfi_is_affine_map(type) || is_backward_stretch(type);
}

static bool widens(const wf_iter *in) {
    return in->traits.kind == WFI_MAP && is_made_of_steps(in->type);
}

static bool narrows(const wf_iter *out, const wf_type *item) {
    if (out->traits.kind != WFI_OUTPUT_MAP)
        return false;
    const wfi_builtin *builtin = wfi_child_op(out, 1)->builtin;
    return is_made_of_steps(item) || (builtin && builtin->kind == WF_IDENTITY);
}

static const wf_type *taken_by(const wf_iter *out, const wf_type *value) {
    return wfi_is_array(out) ? out->type : value;
}

wfi_staging wfi_staging_of(const wfi_job *job) {
    const wf_iter *in = job->in, *out = job->out;
    const wf_type *item = job->item;
    const wfi_staging wide = {item, item, (int)item->size, false};
    if (!job->moves_given && (!job->scans || (item->size > MOST_WIDENED_BYTES && !is_backward_stretch(item))))
        return wide;
    const wf_type *given = widens(in) ? wfi_child_iter(in, 0)->type : in->type;
    const wf_type *taken = narrows(out, item)
                               ? taken_by(wfi_child_iter(out, 0), wfi_op_result(wfi_child_op(out, 1), item))
                               : taken_by(out, item);
    const int64_t alignment =
        wfi_max(wfi_max((int64_t)given->alignment, (int64_t)taken->alignment), is_backward_stretch(item) ? 4 : 1);
    const int64_t bytes = job->moves_given
                              ? (int64_t)given->size
                              : wfi_round_up(wfi_max((int64_t)given->size, (int64_t)taken->size), alignment);
    return bytes < wide.bytes ? (wfi_staging){given, taken, (int)bytes, true} : wide;
}

static void emit_given(wfi_prelude *prelude, const wfi_job *job, wfi_placed in, const wf_type *given) {
    wfi_name widen = wfi_format_name("%s(", wfi_converter(prelude, job->in->type, job->item).text);
    if (widens(job->in)) {
        widen = wfi_format_name("%s(s, ", wfi_applier(prelude, wfi_placed_child(in, 1), given).text);
        in = wfi_placed_child(in, 0);
    }
    const wfi_name read = wfi_reader(prelude, in, true), type = wfi_type_name(prelude, given);
    wfi_text_addf(&prelude->functions,
                  "typedef %s wf_given;\n#define WF_GIVEN_BYTES %zu\n#define WF_GIVEN_ALIGNMENT %zu\n"
                  "WF_INLINE wf_item wf_widen(const wf_state *s, wf_given x) {\n    return %sx);\n}\n"
                  "WF_INLINE wf_given wf_read_given(const wf_state *s, int64_t i, bool packed, const wf_in_pack *pack, "
                  "int j) {\n    return %s(s, i, packed, pack, j);\n}\n"
                  "WF_INLINE wf_item wf_read_item(const wf_state *s, int64_t i, bool packed, const wf_in_pack *pack, "
                  "int j) {\n    return wf_widen(s, wf_read_given(s, i, packed, pack, j));\n}\n",
                  type.text, given->size, given->alignment, widen.text, read.text);
    if (!wfi_holds_bool(given))
        wfi_define_if_plain(prelude, "WF_GIVEN_PLAIN", in, given);
}

static void emit_taken(wfi_prelude *prelude, const wfi_job *job, wfi_placed out, const wf_type *taken) {
    const wf_type *value = job->item;
    wfi_name narrowed = {"x"};
    if (narrows(job->out, job->item)) {
        value = wfi_op_result(wfi_child_op(job->out, 1), job->item);
        narrowed = wfi_format_name("%s(s, x)", wfi_applier(prelude, wfi_placed_child(out, 1), job->item).text);
        out = wfi_placed_child(out, 0);
    }
    const wfi_name convert = wfi_converter(prelude, value, taken), write = wfi_writer(prelude, out, taken, true);
    const wfi_name type = wfi_type_name(prelude, taken);
    wfi_text_addf(&prelude->functions,
                  "typedef %s wf_taken;\n#define WF_TAKEN_BYTES %zu\n"
                  "WF_INLINE wf_taken wf_narrow(const wf_state *s, wf_item x) {\n    return %s(%s);\n}\n"
                  "WF_INLINE void wf_write_taken(const wf_state *s, int64_t i, bool packed, wf_out_pack *pack, int j, "
                  "wf_taken x) {\n    %s(s, i, packed, pack, j, x);\n}\n"
                  "WF_INLINE void wf_write_item(const wf_state *s, int64_t i, bool packed, wf_out_pack *pack, int j, "
                  "wf_item x) {\n    wf_write_taken(s, i, packed, pack, j, wf_narrow(s, x));\n}\n",
                  type.text, taken->size, convert.text, narrowed.text, write.text);
    wfi_define_if_plain(prelude, "WF_TAKEN_PLAIN", out, taken);
}

void wfi_emit_staging(wfi_prelude *prelude, const wfi_job *job, const wfi_placed *parts) {
    const wfi_staging staging = wfi_staging_of(job);
    wfi_text_addf(&prelude->functions, "#define WF_STAGES_NARROW\n#define WF_STAGED_BYTES %d\n", staging.bytes);
    emit_given(prelude, job, parts[WFI_PART_IN], staging.given);
    emit_taken(prelude, job, parts[WFI_PART_OUT], staging.taken);
}
