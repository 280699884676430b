#include "fixture.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct tally {
    const char *prefix;
    int count;
    char latest[1024];
} tallies[] = {{.prefix = LOG_COMPILE}, {.prefix = LOG_CACHE_HIT}, {.prefix = LOG_LAUNCH}};

static void record(void *user, const char *line) {
    (void)user;
    pthread_mutex_lock(&lock);
    for (struct tally *tally = tallies; tally < tallies + COUNT_OF(tallies); tally++) {
        if (strncmp(line, tally->prefix, strlen(tally->prefix)) == 0) {
            tally->count++;
            snprintf(tally->latest, sizeof tally->latest, "%s", line);
        }
    }
    pthread_mutex_unlock(&lock);
}

static void stop_capture(void *unused) {
    (void)unused;
    wf_set_log_function(NULL, NULL);
}

void log_capture(void) {
    for (int i = 0; i < COUNT_OF(tallies); i++)
        tallies[i].count = 0;
    wf_set_log_function(record, NULL);
    test_defer(stop_capture, NULL);
    test_set(WF_SETTING_DEBUG, "log");
}

static struct tally tally_of(const char *prefix) {
    for (int i = 0; i < COUNT_OF(tallies); i++) {
        if (strcmp(tallies[i].prefix, prefix) == 0) {
            pthread_mutex_lock(&lock);
            struct tally copy = tallies[i];
            pthread_mutex_unlock(&lock);
            return copy;
        }
    }
    FAIL("no log line begins with \"%s\"", prefix);
}

int log_count(const char *prefix) {
    return tally_of(prefix).count;
}

const char *log_latest(const char *prefix) {
    struct tally tally = tally_of(prefix);
    if (tally.count == 0)
        FAIL("nothing that begins with \"%s\" was logged", prefix);
    return test_format("%s", tally.latest);
}
