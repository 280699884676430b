#include "host_compiler.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Paths are from tests/standin. */
#define EMBED(path) ".ascii \"#line 1 \\\"standin/" path "\\\"\\n\"; .incbin \"" path "\"\n"
__asm__(".pushsection .rodata; host_hardware:\n" //
        EMBED("machine.h") EMBED("nvrtc/builtins.cuh") EMBED("nvrtc/hardware.cuh") ".byte 0; .popsection");
extern const char host_hardware[] __attribute__((visibility("hidden")));

/* Misaligned accesses fault on a GPU, so they are always checked. AddressSanitizer cannot follow fibers' stacks.
 * It does report any access through a null or wrapped pointer, so checks of their own would only slow the compiler. */
#ifdef SANITIZE_KERNELS
#define CHECK_OPTIONS                                                                                   \
    "-fsanitize=address,undefined", "-fno-sanitize=null,pointer-overflow", "-fno-sanitize-recover=all", \
        "--param=asan-stack=0", "-fno-sanitize-address-use-after-scope", "-g1"
#define LIBRARIES "-lasan", "-lubsan", "-lm", "-lc", "-lgcc"
#else
#define CHECK_OPTIONS "-fsanitize=alignment", "-DWF_OWN_ALIGNMENT_HANDLER"
#define LIBRARIES "-lm", "-lc", "-lgcc"
#endif

typedef struct paths {
    char directory[PATH_MAX - 16], source[PATH_MAX], binary[PATH_MAX], output[PATH_MAX];
} paths;

static bool write_source(const char *path, const char *text, int arch) {
    FILE *file = fopen(path, "we");
    if (!file)
        return false;
    fprintf(file, "#define __CUDA_ARCH__ %d0\n", arch);
    const char *replaced = strstr(text, "#line 1 \"kernels/cuda/device/hardware.cuh\"");
    const char *rest = replaced ? strstr(replaced, "\n#line 1 \"") : NULL;
    if (rest)
        fprintf(file, "%.*s%s", (int)(replaced - text), text, host_hardware);
    fputs(rest ? rest : text, file);
    return fclose(file) == 0;
}

static bool run_compiler(const paths *files) {
    // clang-format off
    const char *const command[] = {
        "g++", "-std=gnu++17", "-Ulinux", "-Uunix", "-O0", "-w", "-pipe", "-fdiagnostics-plain-output",
        "-ffp-contract=off", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics", "-fvisibility=hidden",
        "-fPIC", CHECK_OPTIONS, "-shared", "-nostdlib", "-Wl,-z,defs", files->source, "-o", files->binary, LIBRARIES, NULL};
    // clang-format on
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, files->output, O_WRONLY | O_CREAT, 0600);
    pid_t child = 0;
    int status = 0;
    const bool ran = posix_spawnp(&child, command[0], &actions, NULL, (char *const *)command, environ) == 0 &&
                     TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child;
    posix_spawn_file_actions_destroy(&actions);
    return ran && status == 0;
}

static bool copy_file(const char *path, FILE *to) {
    FILE *from = fopen(path, "re");
    if (!from)
        return false;
    char chunk[4096];
    while (!feof(from) && !ferror(from))
        fwrite(chunk, 1, fread(chunk, 1, sizeof chunk, from), to);
    return fclose(from) == 0;
}

/* The line that #line directives make line `number` of `file`, or NULL. */
static const char *find_line(const char *text, const char *file, long number) {
    char directive[PATH_MAX];
    snprintf(directive, sizeof directive, "#line 1 \"%s\"", file);
    const char *line = strstr(text, directive);
    for (; line && number > 0; number--)
        line = (line = strchr(line, '\n')) ? line + 1 : NULL;
    return line;
}

/* Turns "file:3:5: error: cause" into "file(3): error: cause" and the line itself. */
static void translate_message(char *message, const char *text, FILE *log) {
    char *cause = strstr(message, ": error: "), *place = strchr(message, ':');
    if (!cause || place == cause) {
        fputs(message, log);
        return;
    }
    *place = '\0';
    const long number = strtol(place + 1, NULL, 10);
    fprintf(log, "%s(%ld)%s", message, number, cause);
    const char *line = find_line(text, message, number);
    if (line)
        fprintf(log, "  %.*s\n", (int)strcspn(line, "\n"), line);
}

static void translate_output(const char *path, const char *text, FILE *log) {
    FILE *output = fopen(path, "re");
    char message[1024];
    while (output && fgets(message, sizeof message, output))
        translate_message(message, text, log);
    if (output)
        fclose(output);
    if (ftell(log) == 0)
        fputs("the stand-in for NVRTC could not run g++\n", log);
}

bool compile_for_host(const char *text, int arch, FILE *binary, FILE *log) {
    paths files;
    const char *temporary = getenv("TMPDIR");
    snprintf(files.directory, sizeof files.directory, "%s/standin-XXXXXX", temporary ? temporary : "/tmp");
    if (!mkdtemp(files.directory)) {
        fprintf(log, "the stand-in for NVRTC cannot create %s\n", files.directory);
        return false;
    }
    snprintf(files.source, sizeof files.source, "%s/kernel.cpp", files.directory);
    snprintf(files.binary, sizeof files.binary, "%s/kernel.so", files.directory);
    snprintf(files.output, sizeof files.output, "%s/output", files.directory);
    const bool compiled =
        write_source(files.source, text, arch) && run_compiler(&files) && copy_file(files.binary, binary);
    if (!compiled)
        translate_output(files.output, text, log);
    unlink(files.source);
    unlink(files.binary);
    unlink(files.output);
    rmdir(files.directory);
    return compiled;
}
