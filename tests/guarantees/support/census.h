/* What the process holds. Take one only while no other thread works. */
#pragma once
#include "test.h"

typedef struct census {
    int64_t host_blocks, host_bytes, descriptors, shared_objects;
    int64_t device_allocations, pools, events, modules, nvrtc_programs; /* counted on the stand-in only */
} census;

census take_census(void);

/* The process holds as many of everything as it did, and has no child left to wait for. Bytes are not compared, since
 * malloc rounds them as it likes. */
#define CHECK_NOTHING_LEAKED(before) check_census(HERE, before)
void check_census(test_place place, census before);
