// Each algorithm as a plain loop, with OpenMP and with oneTBB. `in(i)` gives an item, and operators are types with an
// `identity`. Peers regroup and reorder as freely as the operator allows.
#pragma once
#include "measure.h"

#include <omp.h>

#ifdef HAVE_TBB
#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_reduce.h>
#include <tbb/parallel_scan.h>
using Range = tbb::blocked_range<int64_t>;
constexpr size_t tbb_grain = 4096;
#endif

template <class T> struct Plus {
    using Item = T;
    static constexpr T identity = 0;
    T operator()(T a, T b) const {
        return a + b;
    }
};

template <class Op, class T, class In> T fold(T sum, int64_t begin, int64_t end, In in) {
    if constexpr (std::is_same_v<Op, Plus<T>>) {
#pragma omp simd reduction(+ : sum) simdlen(128 / sizeof(T))
        for (int64_t i = begin; i < end; i++)
            sum += in(i);
    } else {
        for (int64_t i = begin; i < end; i++)
            sum = Op()(sum, in(i));
    }
    return sum;
}

template <class Op, class T, class In> T scan(T sum, int64_t begin, int64_t end, In in, T *out) {
    for (int64_t i = begin; i < end; i++) {
        const T item = in(i);
        out[i] = sum;
        sum = Op()(sum, item);
    }
    return sum;
}

// OpenMP's own scan, on one thread's vector lanes. It takes built-in operators only.
template <class T, class In> void simd_scan(T sum, int64_t begin, int64_t end, In in, T *out) {
#pragma omp simd reduction(inscan, + : sum)
    for (int64_t i = begin; i < end; i++) {
        out[i] = sum;
#pragma omp scan exclusive(sum)
        sum += in(i);
    }
}

template <class T, class In> void transform(int64_t begin, int64_t end, In in, T *out) {
#pragma omp simd
    for (int64_t i = begin; i < end; i++)
        out[i] = in(i);
}

// Where an OpenMP thread's stretch of `n` items begins.
inline int64_t stretch(int64_t n, int thread) {
    return n * thread / omp_get_num_threads();
}

template <class Op, class T, class In> std::vector<Contender> reduce_peers(int64_t n, In in, T *out) {
    if (is_small(n))
        return {{"loop", [=] { *out = fold<Op>(Op::identity, 0, n, in); }}};
    std::vector<Contender> peers;
    peers.push_back({"OpenMP", [=] {
                         std::vector<T> totals(omp_get_max_threads(), Op::identity);
#pragma omp parallel
                         {
                             const int thread = omp_get_thread_num();
                             totals[thread] = fold<Op>(Op::identity, stretch(n, thread), stretch(n, thread + 1), in);
                         }
                         *out = fold<Op>(Op::identity, 0, totals.size(), [&](int64_t k) { return totals[k]; });
                     }});
#ifdef HAVE_TBB
    peers.push_back({"oneTBB", [=] {
                         const auto body = [=](const Range &r, T sum) { return fold<Op>(sum, r.begin(), r.end(), in); };
                         *out = tbb::parallel_reduce(Range(0, n, tbb_grain), Op::identity, body, Op());
                     }});
#endif
    return peers;
}

// Two passes: the threads together total every stretch but the last, then each scans its own.
template <class Op, class T, class In, class Scan> void openmp_scan(int64_t n, In in, T *out, Scan scan_stretch) {
    std::vector<T> totals(omp_get_max_threads() * omp_get_max_threads(), Op::identity);
#pragma omp parallel
    {
        const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
        for (int k = 0; k + 1 < threads; k++) {
            const int64_t begin = stretch(n, k), length = stretch(n, k + 1) - begin;
            totals[k * threads + thread] =
                fold<Op>(Op::identity, begin + stretch(length, thread), begin + stretch(length, thread + 1), in);
        }
#pragma omp barrier
        const T prefix = fold<Op>(Op::identity, 0, thread * threads, [&](int64_t k) { return totals[k]; });
        scan_stretch(prefix, stretch(n, thread), stretch(n, thread + 1), in, out);
    }
}

template <class Op, class T, class In> std::vector<Contender> scan_peers(int64_t n, In in, T *out) {
    if (is_small(n))
        return {{"loop", [=] { scan<Op>(Op::identity, 0, n, in, out); }}};
    std::vector<Contender> peers;
    peers.push_back({"OpenMP", [=] { openmp_scan<Op>(n, in, out, scan<Op, T, In>); }});
    if constexpr (std::is_same_v<Op, Plus<T>>)
        peers.push_back({"OpenMP simd", [=] { openmp_scan<Op>(n, in, out, simd_scan<T, In>); }});
#ifdef HAVE_TBB
    peers.push_back({"oneTBB", [=] {
                         const auto body = [=](const Range &r, T sum, bool final) {
                             return final ? scan<Op>(sum, r.begin(), r.end(), in, out)
                                          : fold<Op>(sum, r.begin(), r.end(), in);
                         };
                         tbb::parallel_scan(Range(0, n, tbb_grain), Op::identity, body, Op());
                     }});
#endif
    return peers;
}

template <class T, class In> std::vector<Contender> transform_peers(int64_t n, In in, T *out) {
    if (is_small(n))
        return {{"loop", [=] { transform(0, n, in, out); }}};
    std::vector<Contender> peers;
    peers.push_back({"OpenMP", [=] {
#pragma omp parallel for simd
                         for (int64_t i = 0; i < n; i++)
                             out[i] = in(i);
                     }});
#ifdef HAVE_TBB
    peers.push_back({"oneTBB", [=] {
                         tbb::parallel_for(Range(0, n, tbb_grain),
                                           [=](const Range &r) { transform(r.begin(), r.end(), in, out); });
                     }});
#endif
    return peers;
}
