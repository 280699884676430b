/* How kernel files include each other. */
#include "fixture.h"
#include "generate/include.h"
#include "support/embedded.h"

#include <string.h>

static int copies(const wfi_text *text, const char *part) {
    int count = 0;
    for (const char *at = wfi_text_string(text); (at = strstr(at, part)); at++)
        count++;
    return count;
}

TEST(every_name_is_an_embedded_file) {
    for (int i = 0; i < wfi_embedded_count; i++) {
        wfi_text text = {0};
        CHECK_OK(wfi_include_files(&text, (const char *const[]){wfi_embedded_files[i].path, NULL}));
        CHECK_INT(copies(&text, "\n#include") + copies(&text, "#pragma once"), 0);
        wfi_text_free(&text);
    }
}

TEST(a_file_that_many_include_is_added_once) {
    wfi_text text = {0};
    CHECK_OK(wfi_include_files(&text, (const char *const[]){"kernels/cuda/fold/scan.cu", NULL}));
    CHECK_INT(copies(&text, "#line 1 \"kernels/cuda/block/grid.cuh\""), 1);
    wfi_text_free(&text);
}

TEST(a_file_that_only_a_branch_included_is_added_again) {
    wfi_text text = {0};
    const char *const roots[] = {"kernels/cpu/block/arrays.h", "kernels/common/segments.h", NULL};
    CHECK_OK(wfi_include_files(&text, roots));
    CHECK_INT(copies(&text, "#line 1 \"kernels/common/segments.h\""), 2);
    wfi_text_free(&text);
}

TEST(an_unknown_name_fails) {
    wfi_text text = {0};
    const char *const roots[] = {"kernels/cuda/fold/scan", NULL};
    CHECK_FAILS(wfi_include_files(&text, roots), WF_ERROR_COMPILE, "no kernel file \"kernels/cuda/fold/scan\"");
    wfi_text_free(&text);
}
