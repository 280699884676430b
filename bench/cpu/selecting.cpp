// Select beside std::copy_if, and it and the keyed folds beside loops over a share for each OpenMP thread. Shares of
// keys are cut between runs, which spares the peer any carry.
#include "bench.h"

#include <omp.h>

#include <algorithm>
#include <numeric>
#include <random>

#ifdef HAVE_TBB
#include <execution>
#endif

namespace {

// Calls work(share, begin, end) in parallel, with each cut moved on to the next place that `may_cut` allows.
template <class MayCut, class Work> void for_shares(int64_t n, MayCut may_cut, Work work) {
    const int shares = is_small(n) ? 1 : omp_get_max_threads();
    const auto cut = [&](int share) {
        int64_t i = n * share / shares;
        while (i > 0 && i < n && !may_cut(i))
            i++;
        return i;
    };
    if (shares == 1)
        return work(0, 0, n);
#pragma omp parallel for
    for (int share = 0; share < shares; share++)
        work(share, cut(share), cut(share + 1));
}

// Counts the marked items of each share, and then calls write(begin, end, the marks before those).
template <class MayCut, class Marked, class Write>
void count_then_write(int64_t n, MayCut may_cut, Marked marked, Write write) {
    if (is_small(n))
        return write(0, n, 0);
    std::vector<int64_t> before(omp_get_max_threads());
    for_shares(n, may_cut, [&](int share, int64_t begin, int64_t end) {
        int64_t marks = 0;
        for (int64_t i = begin; i < end; i++)
            marks += marked(i);
        before[share] = marks;
    });
    std::exclusive_scan(before.begin(), before.end(), before.begin(), int64_t{0});
    for_shares(n, may_cut, [&](int share, int64_t begin, int64_t end) { write(begin, end, before[share]); });
}

class Selecting : Bench {
  public:
    using Bench::Bench;

    void run() {
        for (const int percent : {1, 50, 99})
            select_row(percent);
        for (const int mean_run : {1, 16, 1000}) {
            keyed_rows<uint32_t>("u32", WF_U32, mean_run);
            keyed_rows<double>("f64", WF_F64, mean_run);
        }
    }

  private:
    std::vector<int64_t> count = {0};

    const char *loop_name() const {
        return is_small(n) ? "loop" : "OpenMP";
    }

    void select_row(int percent) {
        const std::string name = "select." + std::to_string(percent);
        if (!wanted(name, "u32"))
            return;
        std::vector<uint32_t> in(n), out(n), expected;
        std::generate(in.begin(), in.end(), std::mt19937(1));
        const uint32_t limit = UINT32_MAX / 100 * percent;
        const auto passes = [limit](uint32_t x) { return x < limit; };
        std::copy_if(in.begin(), in.end(), std::back_inserter(expected), passes);
        const int64_t kept = expected.size();

        wf_select_args args = {WF_SELECT};
        args.in = array(in, WF_U32);
        args.out = array(out, WF_U32);
        args.out_count = array(count, WF_I64);
        const char *source = "bool f(const uint32_t *limit, uint32_t x) { return x < *limit; }";
        args.cond = wf_with_state(scope, wf_unary(scope, WF_BOOL, "f", WF_U32, source), WF_U32, &limit);

        // Ends on an item that passes, so that writing every item, without a branch, stays within the share.
        const auto write = [passes, x = in.data(), y = out.data()](int64_t i, int64_t end, int64_t next) {
            while (end > i && !passes(x[end - 1]))
                end--;
            for (; i < end; i++) {
                const uint32_t item = y[next] = x[i];
                next += passes(item);
            }
        };
        std::vector<Contender> peers = {{loop_name(), [&] {
                                             count_then_write(
                                                 n, [](int64_t) { return true; },
                                                 [&](int64_t i) { return passes(in[i]); }, write);
                                         }}};
#ifdef HAVE_TBB
        if (!is_small(n))
            peers.push_back(
                {"oneTBB", [&] { std::copy_if(std::execution::par, in.begin(), in.end(), out.begin(), passes); }});
#endif
        check_and_measure({name, "u32", n, 4 * n, 4 * kept, {}, peers}, &args, [&] {
            return count[0] == kept && std::equal(expected.begin(), expected.end(), out.begin());
        });
    }

    // Runs have random lengths, and items are small whole numbers, whose sums do not round.
    template <class T> void keyed_rows(const char *type_name, const wf_type *type, int mean_run) {
        const std::string reduce_name = "reduce_by_key." + std::to_string(mean_run),
                          scan_name = "scan_by_key." + std::to_string(mean_run);
        if (!wanted(reduce_name, type_name) && !wanted(scan_name, type_name))
            return;
        std::mt19937 bits(1);
        std::vector<uint32_t> keys(n), out_keys(n), expected_keys(n);
        std::vector<T> in(n), out(n), expected(n);
        std::generate(keys.begin(), keys.end(), [&, key = 0U]() mutable { return key += bits() % mean_run == 0; });
        std::generate(in.begin(), in.end(), [&] { return bits() % 100; });
        const int64_t runs = keys.back() - keys.front() + 1, pair_bytes = 4 + sizeof(T);
        const auto is_head = [k = keys.data()](int64_t i) { return i == 0 || k[i] != k[i - 1]; };

        const auto reduce = [&](int64_t i, int64_t end, int64_t run) {
            for (; i < end; run++) {
                const uint32_t key = expected_keys[run] = keys[i];
                T sum = 0;
                for (; i < end && keys[i] == key; i++)
                    sum += in[i];
                expected[run] = sum;
            }
        };
        const Contender reducer = {loop_name(), [&] { count_then_write(n, is_head, is_head, reduce); }};
        wf_reduce_by_key_args args = {WF_REDUCE_BY_KEY};
        args.in = array(in, type);
        args.out = array(out, type);
        args.op = wf_builtin(WF_PLUS);
        args.keys = array(keys, WF_U32);
        args.out_keys = array(out_keys, WF_U32);
        args.out_count = array(count, WF_I64);
        if (wanted(reduce_name, type_name))
            check_and_measure({reduce_name, type_name, n, pair_bytes * n, pair_bytes * runs, {}, {reducer}}, &args,
                              [&] {
                                  reducer.run();
                                  return count[0] == runs && out == expected && out_keys == expected_keys;
                              });

        const Contender scanner = {loop_name(), [&] {
                                       for_shares(n, is_head, [&](int, int64_t begin, int64_t end) {
                                           T sum = 0;
                                           for (int64_t i = begin; i < end; i++)
                                               expected[i] = sum = (is_head(i) ? 0 : sum) + in[i];
                                       });
                                   }};
        wf_scan_by_key_args scan = {WF_INCLUSIVE_SCAN_BY_KEY};
        scan.in = args.in;
        scan.out = args.out;
        scan.op = args.op;
        scan.keys = args.keys;
        if (wanted(scan_name, type_name))
            check_and_measure({scan_name, type_name, n, pair_bytes * n, (pair_bytes - 4) * n, {}, {scanner}}, &scan,
                              [&] {
                                  scanner.run();
                                  return out == expected;
                              });
    }
};

} // namespace

void run_selecting(wf_context *context, int64_t items, const std::vector<std::string> &parts) {
    Selecting(context, items, parts).run();
}
