/* An entry is a header and a binary, written under a temporary name and then renamed, so that readers need no lock.
 * Nothing is synced: what a crash tears fails its checksum. An entry's modification time is that of its last use. */
#include "cache/disk.h"

#include "cache/directory.h"
#include "cache/upkeep.h"
#include "support/log.h"
#include "support/settings.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { DEFAULT_LIMIT = 256 << 20 };

typedef struct entry_header {
    char magic[8];
    uint64_t size; /* of the binary */
    wfi_digest key, checksum;
} entry_header;

static entry_header header_for(wfi_digest key, const wfi_text *binary) {
    return (entry_header){"wfkern1", binary->size, key, wfi_hash(key, binary->data, binary->size)};
}

static int64_t size_limit(void) {
    return wfi_setting_number(WF_SETTING_CACHE_SIZE, DEFAULT_LIMIT);
}

static bool read_entry(int file, wfi_digest key, wfi_text *binary) {
    entry_header found;
    struct stat about;
    if (fstat(file, &about) != 0 || read(file, &found, sizeof found) != sizeof found ||
        found.size != (uint64_t)about.st_size - sizeof found)
        return false;
    char *bytes = wfi_text_extend(binary, found.size);
    if (!bytes || read(file, bytes, found.size) != (ssize_t)found.size)
        return false;
    const entry_header expected = header_for(key, binary);
    return memcmp(&found, &expected, sizeof found) == 0;
}

bool wfi_disk_load(wfi_digest key, wfi_text *binary) {
    int directory;
    if (size_limit() == 0 || wfi_cache_open(false, &directory) != WF_OK || directory < 0)
        return false;
    const wfi_file_name name = wfi_cache_file_name(key, WFI_FILE_ENTRY);
    const int file = openat(directory, name.text, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    close(directory);
    if (file < 0)
        return false;
    const bool intact = read_entry(file, key, binary);
    if (intact)
        futimens(file, NULL);
    else
        wfi_text_free(binary);
    close(file);
    return intact;
}

/* The time tells apart threads of different machines or containers that have the same number. */
static wfi_file_name temporary_name(wfi_digest key) {
    const double writer[] = {gettid(), wfi_milliseconds()};
    return wfi_cache_file_name(wfi_hash(key, writer, sizeof writer), WFI_FILE_TEMPORARY);
}

static wf_status write_entry(int file, wfi_digest key, const wfi_text *binary) {
    entry_header header = header_for(key, binary);
    const struct iovec parts[] = {{&header, sizeof header}, {binary->data, binary->size}};
    const ssize_t written = writev(file, parts, WFI_COUNT(parts));
    if (written < 0)
        return wfi_fail(WF_ERROR_SYSTEM, "cannot write to the cache directory: %m");
    if ((size_t)written < sizeof header + binary->size)
        return wfi_fail(WF_ERROR_SYSTEM, "the cache directory has no room");
    return WF_OK;
}

static wf_status publish(int directory, wfi_digest key, const wfi_text *binary) {
    const wfi_file_name temporary = temporary_name(key), name = wfi_cache_file_name(key, WFI_FILE_ENTRY);
    const int file = openat(directory, temporary.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return wfi_fail(WF_ERROR_SYSTEM, "cannot create a file in the cache directory: %m");
    wf_status status = write_entry(file, key, binary);
    close(file);
    if (status == WF_OK && renameat(directory, temporary.text, directory, name.text) != 0)
        status = wfi_fail(WF_ERROR_SYSTEM, "cannot publish %s in the cache directory: %m", name.text);
    if (status != WF_OK)
        unlinkat(directory, temporary.text, 0);
    return status;
}

wf_status wfi_disk_write(wfi_digest key, const wfi_text *binary) {
    const int64_t bytes = (int64_t)(sizeof(entry_header) + binary->size), limit = size_limit();
    if (bytes > limit)
        return wfi_fail(WF_ERROR_SYSTEM, "the entry's %lld bytes exceed WARPFOLD_CACHE_SIZE", (long long)bytes);
    int directory;
    WFI_TRY(wfi_cache_open(true, &directory));
    const wf_status status = publish(directory, key, binary);
    if (status == WF_OK)
        wfi_cache_account(directory, bytes, limit);
    close(directory);
    return status;
}

void wfi_disk_store(wfi_digest key, const wfi_text *binary) {
    if (size_limit() > 0 && wfi_disk_write(key, binary) != WF_OK)
        wfi_log("cache not written: %s", wf_last_error());
}
