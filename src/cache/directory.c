#include "cache/directory.h"

#include "support/settings.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NAME_DIGITS = 32 };

static const char *const suffixes[WFI_FILE_KINDS] = {[WFI_FILE_ENTRY] = ".wfkernel", [WFI_FILE_TEMPORARY] = ".wftemp"};

wfi_file_name wfi_cache_file_name(wfi_digest digest, wfi_file_kind kind) {
    wfi_file_name name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64 "%016" PRIx64 "%s", digest.high, digest.low, suffixes[kind]);
    return name;
}

wf_status wfi_cache_path(wfi_text *path) {
    wfi_setting_text(WF_SETTING_CACHE_DIR, path);
    if (path->size || path->failed)
        return wfi_text_status(path);
    const char *caches = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    if (caches && caches[0] == '/') /* the XDG specification voids a relative path */
        wfi_text_addf(path, "%s/warpfold", caches);
    else if (home && home[0])
        wfi_text_addf(path, "%s/.cache/warpfold", home);
    else
        return wfi_fail(WF_ERROR_UNAVAILABLE, "none of WARPFOLD_CACHE_DIR, XDG_CACHE_HOME and HOME names a directory");
    return wfi_text_status(path);
}

/* Like `mkdir -p`; errno is left by the last component. */
static bool make_directories(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    return mkdir(path, S_IRWXU) == 0 || errno == EEXIST;
}

static wf_status check_private(int directory, const char *path) {
    struct stat about;
    if (fstat(directory, &about) != 0)
        return wfi_fail(WF_ERROR_SYSTEM, "cannot examine the cache directory %s: %m", path);
    if (about.st_uid != geteuid())
        return wfi_fail(WF_ERROR_SYSTEM, "the cache directory %s belongs to another user", path);
    if (about.st_mode & (S_IWGRP | S_IWOTH))
        return wfi_fail(WF_ERROR_SYSTEM, "other users can write to the cache directory %s", path);
    return WF_OK;
}

static wf_status open_private(char *path, bool create, int *directory) {
    const int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
    int opened = open(path, flags);
    if (opened < 0 && errno == ENOENT) {
        if (!create)
            return WF_OK;
        if (!make_directories(path))
            return wfi_fail(WF_ERROR_SYSTEM, "cannot create the cache directory %s: %m", path);
        opened = open(path, flags);
    }
    if (opened < 0)
        return wfi_fail(WF_ERROR_SYSTEM, "cannot open the cache directory %s: %m", path);
    const wf_status status = check_private(opened, path);
    if (status == WF_OK)
        *directory = opened;
    else
        close(opened);
    return status;
}

wf_status wfi_cache_open(bool create, int *directory) {
    *directory = -1;
    wfi_text path = {0};
    wf_status status = wfi_cache_path(&path);
    if (status == WF_OK)
        status = open_private(path.data, create, directory);
    wfi_text_free(&path);
    return status;
}

/* False if the file is not ours, or another process has just removed it. */
static bool describe_file(int directory, const char *name, wfi_cache_file *file) {
    if (strspn(name, "0123456789abcdef") != NAME_DIGITS)
        return false;
    wfi_file_kind kind = WFI_FILE_ENTRY;
    while (kind < WFI_FILE_KINDS && strcmp(name + NAME_DIGITS, suffixes[kind]) != 0)
        kind++;
    struct stat about;
    if (kind == WFI_FILE_KINDS || fstatat(directory, name, &about, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(about.st_mode))
        return false;
    *file = (wfi_cache_file){.kind = kind, .bytes = about.st_size, .modified = about.st_mtim};
    memcpy(file->name.text, name, strlen(name));
    return true;
}

static int older_first(const void *left, const void *right) {
    const struct timespec a = ((const wfi_cache_file *)left)->modified, b = ((const wfi_cache_file *)right)->modified;
    if (a.tv_sec != b.tv_sec)
        return a.tv_sec < b.tv_sec ? -1 : 1;
    return (int)(a.tv_nsec - b.tv_nsec);
}

wf_status wfi_cache_list(int directory, wfi_cache_file **files, size_t *count) {
    struct dirent **names;
    const int name_count = scandirat(directory, ".", &names, NULL, NULL);
    if (name_count < 0)
        return wfi_fail(WF_ERROR_SYSTEM, "cannot list the cache directory: %m");
    *files = calloc((size_t)name_count + 1, sizeof **files);
    *count = 0;
    for (int i = 0; i < name_count; i++) {
        if (*files && describe_file(directory, names[i]->d_name, *files + *count))
            ++*count;
        free(names[i]);
    }
    free((void *)names);
    if (!*files)
        return wfi_out_of_memory();
    qsort(*files, *count, sizeof **files, older_first);
    return WF_OK;
}
