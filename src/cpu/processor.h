/* What the machine is, and how much of it this process may use. */
#pragma once
#include <stdint.h>

typedef struct wfi_processor {
    char name[64];
    uint64_t features[8]; /* equal on two machines only if code compiled for one runs on the other */
} wfi_processor;

wfi_processor wfi_this_processor(void);

/* The processors in the thread's affinity mask, or fewer under a cgroup's quota. At least 1. */
int wfi_usable_processors(void);

/* The processors' worth of time allowed by the tightest quota on the groups that `membership` lists, in the format of
 * /proc/self/cgroup, and on their ancestors. `root` is where cgroups are mounted. INT64_MAX if there is no quota. */
int64_t wfi_cgroup_quota(const char *membership, const char *root);
