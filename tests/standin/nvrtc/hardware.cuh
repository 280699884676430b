/* kernels/cuda/device/hardware.cuh for the host, after common/base.h, machine.h and builtins.cuh. */
#define WF_INLINE static inline
#define WF_OUTLINE static inline
#define WF_KERNEL(name, threads, resident_blocks, launch_type)                                         \
    static void name##_body(const launch_type &launch, const wf_state &state);                         \
    static void name##_run(const wf_standin_machine *machine, const void *launch, const void *state) { \
        wf_machine = machine;                                                                          \
        name##_body(*(const launch_type *)launch, *(const wf_state *)state);                           \
    }                                                                                                  \
    extern "C" __attribute__((visibility("default")))                                                  \
    const wf_standin_kernel name = {name##_run, threads, {sizeof(launch_type), sizeof(wf_state)}};     \
    static void name##_body(const launch_type &launch, const wf_state &state)

/* As a default argument, this is the place of the call. */
#define WF_CALL_SITE const char *file = __builtin_FILE(), int line = __builtin_LINE()

static const wf_standin_machine *wf_machine;

#ifdef WF_OWN_ALIGNMENT_HANDLER
/* Called by the code that -fsanitize=alignment adds, in place of the sanitizer's library. */
extern "C" void __ubsan_handle_type_mismatch_v1(void *check, void *address) {
    const wf_standin_site *site = (const wf_standin_site *)check;
    wf_machine->fault("misaligned address %p at %s:%d", address, site->file, site->line);
}
#endif

WF_INLINE uint64_t wf_opaque(uint64_t x) {
    return x;
}

WF_INLINE const char *wf_opaque_global(const char *address) {
    return address;
}

WF_INLINE int wf_thread(void) {
    return (int)wf_machine->thread;
}

WF_INLINE int wf_warp(WF_CALL_SITE) {
    wf_machine->exchange({file, line}, 0);
    return wf_thread() / 32;
}

WF_INLINE uint32_t wf_block(void) {
    return wf_machine->block;
}

WF_INLINE uint32_t wf_blocks(void) {
    return wf_machine->blocks;
}

WF_INLINE char *wf_shared_memory(void) {
    return wf_machine->shared;
}

WF_INLINE char *wf_held_shared_memory(WF_CALL_SITE) {
    wf_machine->exchange({file, line}, 0);
    return wf_machine->shared;
}

WF_INLINE void wf_sync_block(WF_CALL_SITE) {
    wf_machine->sync_block({file, line});
}

WF_INLINE void wf_sync_warp(WF_CALL_SITE) {
    wf_machine->exchange({file, line}, 0);
}

WF_INLINE void wf_open_gate(uint8_t *gates, int gate, WF_CALL_SITE) {
    wf_machine->exchange({file, line}, 0);
    if (wf_thread() % 32)
        return;
    wf_machine->publish();
    if (gates[gate]++)
        wf_machine->fault("gate %d is opened twice at %s:%d", gate, file, line);
}

WF_INLINE void wf_pass_gate(uint8_t *gates, int gate, WF_CALL_SITE) {
    if (wf_thread() % 32 == 0) {
        while (!__atomic_load_n(&gates[gate], __ATOMIC_RELAXED))
            wf_machine->pause();
        gates[gate] = 0;
    }
    wf_machine->exchange({file, line}, 0);
}

WF_INLINE uint32_t wf_shuffle_word(uint32_t word, int lane, WF_CALL_SITE) {
    return wf_machine->exchange({file, line}, word)[lane & 31];
}

WF_INLINE uint32_t wf_shuffle_word_up(uint32_t word, int distance, int lowest, bool *found, WF_CALL_SITE) {
    const int lane = wf_thread() % 32;
    *found = lane - distance >= lowest;
    return wf_machine->exchange({file, line}, word)[*found ? lane - distance : lane];
}

/* Lanes run one at a time here. */
WF_INLINE bool wf_running_lanes_agree(bool vote) {
    return vote;
}

WF_INLINE uint32_t wf_ballot(bool vote, WF_CALL_SITE) {
    const unsigned *votes = wf_machine->exchange({file, line}, vote);
    uint32_t mask = 0;
    for (int lane = 0; lane < 32; lane++)
        mask |= votes[lane] << lane;
    return mask;
}

WF_INLINE uint32_t wf_lanes_with_byte(uint32_t byte, uint32_t lanes, int, WF_CALL_SITE) {
    const unsigned *bytes = wf_machine->exchange({file, line}, byte & 0xFF);
    uint32_t agreeing = 0;
    for (int lane = 0; lane < 32; lane++)
        agreeing |= (uint32_t)(bytes[lane] == (byte & 0xFF)) << lane;
    return lanes & agreeing;
}

/* Launches never overlap here. */
WF_INLINE void wf_await_earlier_launch(void) {}
WF_INLINE void wf_admit_next_launch(void) {}

WF_INLINE uint64_t wf_peek_word(const uint64_t *address) {
    wf_machine->yield();
    return *address;
}

WF_INLINE void wf_post_word(uint64_t *address, uint64_t word) {
    wf_machine->publish();
    *address = word;
}

WF_INLINE uint64_t wf_arrive(uint64_t *address, uint64_t amount) {
    wf_machine->publish();
    return (*address += amount) - amount;
}

WF_INLINE void wf_release_add(uint64_t *address, uint64_t amount) {
    wf_arrive(address, amount);
}

WF_INLINE uint64_t wf_acquire_word(const uint64_t *address) {
    return wf_peek_word(address);
}

/* Others may run between the two words, since the pair is not indivisible. */
WF_INLINE void wf_peek_words(const uint64_t *address, uint64_t *first, uint64_t *second) {
    wf_machine->check_bulk(address, 16);
    wf_machine->yield();
    *first = address[0];
    wf_machine->yield();
    *second = address[1];
}

WF_INLINE void wf_note_first(bool happened, wf_fault_record *record, uint64_t what, int64_t value) {
    if (happened && !__atomic_load_n(&record->what, __ATOMIC_RELAXED)) {
        __atomic_store_n(&record->value, value, __ATOMIC_RELAXED);
        __atomic_store_n(&record->what, what, __ATOMIC_RELEASE);
    }
}

WF_INLINE void wf_post_words(uint64_t *address, uint64_t first, uint64_t second) {
    wf_machine->check_bulk(address, 16);
    wf_machine->publish();
    address[1] = second;
    wf_machine->publish();
    address[0] = first;
}

WF_INLINE void wf_pause(void) {
    wf_machine->pause();
}

WF_INLINE void wf_sleep(uint32_t) {}

WF_INLINE void wf_fence(void) {}

WF_INLINE bool wf_has_bit(uint32_t bits, int index) {
    return bits >> index & 1;
}

/* Reads, for AddressSanitizer. */
WF_INLINE void wf_prefetch_line(const void *global) {
    const volatile char first = *(const char *)global;
}

template <class BYTE> WF_INLINE BYTE wf_byte_of(uint32_t word, int index) {
    return (BYTE)(word >> 8 * index);
}

WF_INLINE uint32_t wf_word_of_bytes(short a, short b, short c, short d) {
    return (a & 0xFFU) | (b & 0xFFU) << 8 | (c & 0xFFU) << 16 | (d & 0xFFU) << 24;
}

WF_INLINE uint32_t wf_byte_at(uint32_t word, int index) {
    return word >> 8 * index & 0xFF;
}

template <int ID> WF_INLINE void wf_keep_branch(void) {}

template <int AMOUNT> WF_INLINE void wf_advance_either(bool first, int *if_first, int *otherwise) {
    *(first ? if_first : otherwise) += AMOUNT;
}

WF_INLINE uint32_t wf_sum_and_carry(uint32_t a, uint32_t b, uint32_t x, uint32_t y) {
    return a + b + (x + y < x);
}

/* ---- Copies that bypass the registers ---- */

#define WF_HAS_ASYNC_COPY (__CUDA_ARCH__ >= 800)
#define WF_HAS_BULK_COPY (__CUDA_ARCH__ >= 900)

#if WF_HAS_ASYNC_COPY
template <int BYTES> WF_INLINE void wf_async_load(void *shared, const void *global) {
    wf_machine->async_load(shared, global, BYTES);
}

WF_INLINE void wf_async_wait(void) {
    wf_machine->async_wait();
}
#endif

#if WF_HAS_BULK_COPY
WF_INLINE void wf_bulk_store_fence(void) {}

WF_INLINE void wf_bulk_store(void *global, const void *shared, uint32_t bytes) {
    wf_machine->bulk_store(global, shared, bytes);
}

/* The loads land when the thread that started them waits, so others may read them only after a barrier with it. */
WF_INLINE void wf_make_load_barrier(uint64_t *) {}

WF_INLINE void wf_bulk_load(void *shared, const void *global, uint32_t bytes, uint64_t *) {
    wf_machine->check_bulk(global, bytes);
    for (uint32_t at = 0; at < bytes; at += 16)
        wf_machine->async_load((char *)shared + at, (const char *)global + at, 16);
}

WF_INLINE void wf_bulk_load_fence(void) {}

WF_INLINE void wf_close_loads(uint64_t *) {}

WF_INLINE void wf_await_loads(uint64_t *, uint32_t) {
    wf_machine->async_wait();
}

/* Reads both ends, for AddressSanitizer. */
WF_INLINE void wf_bulk_prefetch(const void *global, uint32_t bytes) {
    wf_machine->check_bulk(global, bytes);
    const volatile char ends = ((const char *)global)[0] ^ ((const char *)global)[bytes - 1];
}
#endif

/* ---- Aligned loads and stores ---- */

template <int BYTES> struct wf_word;
#define WF_WORD(bytes, word_type) \
    template <> struct wf_word<bytes> { typedef word_type type; }
WF_WORD(1, unsigned char);
WF_WORD(2, unsigned short);
WF_WORD(4, unsigned);
WF_WORD(8, uint2);
WF_WORD(16, uint4);

template <int HINT, class WORD> WF_INLINE WORD wf_load_word(const WORD *from) {
    return *from;
}

template <class WORD> WF_INLINE void wf_store_uncut(WORD *global, const WORD &word) {
    *global = word;
}

template <class WORD> WF_INLINE WORD wf_load_uncut(const WORD *shared) {
    return *shared;
}

/* ---- What common/ builds on ---- */

#define WF_BIT_CAST(name, to, from)       \
    WF_INLINE to name(from x) {           \
        return __builtin_bit_cast(to, x); \
    }
WF_BIT_CAST(wf_f32_bits, uint32_t, float)
WF_BIT_CAST(wf_f32_from_bits, float, uint32_t)
WF_BIT_CAST(wf_f64_bits, uint64_t, double)
WF_BIT_CAST(wf_f64_from_bits, double, uint64_t)

#ifdef __aarch64__
typedef __fp16 wf_host_half;
#else
typedef _Float16 wf_host_half;
#endif

WF_INLINE float wf_f16_to_f32(wf_f16 x) {
    return __builtin_bit_cast(wf_host_half, x);
}

WF_INLINE wf_f16 wf_f32_to_f16(float x) {
    return __builtin_bit_cast(wf_f16, (wf_host_half)x);
}

WF_INLINE int wf_popcount(uint64_t x) {
    return __builtin_popcountl(x);
}

#define WF_COUNT_ZEROS(name, type, builtin)            \
    WF_INLINE int name(type x) {                       \
        return x ? builtin(x) : 8 * (int)sizeof(type); \
    }
WF_COUNT_ZEROS(wf_leading_zeros32, uint32_t, __builtin_clz)
WF_COUNT_ZEROS(wf_leading_zeros64, uint64_t, __builtin_clzl)
WF_COUNT_ZEROS(wf_trailing_zeros32, uint32_t, __builtin_ctz)
WF_COUNT_ZEROS(wf_trailing_zeros64, uint64_t, __builtin_ctzl)

/* Nothing else runs between two switches, so plain code is atomic. */
#define WF_ATOMIC(name, type, updated)           \
    WF_INLINE type name(type *address, type x) { \
        wf_machine->publish();                   \
        const type old = *address;               \
        *address = (type)(updated);              \
        return old;                              \
    }
#define WF_INTEGER_ATOMICS(suffix, type)                                 \
    WF_ATOMIC(wf_atomic_add_##suffix, type, (uint64_t)old + (uint64_t)x) \
    WF_ATOMIC(wf_atomic_min_##suffix, type, x < old ? x : old)           \
    WF_ATOMIC(wf_atomic_max_##suffix, type, x > old ? x : old)
WF_INTEGER_ATOMICS(i32, int32_t)
WF_INTEGER_ATOMICS(u32, uint32_t)
WF_INTEGER_ATOMICS(i64, int64_t)
WF_INTEGER_ATOMICS(u64, uint64_t)
WF_ATOMIC(wf_atomic_or_u64, uint64_t, old | x)
WF_ATOMIC(wf_atomic_exchange_u32, uint32_t, x)
WF_ATOMIC(wf_atomic_add_f32, float, old + x)
WF_ATOMIC(wf_atomic_add_f64, double, old + x)

#define WF_COMPARE_AND_SWAP(name, type)                               \
    WF_INLINE type name(type *address, type expected, type desired) { \
        wf_machine->publish();                                        \
        const type old = *address;                                    \
        *address = old == expected ? desired : old;                   \
        return old;                                                   \
    }
WF_COMPARE_AND_SWAP(wf_atomic_cas_u32, uint32_t)
WF_COMPARE_AND_SWAP(wf_atomic_cas_u64, uint64_t)
