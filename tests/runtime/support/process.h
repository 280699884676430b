/* Other processes, for tests. Programs get the device under test as WARPFOLD_DEVICE, and no WARPFOLD_DEBUG. */
#pragma once
#include "test.h"

#include <sys/types.h>

typedef struct process {
    pid_t id;
    const char *directory; /* holds its output */
} process;

typedef struct outcome {
    int status; /* 128 plus the number of a fatal signal */
    const char *out, *err;
} outcome;

/* The words are those of env(1) after its options: "NAME=value"..., a program and its arguments. */
#define START(...) start_process((const char *[]){__VA_ARGS__, NULL})
#define RUN(...) finish_process(START(__VA_ARGS__))
process start_process(const char *const *words);
outcome finish_process(process running);
/* The status of a forked child. */
int wait_for(pid_t child);

/* The path of `name` in the build directory, wherever that now is. */
const char *built(const char *name);
#define SUM_PROGRAM built("tests/runtime/sum")

/* Checks that the program succeeded and printed `out`, and returns its stderr. */
#define CHECK_PRINTS(result, out) check_prints(HERE, result, out)
const char *check_prints(test_place place, outcome result, const char *out);
int count_lines(const char *text, const char *prefix);
