/* Warpfold: parallel algorithms over your own types, operators and iterators, compiled at run time into fused
 * kernels for NVIDIA GPUs and for CPUs.
 *
 * Describe the work in a scope, fill in an algorithm's arguments, and call it on a context. Every function may be
 * called from any thread; only a scope belongs to one thread at a time. Enumerations are 32 bits wide, and their
 * values never change. */
#ifndef WARPFOLD_H
#define WARPFOLD_H

#include <stddef.h>
#include <stdint.h>

#define WF_VERSION "0.1.0"
#define WF_API __attribute__((visibility("default")))

#ifdef __cplusplus
#define WF_ZEROED = {} /* lets C++ write `wf_reduce_args args = {WF_REDUCE};` without a warning */
extern "C" {
#else
#define WF_ZEROED
#endif

/* ---- Errors ---- */

typedef enum wf_status {
    WF_OK = 0,
    WF_ERROR_ARGUMENT = 1,    /* bad input, or input past a limit; no output was touched */
    WF_ERROR_COMPILE = 2,     /* an operator does not compile or link */
    WF_ERROR_MEMORY = 3,      /* host or device memory ran out */
    WF_ERROR_UNAVAILABLE = 4, /* a driver, device, library or compiler is missing */
    WF_ERROR_DEVICE = 5,      /* the CUDA driver reported a fault */
    WF_ERROR_SYSTEM = 6,      /* the operating system refused something */
    WF_ERROR_DATA = 7         /* a kernel found a fault in the data: see below */
} wf_status;

/* The message of this thread's latest failure, valid until its next call into the library. */
WF_API const char *wf_last_error(void);
/* For a library that is built on this one, and reports as it does. Copies `message`, which may be wf_last_error() or
 * NULL for "", and may cut a long one short. Zeroes wf_last_failure(). */
WF_API void wf_set_last_error(const char *message);
WF_API const char *wf_status_name(wf_status status);
/* The version of the library that is running; WF_VERSION is the header's. */
WF_API const char *wf_version(void);

/* Why a call failed, for programs: the wording of messages may change, but these do not. Later releases add causes.
 *
 * A fault in the data, such as an index out of range, touches no memory outside the arrays, but leaves the call's
 * outputs meaningless. On the CPU the call fails with WF_ERROR_DATA. On a GPU the first fault is reported once, by the
 * next wait or algorithm on that stream; that algorithm is not run. Any stream reports the faults of graphs. */
#define WF_CAUSES(ROW)                                                                                            \
    ROW(WF_OTHER_CAUSE, 0) /* only the status and the message tell more */                                        \
    /* With WF_ERROR_DATA: */                                                                                     \
    ROW(WF_FAULT_INDEX, 1)        /* an operator called wf_fault (docs/operators.md) for an index */              \
    ROW(WF_FAULT_VALUE, 2)        /* an operator called it for another value */                                   \
    ROW(WF_FAULT_PERMUTATION, 3)  /* the index `value` of a permutation is out of range */                        \
    ROW(WF_FAULT_RESULT_INDEX, 4) /* the index `value` of a reduce by index is out of range */                    \
    ROW(WF_FAULT_SEGMENT, 5)      /* segment `value` has offsets that are negative, fall, or pass the end */      \
    ROW(WF_FAULT_RANGE, 6)        /* range `value` has a negative length, or leaves its arrays */                 \
    ROW(WF_FAULT_OVERLAP, 7)      /* segment or range `value` overlaps another where they are written */          \
    ROW(WF_FAULT_UNSORTED, 8)     /* item `value` of an input of a merge is out of order */                       \
    ROW(WF_FAULT_NO_ROOM, 9)      /* there are `value` results, and an output is too short for them */            \
    ROW(WF_FAULT_BINS, 10)        /* edge `value` of a histogram is out of order, or its bounds give no bins */   \
    ROW(WF_FAULT_NO_ITEMS, 11)    /* a result has no item that passes, no `init` and no identity */               \
    ROW(WF_FAULT_TIMES, 12)       /* time `value` of a rolling fold falls or is NaN, or `span` is not above 0 */  \
    /* With WF_ERROR_UNAVAILABLE: */                                                                              \
    ROW(WF_MISSING_DRIVER, 32)    /* the CUDA driver is absent, too old, or does not start */                     \
    ROW(WF_MISSING_GPU, 33)       /* the driver has no such GPU, or it is too old */                              \
    ROW(WF_MISSING_NVRTC, 34)     /* it is absent or unusable; that of CUDA `value` (12 or 13) would serve */     \
    ROW(WF_MISSING_NVJITLINK, 35) /* likewise */                                                                  \
    ROW(WF_MISSING_CC, 36)        /* the C compiler is absent, or is not a program */                             \
    /* With WF_ERROR_ARGUMENT: */                                                                                 \
    ROW(WF_ARGUMENT_INVALID, 64)   /* `argument` is NULL, a failed description, of another kind, or unreadable */ \
    ROW(WF_ARGUMENT_TOO_SHORT, 65) /* `argument` needs `value` items */                                           \
    ROW(WF_ARGUMENT_OVERLAPS, 66)  /* `argument` is written, and shares memory with another or with itself */     \
    ROW(WF_RANKS_DISAGREE, 67)     /* `rank` made another call than a lower rank (warpfold_mpi.h) */

#define WF_ENUMERATOR(name, number) name = (number),
typedef enum wf_cause { WF_CAUSES(WF_ENUMERATOR) } wf_cause;
#undef WF_ENUMERATOR

/* Fields that do not apply are zero. */
typedef struct wf_failure {
    wf_cause cause;
    uint32_t algorithm; /* for a fault, the wf_algorithm of the call that met it */
    uint32_t site;      /* for an operator's fault, as the operator gave it; of no meaning for other faults */
    int32_t rank;       /* in warpfold_mpi, the lowest rank that failed */
    int64_t value;
    char argument[32]; /* the name of a field of the algorithm's struct, such as "out" */
} wf_failure;

/* The details of the failure that wf_last_error() describes. */
WF_API wf_failure wf_last_failure(void);
/* Comes after wf_set_last_error, and leaves the message as it is. */
WF_API void wf_set_last_failure(wf_failure failure);

/* ---- Limits ---- */

#define WF_MAX_COUNT ((int64_t)1 << 48) /* items in one call */

enum wf_limit {
    WF_MAX_ACCUMULATOR_BYTES = 1024,
    WF_MAX_ITEM_BYTES = 65536,
    WF_MAX_RADIX_KEY_BYTES = 16, /* for bit ranges and top-k */
    WF_MAX_ALIGNMENT = 128,
    WF_MAX_STATE_BYTES = 16384,   /* of one call: 16 for each array (32 an axis if N-d), constants and operator state */
    WF_MAX_TABLE_BYTES = 1 << 18, /* no longer limits anything */
    WF_MAX_SOURCE_BYTES = 1 << 20,
    WF_MAX_NAME_BYTES = 255,
    WF_MAX_MEMBERS = 256, /* fields of a struct, members of a zip, parameters of an operator */
    WF_MAX_RANK = 64,     /* axes of an array */
    WF_MAX_DEPTH = 64,    /* nesting of types and of iterators */
    WF_MAX_PARTS = 4096   /* iterators in one iterator or fields in one type, counting every use */
};

/* ---- Settings, logging and the kernel cache: one set for the process ---- */

/* Each starts as the environment variable of its name: WF_SETTING_CC as WARPFOLD_CC. */
typedef enum wf_setting {
    WF_SETTING_DEVICE = 0,     /* what "auto" opens */
    WF_SETTING_THREADS = 1,    /* CPU threads for one call; default: the processors this process may use */
    WF_SETTING_CC = 2,         /* name or path of the C compiler; default "cc" */
    WF_SETTING_CACHE_DIR = 3,  /* default: warpfold under XDG_CACHE_HOME, or under ~/.cache */
    WF_SETTING_CACHE_SIZE = 4, /* bytes of the disk cache; default 256 MiB, and 0 turns it off */
    WF_SETTING_DEBUG = 5,      /* a comma-separated list of log, sync and check */
    WF_SETTING_DUMP_DIR = 6    /* where the source of each kernel is written; default: nowhere */
} wf_setting;

/* Copies `value`. NULL or "" restores the default. */
WF_API wf_status wf_set(wf_setting which, const char *value);
/* Copies the setting as text, "" for the default. */
WF_API wf_status wf_get(wf_setting which, char *value, size_t capacity);

/* Receives the lines of `log`, without a newline, on the calling threads; it must not run algorithms itself.
 * NULL restores stderr. */
typedef void (*wf_log_function)(void *user, const char *line);
WF_API void wf_set_log_function(wf_log_function function, void *user);

/* Describes the disk cache. Any pointer may be NULL. */
WF_API wf_status wf_cache_info(char *directory, size_t directory_capacity, int64_t *entries, int64_t *bytes);
/* Empties the disk cache. Kernels that this process has loaded stay loaded. */
WF_API wf_status wf_cache_clear(void);
/* Unloads the kernels that no plan, running call or captured graph uses. May wait for the GPU. */
WF_API void wf_cache_unload(void);

/* ---- Contexts ---- */

typedef struct wf_context wf_context;

/* `device` is "cpu", "cuda:N", "cuda" (the thread's current CUDA context, else device 0) or "auto" (WARPFOLD_DEVICE
 * if set, else "cuda" if that opens and has NVRTC, else "cpu"). NULL means "auto". */
WF_API wf_status wf_context_open(const char *device, wf_context **context);
/* Accepts NULL. Waits for queued work that uses the context's scratch. Free its plans first. */
WF_API void wf_context_close(wf_context *context);
/* "cpu" or "cuda:N". */
WF_API const char *wf_context_device(const wf_context *context);
/* For people: "NVIDIA H200, sm_90, 132 multiprocessors, NVRTC 13.0". Programs use the five functions below. */
WF_API const char *wf_context_description(const wf_context *context);
/* The N of "cuda:N"; -1 for the CPU. */
WF_API int wf_context_ordinal(const wf_context *context);
/* The maker's name for the card or processor, such as "NVIDIA H200". */
WF_API const char *wf_context_model(const wf_context *context);
/* A GPU's multiprocessors, or the CPU's processors that this process could use when the context was opened. */
WF_API int wf_context_processors(const wf_context *context);
/* 1204 for NVRTC 12.4; 0 for the CPU, or if there was no NVRTC when the context was opened. */
WF_API int wf_context_nvrtc_version(const wf_context *context);
/* 90 for sm_90; 0 for the CPU. */
WF_API int wf_context_architecture(const wf_context *context);
/* The N of the "cuda:N" that holds `memory`, or -1 for host memory. Needs the CUDA driver. */
WF_API wf_status wf_memory_device(const void *memory, int *ordinal);

/* GPU scratch too large for what the library keeps for a stream comes from these, in stream order, except while the
 * stream is captured. `allocate` returns memory aligned to 256 bytes, or NULL. Two NULLs restore the default. Not to be
 * called while another thread uses the context. */
typedef void *(*wf_allocate_function)(void *user, size_t bytes, void *stream);
typedef void (*wf_release_function)(void *user, void *memory, size_t bytes, void *stream);
WF_API wf_status wf_context_set_allocator(wf_context *context, wf_allocate_function allocate,
                                          wf_release_function release, void *user);

/* Memory on the context's device, aligned to 256 bytes; 0 bytes give NULL. Memory from anywhere else works as well.
 * A `stream` is a CUstream or cudaStream_t, NULL being the legacy default stream. The CPU ignores it. */
WF_API wf_status wf_alloc(wf_context *context, size_t bytes, void **memory);
/* Accepts NULL. Work that uses the memory must have finished. */
WF_API void wf_free(wf_context *context, void *memory);
/* The same for host memory. A GPU's context pins it, so that copies to and from the GPU run at full speed and without
 * waiting. Free it on the context that gave it. */
WF_API wf_status wf_alloc_host(wf_context *context, size_t bytes, void **memory);
WF_API void wf_free_host(wf_context *context, void *memory);
/* Copies between any two of host and device memory, in stream order: wait before touching the host side. */
WF_API wf_status wf_copy(wf_context *context, void *to, const void *from, size_t bytes, void *stream);
/* Waits for the stream, and reports a fault that its work found in the data. */
WF_API wf_status wf_wait(wf_context *context, void *stream);
/* The same for all streams of the device. Where several have a fault, each call reports one. */
WF_API wf_status wf_wait_all(wf_context *context);
/* Makes later work on `stream` wait for what is now queued on `earlier`, without the host waiting. Does nothing if only
 * one of the two is being captured. */
WF_API wf_status wf_order(wf_context *context, void *stream, void *earlier);

/* Receives a line without a newline. A result other than 0 ends the search, which keeps what it has finished. */
typedef int (*wf_progress_function)(void *user, const char *line);
/* Times other tile shapes on a GPU, and keeps the winners in the disk cache for contexts that are opened later. No
 * result changes. `device` is as for wf_context_open, but NULL means "cuda". `only` is part of the names to try, such
 * as "sort", or NULL for all. The arrays have `bytes` each, 0 meaning 256 MiB. `progress` may be NULL. */
WF_API wf_status wf_tune(const char *device, const char *only, size_t bytes, wf_progress_function progress, void *user);

/* ---- Descriptions ----
 *
 * Types, operators, iterators and segments are immutable, belong to no device, copy their text and state, and keep
 * their parts alive, parts from other scopes too. A constructor never returns NULL: a failed one returns a description
 * that fails whatever uses it, with the first cause. */

typedef struct wf_scope wf_scope;
typedef struct wf_type wf_type;
typedef struct wf_op wf_op;
typedef struct wf_iter wf_iter;
typedef struct wf_segments wf_segments;

/* NULL when memory ran out, which the constructors then report. */
WF_API wf_scope *wf_scope_new(void);
/* Frees everything made in the scope. Accepts NULL. Plans and queued work are not affected. */
WF_API void wf_scope_free(wf_scope *scope);
/* Whether a description was made without fault; sets wf_last_error() if not. */
WF_API wf_status wf_check(const void *description);

/* ---- Types ---- */

typedef enum wf_kind {
    WF_KIND_BOOL = 0,
    WF_KIND_I8 = 1,
    WF_KIND_I16 = 2,
    WF_KIND_I32 = 3,
    WF_KIND_I64 = 4,
    WF_KIND_I128 = 5,
    WF_KIND_U8 = 6,
    WF_KIND_U16 = 7,
    WF_KIND_U32 = 8,
    WF_KIND_U64 = 9,
    WF_KIND_U128 = 10,
    WF_KIND_F16 = 11,
    WF_KIND_BF16 = 12,
    WF_KIND_F32 = 13,
    WF_KIND_F64 = 14,
    WF_KIND_C64 = 15,  /* two f32, `re` and `im` */
    WF_KIND_C128 = 16, /* two f64 */
    WF_KIND_POINTER = 64,
    WF_KIND_STRUCT = 65,
    WF_KIND_INVALID = 127
} wf_kind;

/* Lives for ever. In operator text these are bool, int8_t to uint64_t, wf_i128, wf_u128, wf_f16, wf_bf16, float,
 * double, wf_c64 and wf_c128. */
WF_API const wf_type *wf_primitive(wf_kind kind);
#define WF_BOOL wf_primitive(WF_KIND_BOOL)
#define WF_I8 wf_primitive(WF_KIND_I8)
#define WF_I16 wf_primitive(WF_KIND_I16)
#define WF_I32 wf_primitive(WF_KIND_I32)
#define WF_I64 wf_primitive(WF_KIND_I64)
#define WF_I128 wf_primitive(WF_KIND_I128)
#define WF_U8 wf_primitive(WF_KIND_U8)
#define WF_U16 wf_primitive(WF_KIND_U16)
#define WF_U32 wf_primitive(WF_KIND_U32)
#define WF_U64 wf_primitive(WF_KIND_U64)
#define WF_U128 wf_primitive(WF_KIND_U128)
#define WF_F16 wf_primitive(WF_KIND_F16)
#define WF_BF16 wf_primitive(WF_KIND_BF16)
#define WF_F32 wf_primitive(WF_KIND_F32)
#define WF_F64 wf_primitive(WF_KIND_F64)
#define WF_C64 wf_primitive(WF_KIND_C64)
#define WF_C128 wf_primitive(WF_KIND_C128)

typedef struct wf_field {
    const char *name;
    const wf_type *type;
    int64_t length WF_ZEROED; /* 0 for one value, else an array of that many */
} wf_field;

/* A struct in C layout, which operator text knows by `name`. */
WF_API const wf_type *wf_struct(wf_scope *scope, const char *name, const wf_field *fields, int field_count);
/* The struct with a stricter alignment, a power of two; its size is rounded up to match. */
WF_API const wf_type *wf_aligned(wf_scope *scope, const wf_type *struct_type, size_t alignment);
/* A pointer to `target` in the device's memory; NULL gives `void *`. */
WF_API const wf_type *wf_pointer(wf_scope *scope, const wf_type *target);

/* For NULL or a failed type these give WF_KIND_INVALID, 0, 0 and -1. Fields are numbered from 0, and only structs have
 * any; the offset of one that is not there is -1 too. */
WF_API wf_kind wf_type_kind(const wf_type *type);
WF_API size_t wf_type_size(const wf_type *type);
WF_API size_t wf_type_alignment(const wf_type *type);
WF_API int64_t wf_type_field_offset(const wf_type *type, int field);
/* Whether there is such a field. If so, `found` gets it as it was given to wf_struct, alive as long as `type`; the name
 * of a zip's is NULL. `found` may be NULL. */
WF_API int wf_type_field(const wf_type *type, int field, wf_field *found);

/* ---- Operators ----
 *
 * Values are converted to an operator's parameter types, and its result to what the consumer needs. Numbers convert
 * to numbers (complex ones only to complex or bool), and structs to structs field by field, by position. But an
 * algorithm that only moves items refuses an output array that cannot hold every value of their type, unless it is
 * under a wf_output_map, and an array for positions or counts must hold all that can occur. */

typedef enum wf_builtin_kind {
    WF_PLUS = 0,
    WF_MINUS = 1,
    WF_MULTIPLIES = 2,
    WF_DIVIDES = 3,
    WF_MODULUS = 4,
    WF_EQUAL_TO = 5,
    WF_NOT_EQUAL_TO = 6,
    WF_GREATER = 7,
    WF_LESS = 8,
    WF_GREATER_EQUAL = 9,
    WF_LESS_EQUAL = 10,
    WF_LOGICAL_AND = 11,
    WF_LOGICAL_OR = 12,
    WF_LOGICAL_NOT = 13,
    WF_BIT_AND = 14,
    WF_BIT_OR = 15,
    WF_BIT_XOR = 16,
    WF_BIT_NOT = 17,
    WF_IDENTITY = 18,
    WF_NEGATE = 19,
    WF_MINIMUM = 20,
    WF_MAXIMUM = 21,
    /* The aggregates are only for folds. Each has its result, and in brackets that of no items. */
    WF_AGGREGATE_COUNT = 22,     /* i64 [0] */
    WF_AGGREGATE_MEAN = 23,      /* f64, or c128 [NaN] */
    WF_AGGREGATE_FIRST = 24,     /* the item, as `accumulator` if that is given [NaN in reals, 0 elsewhere] */
    WF_AGGREGATE_LAST = 25,      /* likewise; the only one that takes an `init` */
    WF_AGGREGATE_VARIANCE = 26,  /* f64: the mean of |item - mean|^2 [NaN] */
    WF_AGGREGATE_DEVIATION = 27, /* its square root */
    WF_AGGREGATE_ARG_MIN = 28,   /* i64, as wf_arg_min: the position in `in`, or in a segment from its start [-1] */
    WF_AGGREGATE_ARG_MAX = 29
} wf_builtin_kind;

/* Lives for ever, and takes the type of its operands, which must agree. Comparisons and the logical ones give bool.
 * Integers wrap, division truncates, a remainder has the dividend's sign, and both give 0 for a divisor of 0. */
WF_API const wf_op *wf_builtin(wf_builtin_kind kind);
/* The same, with its operands first converted to `operand`. The sum, product, minimum, maximum and the three bitwise
 * operators also take a struct without array fields, such as the type of a zip, and apply to each field. */
WF_API const wf_op *wf_builtin_on(wf_scope *scope, wf_builtin_kind kind, const wf_type *operand);
/* Several operators or aggregates, for one pass of a fold. Each takes its own field of a struct, such as a zip's, or
 * all take the same number; so too with `init` and `accumulator`. The result is a struct with a field for each. */
WF_API const wf_op *wf_joined(wf_scope *scope, const wf_op *const *members, int member_count);

/* `source` is C that defines `result name(parameters...)`, and any helpers, typedefs and macros; the library defines
 * the structs and supplies <math.h>, bit counts and atomics (docs/operators.md). A NULL `result` is void. */
WF_API const wf_op *wf_function(wf_scope *scope, const wf_type *result, const char *name,
                                const wf_type *const *parameters, int parameter_count, const char *source);
WF_API const wf_op *wf_unary(wf_scope *scope, const wf_type *result, const char *name, const wf_type *parameter,
                             const char *source);
/* `type name(type, type)`, as reduce and scan need. */
WF_API const wf_op *wf_binary(wf_scope *scope, const wf_type *type, const char *name, const char *source);
/* `bool name(type, type)`, as `less` needs. */
WF_API const wf_op *wf_comparator(wf_scope *scope, const wf_type *type, const char *name, const char *source);

/* An operator compiled elsewhere: `void name([void *state,] void *parameter..., [void *result])`, where `state` points
 * at a private copy. It runs on the devices that the two functions below give it code for. */
WF_API const wf_op *wf_external(wf_scope *scope, const wf_type *result, const char *name,
                                const wf_type *const *parameters, int parameter_count);
/* Adds a module of LTO-IR, for the GPU. One defines `name`; add those it needs in the same way. */
WF_API const wf_op *wf_with_ltoir(wf_scope *scope, const wf_op *external, const void *ltoir, size_t bytes);
typedef void (*wf_host_function)(void); /* cast from the real signature */
WF_API const wf_op *wf_with_host_function(wf_scope *scope, const wf_op *external, wf_host_function function);

/* Copies one `type` from host memory. C source then takes `const type *` before its other parameters. The bytes are a
 * launch argument: new ones never recompile. */
WF_API const wf_op *wf_with_state(wf_scope *scope, const wf_op *op, const wf_type *type, const void *state);
/* Declares that op(a, b) equals op(b, a), which lets reduce take items out of order. */
WF_API const wf_op *wf_commutative(wf_scope *scope, const wf_op *op);

/* The function's name or the built-in's, such as "WF_PLUS", alive as long as `op`; "" for NULL or a failed operator. */
WF_API const char *wf_op_name(const wf_op *op);
/* Its C text, alive as long as `op`; NULL if it has none. */
WF_API const char *wf_op_source(const wf_op *op);

/* ---- Iterators ----
 *
 * An iterator has a length or is endless. Addresses, strides, lengths, offsets and values are launch arguments. */

#define WF_ENDLESS INT64_MAX

/* `data` is in the device's memory and aligned for `type`. */
WF_API const wf_iter *wf_array(wf_scope *scope, const void *data, const wf_type *type, int64_t length);
/* Item i lies at `data + i * stride_bytes`. The stride may be negative, or zero for an input. */
WF_API const wf_iter *wf_strided(wf_scope *scope, const void *data, const wf_type *type, int64_t length,
                                 int64_t stride_bytes);
/* The items of an N-d array in C order: the last of its `rank` axes varies fastest. `data` is the first item, and the
 * strides are as above; NULL means no gaps. The rank selects the kernel, but shape and strides do not. A rank below 2
 * gives a wf_strided, which is also the faster way to describe items that one stride walks. */
WF_API const wf_iter *wf_nd_array(wf_scope *scope, const void *data, const wf_type *type, int rank,
                                  const int64_t *shape, const int64_t *stride_bytes);

typedef enum wf_cache_hint {
    WF_CACHE_DEFAULT = 0,
    WF_CACHE_STREAM = 1,  /* read once: evict first */
    WF_CACHE_GLOBAL = 2,  /* bypass L1 */
    WF_CACHE_VOLATILE = 3 /* fetch again on every read */
} wf_cache_hint;
/* An input array that the GPU reads with `hint`. The CPU reads it as usual. */
WF_API const wf_iter *wf_cache_modified(wf_scope *scope, const wf_iter *array, wf_cache_hint hint);

/* Endless: `start + i * step`, for an integer or real `type`. Both are in host memory; NULL means 0 and 1. */
WF_API const wf_iter *wf_counting(wf_scope *scope, const wf_type *type, const void *start, const void *step);
/* Endless: one `type` copied from host memory. */
WF_API const wf_iter *wf_constant(wf_scope *scope, const wf_type *type, const void *value);
/* An endless output that drops values of any type. */
WF_API const wf_iter *wf_discard(wf_scope *scope);
/* The i64 numbers 0 to length - 1 in a pseudo-random order, the same on every device. */
WF_API const wf_iter *wf_shuffle(wf_scope *scope, int64_t length, uint64_t seed);

/* Reads op(in[i]). An operator of several parameters takes the members of a zip or the fields of a struct. */
WF_API const wf_iter *wf_map(wf_scope *scope, const wf_iter *in, const wf_op *op);
/* Writing x stores op(x) to `out`. */
WF_API const wf_iter *wf_output_map(wf_scope *scope, const wf_iter *out, const wf_op *op);
/* Reads and writes structs with one field for each member, named field_0, field_1 and so on; operator text knows the
 * type as wf_zip. The members that have a length must have the same one. */
WF_API const wf_iter *wf_zip(wf_scope *scope, const wf_iter *const *members, int member_count);
WF_API const wf_iter *wf_zip2(wf_scope *scope, const wf_iter *first, const wf_iter *second);
/* values[indices[i]], to read or write. Where `values` has a length, an index outside it is a fault, a negative one
 * too. Empty `values` need `indices` that are empty or endless, and give an empty iterator. */
WF_API const wf_iter *wf_permutation(wf_scope *scope, const wf_iter *values, const wf_iter *indices);
/* The same for whole rows: the items of row indices[r] of `values`, for each r in turn. `indices` needs a length known
 * to the host. */
WF_API const wf_iter *wf_row_permutation(wf_scope *scope, const wf_iter *values, const wf_iter *indices,
                                         int64_t row_length);

/* An endless iterator of your own. Item i is found by advancing a copy of the state by i, then reading or writing:
 *     void advance(S *state, int64_t n);    T read(const S *state);    void write(const S *state, T value);
 * Describe the three without the state, which the iterator supplies. One of `read` and `write` may be NULL. */
WF_API const wf_iter *wf_custom(wf_scope *scope, const wf_type *state_type, const void *state, const wf_op *advance,
                                const wf_op *read, const wf_op *write);

/* From the last item to the first; `iter` needs a length known to the host. */
WF_API const wf_iter *wf_reverse(wf_scope *scope, const wf_iter *iter);
/* Starts `n` items later. Only an endless iterator can start earlier. */
WF_API const wf_iter *wf_offset(wf_scope *scope, const wf_iter *iter, int64_t n);
/* The first `n` items. */
WF_API const wf_iter *wf_take(wf_scope *scope, const wf_iter *iter, int64_t n);
/* The first `count[0]` items, read when the work runs and clamped to between 0 and the length of `iter`, which
 * outputs must have room for. `count` is an array of 32- or 64-bit integers. */
WF_API const wf_iter *wf_take_counted(wf_scope *scope, const wf_iter *iter, const wf_iter *count);

/* WF_ENDLESS, or the most items there can be; -1 for NULL or a failed iterator. */
WF_API int64_t wf_iter_length(const wf_iter *iter);
/* The type that reading gives, alive as long as `iter`; NULL if it cannot be read. */
WF_API const wf_type *wf_iter_type(const wf_iter *iter);

/* 1 if the length is a count in device memory, as after wf_take_counted; else 0. */
WF_API int wf_iter_is_counted(const wf_iter *iter);
/* The address of a 1-D array whose items follow each other without gaps, and that has no cache hint; else NULL. */
WF_API void *wf_iter_data(const wf_iter *iter);

/* ---- Segments ----
 *
 * Parts of an input, for the segmented algorithms. Offsets are iterators of integers, read when the work runs; their
 * length may be a count in device memory. An offset that is negative or past the input's end is a fault.
 * All numbers here are launch arguments. */

/* Segment s runs from offsets[s] up to offsets[s + 1]. Offsets that fall are a fault. */
WF_API const wf_segments *wf_offset_segments(wf_scope *scope, const wf_iter *offsets);
/* Segment s runs from begins[s] up to ends[s]. If ends[s] <= begins[s] it is empty, whatever the two are. Segments may
 * come in any order and leave gaps. An overlap is a fault in a scan or sort, and in a GPU's top-k with a large `k`
 * (docs/segments.md). Lengths are as in a zip. */
WF_API const wf_segments *wf_range_segments(wf_scope *scope, const wf_iter *begins, const wf_iter *ends);
/* The rows of a matrix in C order. The input needs that many items. */
WF_API const wf_segments *wf_row_segments(wf_scope *scope, int64_t rows, int64_t columns);
/* The columns of successive matrices: item r of segment m * columns + c lies at (m * rows + r) * columns + c. */
WF_API const wf_segments *wf_column_segments(wf_scope *scope, int64_t matrices, int64_t rows, int64_t columns);

/* ---- Algorithms ----
 *
 * Each takes one struct, begun with its macro: `wf_reduce_args args = {WF_REDUCE, .in = ...};`. A zeroed field is the
 * default. The length of `in` is the count, and `out` needs room for the results. Transform, the scans, a recurrence,
 * the sorts, select and partition may write over their input, item for item; no other output may share bytes with
 * another argument. On a GPU the work is queued on `stream`, and may be captured in a CUDA graph.
 *
 * With a `row_length`, each value and each result is a row of that many items, and rows follow each other. An operator
 * applies to each column. Keys, indices, offsets and counts, those in device memory too, are of rows (docs/rows.md). */

typedef enum wf_algorithm {
    WF_ALGORITHM_REDUCE = 1,
    WF_ALGORITHM_ARG_MIN = 2,
    WF_ALGORITHM_ARG_MAX = 3,
    WF_ALGORITHM_INCLUSIVE_SCAN = 4,
    WF_ALGORITHM_EXCLUSIVE_SCAN = 5,
    WF_ALGORITHM_TRANSFORM = 6,
    WF_ALGORITHM_FILL = 7,
    WF_ALGORITHM_FOR_EACH = 8,
    WF_ALGORITHM_SORT = 9,
    WF_ALGORITHM_ARG_SORT = 10,
    WF_ALGORITHM_MERGE = 11,
    WF_ALGORITHM_LOWER_BOUND = 12,
    WF_ALGORITHM_UPPER_BOUND = 13,
    WF_ALGORITHM_TOP_K = 14,
    WF_ALGORITHM_SELECT = 15,
    WF_ALGORITHM_PARTITION = 16,
    WF_ALGORITHM_FIND = 17,
    WF_ALGORITHM_UNIQUE = 18,
    WF_ALGORITHM_RUN_LENGTH_ENCODE = 19,
    WF_ALGORITHM_REDUCE_BY_KEY = 20,
    WF_ALGORITHM_INCLUSIVE_SCAN_BY_KEY = 21,
    WF_ALGORITHM_EXCLUSIVE_SCAN_BY_KEY = 22,
    WF_ALGORITHM_ADJACENT_DIFFERENCE = 23,
    WF_ALGORITHM_REPEAT = 24,
    WF_ALGORITHM_COPY_RANGES = 25,
    WF_ALGORITHM_REDUCE_BY_INDEX = 26,
    WF_ALGORITHM_HISTOGRAM = 27,
    WF_ALGORITHM_SEGMENTED_REDUCE = 28,
    WF_ALGORITHM_SEGMENTED_ARG_MIN = 29,
    WF_ALGORITHM_SEGMENTED_ARG_MAX = 30,
    WF_ALGORITHM_SEGMENTED_INCLUSIVE_SCAN = 31,
    WF_ALGORITHM_SEGMENTED_EXCLUSIVE_SCAN = 32,
    WF_ALGORITHM_SEGMENTED_SORT = 33,
    WF_ALGORITHM_SEGMENTED_ARG_SORT = 34,
    WF_ALGORITHM_SEGMENTED_TOP_K = 35,
    WF_ALGORITHM_LINEAR_RECURRENCE = 36,
    WF_ALGORITHM_QUANTILE = 37,
    WF_ALGORITHM_SET_UNION = 38,
    WF_ALGORITHM_SET_INTERSECTION = 39,
    WF_ALGORITHM_SET_DIFFERENCE = 40,
    WF_ALGORITHM_SET_SYMMETRIC_DIFFERENCE = 41,
    WF_ALGORITHM_SEGMENTED_LOWER_BOUND = 42,
    WF_ALGORITHM_SEGMENTED_UPPER_BOUND = 43,
    WF_ALGORITHM_GROUP_REDUCE = 44,
    WF_ALGORITHM_DISTINCT = 45,
    WF_ALGORITHM_SEGMENTED_SELECT = 46,
    WF_ALGORITHM_ROLLING = 47
} wf_algorithm;

#define WF_ARGS_HEADER                                                                                  \
    uint32_t size;           /* of the struct, as the caller was compiled */                            \
    uint32_t algorithm;      /* a wf_algorithm */                                                       \
    void *stream WF_ZEROED;  /* as for wf_copy */                                                       \
    void *scratch WF_ZEROED; /* device memory of any alignment and contents; NULL: the library's own */ \
    size_t scratch_bytes WF_ZEROED

/* Item i passes a condition if cond(flags[i]) is not zero. Without `flags` the item itself stands in, and without
 * `cond` it is tested as it is. A condition is applied as by wf_map.
 *
 * Reduce, arg-min, arg-max and the scans, of segments too, skip the items that fail, if either field is given.
 * Positions still count them, and a scan stores its running result there. A result that no item has entered is that of
 * an empty input; where that needs a missing `init`, it is a fault. */

/* out[0] = init[0] op in[0] op in[1] ..., grouped in a fixed way, so `op` must be associative and take one type twice,
 * but need not commute. The accumulator is `accumulator`, else the type that `op` declares, else one that holds `in`
 * and `init`. A built-in sum or product is widened further for a wider `out`, to f64 if integers go to a real. The
 * logical built-ins always fold in bool. With no items and no `init` the result is a built-in's identity; other
 * operators need `init` if `in` is empty or has its length in device memory.
 *
 * A `reproducible` sum of f32 or f64 is exact, and rounded once to the accumulator. It has the same bits on any device
 * and in any order. Built-ins on integers do so anyway; other operators and types are refused. */
typedef struct wf_reduce_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_iter *out WF_ZEROED;
    const wf_op *op WF_ZEROED;
    const wf_iter *init WF_ZEROED; /* optional: wf_constant for a host value, wf_array for one in device memory */
    const wf_type *accumulator WF_ZEROED;
    int64_t reproducible WF_ZEROED;
    const wf_op *cond WF_ZEROED;
    const wf_iter *flags WF_ZEROED;
} wf_reduce_args;
#define WF_REDUCE sizeof(wf_reduce_args), WF_ALGORITHM_REDUCE
WF_API wf_status wf_reduce(wf_context *context, const wf_reduce_args *args);
/* For data that comes in parts: a reproducible sum is left unrounded in an `out` of this type, and adds up an `in` of
 * it. Such an `in` counts as f64 in choosing the accumulator. It is the struct wf_exact_sum of docs/semantics.md. */
WF_API const wf_type *wf_exact_sum_type(wf_scope *scope);
/* The type that holds a partial result of any fold without loss: the accumulator itself, except for the built-in
 * product of reals or complex numbers. That has a struct of `mantissa`, an f64 or c128, and `exponent`, an i64 power of
 * two, which converts as the accumulator does; a struct has one for each such field. A fold that names its
 * `accumulator` may have an `in`, `init` or `out` of this type. */
WF_API const wf_type *wf_partial_type(wf_scope *scope, const wf_op *op, const wf_type *accumulator);

/* out[0] is the least or greatest item, and out_index[0] its position. The lower position wins a tie, and the first NaN
 * wins over numbers. No items give the index -1 and the item 0. At least one output is needed. */
typedef struct wf_arg_extreme_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_iter *out_index WF_ZEROED;
    const wf_iter *out WF_ZEROED;
    const wf_op *cond WF_ZEROED;
    const wf_iter *flags WF_ZEROED;
} wf_arg_extreme_args;
#define WF_ARG_MIN sizeof(wf_arg_extreme_args), WF_ALGORITHM_ARG_MIN
#define WF_ARG_MAX sizeof(wf_arg_extreme_args), WF_ALGORITHM_ARG_MAX
WF_API wf_status wf_arg_min(wf_context *context, const wf_arg_extreme_args *args);
WF_API wf_status wf_arg_max(wf_context *context, const wf_arg_extreme_args *args);

/* out[i] is the reduction of `init` and the items up to i (inclusive) or before i (exclusive). An exclusive scan
 * without `init` starts from a built-in's identity; other operators are refused. */
typedef struct wf_scan_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_iter *out WF_ZEROED;
    const wf_op *op WF_ZEROED;
    const wf_iter *init WF_ZEROED;
    const wf_type *accumulator WF_ZEROED;
    const wf_op *cond WF_ZEROED;
    const wf_iter *flags WF_ZEROED;
} wf_scan_args;
#define WF_INCLUSIVE_SCAN sizeof(wf_scan_args), WF_ALGORITHM_INCLUSIVE_SCAN
#define WF_EXCLUSIVE_SCAN sizeof(wf_scan_args), WF_ALGORITHM_EXCLUSIVE_SCAN
WF_API wf_status wf_inclusive_scan(wf_context *context, const wf_scan_args *args);
WF_API wf_status wf_exclusive_scan(wf_context *context, const wf_scan_args *args);

/* out[i] = op(in[i]), calling `op` once an item; without `op`, a converting copy. Several inputs are a zip, as for
 * wf_map. Several outputs are a zip too, fed by an operator that returns a struct. */
typedef struct wf_transform_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_iter *out WF_ZEROED;
    const wf_op *op WF_ZEROED;
} wf_transform_args;
#define WF_TRANSFORM sizeof(wf_transform_args), WF_ALGORITHM_TRANSFORM
WF_API wf_status wf_transform(wf_context *context, const wf_transform_args *args);

/* out[i] = value[0] for the whole length of `out`. */
typedef struct wf_fill_args {
    WF_ARGS_HEADER;
    const wf_iter *out WF_ZEROED;
    const wf_iter *value WF_ZEROED; /* like the `init` of reduce */
} wf_fill_args;
#define WF_FILL sizeof(wf_fill_args), WF_ALGORITHM_FILL
WF_API wf_status wf_fill(wf_context *context, const wf_fill_args *args);

/* Calls op(in[i]) once an item, in no set order, for what it does through pointers. Any result is dropped. */
typedef struct wf_for_each_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_op *op WF_ZEROED;
} wf_for_each_args;
#define WF_FOR_EACH sizeof(wf_for_each_args), WF_ALGORITHM_FOR_EACH
WF_API wf_status wf_for_each(wf_context *context, const wf_for_each_args *args);

/* The sorts, merge, the bounds and top-k order items by their keys: key(item), applied as by wf_map, or else the item
 * itself. Keys are compared by `less`, which gives a bool or u8, or else in the built-in order: -0.0 equals +0.0, NaNs
 * are equal and come after infinity, and structs go field by field. A non-zero `descending` reverses either order.
 * Equal keys keep their order, and items keep their bits. Inputs and `key` may be evaluated more than once, and must
 * give the same each time. A `less` that is not a strict order gives some permutation. */

/* A `key` for a direction for each field of a struct or zip: the items of `type` descend by the fields whose entry is
 * not zero, and ascend by the others. Its results are only for ordering. A search takes it by wf_map, on both inputs.
 */
WF_API const wf_op *wf_directed_key(wf_scope *scope, const wf_type *type, const int *descending, int field_count);

/* The bits from `begin` up to `end` of a key's image: the unsigned number that sorts as the key does. */
typedef struct wf_bit_range {
    int32_t begin, end;
} wf_bit_range;

/* A merge sort with `less`, and a radix sort without. Each value goes where its item goes. */
typedef struct wf_sort_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_iter *out WF_ZEROED; /* optional if there are values */
    const wf_iter *in_values WF_ZEROED;
    const wf_iter *out_values WF_ZEROED;
    const wf_op *less WF_ZEROED;
    const wf_op *key WF_ZEROED;
    int64_t descending WF_ZEROED;
    const wf_bit_range *bits WF_ZEROED; /* in host memory; NULL: the whole key. Not with `less`. */
    /* Double buffers: dense arrays like `in` and `in_values`, which are used in place of most of the scratch and left
     * with any contents. They may be the inputs themselves, if no output is. */
    const wf_iter *spare WF_ZEROED;
    const wf_iter *spare_values WF_ZEROED;
    int64_t row_length WF_ZEROED; /* of the values */
} wf_sort_args;
#define WF_SORT sizeof(wf_sort_args), WF_ALGORITHM_SORT
WF_API wf_status wf_sort(wf_context *context, const wf_sort_args *args);

/* out_index[j] is the position in `in` of the item that sorting puts at j. */
typedef struct wf_arg_sort_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_iter *out_index WF_ZEROED;
    const wf_iter *out WF_ZEROED; /* optional: the sorted items */
    const wf_op *less WF_ZEROED;
    const wf_op *key WF_ZEROED;
    int64_t descending WF_ZEROED;
    const wf_bit_range *bits WF_ZEROED;
} wf_arg_sort_args;
#define WF_ARG_SORT sizeof(wf_arg_sort_args), WF_ALGORITHM_ARG_SORT
WF_API wf_status wf_arg_sort(wf_context *context, const wf_arg_sort_args *args);

/* Merges the sorted sequences `in` and `other`, which have one type; so have their values. On a tie `in` goes first.
 * The outputs need room for both. An input that is not sorted is a fault. */
typedef struct wf_merge_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_iter *other WF_ZEROED;
    const wf_iter *out WF_ZEROED; /* optional if there are values */
    const wf_iter *in_values WF_ZEROED;
    const wf_iter *other_values WF_ZEROED;
    const wf_iter *out_values WF_ZEROED;
    const wf_op *less WF_ZEROED;
    const wf_op *key WF_ZEROED;
    int64_t descending WF_ZEROED;
    int64_t allow_unsorted WF_ZEROED; /* not zero: unsorted inputs give some permutation instead */
} wf_merge_args;
#define WF_MERGE sizeof(wf_merge_args), WF_ALGORITHM_MERGE
WF_API wf_status wf_merge(wf_context *context, const wf_merge_args *args);

/* out_index[i] is the number of items of `sorted` that come before in[i] (lower), or not after it (upper). The
 * built-in order compares numbers of different types exactly, and structs field by field. Any other `less` names the
 * one type that both inputs are converted to. The order of `sorted` is not checked. */
typedef struct wf_bound_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_iter *sorted WF_ZEROED;
    const wf_iter *out_index WF_ZEROED;
    const wf_op *less WF_ZEROED;
    int64_t descending WF_ZEROED;
} wf_bound_args;
#define WF_LOWER_BOUND sizeof(wf_bound_args), WF_ALGORITHM_LOWER_BOUND
#define WF_UPPER_BOUND sizeof(wf_bound_args), WF_ALGORITHM_UPPER_BOUND
WF_API wf_status wf_lower_bound(wf_context *context, const wf_bound_args *args);
WF_API wf_status wf_upper_bound(wf_context *context, const wf_bound_args *args);

/* The first `k` results of a descending wf_arg_sort in the built-in order, or of an ascending one if `smallest` is not
 * zero. `k` may not pass the length of `in`; past a count in device memory, indices are -1 and items are zeros. At
 * least one output is needed. */
typedef struct wf_top_k_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_iter *out_index WF_ZEROED;
    const wf_iter *out WF_ZEROED;
    int64_t k WF_ZEROED;
    const wf_op *key WF_ZEROED;
    int64_t smallest WF_ZEROED;
} wf_top_k_args;
#define WF_TOP_K sizeof(wf_top_k_args), WF_ALGORITHM_TOP_K
WF_API wf_status wf_top_k(wf_context *context, const wf_top_k_args *args);

/* Where the number of results depends on the data, it goes to out_count[0], on the device, ready for wf_take_counted.
 * The outputs may then have any length. Results past an output's end are counted but not written, which is a fault
 * unless `truncate` is not zero. */

/* The items that pass the condition of `cond` and `flags`, in order. `cond` is called once an item. In place, items may
 * have up to 1 KiB. */
typedef struct wf_select_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_iter *out WF_ZEROED;
    const wf_iter *out_count WF_ZEROED;
    const wf_op *cond WF_ZEROED;
    const wf_iter *flags WF_ZEROED;
    int64_t truncate WF_ZEROED;
    int64_t row_length WF_ZEROED; /* of `in` and `out`; needs `flags` */
} wf_select_args;
#define WF_SELECT sizeof(wf_select_args), WF_ALGORITHM_SELECT
WF_API wf_status wf_select(wf_context *context, const wf_select_args *args);

/* As wf_select, and the other items go to `out_rest`, in order too. The last three fields make it three-way: an item
 * that fails `cond` is tested by `second_cond`, and goes to `out_second` if it passes that. */
typedef struct wf_partition_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_iter *out WF_ZEROED;
    const wf_iter *out_count WF_ZEROED;
    const wf_op *cond WF_ZEROED;
    const wf_iter *flags WF_ZEROED;
    const wf_iter *out_rest WF_ZEROED;
    const wf_op *second_cond WF_ZEROED;
    const wf_iter *out_second WF_ZEROED;
    const wf_iter *out_second_count WF_ZEROED;
    int64_t truncate WF_ZEROED;
} wf_partition_args;
#define WF_PARTITION sizeof(wf_partition_args), WF_ALGORITHM_PARTITION
WF_API wf_status wf_partition(wf_context *context, const wf_partition_args *args);

/* Operations on the sorted sequences `in` and `other`, which are ordered and typed as for wf_merge. The k-th item with
 * some key in one is paired with the k-th in the other, if there is one. The results are, in order:
 *
 *     union                   all of `in`, and the unpaired items of `other`
 *     intersection            the paired items of `in`
 *     difference              the unpaired items of `in`
 *     symmetric difference    the unpaired items of both
 *
 * The second and third do not read `other_values`, which may be NULL. An input that is not sorted is a fault. */
typedef struct wf_set_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_iter *other WF_ZEROED;
    const wf_iter *out WF_ZEROED; /* optional if there are values */
    const wf_iter *out_count WF_ZEROED;
    const wf_iter *in_values WF_ZEROED;
    const wf_iter *other_values WF_ZEROED;
    const wf_iter *out_values WF_ZEROED;
    const wf_op *less WF_ZEROED;
    const wf_op *key WF_ZEROED;
    int64_t descending WF_ZEROED;
    int64_t truncate WF_ZEROED;
} wf_set_args;
#define WF_SET_UNION sizeof(wf_set_args), WF_ALGORITHM_SET_UNION
#define WF_SET_INTERSECTION sizeof(wf_set_args), WF_ALGORITHM_SET_INTERSECTION
#define WF_SET_DIFFERENCE sizeof(wf_set_args), WF_ALGORITHM_SET_DIFFERENCE
#define WF_SET_SYMMETRIC_DIFFERENCE sizeof(wf_set_args), WF_ALGORITHM_SET_SYMMETRIC_DIFFERENCE
WF_API wf_status wf_set_union(wf_context *context, const wf_set_args *args);
WF_API wf_status wf_set_intersection(wf_context *context, const wf_set_args *args);
WF_API wf_status wf_set_difference(wf_context *context, const wf_set_args *args);
WF_API wf_status wf_set_symmetric_difference(wf_context *context, const wf_set_args *args);

/* out_index[0] is the position of the first item that passes, or -1. The search stops soon after it. */
typedef struct wf_find_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_iter *out_index WF_ZEROED;
    const wf_op *cond WF_ZEROED;
} wf_find_args;
#define WF_FIND sizeof(wf_find_args), WF_ALGORITHM_FIND
WF_API wf_status wf_find(wf_context *context, const wf_find_args *args);

/* A run is a stretch of keys in which equal(previous, key) holds for each but the first, and that first names it.
 * Without `equal`, numbers are compared by ==, so each NaN is a run, and structs field by field. */

/* The first item of each run, and its value. */
typedef struct wf_unique_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_iter *out WF_ZEROED; /* optional */
    const wf_iter *out_count WF_ZEROED;
    const wf_iter *in_values WF_ZEROED;
    const wf_iter *out_values WF_ZEROED;
    const wf_op *equal WF_ZEROED;
    int64_t truncate WF_ZEROED;
} wf_unique_args;
#define WF_UNIQUE sizeof(wf_unique_args), WF_ALGORITHM_UNIQUE
WF_API wf_status wf_unique(wf_context *context, const wf_unique_args *args);

/* The first item of each run, and its length. wf_repeat undoes it. */
typedef struct wf_run_length_encode_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_iter *out WF_ZEROED; /* optional */
    const wf_iter *out_count WF_ZEROED;
    const wf_iter *out_lengths WF_ZEROED;
    const wf_op *equal WF_ZEROED;
    int64_t truncate WF_ZEROED;
} wf_run_length_encode_args;
#define WF_RUN_LENGTH_ENCODE sizeof(wf_run_length_encode_args), WF_ALGORITHM_RUN_LENGTH_ENCODE
WF_API wf_status wf_run_length_encode(wf_context *context, const wf_run_length_encode_args *args);

/* A wf_reduce of the items of each run of `keys`. Any `init` enters every run. */
typedef struct wf_reduce_by_key_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_iter *out WF_ZEROED;
    const wf_op *op WF_ZEROED;
    const wf_iter *init WF_ZEROED;
    const wf_type *accumulator WF_ZEROED;
    const wf_iter *keys WF_ZEROED;
    const wf_op *equal WF_ZEROED;
    const wf_iter *out_keys WF_ZEROED; /* optional */
    const wf_iter *out_count WF_ZEROED;
    int64_t truncate WF_ZEROED;
    int64_t row_length WF_ZEROED;
} wf_reduce_by_key_args;
#define WF_REDUCE_BY_KEY sizeof(wf_reduce_by_key_args), WF_ALGORITHM_REDUCE_BY_KEY
WF_API wf_status wf_reduce_by_key(wf_context *context, const wf_reduce_by_key_args *args);

/* A scan that starts anew, from `init`, at each run of `keys`. It may write over `in`, but not over `keys`. */
typedef struct wf_scan_by_key_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_iter *out WF_ZEROED;
    const wf_op *op WF_ZEROED;
    const wf_iter *init WF_ZEROED;
    const wf_type *accumulator WF_ZEROED;
    const wf_iter *keys WF_ZEROED;
    const wf_op *equal WF_ZEROED;
    int64_t row_length WF_ZEROED;
} wf_scan_by_key_args;
#define WF_INCLUSIVE_SCAN_BY_KEY sizeof(wf_scan_by_key_args), WF_ALGORITHM_INCLUSIVE_SCAN_BY_KEY
#define WF_EXCLUSIVE_SCAN_BY_KEY sizeof(wf_scan_by_key_args), WF_ALGORITHM_EXCLUSIVE_SCAN_BY_KEY
WF_API wf_status wf_inclusive_scan_by_key(wf_context *context, const wf_scan_by_key_args *args);
WF_API wf_status wf_exclusive_scan_by_key(wf_context *context, const wf_scan_by_key_args *args);

/* out[0] = in[0], and out[i] = op(in[i], in[i - 1]); without `op`, the difference. */
typedef struct wf_adjacent_difference_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_iter *out WF_ZEROED;
    const wf_op *op WF_ZEROED;
} wf_adjacent_difference_args;
#define WF_ADJACENT_DIFFERENCE sizeof(wf_adjacent_difference_args), WF_ALGORITHM_ADJACENT_DIFFERENCE
WF_API wf_status wf_adjacent_difference(wf_context *context, const wf_adjacent_difference_args *args);

/* in[i], lengths[i] times over, for each i in turn. A negative length is a fault. */
typedef struct wf_repeat_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_iter *out WF_ZEROED;
    const wf_iter *out_count WF_ZEROED;
    const wf_iter *lengths WF_ZEROED;
    int64_t truncate WF_ZEROED;
} wf_repeat_args;
#define WF_REPEAT sizeof(wf_repeat_args), WF_ALGORITHM_REPEAT
WF_API wf_status wf_repeat(wf_context *context, const wf_repeat_args *args);

/* out[out_offsets[r] + j] = in[in_offsets[r] + j] for each j below lengths[r]. The length of `lengths` is the count.
 * A negative length is a fault. So is a non-empty range that leaves `in` or `out`, or overlaps another in `out`. */
typedef struct wf_copy_ranges_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_iter *out WF_ZEROED;
    const wf_iter *lengths WF_ZEROED;
    const wf_iter *in_offsets WF_ZEROED;
    const wf_iter *out_offsets WF_ZEROED;
    int64_t allow_overlaps WF_ZEROED; /* not zero: overlaps are not checked, and either range's item may stay */
} wf_copy_ranges_args;
#define WF_COPY_RANGES sizeof(wf_copy_ranges_args), WF_ALGORITHM_COPY_RANGES
WF_API wf_status wf_copy_ranges(wf_context *context, const wf_copy_ranges_args *args);

/* For each b below the length of `out`, a wf_reduce of the items whose index is b, in order, with the same bits on
 * every run. An index outside `out` is a fault. A result without items is `init` or a built-in's identity. With
 * neither it is zeros, and only `out_lengths` tells it from a result of zero. The length of `out` may be a count in
 * device memory, which `out_lengths` may share. */
typedef struct wf_reduce_by_index_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_iter *out WF_ZEROED;
    const wf_op *op WF_ZEROED;
    const wf_iter *init WF_ZEROED;
    const wf_type *accumulator WF_ZEROED;
    const wf_iter *indices WF_ZEROED;
    const wf_iter *out_lengths WF_ZEROED; /* optional: how many items each had */
    int64_t drop WF_ZEROED;               /* not zero: items whose index is outside `out` are skipped instead */
    int64_t negative_from_end WF_ZEROED;  /* not zero: the index -1 means the last result, and so on */
    int64_t row_length WF_ZEROED;
} wf_reduce_by_index_args;
#define WF_REDUCE_BY_INDEX sizeof(wf_reduce_by_index_args), WF_ALGORITHM_REDUCE_BY_INDEX
WF_API wf_status wf_reduce_by_index(wf_context *context, const wf_reduce_by_index_args *args);

/* A group is the items whose keys are equal in the built-in order, wherever they lie, except that all complex NaNs are
 * equal too. Groups come in that order, each named by its first key. Their number goes to out_count[0], and their
 * outputs may have any length, as those of wf_select may (docs/groups.md). */

/* A wf_reduce of the items of each group, in order. The length of `keys` is the count. Any `init` enters every group.
 * Without `in`, `op` and `out`, only keys and lengths are found. An item that fails the condition, or whose key is out
 * of range, is dropped with its key. */
typedef struct wf_group_reduce_args {
    WF_ARGS_HEADER;
    const wf_iter *keys WF_ZEROED;
    const wf_iter *in WF_ZEROED;
    const wf_op *op WF_ZEROED;
    const wf_iter *init WF_ZEROED;
    const wf_type *accumulator WF_ZEROED;
    const wf_op *cond WF_ZEROED;
    const wf_iter *flags WF_ZEROED;
    const wf_iter *out_keys WF_ZEROED; /* optional */
    const wf_iter *out WF_ZEROED;
    const wf_iter *out_lengths WF_ZEROED; /* optional: how many items each had */
    const wf_iter *out_count WF_ZEROED;
    /* Optional, for keys of integers: a range for each member, with both ends. Each is a wf_constant of the keys' type,
     * or a zip of constants. */
    const wf_iter *least_key WF_ZEROED;
    const wf_iter *greatest_key WF_ZEROED;
    int64_t truncate WF_ZEROED;
    int64_t row_length WF_ZEROED; /* a condition then needs `flags` */
} wf_group_reduce_args;
#define WF_GROUP_REDUCE sizeof(wf_group_reduce_args), WF_ALGORITHM_GROUP_REDUCE
WF_API wf_status wf_group_reduce(wf_context *context, const wf_group_reduce_args *args);

/* The groups of `in`, whose items are their own keys. Only `out_count` is needed. */
typedef struct wf_distinct_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_iter *out WF_ZEROED;
    const wf_iter *out_index WF_ZEROED;   /* for each group, the position of its first item */
    const wf_iter *out_inverse WF_ZEROED; /* for each item, the number of its group; it needs room for all */
    const wf_iter *out_lengths WF_ZEROED;
    const wf_iter *out_count WF_ZEROED;
    int64_t truncate WF_ZEROED;
} wf_distinct_args;
#define WF_DISTINCT sizeof(wf_distinct_args), WF_ALGORITHM_DISTINCT
WF_API wf_status wf_distinct(wf_context *context, const wf_distinct_args *args);

/* out[b] is the number of items in bin b, or the sum of their weights. The length of `out` is the number of bins, which
 * divide the range from lower[0] to upper[0] evenly, or else lie between `edges`, which ascend and are one more. A bin
 * holds its lower edge, and the last its upper one too if `closed` is not zero. Other items, and NaNs, are dropped.
 * Edges that fall are a fault, and so are bounds that give no bins, unless they are constants, which are refused.
 *
 * Items that are structs or zips have a channel for each field, and out[b] is then a struct of as many counts. The
 * bounds or edges may be such structs too. */
typedef struct wf_histogram_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_iter *out WF_ZEROED;
    const wf_iter *lower WF_ZEROED; /* like the `init` of reduce */
    const wf_iter *upper WF_ZEROED;
    const wf_iter *edges WF_ZEROED;
    const wf_iter *weights WF_ZEROED;
    int64_t closed WF_ZEROED;
    /* Not zero: even edges are rounded to f32, as NumPy's are for such samples. If both bounds are f32, so is each
     * step. */
    int64_t f32_edges WF_ZEROED;
} wf_histogram_args;
#define WF_HISTOGRAM sizeof(wf_histogram_args), WF_ALGORITHM_HISTOGRAM
WF_API wf_status wf_histogram(wf_context *context, const wf_histogram_args *args);

/* The rest do for each of `segments` what their namesakes do for a whole input. Positions count from the start of the
 * segment. No operator sees an item outside every segment, and its place in an output is left alone. */

/* out[s] is the reduction of segment s. An operator without an identity needs an initial value, unless the segments are
 * rows or columns that have items. `in` may be endless. */
typedef struct wf_segmented_reduce_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_segments *segments WF_ZEROED;
    const wf_iter *out WF_ZEROED;
    const wf_op *op WF_ZEROED;
    const wf_iter *init WF_ZEROED; /* optional: init[0] enters every segment */
    const wf_type *accumulator WF_ZEROED;
    const wf_iter *inits WF_ZEROED; /* or else: inits[s] enters segment s */
    const wf_op *cond WF_ZEROED;
    const wf_iter *flags WF_ZEROED;
    int64_t row_length WF_ZEROED; /* `flags` and `inits` then have rows too */
} wf_segmented_reduce_args;
#define WF_SEGMENTED_REDUCE sizeof(wf_segmented_reduce_args), WF_ALGORITHM_SEGMENTED_REDUCE
WF_API wf_status wf_segmented_reduce(wf_context *context, const wf_segmented_reduce_args *args);

/* One result for each segment. `in` may be endless. */
typedef struct wf_segmented_arg_extreme_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_segments *segments WF_ZEROED;
    const wf_iter *out_index WF_ZEROED;
    const wf_iter *out WF_ZEROED;
    const wf_op *cond WF_ZEROED;
    const wf_iter *flags WF_ZEROED;
} wf_segmented_arg_extreme_args;
#define WF_SEGMENTED_ARG_MIN sizeof(wf_segmented_arg_extreme_args), WF_ALGORITHM_SEGMENTED_ARG_MIN
#define WF_SEGMENTED_ARG_MAX sizeof(wf_segmented_arg_extreme_args), WF_ALGORITHM_SEGMENTED_ARG_MAX
WF_API wf_status wf_segmented_arg_min(wf_context *context, const wf_segmented_arg_extreme_args *args);
WF_API wf_status wf_segmented_arg_max(wf_context *context, const wf_segmented_arg_extreme_args *args);

/* Each result goes where its item lies. With offsets, `inits` serves fewer than 2^32 segments. */
typedef struct wf_segmented_scan_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_segments *segments WF_ZEROED;
    const wf_iter *out WF_ZEROED;
    const wf_op *op WF_ZEROED;
    const wf_iter *init WF_ZEROED;
    const wf_type *accumulator WF_ZEROED;
    const wf_iter *inits WF_ZEROED;
    int64_t reverse WF_ZEROED; /* not zero: from each segment's last item to its first; no count in device memory */
    const wf_op *cond WF_ZEROED;
    const wf_iter *flags WF_ZEROED;
    int64_t row_length WF_ZEROED; /* `flags` and `inits` then have rows too */
} wf_segmented_scan_args;
#define WF_SEGMENTED_INCLUSIVE_SCAN sizeof(wf_segmented_scan_args), WF_ALGORITHM_SEGMENTED_INCLUSIVE_SCAN
#define WF_SEGMENTED_EXCLUSIVE_SCAN sizeof(wf_segmented_scan_args), WF_ALGORITHM_SEGMENTED_EXCLUSIVE_SCAN
WF_API wf_status wf_segmented_inclusive_scan(wf_context *context, const wf_segmented_scan_args *args);
WF_API wf_status wf_segmented_exclusive_scan(wf_context *context, const wf_segmented_scan_args *args);

/* In these two, a segment's results take the places of its items. */
typedef struct wf_segmented_sort_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_segments *segments WF_ZEROED;
    const wf_iter *out WF_ZEROED; /* optional if there are values */
    const wf_iter *in_values WF_ZEROED;
    const wf_iter *out_values WF_ZEROED;
    const wf_op *less WF_ZEROED;
    const wf_op *key WF_ZEROED;
    int64_t descending WF_ZEROED;
    int64_t row_length WF_ZEROED; /* of the values */
} wf_segmented_sort_args;
#define WF_SEGMENTED_SORT sizeof(wf_segmented_sort_args), WF_ALGORITHM_SEGMENTED_SORT
WF_API wf_status wf_segmented_sort(wf_context *context, const wf_segmented_sort_args *args);

typedef struct wf_segmented_arg_sort_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_segments *segments WF_ZEROED;
    const wf_iter *out_index WF_ZEROED;
    const wf_iter *out WF_ZEROED; /* optional */
    const wf_op *less WF_ZEROED;
    const wf_op *key WF_ZEROED;
    int64_t descending WF_ZEROED;
} wf_segmented_arg_sort_args;
#define WF_SEGMENTED_ARG_SORT sizeof(wf_segmented_arg_sort_args), WF_ALGORITHM_SEGMENTED_ARG_SORT
WF_API wf_status wf_segmented_arg_sort(wf_context *context, const wf_segmented_arg_sort_args *args);

/* The outputs are a row of `k` for each segment, or for columns, matrices of `k` rows. Past the length of a segment,
 * indices are -1 and items are zeros. */
typedef struct wf_segmented_top_k_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_segments *segments WF_ZEROED;
    const wf_iter *out_index WF_ZEROED;
    const wf_iter *out WF_ZEROED;
    int64_t k WF_ZEROED;
    const wf_op *key WF_ZEROED;
    int64_t smallest WF_ZEROED;
} wf_segmented_top_k_args;
#define WF_SEGMENTED_TOP_K sizeof(wf_segmented_top_k_args), WF_ALGORITHM_SEGMENTED_TOP_K
WF_API wf_status wf_segmented_top_k(wf_context *context, const wf_segmented_top_k_args *args);

/* As wf_select, of the items in `segments`, which are rows or come from one list of offsets. `out_offsets` gets the
 * offsets of what is left of each: 0, and then one for each segment. */
typedef struct wf_segmented_select_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_segments *segments WF_ZEROED;
    const wf_iter *out WF_ZEROED;
    const wf_iter *out_offsets WF_ZEROED;
    const wf_iter *out_count WF_ZEROED;
    const wf_op *cond WF_ZEROED;
    const wf_iter *flags WF_ZEROED;
    int64_t truncate WF_ZEROED;
    int64_t row_length WF_ZEROED;
} wf_segmented_select_args;
#define WF_SEGMENTED_SELECT sizeof(wf_segmented_select_args), WF_ALGORITHM_SEGMENTED_SELECT
WF_API wf_status wf_segmented_select(wf_context *context, const wf_segmented_select_args *args);

/* The segments are those of `sorted`, each in order by itself. `in` and `out_index` are a row of `k` for each segment,
 * or for columns, matrices of `k` rows. */
typedef struct wf_segmented_bound_args {
    WF_ARGS_HEADER;
    const wf_iter *sorted WF_ZEROED;
    const wf_segments *segments WF_ZEROED;
    const wf_iter *in WF_ZEROED;
    const wf_iter *out_index WF_ZEROED;
    int64_t k WF_ZEROED;
    const wf_op *less WF_ZEROED;
    int64_t descending WF_ZEROED;
} wf_segmented_bound_args;
#define WF_SEGMENTED_LOWER_BOUND sizeof(wf_segmented_bound_args), WF_ALGORITHM_SEGMENTED_LOWER_BOUND
#define WF_SEGMENTED_UPPER_BOUND sizeof(wf_segmented_bound_args), WF_ALGORITHM_SEGMENTED_UPPER_BOUND
WF_API wf_status wf_segmented_lower_bound(wf_context *context, const wf_segmented_bound_args *args);
WF_API wf_status wf_segmented_upper_bound(wf_context *context, const wf_segmented_bound_args *args);

/* out[i] = a[i] * out[i - 1] + b[i], over the whole input or in each of `segments`, where init[0] or inits[s] stands
 * before the first. Without either, the first result is its `b`. The length of `b` is the count, and `out` may be `a`
 * or `b`. All are numbers, computed in `accumulator`, else in the type of a built-in sum of them. Integers wrap. Reals
 * are grouped as in a scan, which multiplies neighbouring factors together (docs/semantics.md). */
typedef struct wf_linear_recurrence_args {
    WF_ARGS_HEADER;
    const wf_iter *a WF_ZEROED;
    const wf_iter *b WF_ZEROED;
    const wf_segments *segments WF_ZEROED; /* optional */
    const wf_iter *out WF_ZEROED;
    const wf_iter *init WF_ZEROED;
    const wf_type *accumulator WF_ZEROED;
    const wf_iter *inits WF_ZEROED;
    int64_t reverse WF_ZEROED; /* not zero: out[i] = a[i] * out[i + 1] + b[i]; no count in device memory */
} wf_linear_recurrence_args;
#define WF_LINEAR_RECURRENCE sizeof(wf_linear_recurrence_args), WF_ALGORITHM_LINEAR_RECURRENCE
WF_API wf_status wf_linear_recurrence(wf_context *context, const wf_linear_recurrence_args *args);

/* out[i] is the wf_reduce of a window: in[i] and the `window - 1` items before it, or as many as the input or its
 * segment has. With `times`, `window` stays 0, and the window holds the items up to i that are less than span[0] older.
 * Times are reals or integers of up to 64 bits. One that is NaN, or below the one before it in its segment, is a fault.
 * Skipped items keep their place in a window, and `init` enters every window (docs/rolling.md). */
typedef struct wf_rolling_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_segments *segments WF_ZEROED; /* optional */
    const wf_iter *out WF_ZEROED;
    const wf_op *op WF_ZEROED;
    int64_t window WF_ZEROED;       /* a launch argument */
    const wf_iter *times WF_ZEROED; /* optional: one for each item */
    const wf_iter *span WF_ZEROED;  /* with `times`; like the `init` of reduce */
    const wf_iter *init WF_ZEROED;
    const wf_type *accumulator WF_ZEROED;
    const wf_op *cond WF_ZEROED;
    const wf_iter *flags WF_ZEROED;
} wf_rolling_args;
#define WF_ROLLING sizeof(wf_rolling_args), WF_ALGORITHM_ROLLING
WF_API wf_status wf_rolling(wf_context *context, const wf_rolling_args *args);

/* As NumPy's. They differ only where a quantile falls between two items. */
typedef enum wf_quantile_method {
    WF_QUANTILE_LINEAR = 0,
    WF_QUANTILE_LOWER = 1,
    WF_QUANTILE_HIGHER = 2,
    WF_QUANTILE_NEAREST = 3, /* in a tie, the item of even rank */
    WF_QUANTILE_MIDPOINT = 4
} wf_quantile_method;

/* out[j] is the quantile q[j] of `in`, whose items are bools, reals, or integers of up to 64 bits. With `segments`,
 * that of segment s is out[j * number of segments + s]. Without `q`, the one result is the median. Items that fail the
 * condition of `cond` and `flags` are skipped. The result is NaN if any other item is NaN, or if
 * there is no item. If it must be an integer item, having none is a fault instead. Linear, midpoint and the median need
 * a real `out` (docs/top-k.md). */
typedef struct wf_quantile_args {
    WF_ARGS_HEADER;
    const wf_iter *in WF_ZEROED;
    const wf_segments *segments WF_ZEROED; /* optional */
    const wf_iter *out WF_ZEROED;
    const double *q WF_ZEROED; /* in host memory, from 0 to 1; read before the call returns */
    int64_t q_count WF_ZEROED;
    int64_t method WF_ZEROED; /* a wf_quantile_method */
    const wf_op *cond WF_ZEROED;
    const wf_iter *flags WF_ZEROED;
    int64_t is_sorted WF_ZEROED; /* not zero: each segment is trusted to ascend, as after wf_sort; no condition */
    int64_t q_bits WF_ZEROED;    /* 32: ranks are computed in f32, as NumPy does for such a q */
} wf_quantile_args;
#define WF_QUANTILE sizeof(wf_quantile_args), WF_ALGORITHM_QUANTILE
WF_API wf_status wf_quantile(wf_context *context, const wf_quantile_args *args);

/* Runs whichever algorithm `args` names. */
WF_API wf_status wf_run(wf_context *context, const void *args);
/* Refuses what wf_run would refuse about any algorithm's arguments on every device: types, lengths and overlaps. It
 * compiles nothing, and reads no array. */
WF_API wf_status wf_check_args(const void *args);
/* The type that a call with `args` would fold in, alive as long as their descriptions. Ignores lengths and addresses.
 * Refuses an algorithm that has no `accumulator`. */
WF_API wf_status wf_accumulator_type(const void *args, const wf_type **type);

/* ---- Plans ---- */

typedef struct wf_plan wf_plan;

/* Compiles and loads the kernels for the types, operators and iterator structure of `args`, any algorithm's. It ignores
 * their addresses, and their lengths but for the `out` of a reduce by index, so arrays may be NULL with length 0. */
WF_API wf_status wf_plan_create(wf_context *context, const void *args, wf_plan **plan);
/* The scratch that running `args` needs, which also suffices for fewer items. May be 0. A sort may need more when its
 * output is strided or is its input, or with more `bits`; so may top-k with a larger `k`, a histogram with other
 * bins, a reduce by index with another number of results, and a segmented algorithm with more segments or other
 * extents. */
WF_API wf_status wf_plan_scratch_bytes(const wf_plan *plan, const void *args, size_t *bytes);
/* Never compiles. `args` may differ from the planned ones in launch arguments only, which `k` and the numbers in
 * `bits` are. */
WF_API wf_status wf_plan_run(const wf_plan *plan, const void *args);
/* Accepts NULL. Work queued or captured with the plan is not affected. */
WF_API void wf_plan_free(wf_plan *plan);

/* ---- Saved plans (docs/saved-plans.md) ----
 *
 * A saved plan holds a plan's description and its machine code, but no launch arguments. It is code: load only what you
 * would run. */

/* Like wf_plan_create, for GPU architectures (90 for sm_90). It needs NVRTC but no GPU or driver, and gives a plan that
 * can only be saved. */
WF_API wf_status wf_plan_compile(const void *args, const int *architectures, int architecture_count, wf_plan **plan);
/* Sets `bytes` to the saved plan's size, and writes it unless `saved` is NULL. Too small a `capacity` is refused.
 * Saved code has the default shapes, so after wf_tune this may compile. */
WF_API wf_status wf_plan_save(const wf_plan *plan, void *saved, size_t capacity, size_t *bytes);
/* Needs no compiler if `saved` has this release's code for the context's device, and otherwise compiles its
 * description. Run the plan with the same types, operators and iterator structure as the one that was saved. */
WF_API wf_status wf_plan_load(wf_context *context, const void *saved, size_t bytes, wf_plan **plan);
/* Refuses what wf_plan_load would refuse as damaged or unknown, without a context and without loading any code. */
WF_API wf_status wf_plan_verify(const void *saved, size_t bytes);

#ifdef __cplusplus
}
#endif
#endif
