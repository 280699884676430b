#pragma once
#include "harness/describe.h"
#include "keys.cuh"

DESCRIBE_STRUCT(Record, {"key", WF_U64}, {"payload", WF_U64, 7});

enum Sort { RADIX_SORT, MERGE_SORT };
inline constexpr const char *SORT_NAMES[] = {"radix_sort", "merge_sort"};

template <class T> const wf_op *user_comparator(wf_scope *scope) {
    return wf_comparator(scope, Described<T>::type(scope), "before", text_over<T>(Before<T>::source).c_str());
}

template <Sort SORT, class T> wf_sort_args sort_args(wf_scope *scope, const Operands &on) {
    wf_sort_args args = {WF_SORT, on.stream};
    args.in = input_array<T>(scope, on);
    args.out = output_array<T>(scope, on);
    args.less = SORT == MERGE_SORT ? user_comparator<T>(scope) : nullptr;
    return args;
}
