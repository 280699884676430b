/* The `warpfold` command. */
#include "fixture.h"
#include "support/files.h"
#include "support/process.h"

#include <sys/stat.h>

#define WARPFOLD built("warpfold")

TEST(help_and_version) {
    CHECK_PRINTS(RUN(WARPFOLD, "--version"), "warpfold " WF_VERSION "\n");
    const outcome help = RUN(WARPFOLD, "--help");
    CHECK_INT(help.status, 0);
    CHECK_CONTAINS(help.out, "cache clear");
    CHECK_PRINTS(RUN(WARPFOLD, "tune", "--help"), help.out);
}

TEST(misuse_gets_the_usage_on_stderr) {
    const outcome results[] = {RUN(WARPFOLD), RUN(WARPFOLD, "infos"), RUN(WARPFOLD, "info", "cpu"),
                               RUN(WARPFOLD, "cache", "clean"), RUN(WARPFOLD, "cache", "clear", "now")};
    for (int i = 0; i < COUNT_OF(results); i++) {
        CHECK_INT(results[i].status, 2);
        CHECK_STRING(results[i].out, "");
        CHECK_CONTAINS(results[i].err, "usage: warpfold");
    }
}

TEST(lost_output_is_a_failure) {
    CHECK_INT(RUN("sh", "-c", "exec \"$0\" --version >/dev/full", WARPFOLD).status, 1);
}

TEST(info_tries_each_device_and_leaves_the_cache_alone) {
    const char *directory = test_directory();
    const outcome info = RUN(test_format("WARPFOLD_CACHE_DIR=%s", directory), "WARPFOLD_THREADS=3", WARPFOLD, "info");
    CHECK_INT(info.status, 0);
    CHECK_CONTAINS(info.out, "warpfold " WF_VERSION);
    CHECK_CONTAINS(info.out, "cuda:0");
    CHECK(count_lines(info.out, "          compiles and runs") >= (test_device_is("cpu") ? 1 : 2));
    CHECK_CONTAINS(info.out, test_format("opens %s", wf_context_device(test_context())));
    CHECK_CONTAINS(info.out, "WARPFOLD_THREADS     3\n");
    CHECK_CONTAINS(info.out, test_format("directory %s\n", directory));
    CHECK_INT(list_files(directory, "*")->gl_pathc, 0);
}

TEST(info_fails_if_auto_cannot_run_a_kernel) {
    outcome info = RUN("WARPFOLD_DEVICE=cpu", "WARPFOLD_CC=no-such-compiler", WARPFOLD, "info");
    CHECK_INT(info.status, 1);
    CHECK_CONTAINS(info.out, "cannot run a kernel");
    info = RUN("WARPFOLD_CACHE_SIZE=large", WARPFOLD, "info");
    CHECK_INT(info.status, 1);
    CHECK_CONTAINS(info.out, "unavailable: WARPFOLD_CACHE_SIZE");
}

TEST(cache_shows_and_clears) {
    const char *directory = test_directory(), *variable = test_format("WARPFOLD_CACHE_DIR=%s", directory);
    CHECK_PRINTS(RUN(variable, SUM_PROGRAM), "4950\n");
    size_t size;
    read_file(list_files(directory, "*.wfkernel")->gl_pathv[0], &size);
    const char *one_entry = test_format("directory %s\nentries 1\nbytes %zu\n", directory, size);
    CHECK_PRINTS(RUN(variable, WARPFOLD, "cache"), one_entry);
    CHECK_PRINTS(RUN(variable, WARPFOLD, "cache", "show"), one_entry);
    CHECK_PRINTS(RUN(variable, WARPFOLD, "cache", "clear"), "");
    CHECK_PRINTS(RUN(variable, WARPFOLD, "cache"), test_format("directory %s\nentries 0\nbytes 0\n", directory));

    CHECK_INT(chmod(directory, 0777), 0);
    const outcome refused = RUN(variable, WARPFOLD, "cache", "clear");
    CHECK_INT(refused.status, 1);
    CHECK_CONTAINS(refused.err, "other users can write");
}

static outcome show_default_cache(const char *xdg_cache_home, const char *home) {
    return RUN("WARPFOLD_CACHE_DIR=", test_format("XDG_CACHE_HOME=%s", xdg_cache_home), test_format("HOME=%s", home),
               WARPFOLD, "cache");
}

TEST(the_default_cache_follows_xdg) {
    CHECK_CONTAINS(show_default_cache("/nonexistent/x", "/nonexistent/h").out, " /nonexistent/x/warpfold\n");
    CHECK_CONTAINS(show_default_cache("relative", "/nonexistent/h").out, " /nonexistent/h/.cache/warpfold\n");
    const outcome homeless = show_default_cache("", "");
    CHECK_INT(homeless.status, 1);
    CHECK_CONTAINS(homeless.err, "HOME");
}
