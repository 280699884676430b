/* The structs of DLPack, version 1, as its own dlpack.h lays them out. */
#pragma once
#include <stdint.h>

enum { DL_MAJOR_VERSION = 1 };
enum { DL_CPU = 1, DL_CUDA = 2 };
enum { DL_READ_ONLY = 1, DL_IS_COPIED = 2 };

typedef struct dl_tensor {
    void *data;
    int32_t device_type, device_id;
    int32_t ndim;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} dl_tensor;

typedef struct dl_versioned {
    uint32_t major, minor;
    void *manager_ctx;
    void (*deleter)(struct dl_versioned *);
    uint64_t flags;
    dl_tensor tensor;
} dl_versioned;

/* The table of a class's `__dlpack_c_exchange_api__`. Its functions give 0, or else set a Python error. */
typedef struct dl_exchange {
    uint32_t major, minor;
    const struct dl_exchange *older;
    void *allocate, *export_owned, *import_owned;
    int (*borrow)(void *object, dl_tensor *to); /* may be NULL; the axes last until Python code runs */
    int (*current_stream)(int32_t device_type, int32_t device_id, void **to);
} dl_exchange;
