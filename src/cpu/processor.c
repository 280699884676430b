#include "cpu/processor.h"

#include "support/numbers.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>

typedef struct registers {
    unsigned a, b, c, d;
} registers;

/* Zeros for a leaf that the processor lacks. */
static registers cpuid(unsigned leaf, unsigned subleaf) {
    registers r = {0};
    __get_cpuid_count(leaf, subleaf, &r.a, &r.b, &r.c, &r.d);
    return r;
}

static uint64_t pair(unsigned high, unsigned low) {
    return (uint64_t)high << 32 | low;
}

wfi_processor wfi_this_processor(void) {
    const registers basic = cpuid(1, 0), later = cpuid(7, 0), latest = cpuid(7, 1), extended = cpuid(0x80000001, 0);
    registers enabled = {0}; /* the vector registers that the operating system saves */
    if (basic.c & bit_OSXSAVE)
        __asm__("xgetbv" : "=a"(enabled.a), "=d"(enabled.d) : "c"(0));
    wfi_processor processor = {.features = {basic.a, pair(basic.c, basic.d), pair(later.b, later.c), later.d,
                                            pair(latest.a, latest.d), pair(extended.c, extended.d), enabled.a}};

    const registers brand[4] = {cpuid(0x80000002, 0), cpuid(0x80000003, 0), cpuid(0x80000004, 0)};
    const char *name = (const char *)brand + strspn((const char *)brand, " ");
    int length = (int)strlen(name);
    while (length && name[length - 1] == ' ')
        length--;
    if (length)
        snprintf(processor.name, sizeof processor.name, "%.*s", length, name);
    else
        snprintf(processor.name, sizeof processor.name, "x86-64");
    return processor;
}
#else
#include <sys/auxv.h>

wfi_processor wfi_this_processor(void) {
    uint64_t model = 0; /* the compiler infers features from it */
    if (getauxval(AT_HWCAP) & HWCAP_CPUID)
        __asm__("mrs %0, midr_el1" : "=r"(model));
    return (wfi_processor){"aarch64", {getauxval(AT_HWCAP), getauxval(AT_HWCAP2), model}};
}
#endif

/* Number `index`, from 0, on the first line of a group's file; 0 if it is missing or a word. */
static int64_t read_number(const char *mount, const char *group, const char *name, int index) {
    char path[2 * PATH_MAX], line[64];
    snprintf(path, sizeof path, "%s%s/%s", mount, group, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    int64_t number = 0;
    char *next = fgets(line, sizeof line, file);
    for (int k = 0; next && k <= index; k++)
        number = strtoll(next, &next, 10);
    fclose(file);
    return number;
}

/* Walks up to the mount itself, which in a container is the process's own group. */
static int64_t tightest_quota(const char *mount, char *group, bool unified) {
    int64_t tightest = INT64_MAX;
    for (;;) {
        const int64_t quota = read_number(mount, group, unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
        int64_t period = 0;
        if (quota > 0 && unified) /* cpu.max holds both numbers */
            period = read_number(mount, group, "cpu.max", 1);
        else if (quota > 0)
            period = read_number(mount, group, "cpu.cfs_period_us", 0);
        if (period > 0)
            tightest = wfi_min(tightest, wfi_divide_up(quota, period));
        char *slash = strrchr(group, '/');
        if (!slash)
            return tightest;
        *slash = '\0';
    }
}

int64_t wfi_cgroup_quota(const char *membership, const char *root) {
    FILE *file = fopen(membership, "re");
    if (!file)
        return INT64_MAX;
    int64_t tightest = INT64_MAX;
    char line[PATH_MAX], mount[PATH_MAX];
    while (fgets(line, sizeof line, file)) { /* "id:controllers:group"; version 2 names no controllers */
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        char *group = strsep(&rest, "\n");
        if (!group || (*controllers && !strstr(controllers, "cpu")))
            continue;
        snprintf(mount, sizeof mount, "%s/%s", root, controllers);
        tightest = wfi_min(tightest, tightest_quota(mount, group, !*controllers));
    }
    fclose(file);
    return tightest;
}

int wfi_usable_processors(void) {
    cpu_set_t mask[8]; /* room for the 8192 processors that Linux supports */
    const int allowed = sched_getaffinity(0, sizeof mask, mask) == 0 ? CPU_COUNT_S(sizeof mask, mask) : 1;
    return (int)wfi_min(allowed, wfi_cgroup_quota("/proc/self/cgroup", "/sys/fs/cgroup"));
}
