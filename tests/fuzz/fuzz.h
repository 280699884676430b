/* A target is called by libFuzzer, or by replay.c. It aborts where the library breaks a promise. */
#pragma once
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <warpfold.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) \
    ((condition)           \
         ? (void)0         \
         : (fprintf(stderr, "%s:%d: %s is false. %s\n", __FILE__, __LINE__, #condition, wf_last_error()), abort()))
