/* The parts of XLA's foreign function interface that a handler needs, as its own c_api.h lays them out. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* XLA takes a handler of any version from 0.1 up to its own. */
enum { XLA_MAJOR_VERSION = 0, XLA_MINOR_VERSION = 3 };
enum { XLA_METADATA_EXTENSION = 1 };
enum { XLA_STRING_ATTRIBUTE = 4 };
enum {
    XLA_INVALID_ARGUMENT = 3,
    XLA_RESOURCE_EXHAUSTED = 8,
    XLA_FAILED_PRECONDITION = 9,
    XLA_INTERNAL = 13,
};

typedef struct xla_error xla_error;

typedef struct xla_extension {
    size_t size;
    int type;
    struct xla_extension *next;
} xla_extension;

/* Every other struct but a span begins so. `size` ends with the last field, without any padding after that. */
#define XLA_HEADER \
    size_t size;   \
    xla_extension *extension
#define XLA_SIZE(type, last_field) (offsetof(type, last_field) + sizeof(((type *)0)->last_field))

typedef struct xla_version {
    XLA_HEADER;
    int major, minor;
} xla_version;

typedef struct xla_metadata {
    size_t size;
    xla_version version;
    uint32_t traits;
} xla_metadata;

typedef struct xla_metadata_extension {
    xla_extension base;
    xla_metadata *metadata;
} xla_metadata_extension;

typedef struct xla_span {
    const char *text;
    size_t length;
} xla_span;

typedef struct xla_buffer {
    XLA_HEADER;
    int type;
    void *data;
} xla_buffer;

/* The operands, or the results. */
typedef struct xla_buffers {
    XLA_HEADER;
    int64_t count;
    int *kinds;
    xla_buffer **each;
} xla_buffers;

typedef struct xla_attributes {
    XLA_HEADER;
    int64_t count;
    int *kinds;
    xla_span **names;
    void **values;
} xla_attributes;

typedef struct xla_error_request {
    XLA_HEADER;
    const char *message;
    int code;
} xla_error_request;

typedef struct xla_stream_request {
    XLA_HEADER;
    void *context;
    void *stream;
} xla_stream_request;

typedef struct xla_ordinal_request {
    XLA_HEADER;
    void *context;
    int32_t ordinal;
} xla_ordinal_request;

typedef struct xla_api {
    XLA_HEADER;
    xla_version version;
    const void *internal;
    xla_error *(*create_error)(xla_error_request *request);
    void *unused[3];
    xla_error *(*get_stream)(xla_stream_request *request);
    void *also_unused[12];
    xla_error *(*get_ordinal)(xla_ordinal_request *request);
} xla_api;

typedef struct xla_call_frame {
    XLA_HEADER;
    const xla_api *api;
    void *context;
    int stage;
    xla_buffers operands, results;
    xla_attributes attributes;
} xla_call_frame;
