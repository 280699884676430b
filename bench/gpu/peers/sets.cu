#include "keys.cuh"
#include "peers/peer.h"
#include "sets.h"
#include <thrust/execution_policy.h>
#include <thrust/set_operations.h>

namespace thrust_api = THRUST_NS_QUALIFIER;

/* Gives Thrust the scratch that was allocated beforehand, in place of a cudaMalloc. Thrust cannot say how much it
 * needs. */
struct GivenScratch {
    using value_type = char;
    static constexpr size_t BYTES = 16 << 20;
    char *next, *end;

    char *allocate(size_t bytes) {
        char *block = next;
        next += (bytes + 255) / 256 * 256;
        if (next > end)
            throw std::bad_alloc();
        return block;
    }
    void deallocate(char *, size_t) {}
};

template <SetOperation OPERATION, class Policy> static void of_keys(const Policy &policy, const Operands &on) {
    const uint32_t *a = on.input<uint32_t>(), *b = a + on.count / 2, *end = a + on.count;
    uint32_t *out = on.output<uint32_t>();
    if constexpr (OPERATION == SET_UNION)
        thrust_api::set_union(policy, a, b, b, end, out);
    else if constexpr (OPERATION == SET_INTERSECTION)
        thrust_api::set_intersection(policy, a, b, b, end, out);
    else if constexpr (OPERATION == SET_DIFFERENCE)
        thrust_api::set_difference(policy, a, b, b, end, out);
    else
        thrust_api::set_symmetric_difference(policy, a, b, b, end, out);
}

template <SetOperation OPERATION, class Policy> static void of_pairs(const Policy &policy, const Operands &on) {
    const uint32_t *a = on.input<uint32_t>(), *b = a + on.count / 2, *end = a + on.count;
    const uint32_t *a_values = on.input<uint32_t>(1), *b_values = a_values + on.count / 2;
    uint32_t *out = on.output<uint32_t>(), *out_values = out + on.count;
    if constexpr (OPERATION == SET_UNION)
        thrust_api::set_union_by_key(policy, a, b, b, end, a_values, b_values, out, out_values);
    else if constexpr (OPERATION == SET_INTERSECTION)
        thrust_api::set_intersection_by_key(policy, a, b, b, end, a_values, out, out_values);
    else if constexpr (OPERATION == SET_DIFFERENCE)
        thrust_api::set_difference_by_key(policy, a, b, b, end, a_values, b_values, out, out_values);
    else
        thrust_api::set_symmetric_difference_by_key(policy, a, b, b, end, a_values, b_values, out, out_values);
}

template <SetOperation OPERATION, bool HAS_VALUES> static PeerCall set_call() {
    auto call = [](void *scratch, size_t &bytes, const Operands &on) {
        bytes = GivenScratch::BYTES;
        if (!scratch)
            return cudaSuccess;
        GivenScratch given = {static_cast<char *>(scratch), static_cast<char *>(scratch) + bytes};
        const auto policy = thrust_api::cuda::par_nosync(given).on(on.stream);
        if constexpr (HAS_VALUES)
            of_pairs<OPERATION>(policy, on);
        else
            of_keys<OPERATION>(policy, on);
        return cudaGetLastError();
    };
    return {SET_NAMES[OPERATION], HAS_VALUES ? PAIRS_NAME : TYPE_NAME<uint32_t>, call, " (Thrust)"};
}

static const PeerCalls calls = {
    set_call<SET_UNION, false>(),
    set_call<SET_UNION, true>(),
    set_call<SET_INTERSECTION, false>(),
    set_call<SET_INTERSECTION, true>(),
    set_call<SET_DIFFERENCE, false>(),
    set_call<SET_DIFFERENCE, true>(),
    set_call<SET_SYMMETRIC_DIFFERENCE, false>(),
    set_call<SET_SYMMETRIC_DIFFERENCE, true>(),
};
