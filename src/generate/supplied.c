/* The embedded files that a prelude stands on. Every kernel and operator has them without an #include. */
#include "cpu/vector_math.h"
#include "generate/include.h"
#include "generate/prelude.h"

static void supply(wfi_prelude *prelude, wfi_text *text, const char *path) {
    if (prelude->status == WF_OK)
        prelude->status = wfi_add_file(text, path);
}

static const char *device_macros(const wfi_prelude *prelude) {
    return prelude->device == WFI_CUDA ? "kernels/cuda/device/macros.cuh" : "kernels/cpu/device/macros.h";
}

#define AS_TEXT(name, number) "    " #name " = " #number ",\n"
static const char causes[] = "enum {\n" WF_CAUSES(AS_TEXT) "};\n";

static void supply_vector_math(wfi_prelude *prelude, wfi_text *text) {
    const char *code = wfi_text_string(&prelude->functions);
    if (!wfi_begin_vector_math(code, text))
        return;
    supply(prelude, text, "kernels/cpu/device/vector_math.h");
    wfi_define_vector_math(code, text);
}

void wfi_add_supplied(wfi_prelude *prelude, wfi_text *text) {
    supply(prelude, text, "kernels/common/base.h");
    supply(prelude, text, "kernels/common/macros.h");
    supply(prelude, text, "kernels/common/fault_record.h");
    wfi_text_add(text, causes);
    if (prelude->device == WFI_CUDA)
        supply(prelude, text, "kernels/cuda/device/hardware.cuh");
    supply(prelude, text,
           prelude->device == WFI_CUDA ? "kernels/cuda/device/dialect.cuh" : "kernels/cpu/device/dialect.h");
    supply(prelude, text, device_macros(prelude));
    supply(prelude, text, "kernels/common/numbers.h");
    supply(prelude, text, "kernels/common/faults.h");
    if (prelude->uses_atomics)
        supply(prelude, text, "kernels/common/atomics.h");
    if (prelude->uses_nd_arrays) {
        supply(prelude, text, "kernels/common/nd_state.h");
        supply(prelude, text, "kernels/common/nd_address.h");
    }
    if (prelude->uses_shuffle)
        supply(prelude, text, "kernels/common/shuffle.h");
    if (prelude->uses_images)
        supply(prelude, text, "kernels/common/images.h");
    if (prelude->uses_scaled)
        supply(prelude, text, "kernels/common/scaled.h");
    if (prelude->device == WFI_CPU)
        supply_vector_math(prelude, text);
}

void wfi_supply_affine_maps(wfi_prelude *prelude, const wf_type *map, wfi_text *text) {
    const wf_type *number = map->fields[0].type, *exponent = map->fields[2].type;
    wfi_text_addf(text,
                  "#define WF_COMPOSES_MAPS\ntypedef %s wf_number;\n"
                  "#define WF_NUMBER_IS_COMPLEX %d\n#define WF_REAL_IS_F32 %d\n",
                  number->c_name, number->family == WFI_COMPLEX, exponent->kind == WF_KIND_F32);
    supply(prelude, text, "kernels/common/affine_maps.h");
    wfi_text_add(text, "#line 1 \"prelude\"\n");
}

void wfi_restore_macros(wfi_prelude *prelude) {
    supply(prelude, &prelude->functions, "kernels/common/macros.h");
    supply(prelude, &prelude->functions, device_macros(prelude));
}
