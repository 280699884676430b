/* Prints the GPU benchmark as CSV. The rows run in a worker process, which is replaced when a row crashes it, hangs or
 * leaves CUDA unusable, so that one bad row costs no others. */
#include "harness/process.h"
#include "harness/runner.h"
#include <fnmatch.h>
#include <sys/mman.h>

constexpr unsigned ROW_SECONDS = 20;

constexpr const char *USAGE = "usage: bench_gpu [--no-peers] [--list] [FILTER...]\n"
                              "Runs the rows whose \"algorithm,type,log2_items\" contains any FILTER, or all rows.\n"
                              "A FILTER may have the shell's wildcards: 'merge_sort,*,28'.\n"
                              "  --no-peers  time no peers, and run them only for rows that have no other check\n"
                              "  --list      print the rows' names, and run nothing\n";

enum class Stage { STARTING, COMPILING, RUNNING };

/* Shared with the worker. */
struct Progress {
    size_t row;
    size_t failures;
    Stage stage;
};

static std::vector<Row> select_rows(const std::vector<std::string> &filters) {
    std::vector<Row> rows;
    for (const Benchmark &benchmark : all_benchmarks()) {
        for (int log2_items : benchmark.log2_sizes) {
            Row row = {&benchmark, log2_items};
            auto matches = [&](const std::string &filter) {
                return fnmatch(("*" + filter + "*").c_str(), row.name().c_str(), 0) == 0;
            };
            if (filters.empty() || std::any_of(filters.begin(), filters.end(), matches))
                rows.push_back(row);
        }
    }
    return rows;
}

static void report_failure(const Row &row, const char *cause, Progress &progress) {
    fprintf(stderr, "FAILED %s: %s\n", row.name().c_str(), cause);
    progress.failures++;
}

/* Throws, or dies, with `progress` at a row that has ruined this process. */
static bool work(const std::vector<Row> &rows, bool time_peers, bool compile_ahead, Progress &progress) {
    size_t buffer_bytes = 0;
    for (const Row &row : rows)
        buffer_bytes = std::max({buffer_bytes, row.bytes_read(), row.bytes_written()});
    Runner runner(buffer_bytes, time_peers);
    if (compile_ahead) {
        progress.stage = Stage::COMPILING;
        alarm(ROW_SECONDS);
        runner.compile_ahead(rows);
    }
    progress.stage = Stage::RUNNING;

    for (; progress.row < rows.size(); progress.row++) {
        alarm(ROW_SECONDS);
        try {
            runner.run(rows[progress.row]);
        } catch (const std::exception &failure) {
            if (cudaDeviceSynchronize() != cudaSuccess)
                throw;
            (void)cudaGetLastError(); /* the next row must not inherit it */
            report_failure(rows[progress.row], failure.what(), progress);
        }
    }
    return true;
}

static int run_rows(const std::vector<Row> &rows, bool time_peers) {
    void *shared = mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        perror("mmap");
        return EXIT_FAILURE;
    }
    Progress &progress = *new (shared) Progress{};
    puts(Runner::COLUMNS);
    for (bool first = true; progress.row < rows.size(); first = false) {
        progress.stage = Stage::STARTING;
        bool survived = succeeds_in_child([&] { return work(rows, time_peers, first, progress); });
        if (progress.stage == Stage::STARTING || (!survived && progress.row == rows.size()))
            return EXIT_FAILURE;
        if (!survived && progress.stage == Stage::RUNNING)
            report_failure(rows[progress.row++], "it ended the worker, for the cause above", progress);
    }
    if (progress.failures)
        fprintf(stderr, "%zu of %zu rows failed\n", progress.failures, rows.size());
    return progress.failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    bool time_peers = true, list = false;
    std::vector<std::string> filters;
    for (const std::string &argument : std::vector<std::string>(argv + 1, argv + argc)) {
        if (argument == "--no-peers") {
            time_peers = false;
        } else if (argument == "--list") {
            list = true;
        } else if (argument[0] == '-') {
            fputs(USAGE, stderr);
            return EXIT_USAGE;
        } else {
            filters.push_back(argument);
        }
    }

    std::vector<Row> rows = select_rows(filters);
    if (rows.empty()) {
        fputs("no row matches the filters; --list shows the rows\n", stderr);
        return EXIT_USAGE;
    }
    if (list) {
        for (const Row &row : rows)
            puts(row.name().c_str());
        return EXIT_SUCCESS;
    }
    exit_without_gpu();
    return run_rows(rows, time_peers);
}
