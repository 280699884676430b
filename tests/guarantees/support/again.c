#include "again.h"

#include "process.h"

#include <stdio.h>
#include <stdlib.h>

static const char variable[] = "WARPFOLD_TEST_AGAIN";

int run_in_new_process(const char *test, int number) {
    const int mark = test_mark();
    const outcome result = RUN(test_format("%s=%d", variable, number), test_format("TMPDIR=%s", test_directory()),
                               built("tests/guarantees/test_guarantees"), "--device", test_device(), "--cache",
                               getenv("WARPFOLD_CACHE_DIR"), test);
    if (result.status == EXIT_FAILURE || result.status > 128)
        printf("\n%s%s", result.out, result.err);
    test_unwind(mark);
    return result.status;
}

int number_of_new_process(void) {
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : 0;
}
