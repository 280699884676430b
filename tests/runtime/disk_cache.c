/* The disk cache on its own, holding made-up binaries. */
#include "cache/directory.h"
#include "cache/disk.h"
#include "fixture.h"
#include "support/files.h"
#include "support/process.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BINARY_BYTES = 4000, HOUR = 3600 };

static wfi_digest key_of(int number) {
    return wfi_hash((wfi_digest){0}, &number, sizeof number);
}

static wfi_text binary_of(int number, char bytes[BINARY_BYTES]) {
    for (int i = 0; i < BINARY_BYTES; i++)
        bytes[i] = (char)(i * 7 + number * (i + 1));
    return (wfi_text){.data = bytes, .size = BINARY_BYTES};
}

static void store(int number) {
    char bytes[BINARY_BYTES];
    const wfi_text binary = binary_of(number, bytes);
    wfi_disk_store(key_of(number), &binary);
}

/* Also checks that a hit is exact and a miss is empty. */
static bool loads(int number) {
    char bytes[BINARY_BYTES];
    wfi_text loaded = {0};
    const bool hit = wfi_disk_load(key_of(number), &loaded);
    CHECK_INT(loaded.size, hit ? BINARY_BYTES : 0);
    CHECK_ITEMS(loaded.data, binary_of(number, bytes).data, (int64_t)loaded.size, 1);
    wfi_text_free(&loaded);
    return hit;
}

static const char *path_of(const char *directory, int number, wfi_file_kind kind) {
    return test_format("%s/%s", directory, wfi_cache_file_name(key_of(number), kind).text);
}

static int64_t cached_entries(void) {
    int64_t entries;
    CHECK_OK(wf_cache_info(NULL, 0, &entries, NULL));
    return entries;
}

static int64_t cached_bytes(void) {
    int64_t bytes;
    CHECK_OK(wf_cache_info(NULL, 0, NULL, &bytes));
    return bytes;
}

TEST(stores_and_loads) {
    const char *directory = use_fresh_cache();
    CHECK(!loads(1));
    store(1);
    store(2);
    store(2);
    CHECK(loads(1) && loads(2) && !loads(3));
    size_t size;
    read_file(path_of(directory, 1, WFI_FILE_ENTRY), &size);
    CHECK_INT(cached_entries(), 2);
    CHECK_INT(cached_bytes(), 2 * size);
    CHECK_INT(list_files(directory, "*.wftemp")->gl_pathc, 0);
}

TEST(damage_is_a_miss) {
    const char *path = path_of(use_fresh_cache(), 1, WFI_FILE_ENTRY);
    store(1);
    size_t size;
    char *intact = read_file(path, &size);
    for (size_t at = 0; at < size; at += at < 64 || at + 200 > size ? 1 : 101) {
        test_note("byte %zu", at);
        write_file(path, intact, at);
        CHECK(!loads(1));
        intact[at] ^= 0x40;
        write_file(path, intact, size);
        intact[at] ^= 0x40;
        CHECK(!loads(1));
    }
    write_file(path, intact, size + 1);
    CHECK(!loads(1));
    store(1);
    CHECK(loads(1));
}

TEST(another_keys_entry_or_a_pipe_is_a_miss) {
    const char *directory = use_fresh_cache();
    store(1);
    CHECK_INT(rename(path_of(directory, 1, WFI_FILE_ENTRY), path_of(directory, 2, WFI_FILE_ENTRY)), 0);
    CHECK_INT(mkfifo(path_of(directory, 1, WFI_FILE_ENTRY), 0600), 0);
    CHECK(!loads(1) && !loads(2));
    store(1);
    CHECK(loads(1));
}

TEST(creates_a_private_directory_only_to_store) {
    const char *parent = test_format("%s/a", test_directory()), *directory = test_format("%s/b c/", parent);
    test_set(WF_SETTING_CACHE_DIR, directory);
    CHECK(!loads(1));
    CHECK_INT(cached_entries(), 0);
    CHECK_OK(wf_cache_clear());
    CHECK(!file_exists(parent));
    store(1);
    CHECK(loads(1));
    struct stat about;
    CHECK_INT(stat(directory, &about), 0);
    CHECK_INT(about.st_mode & 0777, 0700);
}

static void check_refused(const char *cause) {
    CHECK(!loads(1));
    store(2);
    CHECK_FAILS(wf_cache_info(NULL, 0, NULL, NULL), WF_ERROR_SYSTEM, cause);
    CHECK_FAILS(wf_cache_clear(), WF_ERROR_SYSTEM, cause);
}

TEST(shuns_a_directory_that_others_can_write_to) {
    const char *directory = use_fresh_cache();
    store(1);
    CHECK_INT(chmod(directory, 0770), 0);
    check_refused("other users can write");
    CHECK_INT(chmod(directory, 01707), 0);
    check_refused("other users can write");
    CHECK_INT(chmod(directory, 0755), 0);
    CHECK(loads(1) && !loads(2));
}

TEST(shuns_another_users_directory) {
    const char *directory = use_fresh_cache();
    store(1);
    if (chown(directory, geteuid() + 1, (gid_t)-1) != 0)
        test_skip("only root can give a directory away");
    check_refused("belongs to another user");
}

TEST(survives_a_file_in_place_of_the_directory) {
    const char *path = test_format("%s/file", test_directory());
    write_file(path, "", 0);
    test_set(WF_SETTING_CACHE_DIR, path);
    check_refused("Not a directory");
}

TEST(keeps_no_entry_past_the_size) {
    const char *directory = use_fresh_cache();
    store(1);
    test_set(WF_SETTING_CACHE_SIZE, "0");
    store(2);
    CHECK(!loads(1));
    test_set(WF_SETTING_CACHE_SIZE, "1000");
    store(3);
    CHECK_INT(cached_entries(), 1);
    age_file(path_of(directory, 1, WFI_FILE_ENTRY), 1);
    test_set(WF_SETTING_CACHE_SIZE, "4500");
    store(4);
    CHECK(loads(4) && !loads(1));
}

TEST(evicts_the_least_recently_used) {
    const int limit = 100000, count = 100;
    const char *directory = use_fresh_cache();
    test_set(WF_SETTING_CACHE_SIZE, test_format("%d", limit));
    for (int i = 0; i < count; i++) {
        test_note("entry %d", i);
        store(i);
        age_file(path_of(directory, i, WFI_FILE_ENTRY), count - i); /* file times are too coarse to tell the order */
        CHECK(loads(0));
        CHECK(cached_bytes() <= limit);
    }
    CHECK(cached_bytes() > limit / 2);
    const int64_t kept = cached_entries() - 1;
    for (int i = 1; i < count; i++)
        CHECK_INT(loads(i), i >= count - kept);
}

TEST(holds_its_size_when_the_tally_is_lost) {
    const char *tally = test_format("%s/warpfold.tally", use_fresh_cache());
    test_set(WF_SETTING_CACHE_SIZE, "30000");
    for (int i = 0; i < 30; i++) {
        store(i);
        CHECK(cached_bytes() <= 30000);
        CHECK_INT(i % 2 ? unlink(tally) : truncate(tally, 0), 0);
    }
}

TEST(removes_stale_temporaries_without_listing_at_every_store) {
    const char *directory = use_fresh_cache();
    const char *stale = path_of(directory, 1, WFI_FILE_TEMPORARY), *live = path_of(directory, 2, WFI_FILE_TEMPORARY);
    store(1);
    write_file(stale, "x", 1);
    write_file(live, "x", 1);
    age_file(stale, 2 * HOUR);
    store(2);
    CHECK(file_exists(stale));
    age_file(test_format("%s/warpfold.tally", directory), 2 * HOUR);
    store(3);
    CHECK(!file_exists(stale) && file_exists(live));
    CHECK_INT(cached_entries(), 3);
}

TEST(removes_only_its_own_files) {
    const char *directory = use_fresh_cache();
    const char *const foreign[] = {"notes.txt", "short.wfkernel", "0123456789abcdef0123456789abcdef",
                                   "0123456789abcdef0123456789abcdef.wfkernel.saved"};
    for (int i = 0; i < COUNT_OF(foreign); i++) {
        const char *path = test_format("%s/%s", directory, foreign[i]);
        write_file(path, "x", 1);
        age_file(path, 2 * HOUR);
    }
    CHECK_INT(mkdir(path_of(directory, 100, WFI_FILE_ENTRY), 0700), 0);
    test_set(WF_SETTING_CACHE_SIZE, "10000");
    for (int i = 0; i < 10; i++)
        store(i);
    write_file(path_of(directory, 1, WFI_FILE_TEMPORARY), "x", 1);
    CHECK_OK(wf_cache_clear());
    CHECK_INT(cached_entries(), 0);
    CHECK_INT(list_files(directory, "*")->gl_pathc, COUNT_OF(foreign) + 1);
}

TEST(is_shared_by_processes_that_store_evict_and_clear) {
    const char *directory = use_fresh_cache();
    test_set(WF_SETTING_CACHE_SIZE, "50000");
    pid_t children[4];
    for (int child = 0; child < COUNT_OF(children); child++) {
        children[child] = fork();
        if (children[child] != 0)
            continue;
        for (int round = 0; round < 400; round++) {
            const int number = round * (child + 1) % 23;
            if (!loads(number))
                store(number);
            if (round % 150 == 100)
                CHECK_OK(wf_cache_clear());
        }
        _exit(0);
    }
    for (int child = 0; child < COUNT_OF(children); child++)
        CHECK_INT(wait_for(children[child]), 0);
    store(99);
    CHECK(cached_bytes() <= 50000 && cached_entries() > 0);
    CHECK_INT(list_files(directory, "*.wftemp")->gl_pathc, 0);
}

TEST(info_needs_room_for_the_path) {
    const char *directory = use_fresh_cache();
    const size_t length = strlen(directory);
    char *path = test_alloc(length + 1);
    CHECK_FAILS(wf_cache_info(path, length, NULL, NULL), WF_ERROR_ARGUMENT, "directory_capacity");
    CHECK_OK(wf_cache_info(path, length + 1, NULL, NULL));
    CHECK_STRING(path, directory);
}
