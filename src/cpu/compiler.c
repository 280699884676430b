#include "cpu/compiler.h"

#include "cpu/overread.h"
#include "cpu/process.h"
#include "cpu/vector_math.h"
#include "support/log.h"
#include "support/settings.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* GCC and Clang both take all of these. */
static const char *const options[] = {
#ifdef __x86_64__
    "-march=native",
#else
    "-mcpu=native",
#endif
    "-O3", "-std=c11", "-fno-math-errno", "-fno-trapping-math", "-fno-stack-protector",
    /* Operators mean the same as on the GPU. */
    "-ffp-contract=off", "-fwrapv", "-fno-strict-aliasing", "-fsigned-char", "-fgnu89-inline",
    /* What C++ refuses. */
    "-Werror=implicit-function-declaration", "-Werror=implicit-int", "-Werror=incompatible-pointer-types",
    "-Werror=int-conversion", "-Werror=return-type", "-Wno-psabi", "-fdiagnostics-color=never",
    /* The object names the libraries that it needs, since the process may have loaded ours privately. */
    "-pipe", "-fPIC", "-fvisibility=hidden", "-shared", "-nostdlib", "-Wl,-z,defs", "-x", "c", "-", "-lm", "-lgcc",
    "-lc"};

typedef struct compiler {
    char path[PATH_MAX];     /* to run: a wrapper may go by the name of its link */
    char resolved[PATH_MAX]; /* with links followed */
    struct stat file;
} compiler;

static wf_status find_compiler(compiler *cc) {
    wfi_text setting = {0};
    wfi_setting_text(WF_SETTING_CC, &setting);
    const char *name = setting.size ? setting.data : "cc";
    wf_status status = wfi_text_status(&setting);
    if (status == WF_OK &&
        !(wfi_find_program(name, cc->path) && realpath(cc->path, cc->resolved) && stat(cc->resolved, &cc->file) == 0))
        status = wfi_missing(WF_MISSING_CC, 0, "the C compiler \"%s\" was not found; %s", name,
                             strchr(name, ' ') ? "WARPFOLD_CC names one program, so put any options in a wrapper script"
                                               : "install GCC or Clang, or name one in WARPFOLD_CC");
    wfi_text_free(&setting);
    return status;
}

wf_status wfi_cc_identify(wfi_text *identity) {
    compiler cc;
    WFI_TRY(find_compiler(&cc));
    wfi_text_addf(identity, "%s %s %lld %lld.%09ld", strrchr(cc.path, '/') + 1, cc.resolved, (long long)cc.file.st_size,
                  (long long)cc.file.st_mtim.tv_sec, cc.file.st_mtim.tv_nsec);
    for (int k = 0; k < WFI_COUNT(options); k++)
        wfi_text_addf(identity, " %s", options[k]);
    return wfi_text_status(identity);
}

/* The files of one compilation, in a private directory. */
typedef struct workspace {
    char directory[PATH_MAX - 16], source[PATH_MAX], log[PATH_MAX], dump[PATH_MAX], object[PATH_MAX];
} workspace;

static wf_status open_workspace(workspace *files) {
    const char *parent = getenv("TMPDIR");
    if (!parent || !*parent)
        parent = "/tmp";
    snprintf(files->directory, sizeof files->directory, "%s/warpfold-XXXXXX", parent);
    if (!mkdtemp(files->directory))
        return wfi_fail(WF_ERROR_SYSTEM, "cannot make a directory for the C compiler in %s (TMPDIR): %m", parent);
    snprintf(files->source, sizeof files->source, "%s/kernel.c", files->directory);
    snprintf(files->log, sizeof files->log, "%s/log", files->directory);
    snprintf(files->dump, sizeof files->dump, "%s/dump", files->directory);
    snprintf(files->object, sizeof files->object, "%s/kernel.so", files->directory);
    return WF_OK;
}

static void remove_workspace(const workspace *files) {
    unlink(files->source);
    unlink(files->log);
    unlink(files->dump);
    unlink(files->object);
    rmdir(files->directory);
}

static wf_status write_file(const char *path, const wfi_text *text) {
    FILE *file = fopen(path, "we");
    const bool written = file && fwrite(text->data, 1, text->size, file) == text->size;
    if (!file || fclose(file) != 0 || !written)
        return wfi_fail(WF_ERROR_SYSTEM, "cannot write %s: %m", path);
    return WF_OK;
}

/* Whether the whole file was read. */
static bool read_file(const char *path, wfi_text *text) {
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char chunk[4096];
    while (!feof(file) && !ferror(file))
        wfi_text_add_bytes(text, chunk, fread(chunk, 1, sizeof chunk, file));
    const bool whole = !ferror(file);
    fclose(file);
    return whole;
}

static wf_status report_failure(const compiler *cc, const workspace *files, int ending) {
    if (WIFSIGNALED(ending))
        return wfi_fail(WF_ERROR_SYSTEM, "the C compiler %s was ended by signal %d", cc->path, WTERMSIG(ending));
    wfi_text log = {0};
    read_file(files->log, &log);
    const wf_status status =
        log.size ? wfi_fail(WF_ERROR_COMPILE, "%s", log.data)
                 : wfi_fail(WF_ERROR_UNAVAILABLE, "the C compiler %s gave neither a kernel nor a message", cc->path);
    wfi_text_free(&log);
    return status;
}

/* Clang quotes lines of the source, where GCC does not. The others let it call the forms in
 * kernels/cpu/device/vector_math.h, but not the routines of libmvec that have none there. */
static const char *const clang_options[] = {
    "-fno-caret-diagnostics", "-fveclib=libmvec",    "-fno-builtin-pow",   "-fno-builtin-powf",
    "-fno-builtin-exp2",      "-fno-builtin-exp2f",  "-fno-builtin-log2",  "-fno-builtin-log2f",
    "-fno-builtin-log10",     "-fno-builtin-log10f", "-fno-builtin-cbrt",  "-fno-builtin-cbrtf",
    "-fno-builtin-hypot",     "-fno-builtin-hypotf", "-fno-builtin-atan2", "-fno-builtin-atan2f"};

/* These passes take a quarter of GCC's time, and gain nothing for a kernel that says it is tuned by hand. */
static const char hand_tuned_mark[] = "#define WF_HAND_TUNED\n";
static const char *const hand_tuned_options[] = {"-fno-schedule-insns2",
                                                 "-fno-gcse",
                                                 "-fno-tree-pre",
                                                 "-fno-tree-slp-vectorize",
                                                 "-fno-unswitch-loops",
                                                 "-fno-tree-vrp",
                                                 "-fno-expensive-optimizations",
                                                 "-fno-rerun-cse-after-loop",
                                                 "-fno-split-loops",
                                                 "-fno-ipa-cp",
                                                 "-fno-thread-jumps"};
_Static_assert(WFI_COUNT(hand_tuned_options) + 2 <= WFI_COUNT(clang_options), "build has room for them");

static wf_status build(const workspace *files, const compiler *cc, const char *const *more_options, int count) {
    const char *arguments[WFI_COUNT(options) + WFI_COUNT(clang_options) + 4] = {cc->path, "-o", files->object};
    memcpy(arguments + 3, options, sizeof options);
    for (int k = 0; k < count; k++)
        arguments[WFI_COUNT(options) + 3 + k] = more_options[k];
    unlink(files->object);
    int ending;
    WFI_TRY(wfi_run_program(arguments, files->source, files->log, &ending));
    return ending == 0 ? WF_OK : report_failure(cc, files, ending);
}

/* Applies a test of overread.h to a file. One that is missing fails it. */
static wf_status test_file(const char *path, bool (*test)(const char *), bool *result) {
    wfi_text text = {0};
    wf_status status = WF_OK;
    if (!read_file(path, &text) && errno != ENOENT)
        status = wfi_fail(WF_ERROR_SYSTEM, "cannot read %s: %m", path);
    if (status == WF_OK)
        status = wfi_text_status(&text);
    *result = test(wfi_text_string(&text));
    wfi_text_free(&text);
    return status;
}

static wf_status ask_if_compiler_may_overread(const workspace *files, const compiler *cc, bool *may_overread) {
    const char *arguments[] = {cc->path, "-dumpfullversion", NULL};
    int ending;
    WFI_TRY(wfi_run_program(arguments, files->source, files->log, &ending));
    return test_file(files->log, wfi_gcc_may_overread, may_overread);
}

static wf_status build_without_overreads(const workspace *files, const compiler *cc, const wfi_text *source,
                                         bool hand_tuned) {
    /* A narrower call of libmvec would leave lanes idle. */
    const char *more_options[WFI_COUNT(hand_tuned_options) + 2] = {"-mprefer-vector-width=512"};
    int count = wfi_has_vector_math(source->data);
    if (hand_tuned) {
        memcpy(more_options + count, hand_tuned_options, sizeof hand_tuned_options);
        count += WFI_COUNT(hand_tuned_options);
    }
    bool may_overread = false;
    WFI_TRY(ask_if_compiler_may_overread(files, cc, &may_overread));
    if (!may_overread)
        return build(files, cc, more_options, count);
    char dump_option[PATH_MAX + 32];
    snprintf(dump_option, sizeof dump_option, "-fdump-tree-vect=%s", files->dump);
    more_options[count] = dump_option;
    WFI_TRY(build(files, cc, more_options, count + 1));
    WFI_TRY(test_file(files->dump, wfi_dump_may_overread, &may_overread));
    if (!may_overread)
        return WF_OK;
    wfi_log("rebuild without vector loops: %s may have made one that reads outside its array", cc->path);
    return build(files, cc, (const char *[]){"-fno-tree-loop-vectorize"}, 1);
}

/* A wrapper may hide another compiler, which refuses the options for a kernel that is tuned by hand. */
static wf_status build_by_gcc(const workspace *files, const compiler *cc, const wfi_text *source) {
    if (strstr(source->data, hand_tuned_mark) && build_without_overreads(files, cc, source, true) == WF_OK)
        return WF_OK;
    return build_without_overreads(files, cc, source, false);
}

/* Clang before 12 refuses the options for libmvec, and a later one may call a routine that this system lacks. */
static wf_status build_by_clang(const workspace *files, const compiler *cc, const wfi_text *source) {
    if (wfi_has_vector_math(source->data) && build(files, cc, clang_options, WFI_COUNT(clang_options)) == WF_OK)
        return WF_OK;
    return build(files, cc, clang_options, 1);
}

static wf_status compile_in(const workspace *files, const compiler *cc, const wfi_text *source, wfi_text *binary) {
    WFI_TRY(write_file(files->source, source));
    if (strstr(strrchr(cc->resolved, '/'), "clang"))
        WFI_TRY(build_by_clang(files, cc, source));
    else
        WFI_TRY(build_by_gcc(files, cc, source));
    if (read_file(files->object, binary))
        return wfi_text_status(binary);
    /* A failed compiler leaves no object, which tells even where the ending was lost. */
    if (errno == ENOENT)
        return report_failure(cc, files, 0);
    return wfi_fail(WF_ERROR_SYSTEM, "cannot read %s: %m", files->object);
}

wf_status wfi_cc_compile(const wfi_text *source, wfi_text *binary) {
    compiler cc;
    workspace files;
    WFI_TRY(find_compiler(&cc));
    WFI_TRY(open_workspace(&files));
    const wf_status status = compile_in(&files, &cc, source, binary);
    remove_workspace(&files);
    return status;
}
