#include "command.h"

#include <warpfold.h>

#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

static const char usage[] = "usage: warpfold COMMAND\n"
                            "\n"
                            "  info          show the devices, whether each runs a kernel, the settings and the cache\n"
                            "  tune [--device cuda:N] [--only NAME] [--megabytes N]\n"
                            "                find the fastest tile shapes for a GPU, and keep them in the cache\n"
                            "  cache [show]  show the disk cache of compiled kernels\n"
                            "  cache clear   empty it\n"
                            "  --version     show the library's version\n"
                            "  --help        show this text\n";

static int report_failure(void) {
    fflush(stdout);
    fprintf(stderr, "warpfold: %s\n", wf_last_error());
    return EXIT_FAILURE;
}

static int show_help(void) {
    fputs(usage, stdout);
    return EXIT_SUCCESS;
}

static int show_version(void) {
    printf("warpfold %s\n", wf_version());
    return EXIT_SUCCESS;
}

static wf_status print_cache(const char *indent) {
    char directory[PATH_MAX];
    int64_t entries, bytes;
    const wf_status status = wf_cache_info(directory, sizeof directory, &entries, &bytes);
    if (status == WF_OK)
        printf("%sdirectory %s\n%sentries %" PRId64 "\n%sbytes %" PRId64 "\n", indent, directory, indent, entries,
               indent, bytes);
    return status;
}

static int show_cache(void) {
    return print_cache("") == WF_OK ? EXIT_SUCCESS : report_failure();
}

static int clear_cache(void) {
    return wf_cache_clear() == WF_OK ? EXIT_SUCCESS : report_failure();
}

/* Sums 0 to 99 into `on_device`, and copies that to `sum`. */
static wf_status run_kernel(wf_context *context, wf_scope *scope, void *on_device, int32_t *sum) {
    const wf_reduce_args args = {WF_REDUCE, .in = wf_take(scope, wf_counting(scope, WF_I32, NULL, NULL), 100),
                                 .out = wf_array(scope, on_device, WF_I32, 1), .op = wf_builtin(WF_PLUS)};
    wf_status status = wf_reduce(context, &args);
    if (status == WF_OK)
        status = wf_copy(context, sum, on_device, sizeof *sum, NULL);
    return status == WF_OK ? wf_wait(context, NULL) : status;
}

static bool try_compiler(wf_context *context) {
    wf_scope *scope = wf_scope_new();
    void *on_device = NULL;
    int32_t sum = 0;
    wf_status status = wf_set(WF_SETTING_CACHE_SIZE, "0"); /* a cached kernel would hide a broken compiler */
    if (status == WF_OK)
        status = wf_alloc(context, sizeof sum, &on_device);
    if (status == WF_OK)
        status = run_kernel(context, scope, on_device, &sum);
    const bool works = status == WF_OK && sum == 4950;
    if (works)
        printf("  %-7s compiles and runs a kernel\n", "");
    else
        printf("  %-7s cannot run a kernel: %s\n", "", status == WF_OK ? "its result is wrong" : wf_last_error());
    wf_free(context, on_device);
    wf_scope_free(scope);
    return works;
}

/* Returns NULL if the device does not open, and says why if it was `expected` to. */
static wf_context *open_device(const char *device, bool expected) {
    wf_context *context;
    if (wf_context_open(device, &context) == WF_OK)
        return context;
    if (expected)
        printf("  %-7s unavailable: %s\n", device, wf_last_error());
    return NULL;
}

/* Returns whether the device that "auto" opens can run a kernel. */
static bool show_devices(void) {
    wf_context *chosen = open_device("auto", true);
    if (chosen)
        printf("  %-7s opens %s\n", "auto", wf_context_device(chosen));
    bool usable = false;
    for (int ordinal = -1;; ordinal++) {
        char device[32] = "cpu";
        if (ordinal >= 0)
            snprintf(device, sizeof device, "cuda:%d", ordinal);
        wf_context *context = open_device(device, ordinal <= 0);
        if (context) {
            printf("  %-7s %s\n", device, wf_context_description(context));
            if (try_compiler(context) && chosen && strcmp(device, wf_context_device(chosen)) == 0)
                usable = true;
            wf_context_close(context);
        } else if (ordinal >= 0) {
            break;
        }
    }
    wf_context_close(chosen);
    return usable;
}

static void show_settings(void) {
    static const char *const variables[] = {"WARPFOLD_DEVICE",    "WARPFOLD_THREADS",    "WARPFOLD_CC",
                                            "WARPFOLD_CACHE_DIR", "WARPFOLD_CACHE_SIZE", "WARPFOLD_DEBUG",
                                            "WARPFOLD_DUMP_DIR"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *value = getenv(variables[i]);
        printf("  %-20s %s\n", variables[i], value && value[0] ? value : "(default)");
    }
}

static int show_info(void) {
    show_version();
    puts("\ndevices");
    const bool usable = show_devices();
    puts("\nsettings");
    show_settings();
    puts("\ncache");
    if (print_cache("  ") != WF_OK)
        printf("  not used: %s\n", wf_last_error());
    return usable ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int misuse(void) {
    fputs(usage, stderr);
    return EXIT_USAGE;
}

static int print_progress(void *unused, const char *line) {
    (void)unused;
    puts(line);
    return fflush(stdout);
}

static int tune(int count, char **words) {
    enum { MOST_MEGABYTES = 1 << 20 };
    static const struct option options[] = {{"device", required_argument, NULL, 'd'},
                                            {"only", required_argument, NULL, 'o'},
                                            {"megabytes", required_argument, NULL, 'm'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    const char *device = NULL, *only = NULL;
    long megabytes = 0;
    for (int letter; (letter = getopt_long(count, words, "h", options, NULL)) != -1;) {
        char *end;
        if (letter == 'd') {
            device = optarg;
        } else if (letter == 'o') {
            only = optarg;
        } else if (letter == 'h') {
            return show_help();
        } else if (letter != 'm') {
            return misuse();
        } else if ((megabytes = strtol(optarg, &end, 10)) < 1 || megabytes > MOST_MEGABYTES || *end) {
            fprintf(stderr, "warpfold: --megabytes needs a whole number from 1 to %d\n", MOST_MEGABYTES);
            return EXIT_USAGE;
        }
    }
    if (optind < count)
        return misuse();
    return wf_tune(device, only, (size_t)megabytes << 20, print_progress, NULL) == WF_OK ? EXIT_SUCCESS
                                                                                         : report_failure();
}

static const struct command {
    const char *first, *second;
    int (*run)(void);
} commands[] = {{"info", NULL, show_info},       {"cache", NULL, show_cache},       {"cache", "show", show_cache},
                {"cache", "clear", clear_cache}, {"--version", NULL, show_version}, {"--help", NULL, show_help},
                {"-h", NULL, show_help}};

static bool matches(const struct command *command, int count, char **words) {
    return count == (command->second ? 2 : 1) && strcmp(words[0], command->first) == 0 &&
           (!command->second || strcmp(words[1], command->second) == 0);
}

static int run_command(int count, char **words) {
    if (!count)
        return misuse();
    if (strcmp(words[0], "tune") == 0)
        return tune(count, words);
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        if (matches(&commands[i], count, words))
            return commands[i].run();
    fputs("warpfold: unknown command:", stderr);
    for (int i = 0; i < count; i++)
        fprintf(stderr, " %s", words[i]);
    fputc('\n', stderr);
    return misuse();
}

int wfi_command(int argc, char **argv) {
    const int status = run_command(argc - 1, argv + 1);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    perror("warpfold: cannot write the output");
    return EXIT_FAILURE;
}
