/* The default number of threads. */
#include "cpu/processor.h"
#include "support/files.h"

#include <sched.h>
#include <string.h>
#include <sys/stat.h>

/* Also makes the directories on the way. */
static void put(const char *root, const char *name, const char *text) {
    for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/'))
        mkdir(test_format("%s/%.*s", root, (int)(slash - name), name), 0700);
    write_file(test_format("%s/%s", root, name), text, strlen(text));
}

static int64_t quota_under(const char *root) {
    return wfi_cgroup_quota(test_format("%s/membership", root), root);
}

TEST(the_tightest_ancestor_sets_the_quota) {
    const char *root = test_directory();
    CHECK_INT(quota_under(root), INT64_MAX);
    put(root, "membership", "0::/jobs/mine\n");
    put(root, "jobs/mine/cpu.max", "max 100000\n");
    CHECK_INT(quota_under(root), INT64_MAX);
    put(root, "jobs/cpu.max", "250000 100000\n");
    CHECK_INT(quota_under(root), 3);
    put(root, "jobs/mine/cpu.max", "1000 100000\n");
    CHECK_INT(quota_under(root), 1);
}

/* A container sees the host's name for its group, but has that group mounted as the root. */
TEST(version_1_quotas_count_in_a_container) {
    const char *root = test_directory();
    put(root, "membership", "5:memory:/box\n4:cpu,cpuacct:/box\nnonsense\n");
    put(root, "cpu,cpuacct/cpu.cfs_period_us", "50000\n");
    put(root, "cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    CHECK_INT(quota_under(root), INT64_MAX);
    put(root, "cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
    CHECK_INT(quota_under(root), 4);
}

TEST(affinity_limits_the_threads) {
    cpu_set_t before[8], one[8] = {0};
    CHECK_INT(sched_getaffinity(0, sizeof before, before), 0);
    CPU_SET_S(sched_getcpu(), sizeof one, one);
    CHECK_INT(sched_setaffinity(0, sizeof one, one), 0);
    const int usable = wfi_usable_processors();
    CHECK_INT(sched_setaffinity(0, sizeof before, before), 0);
    CHECK_INT(usable, 1);
}
