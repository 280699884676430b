/* Joins a job's prelude with the embedded files into one translation unit. */
#include "describe/scaled.h"
#include "generate/include.h"
#include "generate/prelude.h"

#include <stdlib.h>

/* Past this size one copy of the operator is cheaper to compile than many, and no slower. */
enum { MAX_INLINED_ITEM_BYTES = 128 };

static void emit_load_and_store(wfi_prelude *prelude, const wfi_job *job, const wfi_placed *parts) {
    wfi_name read = {"wf_read_item"}, write = {"wf_write_item"}, convert = {""};
    if (wfi_staging_of(job).is_narrow) {
        wfi_emit_staging(prelude, job, parts);
    } else {
        read = wfi_reader(prelude, parts[WFI_PART_IN], true);
        write = wfi_writer(prelude, parts[WFI_PART_OUT], job->item, true);
        convert = wfi_converter(prelude, job->in->type, job->item);
    }
    wfi_text_addf(
        &prelude->functions,
        "WF_INLINE wf_item wf_load(const wf_state *s, int64_t i) {\n"
        "    return %s(%s(s, i, false, NULL, 0));\n}\n"
        "WF_INLINE wf_item wf_load_packed(const wf_state *s, int64_t i, const wf_in_pack *pack, int j) {\n"
        "    return %s(%s(s, i, true, pack, j));\n}\n"
        "WF_INLINE void wf_store(const wf_state *s, int64_t i, wf_item x) {\n"
        "    %s(s, i, false, NULL, 0, x);\n}\n"
        "WF_INLINE void wf_store_packed(const wf_state *s, int64_t i, wf_out_pack *pack, int j, wf_item x) {\n"
        "    %s(s, i, true, pack, j, x);\n}\n",
        convert.text, read.text, convert.text, read.text, write.text, write.text);
    wfi_define_if_plain(prelude, "WF_IN_PLAIN", parts[WFI_PART_IN], job->item);
    wfi_define_if_plain(prelude, "WF_OUT_PLAIN", parts[WFI_PART_OUT], job->item);
}

static void emit_init(wfi_prelude *prelude, const wfi_job *job, wfi_placed init) {
    wfi_text body = {0};
    if (job->init) {
        const wf_type *type = job->marks_absence ? job->accumulator : job->item;
        const wfi_name read = wfi_reader(prelude, init, false);
        wfi_text_addf(&body,
                      job->marks_absence ? "wf_item y = {%s(%s(s, %s, false, NULL, 0)), true};\n    return y;"
                                         : "return %s(%s(s, %s, false, NULL, 0));",
                      wfi_converter(prelude, job->init->type, type).text, read.text,
                      job->segmenting.own_inits ? "segment" : "0");
    } else if (!job->marks_absence) {
        wfi_text_addf(&body, "return %s();", wfi_empty_function(prelude, job->op, job->item).text);
    } else {
        wfi_text_add(&body, "wf_item y;\n    memset(&y, 0, sizeof y);\n    return y;");
    }
    wfi_define(prelude, &body, "WF_INLINE wf_item wf_init(const wf_state *s%s)",
               job->segmenting.segments ? ", int64_t segment" : "");
}

static void emit_combine(wfi_prelude *prelude, const wfi_job *job, wfi_placed op) {
    const wf_type *type = job->marks_absence ? job->accumulator : job->item;
    const wfi_name call = wfi_caller(prelude, op, NULL, (const wf_type *[]){type, type}, 2);
    const wfi_name convert = wfi_converter(prelude, wfi_op_result(job->op, type), type);
    wfi_text body = {0};
    if (job->marks_absence)
        wfi_text_addf(&body,
                      "if (!left.is_present)\n        return right;\n    if (right.is_present)\n"
                      "        left.value = %s(%s(s, left.value, right.value));\n    return left;",
                      convert.text, call.text);
    else
        wfi_text_addf(&body, "return %s(%s(s, left, right));", convert.text, call.text);
    wfi_define(prelude, &body, "%s wf_item wf_combine(const wf_state *s, wf_item left, wf_item right)",
               job->item->size > MAX_INLINED_ITEM_BYTES ? "WF_OUTLINE" : "WF_INLINE");
}

/* Whether the job is an arg-min or arg-max whose item i is a pair of a value and i. */
static bool finds_extreme(const wfi_job *job) {
    const wfi_builtin *builtin = job->op->builtin;
    return builtin && wfi_is_first_extreme(builtin) && job->in->traits.kind == WFI_ZIP &&
           wfi_child_iter(job->in, 1)->traits.kind == WFI_COUNTING;
}

static void emit_fold(wfi_prelude *prelude, const wfi_job *job, const wfi_placed *parts) {
    const wf_op *op = job->op;
    emit_combine(prelude, job, parts[WFI_PART_OP]);
    emit_init(prelude, job, parts[WFI_PART_INIT]);

    const wfi_workload workload = wfi_workload_of(job);
    const bool direct = op->builtin && wfi_same_type(wfi_op_parameter(op, 0, job->item), job->item);
    const bool plus = direct && op->builtin->kind == WF_PLUS;
    wfi_text_addf(&prelude->functions,
                  "#define WF_HAS_INIT %d\n#define WF_EXCLUSIVE %d\n#define WF_COMMUTATIVE %d\n#define WF_EXACT %d\n"
                  "#define WF_ITEM_IS_NUMBER %d\n#define WF_OP_IS_BUILTIN %d\n#define WF_OP_IS_PLUS %d\n",
                  job->init || job->exclusive, job->exclusive, workload.commutative, workload.exact,
                  (job->item->family & (WFI_INTEGER | WFI_FLOAT)) != 0, wfi_has_identity(op), plus);
    wfi_text_addf(&prelude->functions,
                  "#define WF_SUMS_REALS %d\n#define WF_DRIFTS %d\n#define WF_SUBTOTAL_LEVELS %d\n"
                  "#define WF_SUBTOTAL_BYTES %d\n#define WF_MULTIPLIES_REALS %d\n",
                  workload.sums_reals, workload.drifts, workload.subtotal_levels, workload.subtotal_bytes,
                  direct && wfi_is_scaled(job->item) && wfi_unscaled_type(job->item)->family == WFI_FLOAT);
    wfi_text_addf(&prelude->functions, "#define WF_FINDS_EXTREME %d\n", finds_extreme(job));
    if (wfi_is_scaled(job->item))
        wfi_text_addf(&prelude->functions, "#define WF_FACTORS_ARE_F32 %d\n",
                      wfi_unscaled_type(job->item)->kind == WF_KIND_F32 && !wfi_is_scaled(job->in->type));
    if (job->segmenting.segments)
        wfi_text_addf(&prelude->functions, "#define WF_OP_IS_EXTREME %d\n",
                      direct && (op->builtin->kind == WF_MINIMUM || op->builtin->kind == WF_MAXIMUM));
}

/* Adds a row for each position that an aggregate holds in `path`. */
static void list_positions(const wf_type *type, const char *path, wfi_text *text) {
    if (wfi_is_arg_aggregate(type->partial_of))
        wfi_text_addf(text, " ROW(%s.field_1)", path);
    for (int i = 0; type->partial_of == WFI_JOINED && i < type->field_count; i++)
        list_positions(type->fields[i].type, wfi_format_name("%s.field_%d", path, i).text, text);
}

static void emit_segmenting(wfi_prelude *prelude, const wfi_job *job) {
    const wfi_segmenting *segmenting = &job->segmenting;
    wfi_text_addf(&prelude->functions, "#define WF_RAGGED %d\n#define WF_MIRRORED %d\n#define WF_OWN_INITS %d\n",
                  segmenting->segments->kind == WFI_RAGGED, segmenting->mirrored, segmenting->own_inits);
    if (segmenting->position)
        wfi_text_addf(&prelude->functions, "#define WF_POSITION_IN(x) (x)%s\n", segmenting->position);
    if (segmenting->has_own_positions) {
        wfi_text_add(&prelude->functions, "#define WF_AGGREGATED_POSITIONS(ROW, x)");
        list_positions(job->accumulator, job->marks_absence ? "(x).value" : "(x)", &prelude->functions);
        wfi_text_add(&prelude->functions, "\n");
    }
}

static void add_pack(wfi_text *text, const char *side, const wfi_pack_rows *rows, const char *type, const char *more) {
    wfi_text_addf(text, "#define WF_%s_ARRAYS(ROW)", side);
    wfi_text_add_text(text, &rows->arrays);
    wfi_text_addf(text, "\n#define WF_%s_ND_ARRAYS(ROW)", side);
    wfi_text_add_text(text, &rows->nd_arrays);
    wfi_text_addf(text,
                  "\ntypedef struct %s {\n    WF_%s_ARRAYS(WF_PACK_MEMBER)\n    WF_%s_ND_ARRAYS(WF_PACK_MEMBER)\n"
                  "    char never_empty;\n%s} %s;\n",
                  type, side, side, more, type);
}

/* Adds the prelude and the embedded files that it stands on. */
static void add_prelude(wfi_prelude *prelude, const wfi_job *job, wfi_text *text) {
    const wfi_node *nodes[WFI_JOB_PARTS];
    wfi_job_parts(job, nodes);
    wfi_placed parts[WFI_JOB_PARTS];
    wfi_text members = {0};
    size_t offset = 0;
    for (int i = 0; i < WFI_JOB_PARTS; i++) {
        parts[i] = (wfi_placed){nodes[i], offset};
        wfi_emit_state_members(prelude, parts[i], &members);
        offset += nodes[i] ? nodes[i]->state_bytes : 0;
    }
    const wfi_name item = wfi_type_name(prelude, job->item);
    emit_load_and_store(prelude, job, parts);
    if (job->op)
        emit_fold(prelude, job, parts);
    wfi_emit_extras(prelude, job, parts + WFI_PART_EXTRAS);
    if (job->order.compares)
        wfi_emit_ordering(prelude, job, parts);
    if (job->segmenting.segments)
        emit_segmenting(prelude, job);

    wfi_add_supplied(prelude, text);
    if (prelude->device == WFI_CUDA) /* a base would take the first item of an initialiser */
        wfi_text_addf(text, "#define WF_BASE_OF_HUGE(name) %s\n",
                      prelude->has_initialisers ? "" : ": wf_copied_by_field<name>");
    wfi_text_add(text, "#line 1 \"prelude\"\n");
    wfi_text_add_text(text, &prelude->types);
    wfi_text_addf(text,
                  "typedef %s wf_item;\n#define WF_ITEM_BYTES %zu\n#define WF_ITEM_ALIGNMENT %zu\n"
                  "typedef struct wf_state {\n",
                  item.text, job->item->size, job->item->alignment);
    wfi_text_add_text(text, &members);
    wfi_text_addf(
        text,
        "    wf_faults faults WF_ALIGNED(16);\n} wf_state;\nstatic_assert(sizeof(wf_state) == %zu, \"layout\");\n",
        offset + sizeof(wf_faults));
    wfi_text_add(text, "#ifndef WF_PACKS_ND_ARRAYS\n#define WF_PACKS_ND_ARRAYS 0\n#endif\n");
    add_pack(text, "IN", &prelude->in_pack, "wf_in_pack",
             prelude->uses_successors ? "#define WF_READS_SUCCESSORS\n    bool has_successors = false;\n" : "");
    add_pack(text, "OUT", &prelude->out_pack, "wf_out_pack", "");
    if (wfi_is_affine_map(job->item))
        wfi_supply_affine_maps(prelude, job->item, text);
    wfi_text_add_text(text, &prelude->functions);
    text->failed |= prelude->emitted.failed;
    wfi_text_free(&members);
}

typedef struct link_storage {
    wfi_name alias;
    wfi_bytes modules[WF_MAX_MEMBERS];
} link_storage;

static wf_status build_with_links(wf_context *context, const wfi_prelude *prelude, wfi_source *source, wfi_code *code,
                                  void **module) {
    int count;
    const wfi_emitted *emitted = wfi_emitted_list(prelude, &count);
    size_t externals = 0;
    for (int i = 0; i < count; i++)
        externals += emitted[i].op && emitted[i].op->module_count;
    wfi_link *links = calloc(externals + 1, sizeof *links + sizeof(link_storage));
    if (!links)
        return wfi_out_of_memory();
    link_storage *storage = (link_storage *)(links + externals);
    source->links = links;
    for (int i = 0; i < count; i++) {
        const wf_op *op = emitted[i].op;
        if (!op || !op->module_count)
            continue;
        storage->alias = wfi_link_alias(prelude, &emitted[i]);
        for (int m = 0; m < op->module_count; m++)
            storage->modules[m] = (wfi_bytes){op->modules[m]->bytes, op->modules[m]->size};
        links[source->link_count++] = (wfi_link){op->function->name, storage->alias.text, emitted[i].pointer_count,
                                                 storage->modules, op->module_count};
        storage++;
    }
    const wf_status status = wfi_build_module(context, source, code, module);
    free(links);
    return status;
}

static bool tests_items(const wfi_job *job) {
    for (int i = 0; i < WFI_MAX_EXTRAS; i++)
        if (job->extras[i].use == WFI_TESTS || job->extras[i].use == WFI_EQUATES)
            return true;
    return false;
}

wf_status wfi_build_kernel(wf_context *context, const wfi_job *job, const char *const *roots, wfi_source *source,
                           wfi_code *code, void **module) {
    wfi_prelude prelude = {.device = context->target.kind, .orders = job->order.compares, .tests = tests_items(job)};
    add_prelude(&prelude, job, &source->text);
    wf_status status = prelude.status;
    if (status == WF_OK)
        status = wfi_include_files(&source->text, roots);
    if (status == WF_OK)
        status = wfi_text_status(&source->text);
    if (status == WF_OK) {
        status = build_with_links(context, &prelude, source, code, module);
        if (status == WF_ERROR_COMPILE)
            wfi_explain_compile_error(&prelude);
    }
    wfi_text *const texts[] = {
        &prelude.types,           &prelude.functions,          &prelude.in_pack.arrays, &prelude.in_pack.nd_arrays,
        &prelude.out_pack.arrays, &prelude.out_pack.nd_arrays, &prelude.emitted};
    for (int i = 0; i < WFI_COUNT(texts); i++)
        wfi_text_free(texts[i]);
    return status;
}
