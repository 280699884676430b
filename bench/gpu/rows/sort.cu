#include "harness/describe_sort.h"
#include "harness/order_checks.cuh"
#include "harness/row.h"

using Sizes = std::vector<int>;

template <Sort SORT, class T> static Call sort_keys(wf_scope *scope, const Operands &on) {
    return call_of(sort_args<SORT, T>(scope, on));
}

template <Sort SORT, class T, template <class> class Keys = Uniform> static Benchmark keys(Sizes sizes) {
    return {SORT_NAMES[SORT],
            std::string(TYPE_NAME<T>) + Keys<T>::SUFFIX,
            sizes,
            sizeof(T),
            sizeof(T),
            0,
            key_inputs<Keys, T>,
            sort_keys<SORT, T>,
            verify_sorted<T>,
            Scratch::GIVEN};
}

/* The values are positions, so that they show where each key came from. */
static void pair_inputs(const Operands &on) {
    key_inputs<Uniform, uint32_t, 0>(on);
    key_inputs<Positions, uint32_t, 1>(on);
}

template <Sort SORT> static Call sort_pairs(wf_scope *scope, const Operands &on) {
    wf_sort_args args = sort_args<SORT, uint32_t>(scope, on);
    args.in_values = input_array<uint32_t>(scope, on, 1);
    args.out_values = array_of(scope, on.output<uint32_t>() + on.count, on.count);
    return call_of(args);
}

static void verify_pairs(const Operands &on) {
    const uint32_t *out = on.output<uint32_t>();
    require_ranking(on, Ranking<uint32_t, uint32_t>{on.input<uint32_t>(), on.count, out + on.count, out}, on.count);
}

template <Sort SORT> static Benchmark pairs(Sizes sizes) {
    constexpr size_t BYTES = 2 * sizeof(uint32_t);
    return {SORT_NAMES[SORT], PAIRS_NAME,       sizes,        BYTES,         BYTES, 0,
            pair_inputs,      sort_pairs<SORT>, verify_pairs, Scratch::GIVEN};
}

static Call arg_sort(wf_scope *scope, const Operands &on) {
    wf_arg_sort_args args = {WF_ARG_SORT, on.stream};
    args.in = input_array<float>(scope, on);
    args.out_index = output_array<int64_t>(scope, on);
    return call_of(args);
}

static void verify_arg_sort(const Operands &on) {
    require_ranking(on, Ranking<float, int64_t>{on.input<float>(), on.count, on.output<int64_t>()}, on.count);
}

static Call merge_halves(wf_scope *scope, const Operands &on) {
    const int half = on.count / 2;
    wf_merge_args args = {WF_MERGE, on.stream};
    args.in = array_of(scope, on.input<uint32_t>(), half);
    args.other = array_of(scope, on.input<uint32_t>() + half, half);
    args.out = output_array<uint32_t>(scope, on);
    args.less = user_comparator<uint32_t>(scope);
    return call_of(args);
}

static Call top_k(wf_scope *scope, const Operands &on) {
    wf_top_k_args args = {WF_TOP_K, on.stream};
    args.in = input_array<float>(scope, on);
    args.out_index = array_of(scope, on.output<Top>()->indices, Top::K);
    args.out = array_of(scope, on.output<Top>()->items, Top::K);
    args.k = Top::K;
    return call_of(args);
}

static void verify_top_k(const Operands &on) {
    const Top *top = on.output<Top>();
    Ranking<float, int64_t> ranking = {on.input<float>(), on.count, top->indices, top->items};
    ranking.descending = true;
    require_ranking(on, ranking, Top::K);
}

template <Sort SORT, class T> static Benchmarks distributions() {
    return {keys<SORT, T, Sorted>({26}), keys<SORT, T, Reversed>({26}), keys<SORT, T, Equal>({26}),
            keys<SORT, T, Few>({26}), keys<SORT, T, Zipf>({26})};
}

static const Benchmarks benchmarks[] = {
    {
        keys<RADIX_SORT, uint8_t>({28}),
        keys<RADIX_SORT, uint16_t>({16, 20, 24, 28}),
        keys<RADIX_SORT, uint32_t>({10, 13, 16, 18, 20, 22, 24, 28}),
        keys<RADIX_SORT, uint64_t>({16, 20, 24, 28}),
        keys<RADIX_SORT, uint64_t, Narrow>({16, 20, 24, 28}),
        keys<RADIX_SORT, float>({28}),
        keys<RADIX_SORT, double>({28}),
        pairs<RADIX_SORT>({28}),
        keys<RADIX_SORT, uint16_t, Equal>({26}),
        keys<RADIX_SORT, uint16_t, Zipf>({26}),
    },
    distributions<RADIX_SORT, uint32_t>(),
    distributions<RADIX_SORT, uint64_t>(),
    {
        keys<MERGE_SORT, uint32_t>({10, 13, 16, 18, 20, 22, 24, 28}),
        keys<MERGE_SORT, uint64_t>({16, 20, 24, 28}),
        keys<MERGE_SORT, Record>({16, 20, 24, 25}),
        pairs<MERGE_SORT>({26}),
    },
    distributions<MERGE_SORT, uint32_t>(),
    distributions<MERGE_SORT, uint64_t>(),
    {
        {"arg_sort",
         "f32",
         {26},
         sizeof(float),
         sizeof(int64_t),
         0,
         random_inputs<float>,
         arg_sort,
         verify_arg_sort,
         Scratch::GIVEN},
        {"merge",
         "u32",
         {20, 28},
         sizeof(uint32_t),
         sizeof(uint32_t),
         0,
         key_inputs<SortedHalves, uint32_t>,
         merge_halves,
         verify_sorted<uint32_t>,
         Scratch::GIVEN},
        {Top::ALGORITHM,
         "f32",
         {28},
         sizeof(float),
         0,
         sizeof(Top),
         random_inputs<float>,
         top_k,
         verify_top_k,
         Scratch::GIVEN},
    },
};
