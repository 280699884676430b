/* Prints, as CSV, the host time of opening a context, compiling, loading from the disk cache and launching.
 * `driver_us` is the driver's own time for the like: starting CUDA, or launching an empty kernel. */
#include "harness/describe_sort.h"
#include "harness/process.h"
#include <chrono>
#include <cuda.h>
#include <filesystem>

/* Few enough items that the GPU keeps up with the host. */
constexpr int ITEMS = 1024;
constexpr size_t BUFFER_BYTES = ITEMS * sizeof(uint64_t);

union Args {
    wf_reduce_args reduce;
    wf_scan_args scan;
    wf_transform_args transform;
};

static Args describe_reduce(wf_scope *scope, const Operands &on) {
    wf_reduce_args args = {WF_REDUCE, on.stream};
    args.in = input_array<float>(scope, on);
    args.out = array_of(scope, on.output<float>(), 1);
    args.op = user_operator<Larger, float>(scope);
    return {.reduce = args};
}

static Args describe_scan(wf_scope *scope, const Operands &on) {
    wf_scan_args args = {WF_EXCLUSIVE_SCAN, on.stream};
    args.in = input_array<float>(scope, on);
    args.out = output_array<float>(scope, on);
    args.op = user_operator<Larger, float>(scope);
    args.init = constant(scope, 0.0f);
    return {.scan = args};
}

static Args describe_transform(wf_scope *scope, const Operands &on) {
    wf_transform_args args = {WF_TRANSFORM, on.stream};
    args.in = input_pairs(scope, on);
    args.out = output_array<float>(scope, on);
    args.op = user_operator<Triad, float>(scope);
    return {.transform = args};
}

struct Algorithm {
    const char *name;
    Args (*describe)(wf_scope *, const Operands &);
};

constexpr Algorithm ALGORITHMS[] = {
    {"reduce.max", describe_reduce}, {"scan.max", describe_scan}, {"transform.triad", describe_transform}};
constexpr size_t ALGORITHM_COUNT = std::size(ALGORITHMS);

template <class Work> static double microseconds(Work work) {
    auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

/* All that a fresh process needs before its first call. */
struct Setup {
    cudaDeviceProp gpu;
    double driver_start_us, context_open_us;
    Stream stream;
    Context context;
    DeviceMemory in, out;
    Operands on;

    explicit Setup(const std::filesystem::path &cache) {
        check(wf_set(WF_SETTING_CACHE_DIR, cache.c_str()));
        check(wf_set(WF_SETTING_CACHE_SIZE, nullptr));
        driver_start_us = microseconds([&] { gpu = open_gpu(); });
        context_open_us = microseconds([&] { context = open_context(); });
        stream = new_stream();
        in = allocate(BUFFER_BYTES);
        out = allocate(BUFFER_BYTES);
        on = {in.get(), out.get(), ITEMS, stream.get()};
        check(cudaMemsetAsync(on.in, 0, BUFFER_BYTES, on.stream), "making the input");
        wait();
    }

    void wait() const {
        check(cudaStreamSynchronize(on.stream), "running the calls");
    }

    void print(const std::string &measure, const char *algorithm, double ours_us, double driver_us = NAN) const {
        printf("%s,%s,%.2f,%.2f,%s\n", measure.c_str(), algorithm, ours_us, driver_us, gpu.name);
        fflush(stdout);
    }
};

static int64_t cache_entries() {
    int64_t entries;
    check(wf_cache_info(nullptr, 0, &entries, nullptr));
    return entries;
}

/* Plans every algorithm, beginning with `first`. The call after each plan shows any cost that planning put off. */
static bool measure_planning(const std::filesystem::path &cache, size_t first, bool cached) {
    Setup setup(cache);
    if (!cached)
        setup.print("context_open", "", setup.context_open_us, setup.driver_start_us);
    for (size_t turn = 0; turn < ALGORITHM_COUNT; turn++) {
        const Algorithm &algorithm = ALGORITHMS[(first + turn) % ALGORITHM_COUNT];
        Scope scope(wf_scope_new());
        Args args = algorithm.describe(scope.get(), setup.on);
        wf_plan *plan;
        double plan_us = microseconds([&] { check(wf_plan_create(setup.context.get(), &args, &plan)); });
        double call_us = microseconds([&] { check(wf_run(setup.context.get(), &args)); });
        setup.wait();
        wf_plan_free(plan);

        std::string measure = std::string(cached ? "disk_load" : "compile") + (turn == 0 ? ".first" : ".later");
        setup.print(measure, algorithm.name, plan_us);
        if (turn == 0)
            setup.print(measure + ".then_call", algorithm.name, call_us);
    }
    if (cache_entries() == 0)
        throw std::runtime_error("nothing reached the disk cache");
    return true;
}

/* The one-call form, as the first thing that a process with an empty cache does. */
template <Sort SORT, class T> static bool measure_cold_sort(const std::filesystem::path &caches) {
    const std::string name = std::string(SORT_NAMES[SORT]) + "." + TYPE_NAME<T>;
    return succeeds_in_child([&] {
        Setup setup(caches / name);
        Scope scope(wf_scope_new());
        wf_sort_args args = sort_args<SORT, T>(scope.get(), setup.on);
        double call_us = microseconds([&] { check(wf_sort(setup.context.get(), &args)); });
        setup.wait();
        setup.print("compile.one_call", name.c_str(), call_us);
        return true;
    });
}

static __global__ void empty_kernel() {}

/* Launches an empty kernel straight through the driver. */
class BareLaunch {
  public:
    BareLaunch() {
        void *address = nullptr;
        check(cudaGetDriverEntryPointByVersion("cuLaunchKernel", &address, 12000, cudaEnableLegacyStream),
              "finding cuLaunchKernel");
        check(cudaGetFuncBySymbol(&kernel, reinterpret_cast<const void *>(empty_kernel)), "loading the empty kernel");
        launch = reinterpret_cast<decltype(launch)>(address);
    }

    void operator()(cudaStream_t stream) const {
        if (launch(kernel, 1, 1, 1, 32, 1, 1, 0, stream, nullptr, nullptr) != CUDA_SUCCESS)
            throw std::runtime_error("the empty kernel did not launch");
    }

  private:
    decltype(&cuLaunchKernel) launch;
    CUfunction kernel;
};

/* The mean over a batch that is too short to fill the launch queue. */
template <class Launch> static double microseconds_each(const Setup &setup, Launch launch) {
    constexpr int BATCH = 100;
    double total = microseconds([&] {
        for (int i = 0; i < BATCH; i++)
            launch();
    });
    setup.wait();
    return total / BATCH;
}

static bool measure_launches(const std::filesystem::path &cache) {
    constexpr int ROUNDS = 101;
    Setup setup(cache);
    BareLaunch bare_launch;
    for (const Algorithm &algorithm : ALGORITHMS) {
        Scope scope(wf_scope_new());
        Args args = algorithm.describe(scope.get(), setup.on);
        auto call_prebuilt = [&] { check(wf_run(setup.context.get(), &args)); };
        auto call_described_anew = [&] {
            Scope own_scope(wf_scope_new());
            Args own_args = algorithm.describe(own_scope.get(), setup.on);
            check(wf_run(setup.context.get(), &own_args));
        };
        call_prebuilt();

        std::vector<double> bare, prebuilt, described_anew;
        for (int round = 0; round < ROUNDS; round++) {
            bare.push_back(microseconds_each(setup, [&] { bare_launch(setup.on.stream); }));
            prebuilt.push_back(microseconds_each(setup, call_prebuilt));
            described_anew.push_back(microseconds_each(setup, call_described_anew));
        }
        setup.print("launch.prebuilt", algorithm.name, median(prebuilt), median(bare));
        setup.print("launch.described_anew", algorithm.name, median(described_anew), median(bare));
    }
    return true;
}

/* This process starts neither CUDA nor Warpfold, so each child is fresh. */
int main(int argc, char **argv) {
    const bool sorts_only = argc == 2 && strcmp(argv[1], "--sorts") == 0;
    if (argc > 1 && !sorts_only) {
        fputs("usage: bench_gpu_overheads [--sorts]\n", stderr);
        return EXIT_USAGE;
    }
    setenv("CUDA_CACHE_DISABLE", "1", 1); /* NVRTC's own cache is the driver's */
    exit_without_gpu();
    std::string directory = std::filesystem::temp_directory_path() / "warpfold-overheads-XXXXXX";
    if (!mkdtemp(directory.data())) {
        perror(directory.c_str());
        return EXIT_FAILURE;
    }
    const std::filesystem::path caches = directory;

    puts("measure,algorithm,warpfold_us,driver_us,device");
    /* Going first, this also brings NVRTC's files into the page cache. */
    bool succeeded = succeeds_in_child([&] { return measure_launches(caches / "launches"); });
    for (auto measure : {measure_cold_sort<RADIX_SORT, uint32_t>, measure_cold_sort<RADIX_SORT, uint64_t>,
                         measure_cold_sort<MERGE_SORT, uint32_t>, measure_cold_sort<MERGE_SORT, uint64_t>})
        succeeded &= measure(caches);
    for (size_t first = 0; first < ALGORITHM_COUNT && !sorts_only; first++) {
        const std::filesystem::path cache = caches / ALGORITHMS[first].name;
        succeeded &= succeeds_in_child([&] { return measure_planning(cache, first, false); }) &&
                     succeeds_in_child([&] { return measure_planning(cache, first, true); });
    }
    std::filesystem::remove_all(caches);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
