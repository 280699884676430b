/* Takes its input for an entry of the disk cache: as it is, and as damage to a sound one. In the second form the input
 * past the header's length is the binary, and what comes before is xor-ed onto that binary's true header. */
#include "cache/directory.h"
#include "cache/disk.h"
#include "fuzz.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { HEADER_BYTES = 48 };

static const wfi_digest key = {1, 2};
static char path[] = P_tmpdir "/warpfold-fuzz-XXXXXX";
static int directory = -1;

static void remove_cache(void) {
    wf_cache_clear();
    rmdir(path);
}

static void make_cache(void) {
    REQUIRE(mkdtemp(path) && atexit(remove_cache) == 0);
    REQUIRE(wf_set(WF_SETTING_CACHE_DIR, path) == WF_OK && wf_set(WF_SETTING_CACHE_SIZE, NULL) == WF_OK);
    REQUIRE(wfi_cache_open(false, &directory) == WF_OK);
}

/* Only the header that the library itself wrote may give a hit, and a hit is the whole binary. */
static void check_loading(int file, const uint8_t *header, const uint8_t *sound, size_t size, const wfi_text *binary) {
    const size_t header_bytes = size - binary->size;
    REQUIRE(pwrite(file, header, header_bytes, 0) == (ssize_t)header_bytes && ftruncate(file, (off_t)size) == 0);
    wfi_text loaded = {0};
    const bool hit = wfi_disk_load(key, &loaded);
    REQUIRE(hit == (header_bytes == HEADER_BYTES && memcmp(header, sound, HEADER_BYTES) == 0));
    REQUIRE(hit ? loaded.size == binary->size : !loaded.data && !loaded.size);
    REQUIRE(!loaded.size || memcmp(loaded.data, binary->data, loaded.size) == 0);
    wfi_text_free(&loaded);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (directory < 0)
        make_cache();
    const size_t header_bytes = size < HEADER_BYTES ? size : HEADER_BYTES;
    const wfi_text binary = {.data = (char *)data + header_bytes, .size = size - header_bytes};
    wfi_disk_store(key, &binary);

    uint8_t sound[HEADER_BYTES], damaged[HEADER_BYTES];
    const int file = openat(directory, wfi_cache_file_name(key, WFI_FILE_ENTRY).text, O_RDWR | O_CLOEXEC);
    REQUIRE(file >= 0 && read(file, sound, sizeof sound) == sizeof sound);
    REQUIRE(lseek(file, 0, SEEK_END) == (off_t)(HEADER_BYTES + binary.size));
    for (size_t i = 0; i < header_bytes; i++)
        damaged[i] = sound[i] ^ data[i];
    check_loading(file, damaged, sound, size, &binary);
    check_loading(file, data, sound, size, &binary);
    close(file);
    return 0;
}
