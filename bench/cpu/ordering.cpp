// Sort, merge, search and top-k beside the standard library: its parallel mode on OpenMP, and its parallel policy on
// oneTBB. Sorts in the built-in order stand beside IPS4o. Sorts keep their input, so a peer that works in place begins
// with a copy. Keys are random bits, unless their row says otherwise.
#include "bench.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <parallel/algorithm>
#include <random>

#ifdef HAVE_TBB
#include <execution>
#endif
#ifdef HAVE_IPS4O
#include <ips4o.hpp>
#endif

namespace {

struct Record {
    uint64_t key, rest[7];
    bool operator<(const Record &other) const {
        return key < other.key;
    }
};

template <class T> std::vector<T> random_bits(int64_t n, unsigned seed) {
    std::mt19937_64 bits(seed);
    std::vector<uint64_t> words(n * sizeof(T) / sizeof(uint64_t) + 1);
    std::generate(words.begin(), words.end(), bits);
    std::vector<T> items(n);
    std::memcpy(items.data(), words.data(), n * sizeof(T));
    return items;
}

template <class T> std::vector<T> sorted(std::vector<T> items) {
    __gnu_parallel::stable_sort(items.begin(), items.end());
    return items;
}

template <class T> bool same(const std::vector<T> &a, const std::vector<T> &b) {
    return std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0;
}

template <class T> std::vector<Contender> sort_peers(const std::vector<T> &in, std::vector<T> &out) {
    if (is_small(in.size()))
        return {{"std::stable_sort", [&] {
                     out = in;
                     std::stable_sort(out.begin(), out.end());
                 }}};
    std::vector<Contender> peers = {{"OpenMP", [&] {
                                         __gnu_parallel::transform(in.begin(), in.end(), out.begin(),
                                                                   [](const T &item) { return item; });
                                         __gnu_parallel::stable_sort(out.begin(), out.end());
                                     }}};
#ifdef HAVE_TBB
    peers.push_back({"oneTBB", [&] {
                         std::copy(std::execution::par, in.begin(), in.end(), out.begin());
                         std::stable_sort(std::execution::par, out.begin(), out.end());
                     }});
#endif
    return peers;
}

template <class T> std::vector<Contender> number_peers(const std::vector<T> &in, std::vector<T> &out) {
#ifdef HAVE_IPS4O
    if (!is_small(in.size()))
        return {{"IPS4o", [&] {
                     __gnu_parallel::transform(in.begin(), in.end(), out.begin(), [](T item) { return item; });
                     ips4o::parallel::sort(out.begin(), out.end());
                 }}};
#endif
    return sort_peers(in, out);
}

// Above 0, and below 1.
double fraction(uint64_t bits) {
    return (double)(bits >> 12 | 1) * 0x1p-52;
}

class Ordering : Bench {
  public:
    using Bench::Bench;

    void run() {
        const wf_field fields[] = {{"key", WF_U64}, {"rest", WF_U64, 7}};
        const wf_type *record = wf_struct(scope, "record", fields, 2);
        merge_sort_row<uint32_t>("u32", WF_U32, n, "bool f(uint32_t a, uint32_t b) { return a < b; }");
        merge_sort_row<uint64_t>("u64", WF_U64, n, "bool f(uint64_t a, uint64_t b) { return a < b; }");
        merge_sort_row<Record>("64B", record, is_small(n) ? n : n / 16,
                               "bool f(record a, record b) { return a.key < b.key; }");
        number_row("u32", WF_U32, [](uint64_t bits) { return (uint32_t)bits; });
        if (!is_small(n))
            further_number_rows();
        if (wanted("merge", "u32"))
            merge_row();
        if (wanted("lower_bound", "u32"))
            search_row(is_small(n) ? n : n / 16);
        if (wanted("top_k.100", "u32"))
            top_k_row(std::min<int64_t>(n, 100));
    }

  private:
    void further_number_rows() {
        number_row("u64", WF_U64, [](uint64_t bits) { return bits; });
        number_row("f64.exponential", WF_F64, [](uint64_t bits) { return -std::log(fraction(bits)); });
        number_row("u64.few", WF_U64, [](uint64_t bits) { return (bits >> 60) * 0x9E3779B97F4A7C15; });
        number_row("u64.zipf", WF_U64, [](uint64_t bits) { return (uint64_t)(1 / fraction(bits)); });
    }

    template <class Draw> void number_row(const char *keys, const wf_type *type, Draw key_from_bits) {
        if (!wanted("radix_sort", keys))
            return;
        const std::vector<uint64_t> bits = random_bits<uint64_t>(n, 1);
        std::vector<decltype(key_from_bits(0))> in(n), out(n);
        __gnu_parallel::transform(bits.begin(), bits.end(), in.begin(), key_from_bits);
        wf_sort_args args = {WF_SORT};
        args.in = array(in, type);
        args.out = array(out, type);
        const int64_t bytes = n * sizeof in[0];
        check_and_measure({"radix_sort", keys, n, bytes, bytes, {}, number_peers(in, out)}, &args,
                          [&] { return same(out, sorted(in)); });
    }

    template <class T>
    void merge_sort_row(const char *type_name, const wf_type *type, int64_t items, const char *less) {
        if (!wanted("merge_sort", type_name))
            return;
        const std::vector<T> in = random_bits<T>(items, 1);
        std::vector<T> out(items);
        wf_sort_args args = {WF_SORT};
        args.in = array(in, type);
        args.out = array(out, type);
        args.less = wf_comparator(scope, type, "f", less);
        const int64_t bytes = items * sizeof(T);
        check_and_measure({"merge_sort", type_name, items, bytes, bytes, {}, sort_peers(in, out)}, &args,
                          [&] { return same(out, sorted(in)); });
    }

    void merge_row() {
        std::vector<uint32_t> a = sorted(random_bits<uint32_t>(n / 2, 1)),
                              b = sorted(random_bits<uint32_t>(n - n / 2, 2));
        std::vector<uint32_t> out(n), expected(n);
        wf_merge_args args = {WF_MERGE};
        args.in = array(a, WF_U32);
        args.other = array(b, WF_U32);
        args.out = array(out, WF_U32);
        const Contender serial = {"std::merge",
                                  [&] { std::merge(a.begin(), a.end(), b.begin(), b.end(), expected.begin()); }};
        const Contender parallel = {
            "OpenMP", [&] { __gnu_parallel::merge(a.begin(), a.end(), b.begin(), b.end(), expected.begin()); }};
        check_and_measure({"merge", "u32", n, 4 * n, 4 * n, {}, {is_small(n) ? serial : parallel}}, &args, [&] {
            serial.run();
            return out == expected;
        });
    }

    // As many keys are sought as are held.
    void search_row(int64_t items) {
        const std::vector<uint32_t> held = sorted(random_bits<uint32_t>(items, 1)),
                                    in = random_bits<uint32_t>(items, 2);
        std::vector<int64_t> out(items), expected(items);
        wf_bound_args args = {WF_LOWER_BOUND};
        args.in = array(in, WF_U32);
        args.sorted = array(held, WF_U32);
        args.out_index = array(out, WF_I64);
        const Contender peer = {is_small(items) ? "std::lower_bound" : "OpenMP", [&] {
#pragma omp parallel for if (!is_small(items))
                                    for (int64_t i = 0; i < items; i++)
                                        expected[i] = std::lower_bound(held.begin(), held.end(), in[i]) - held.begin();
                                }};
        check_and_measure({"lower_bound", "u32", items, 8 * items, 8 * items, {}, {peer}}, &args, [&] {
            peer.run();
            return out == expected;
        });
    }

    void top_k_row(int64_t k) {
        const std::vector<uint32_t> in = random_bits<uint32_t>(n, 1);
        std::vector<uint32_t> out(k), expected(k);
        wf_top_k_args args = {WF_TOP_K};
        args.in = array(in, WF_U32);
        args.out = array(out, WF_U32);
        args.k = k;
        const Contender peer = {
            "std::partial_sort_copy on 1 thread",
            [&] { std::partial_sort_copy(in.begin(), in.end(), expected.begin(), expected.end(), std::greater<>()); }};
        check_and_measure({"top_k.100", "u32", n, 4 * n, 0, {}, {peer}}, &args, [&] {
            peer.run();
            return out == expected;
        });
    }
};

} // namespace

void run_ordering(wf_context *context, int64_t items, const std::vector<std::string> &parts) {
    Ordering(context, items, parts).run();
}
