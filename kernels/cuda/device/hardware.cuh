/* Every intrinsic and every line of PTX. The tests replace this file, and only this one, to run kernels on the host.
 * Warp functions need all 32 lanes. */
#define WF_INLINE static __device__ __forceinline__
#define WF_OUTLINE static __device__ __noinline__
/* A kernel's two parameters are a struct of the engine's and the wf_state. */
#define WF_KERNEL(name, threads, resident_blocks, launch_type)             \
    extern "C" __global__ void __launch_bounds__(threads, resident_blocks) \
        name(const __grid_constant__ launch_type launch, const __grid_constant__ wf_state state)

/* `x`, with no hint to the optimiser of how it was computed. */
WF_INLINE uint64_t wf_opaque(uint64_t x) {
    asm("" : "+l"(x));
    return x;
}

/* Likewise an address of global memory. */
WF_INLINE const char *wf_opaque_global(const char *address) {
    return (const char *)__cvta_global_to_generic(wf_opaque(__cvta_generic_to_global(address)));
}

WF_INLINE int wf_thread(void) {
    return (int)threadIdx.x;
}

/* By way of a shuffle, which tells the compiler that the lanes agree, so that what follows from it is uniform. */
WF_INLINE int wf_warp(void) {
    return __shfl_sync(~0U, (int)threadIdx.x >> 5, 0);
}

WF_INLINE uint32_t wf_block(void) {
    return blockIdx.x;
}

WF_INLINE uint32_t wf_blocks(void) {
    return gridDim.x;
}

/* All shared memory is dynamic, and aligned to 128 bytes. */
WF_INLINE char *wf_shared_memory(void) {
    extern __shared__ __align__(128) char wf_shared_bytes[];
    return wf_shared_bytes;
}

/* The same, for a whole warp, in a register. Short of those, the compiler asks the hardware anew before each access. */
WF_INLINE char *wf_held_shared_memory(void) {
    return (char *)__cvta_shared_to_generic(
        __shfl_sync(~0U, (uint32_t)__cvta_generic_to_shared(wf_shared_memory()), 0));
}

WF_INLINE void wf_sync_block(void) {
    __syncthreads();
}

WF_INLINE void wf_sync_warp(void) {
    __syncwarp();
}

/* One warp lets another go on, which then sees what the first has written. A gate is numbered from 1 to 15, and is
 * opened again only once it has been passed. `gates` are 16 bytes of shared memory that start as zeros, for the tests'
 * sake. */
WF_INLINE void wf_open_gate(uint8_t *gates, int gate) {
    asm volatile("bar.arrive %0, 64;" ::"r"(gate) : "memory");
}

WF_INLINE void wf_pass_gate(uint8_t *gates, int gate) {
    asm volatile("bar.sync %0, 64;" ::"r"(gate) : "memory");
}

/* `lane` is taken modulo 32. Neither this nor the ballot orders memory. */
WF_INLINE uint32_t wf_shuffle_word(uint32_t word, int lane) {
    return __shfl_sync(~0U, word, lane);
}

/* From `distance` lanes below, if that is not below this lane's `lowest`, which `found` tells. */
WF_INLINE uint32_t wf_shuffle_word_up(uint32_t word, int distance, int lowest, bool *found) {
    uint32_t in_range;
    asm volatile("{ .reg .pred p; shfl.sync.up.b32 %0|p, %0, %2, %3, -1; selp.u32 %1, 1, 0, p; }"
                 : "+r"(word), "=r"(in_range)
                 : "r"(distance), "r"(lowest));
    *found = in_range;
    return word;
}

WF_INLINE uint32_t wf_ballot(bool vote) {
    return __ballot_sync(~0U, vote);
}

/* Whether this lane votes true, and so do any others that happen to run with it. It needs no other lane, and serves to
 * choose between ways to the same result. */
WF_INLINE bool wf_running_lanes_agree(bool vote) {
    return __all_sync(__activemask(), vote);
}

/* Over all lanes, for every lane. Optional. */
#if __CUDA_ARCH__ >= 800
#define WF_HAS_WARP_FOLDS
WF_INLINE uint32_t wf_warp_sum(uint32_t x) {
    return __reduce_add_sync(~0U, x);
}

WF_INLINE uint32_t wf_warp_max(uint32_t x) {
    return __reduce_max_sync(~0U, x);
}
#endif

/* Those of `lanes` whose `byte` equals this lane's; `ones` is a -1 that the compiler cannot see. The integer pipe
 * limits a radix sort, so a complement is taken as m * -1 - 1, on the multiplier's, and one lop3 takes in two ballots.
 * With many distinct bytes this beats match.any. */
WF_INLINE uint32_t wf_lanes_with_byte(uint32_t byte, uint32_t lanes, int ones) {
#define WF_AGREE(mask, bit)                                                                                \
    "and.b32 " mask ", %1, " bit "; setp.ne.u32 set, " mask ", 0; vote.sync.ballot.b32 " mask ", set, -1;" \
    "@!set mad.lo.s32 " mask ", " mask ", %2, %2;"
#define WF_AGREE_TWICE(low, high) WF_AGREE("a", low) WF_AGREE("b", high) "lop3.b32 %0, %0, a, b, 0x80;"
    asm volatile("{ .reg .pred set; .reg .b32 a, b;" WF_AGREE_TWICE("1", "2") WF_AGREE_TWICE("4", "8")
                     WF_AGREE_TWICE("16", "32") WF_AGREE_TWICE("64", "128") "}"
                 : "+&r"(lanes)
                 : "r"(byte), "r"(ones));
    return lanes;
}

/* A launch may start before the one queued before it has ended, once that has admitted it. It must await that one
 * before it touches what any earlier launch does. */
WF_INLINE void wf_await_earlier_launch(void) {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

WF_INLINE void wf_admit_next_launch(void) {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/* Relaxed accesses at the scope of the GPU, to two words aligned together. Each word is indivisible, the pair is not,
 * and nothing else is ordered. */
WF_INLINE void wf_peek_words(const uint64_t *address, uint64_t *first, uint64_t *second) {
    asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                 : "=l"(*first), "=l"(*second)
                 : "l"(address)
                 : "memory");
}

WF_INLINE void wf_post_words(uint64_t *address, uint64_t first, uint64_t second) {
    asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(address), "l"(first), "l"(second) : "memory");
}

WF_INLINE uint64_t wf_peek_word(const uint64_t *address) {
    uint64_t word;
    asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(address) : "memory");
    return word;
}

WF_INLINE void wf_post_word(uint64_t *address, uint64_t word) {
    asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(address), "l"(word) : "memory");
}

/* Whoever acquires the sum also sees what this thread has written, or seen written. */
WF_INLINE void wf_release_add(uint64_t *address, uint64_t amount) {
    asm volatile("red.release.gpu.global.add.u64 [%0], %1;" ::"l"(address), "l"(amount) : "memory");
}

/* Both that and an acquire. Gives the old value. */
WF_INLINE uint64_t wf_arrive(uint64_t *address, uint64_t amount) {
    uint64_t word;
    asm volatile("atom.acq_rel.gpu.global.add.u64 %0, [%1], %2;" : "=l"(word) : "l"(address), "l"(amount) : "memory");
    return word;
}

WF_INLINE uint64_t wf_acquire_word(const uint64_t *address) {
    uint64_t word;
    asm volatile("ld.acquire.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(address) : "memory");
    return word;
}

/* Fills an empty record, which is in host memory. The look is a cached load, so that a multiprocessor crosses the bus
 * only for its first few faults. Threads that find the record empty together each store all of it at once. */
WF_INLINE void wf_note_first(bool happened, wf_fault_record *record, uint64_t what, int64_t value) {
    asm volatile("{ .reg .pred p; .reg .b32 seen; setp.ne.u32 p, %0, 0; mov.b32 seen, 1;"
                 "@p ld.global.ca.u32 seen, [%1]; setp.eq.u32 p, seen, 0; @p st.global.v2.u64 [%1], {%2, %3}; }" ::"r"(
                     (uint32_t)happened),
                 "l"(record), "l"(what), "l"(value));
}

/* Orders this thread's accesses, and those that it has seen, for the whole GPU. */
WF_INLINE void wf_fence(void) {
    __threadfence();
}

/* Between two polls. A poll is a trip to L2 already, and sleeping as well only slows the scan. */
WF_INLINE void wf_pause(void) {}

WF_INLINE void wf_sleep(uint32_t nanoseconds) {
    __nanosleep(nanoseconds);
}

/* Into L2. The address must be valid. */
WF_INLINE void wf_prefetch_line(const void *global) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
}

/* Byte `index` of a word, and a word of four bytes. Written in C, these make the compiler widen each byte anew around
 * every comparison, which doubles the instructions of a scan over bytes. */
template <class BYTE> WF_INLINE BYTE wf_byte_of(uint32_t word, int index) {
    int wide;
    if ((BYTE)-1 < 0)
        asm("{ .reg .b32 top; shl.b32 top, %1, %2; shr.s32 %0, top, 24; }"
            : "=r"(wide)
            : "r"(word), "r"(24 - 8 * index));
    else
        asm("{ .reg .b32 top; shl.b32 top, %1, %2; shr.u32 %0, top, 24; }"
            : "=r"(wide)
            : "r"(word), "r"(24 - 8 * index));
    return (BYTE)wide;
}

WF_INLINE uint32_t wf_word_of_bytes(short a, short b, short c, short d) {
    uint32_t word;
    asm("{ .reg .b32 low, high; mov.b32 low, {%1, %2}; mov.b32 high, {%3, %4}; prmt.b32 %0, low, high, 0x6420; }"
        : "=r"(word)
        : "h"(a), "h"(b), "h"(c), "h"(d));
    return word;
}

WF_INLINE uint32_t wf_byte_at(uint32_t word, int index) {
    return __byte_perm(word, 0, 0x4440 + index);
}

/* One instruction can turn several bits into predicates. Written in C, each becomes a mask by two shifts. */
WF_INLINE bool wf_has_bit(uint32_t bits, int index) {
    uint32_t bit;
    asm("and.b32 %0, %1, %2;" : "=r"(bit) : "r"(bits), "r"(1U << index));
    return bit;
}

/* Keeps the compiler from turning the branches that call this, each with its own ID, into selects. */
template <int ID> WF_INLINE void wf_keep_branch(void) {
    asm volatile("// %0" ::"n"(ID));
}

/* Adds to one of the two. Written in C this takes two more selects, on the busiest pipe of a merge. */
template <int AMOUNT> WF_INLINE void wf_advance_either(bool first, int *if_first, int *otherwise) {
    asm("{ .reg .pred first; setp.ne.u32 first, %2, 0; @first add.s32 %0, %0, %3; @!first add.s32 %1, %1, %3; }"
        : "+r"(*if_first), "+r"(*otherwise)
        : "r"((uint32_t)first), "n"(AMOUNT));
}

/* a + b, and 1 more if x + y carries. That takes the integer pipe one instruction, where a comparison takes three. */
WF_INLINE uint32_t wf_sum_and_carry(uint32_t a, uint32_t b, uint32_t x, uint32_t y) {
    asm("{ .reg .b32 unused; add.cc.u32 unused, %2, %3; addc.u32 %0, %0, %1; }" : "+r"(a) : "r"(b), "r"(x), "r"(y));
    return a;
}

/* The bits of `x`, but +0.0 for -0.0 and 0x7fffffff for any NaN. Optional. */
#define WF_HAS_CANONICAL_F32
WF_INLINE uint32_t wf_canonical_f32_bits(float x) {
    asm("add.rn.f32 %0, %0, 0f00000000;" : "+f"(x));
    return __float_as_uint(x);
}

/* As in common/numbers.h, in one instruction each, except that any NaN comes out as the same one. Optional. */
#if __CUDA_ARCH__ >= 800
#define WF_HAS_F32_EXTREMES
WF_INLINE float wf_minimum_f32(float a, float b) {
    asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}

WF_INLINE float wf_maximum_f32(float a, float b) {
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}

#define WF_HAS_BF16_ROUNDING
/* The conversion of a single number runs at a quarter of the rate, in the unit that exp and division need. */
WF_INLINE wf_bf16 wf_f32_to_bf16(float x) {
    uint32_t pair;
    asm("cvt.rn.bf16x2.f32 %0, %1, 0f00000000;" : "=r"(pair) : "f"(x));
    return {(uint16_t)(pair >> 16)};
}
#endif

/* ---- Copies that bypass the registers ---- */

#define WF_HAS_ASYNC_COPY (__CUDA_ARCH__ >= 800)
#define WF_HAS_BULK_COPY (__CUDA_ARCH__ >= 900)

WF_INLINE uint32_t wf_shared_address(const void *shared) {
    return (uint32_t)__cvta_generic_to_shared(shared);
}

#if WF_HAS_ASYNC_COPY
/* One aligned word of 4, 8 or 16 bytes. Bulk loads would take fewer instructions, but they queue behind other blocks'
 * bulk stores, and a scan waits for its latest tile. */
template <int BYTES> WF_INLINE void wf_async_load(void *shared, const void *global) {
    if (BYTES == 16)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(wf_shared_address(shared)), "l"(global)
                     : "memory");
    else
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(wf_shared_address(shared)), "l"(global),
                     "n"(BYTES)
                     : "memory");
}

/* For this thread's loads. */
WF_INLINE void wf_async_wait(void) {
    asm volatile("cp.async.wait_all;" ::: "memory");
}
#endif

/* In bulk, addresses and sizes are multiples of 16, and one thread makes each call unless noted. */
#if WF_HAS_BULK_COPY
/* For every thread that wrote what a bulk store will read, before the barrier that precedes the store. */
WF_INLINE void wf_bulk_store_fence(void) {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/* Returns once the shared memory has been read. L2 is told to prefer other lines, such as prefetched ones. */
WF_INLINE void wf_bulk_store(void *global, const void *shared, uint32_t bytes) {
    uint64_t policy;
    asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group.L2::cache_hint [%0], [%1], %2, %3;\n"
                 "cp.async.bulk.commit_group;\n"
                 "cp.async.bulk.wait_group.read 0;" ::"l"(global),
                 "r"(wf_shared_address(shared)), "r"(bytes), "l"(policy)
                 : "memory");
}

/* Bulk loads land at a barrier in shared memory. One thread makes it, starts any loads, and closes the round; then any
 * that know of the barrier may wait. Rounds count from 0. */
WF_INLINE void wf_make_load_barrier(uint64_t *barrier) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(wf_shared_address(barrier)) : "memory");
}

/* On sm_120, a copy to a cluster's memory calls a routine of the driver. The other form needs PTX 8.6, which came
 * with sm_100. */
#if __CUDA_ARCH__ >= 1000
#define WF_BULK_DESTINATION "shared::cta"
#else
#define WF_BULK_DESTINATION "shared::cluster"
#endif

WF_INLINE void wf_bulk_load(void *shared, const void *global, uint32_t bytes, uint64_t *barrier) {
    asm volatile("fence.proxy.async.shared::cta;\n"
                 "mbarrier.expect_tx.shared.b64 [%3], %2;\n"
                 "cp.async.bulk." WF_BULK_DESTINATION
                 ".global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(wf_shared_address(shared)),
                 "l"(global), "r"(bytes), "r"(wf_shared_address(barrier))
                 : "memory");
}

/* Comes between seeing that other blocks of this launch have written something, and loading that in bulk. */
WF_INLINE void wf_bulk_load_fence(void) {
    asm volatile("fence.proxy.async.global;" ::: "memory");
}

WF_INLINE void wf_close_loads(uint64_t *barrier) {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(wf_shared_address(barrier)) : "memory");
}

WF_INLINE void wf_await_loads(uint64_t *barrier, uint32_t round) {
    for (uint32_t done = 0; !done;)
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                     : "=r"(done)
                     : "r"(wf_shared_address(barrier)), "r"(round & 1)
                     : "memory");
}

/* Into L2. The range must be valid memory. */
WF_INLINE void wf_bulk_prefetch(const void *global, uint32_t bytes) {
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(global), "r"(bytes) : "memory");
}
#endif

/* ---- Aligned loads and stores of global memory, 1 to 16 bytes wide ---- */

template <int BYTES> struct wf_word;
#define WF_WORD(bytes, word_type) \
    template <> struct wf_word<bytes> { typedef word_type type; }
WF_WORD(1, unsigned char);
WF_WORD(2, unsigned short);
WF_WORD(4, unsigned);
WF_WORD(8, uint2);
WF_WORD(16, uint4);

#define WF_HINTED_LOADS(hint, instruction)                                                          \
    WF_INLINE void wf_load_##hint(unsigned char *to, const void *from) {                            \
        unsigned wide;                                                                              \
        asm volatile(instruction ".u8 %0, [%1];" : "=r"(wide) : "l"(from));                         \
        *to = (unsigned char)wide;                                                                  \
    }                                                                                               \
    WF_INLINE void wf_load_##hint(unsigned short *to, const void *from) {                           \
        asm volatile(instruction ".u16 %0, [%1];" : "=h"(*to) : "l"(from));                         \
    }                                                                                               \
    WF_INLINE void wf_load_##hint(unsigned *to, const void *from) {                                 \
        asm volatile(instruction ".u32 %0, [%1];" : "=r"(*to) : "l"(from));                         \
    }                                                                                               \
    WF_INLINE void wf_load_##hint(uint2 *to, const void *from) {                                    \
        asm volatile(instruction ".v2.u32 {%0, %1}, [%2];" : "=r"(to->x), "=r"(to->y) : "l"(from)); \
    }                                                                                               \
    WF_INLINE void wf_load_##hint(uint4 *to, const void *from) {                                    \
        asm volatile(instruction ".v4.u32 {%0, %1, %2, %3}, [%4];"                                  \
                     : "=r"(to->x), "=r"(to->y), "=r"(to->z), "=r"(to->w)                           \
                     : "l"(from));                                                                  \
    }
WF_HINTED_LOADS(streaming, "ld.global.cs")
WF_HINTED_LOADS(past_l1, "ld.global.cg")
WF_HINTED_LOADS(volatile, "ld.volatile.global")

/* WORD is a wf_word<BYTES>::type. */
template <int HINT, class WORD> WF_INLINE WORD wf_load_word(const WORD *from) {
    WORD word;
    if (HINT == WF_CACHE_STREAM)
        wf_load_streaming(&word, from);
    else if (HINT == WF_CACHE_GLOBAL)
        wf_load_past_l1(&word, from);
    else if (HINT == WF_CACHE_VOLATILE)
        wf_load_volatile(&word, from);
    else
        word = *from;
    return word;
}

/* In some loops the compiler cuts a plain store of a wide word into several, each to a part of every sector. */
template <class WORD> WF_INLINE void wf_store_uncut(WORD *global, const WORD &word) {
    if constexpr (sizeof(WORD) == 16)
        asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(global), "r"(word.x), "r"(word.y), "r"(word.z),
                     "r"(word.w)
                     : "memory");
    else
        *global = word;
}

/* Likewise a load of which a part is not used, whose pieces would then meet in the banks. */
template <class WORD> WF_INLINE WORD wf_load_uncut(const WORD *shared) {
    WORD word;
    if constexpr (sizeof(WORD) == 16)
        asm volatile("ld.volatile.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(word.x), "=r"(word.y), "=r"(word.z), "=r"(word.w)
                     : "r"(wf_shared_address(shared))
                     : "memory");
    else
        word = *shared;
    return word;
}

/* ---- What common/ builds on; cpu/device/dialect.h defines the same ---- */

WF_INLINE uint32_t wf_f32_bits(float x) {
    return __float_as_uint(x);
}

WF_INLINE float wf_f32_from_bits(uint32_t bits) {
    return __uint_as_float(bits);
}

WF_INLINE uint64_t wf_f64_bits(double x) {
    return (uint64_t)__double_as_longlong(x);
}

WF_INLINE double wf_f64_from_bits(uint64_t bits) {
    return __longlong_as_double((long long)bits);
}

WF_INLINE float wf_f16_to_f32(wf_f16 x) {
    float wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x.bits));
    return wide;
}

/* To nearest, ties to even. */
WF_INLINE wf_f16 wf_f32_to_f16(float x) {
    wf_f16 narrow;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(narrow.bits) : "f"(x));
    return narrow;
}

WF_INLINE int wf_popcount(uint64_t x) {
    return __popcll(x);
}

/* The two counts of zeros give the width for 0. */
WF_INLINE int wf_leading_zeros32(uint32_t x) {
    return __clz((int)x);
}

WF_INLINE int wf_leading_zeros64(uint64_t x) {
    return __clzll((long long)x);
}

WF_INLINE int wf_trailing_zeros32(uint32_t x) {
    return __clz((int)__brev(x));
}

WF_INLINE int wf_trailing_zeros64(uint64_t x) {
    return __clzll((long long)__brevll(x));
}

/* Atomics are relaxed, and return the old value. */
#define WF_ATOMIC(name, type, intrinsic, native)              \
    WF_INLINE type name(type *address, type x) {              \
        return (type)intrinsic((native *)address, (native)x); \
    }
WF_ATOMIC(wf_atomic_add_i32, int32_t, atomicAdd, int)
WF_ATOMIC(wf_atomic_add_u32, uint32_t, atomicAdd, unsigned)
WF_ATOMIC(wf_atomic_add_i64, int64_t, atomicAdd, unsigned long long)
WF_ATOMIC(wf_atomic_add_u64, uint64_t, atomicAdd, unsigned long long)
WF_ATOMIC(wf_atomic_add_f32, float, atomicAdd, float)
WF_ATOMIC(wf_atomic_add_f64, double, atomicAdd, double)
WF_ATOMIC(wf_atomic_min_i32, int32_t, atomicMin, int)
WF_ATOMIC(wf_atomic_min_u32, uint32_t, atomicMin, unsigned)
WF_ATOMIC(wf_atomic_min_i64, int64_t, atomicMin, long long)
WF_ATOMIC(wf_atomic_min_u64, uint64_t, atomicMin, unsigned long long)
WF_ATOMIC(wf_atomic_max_i32, int32_t, atomicMax, int)
WF_ATOMIC(wf_atomic_max_u32, uint32_t, atomicMax, unsigned)
WF_ATOMIC(wf_atomic_max_i64, int64_t, atomicMax, long long)
WF_ATOMIC(wf_atomic_max_u64, uint64_t, atomicMax, unsigned long long)
/* These two are not for operators. */
WF_ATOMIC(wf_atomic_or_u64, uint64_t, atomicOr, unsigned long long)
WF_ATOMIC(wf_atomic_exchange_u32, uint32_t, atomicExch, unsigned)

/* Stores `desired` if the word holds `expected`. */
WF_INLINE uint32_t wf_atomic_cas_u32(uint32_t *address, uint32_t expected, uint32_t desired) {
    return atomicCAS(address, expected, desired);
}

WF_INLINE uint64_t wf_atomic_cas_u64(uint64_t *address, uint64_t expected, uint64_t desired) {
    return atomicCAS((unsigned long long *)address, expected, desired);
}
