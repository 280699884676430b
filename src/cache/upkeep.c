/* Processes share a running total without a lock: the length of the tally file, to which each appends one byte for
 * every KiB it stores. The tally only says when to sweep, and a sweep starts it afresh from the directory's real
 * contents, so losing it does no lasting harm. */
#include "cache/upkeep.h"

#include "cache/directory.h"
#include "support/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BYTES_PER_MARK = 1024, STALE_SECONDS = 3600 };

static const char tally_name[] = "warpfold.tally";

static bool is_stale(struct timespec modified) {
    return modified.tv_sec < time(NULL) - STALE_SECONDS;
}

static bool add_to_tally(int tally, int64_t bytes) {
    static const char marks[4096];
    for (int64_t left = wfi_divide_up(bytes, BYTES_PER_MARK); left > 0; left -= (int64_t)sizeof marks)
        if (write(tally, marks, (size_t)wfi_min(left, sizeof marks)) < 0)
            return false;
    return true;
}

static int64_t entry_bytes(const wfi_cache_file *files, size_t count) {
    int64_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += files[i].kind == WFI_FILE_ENTRY ? files[i].bytes : 0;
    return bytes;
}

/* Removes what dead writers left and, past the limit, the oldest entries. Returns the bytes that remain. */
static int64_t sweep(int directory, int64_t limit) {
    wfi_cache_file *files;
    size_t count;
    if (wfi_cache_list(directory, &files, &count) != WF_OK)
        return 0;
    int64_t bytes = entry_bytes(files, count);
    /* The room left by going below the limit makes sweeps rare. The newest entry is not given up for it. */
    const int64_t goal = bytes > limit ? limit - limit / 4 : limit;
    for (size_t i = 0; i < count; i++) {
        const wfi_cache_file *file = &files[i];
        if (file->kind == WFI_FILE_TEMPORARY) {
            if (is_stale(file->modified))
                unlinkat(directory, file->name.text, 0);
        } else if (bytes > (bytes == file->bytes ? limit : goal)) {
            unlinkat(directory, file->name.text, 0);
            bytes -= file->bytes;
        }
    }
    free(files);
    return bytes;
}

void wfi_cache_account(int directory, int64_t bytes, int64_t limit) {
    const int flags = O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    const int tally = openat(directory, tally_name, flags, S_IRUSR | S_IWUSR);
    if (tally < 0) {
        sweep(directory, limit);
        return;
    }
    /* Distrusting an idle tally makes a cache that never fills lose its stale temporaries too. */
    struct stat about;
    const bool trusted = fstat(tally, &about) == 0 && about.st_size > 0 && !is_stale(about.st_mtim);
    if (!trusted || !add_to_tally(tally, bytes) || lseek(tally, 0, SEEK_CUR) > limit / BYTES_PER_MARK) {
        /* Emptied before the sweep, so that a store meanwhile may count twice but is never missed. */
        const bool emptied = ftruncate(tally, 0) == 0;
        const int64_t remaining = sweep(directory, limit);
        if (emptied)
            add_to_tally(tally, remaining);
    }
    close(tally);
}

/* Opens and lists the directory; one that does not exist has no files. */
static wf_status open_and_list(int *directory, wfi_cache_file **files, size_t *count) {
    *files = NULL;
    *count = 0;
    WFI_TRY(wfi_cache_open(false, directory));
    return *directory < 0 ? WF_OK : wfi_cache_list(*directory, files, count);
}

static void close_listing(int directory, wfi_cache_file *files) {
    free(files);
    if (directory >= 0)
        close(directory);
}

static wf_status copy_path(char *to, size_t capacity) {
    wfi_text path = {0};
    if (capacity)
        to[0] = '\0';
    wf_status status = wfi_cache_path(&path);
    if (status == WF_OK && path.size >= capacity)
        status = wfi_refuse("directory_capacity is %zu, but the path needs %zu bytes", capacity, path.size + 1);
    if (status == WF_OK)
        memcpy(to, path.data, path.size + 1);
    wfi_text_free(&path);
    return status;
}

wf_status wf_cache_info(char *directory, size_t directory_capacity, int64_t *entries, int64_t *bytes) {
    if (directory)
        WFI_TRY(copy_path(directory, directory_capacity));
    int opened;
    wfi_cache_file *files;
    size_t count;
    const wf_status status = open_and_list(&opened, &files, &count);
    if (entries) {
        *entries = 0;
        for (size_t i = 0; i < count; i++)
            *entries += files[i].kind == WFI_FILE_ENTRY;
    }
    if (bytes)
        *bytes = entry_bytes(files, count);
    close_listing(opened, files);
    return status;
}

wf_status wf_cache_clear(void) {
    int directory;
    wfi_cache_file *files;
    size_t count;
    wf_status status = open_and_list(&directory, &files, &count);
    for (size_t i = 0; i < count; i++)
        if (unlinkat(directory, files[i].name.text, 0) != 0 && errno != ENOENT)
            status = wfi_fail(WF_ERROR_SYSTEM, "cannot remove %s from the cache directory: %m", files[i].name.text);
    if (directory >= 0)
        unlinkat(directory, tally_name, 0);
    close_listing(directory, files);
    return status;
}
