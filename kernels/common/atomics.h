/* The atomics that no device has, made from compare-and-swap. */
#define WF_ATOMIC_BY_SWAP(name, type, width, op)                                                              \
    WF_INLINE type name(type *address, type x) {                                                              \
        uint##width##_t expected, seen = 0;                                                                   \
        do {                                                                                                  \
            expected = seen;                                                                                  \
            const type updated = op(wf_f##width##_from_bits(expected), x);                                    \
            seen = wf_atomic_cas_u##width((uint##width##_t *)address, expected, wf_f##width##_bits(updated)); \
        } while (seen != expected);                                                                           \
        return wf_f##width##_from_bits(seen);                                                                 \
    }
WF_ATOMIC_BY_SWAP(wf_atomic_min_f32, float, 32, wf_minimum_f32)
WF_ATOMIC_BY_SWAP(wf_atomic_max_f32, float, 32, wf_maximum_f32)
WF_ATOMIC_BY_SWAP(wf_atomic_min_f64, double, 64, wf_minimum_f64)
WF_ATOMIC_BY_SWAP(wf_atomic_max_f64, double, 64, wf_maximum_f64)
