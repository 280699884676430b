#include "census.h"

#include "access.h"
#include "wrappers.h"

#include <dirent.h>
#include <link.h>
#include <sys/wait.h>

static int count_descriptors(void) {
    DIR *list = opendir("/proc/self/fd");
    CHECK(list != NULL);
    int count = 0;
    while (readdir(list))
        count++;
    closedir(list);
    return count;
}

static int count_object(struct dl_phdr_info *object, size_t size, void *count) {
    (void)object, (void)size;
    ++*(int64_t *)count;
    return 0;
}

census take_census(void) {
    census now = {0};
    if (test_device_is("standin")) {
        now.device_allocations = controls()->count_live(STANDIN_ALLOCATION);
        now.pools = controls()->count_live(STANDIN_POOL);
        now.events = controls()->count_live(STANDIN_EVENT);
        now.modules = controls()->count_live(STANDIN_MODULE);
        now.nvrtc_programs = nvrtc_controls()->count_programs();
    }
    now.host_blocks = host_blocks();
    now.host_bytes = host_bytes();
    /* A real driver opens files and libraries when it likes. */
    if (!test_device_is("cuda")) {
        now.descriptors = count_descriptors();
        dl_iterate_phdr(count_object, &now.shared_objects);
    }
    return now;
}

void check_census(test_place place, census before) {
    const census now = take_census();
#define COMPARE(field) test_check_int(place, "the change in " #field, now.field - before.field, 0)
    COMPARE(host_blocks);
    COMPARE(descriptors);
    COMPARE(shared_objects);
    COMPARE(device_allocations);
    COMPARE(pools);
    COMPARE(events);
    COMPARE(modules);
    COMPARE(nvrtc_programs);
    test_check_int(place, "what waitpid gives", waitpid(-1, NULL, WNOHANG), -1);
}
