#include "support/settings.h"

#include "support/locks.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { UNSET = -1 };

typedef wf_status (*parser)(const char *text, int64_t *number);

static wf_status parse_range(const char *text, int64_t least, int64_t most, int64_t *number) {
    char *end;
    errno = 0;
    *number = strtoll(text, &end, 10);
    if (errno || end == text || *end || *number < least || *number > most)
        return wfi_refuse("expected a whole number from %ld to %ld", least, most);
    return WF_OK;
}

static wf_status parse_threads(const char *text, int64_t *number) {
    return parse_range(text, 1, 1024, number);
}

static wf_status parse_bytes(const char *text, int64_t *number) {
    return parse_range(text, 0, INT64_MAX, number);
}

static wf_status parse_debug(const char *text, int64_t *flags) {
    static const char *const words[] = {"log", "sync", "check"}; /* in the order of wfi_debug's bits */
    *flags = 0;
    for (text += strspn(text, ", "); *text; text += strspn(text, ", ")) {
        const size_t length = strcspn(text, ", ");
        int bit = 0;
        while (bit < WFI_COUNT(words) && (strlen(words[bit]) != length || strncmp(words[bit], text, length) != 0))
            bit++;
        if (bit == WFI_COUNT(words))
            return wfi_refuse("expected a list of log, sync and check");
        *flags |= 1 << bit;
        text += length;
    }
    return WF_OK;
}

static struct setting {
    const char *variable;
    parser parse;     /* NULL for free text */
    const char *text; /* under the lock; `copy`, or without memory for one, the environment's own */
    char *copy;
    _Atomic int64_t number;
} settings[] = {
    [WF_SETTING_DEVICE] = {.variable = "WARPFOLD_DEVICE"},
    [WF_SETTING_THREADS] = {.variable = "WARPFOLD_THREADS", .parse = parse_threads},
    [WF_SETTING_CC] = {.variable = "WARPFOLD_CC"},
    [WF_SETTING_CACHE_DIR] = {.variable = "WARPFOLD_CACHE_DIR"},
    [WF_SETTING_CACHE_SIZE] = {.variable = "WARPFOLD_CACHE_SIZE", .parse = parse_bytes},
    [WF_SETTING_DEBUG] = {.variable = "WARPFOLD_DEBUG", .parse = parse_debug},
    [WF_SETTING_DUMP_DIR] = {.variable = "WARPFOLD_DUMP_DIR"},
};

static pthread_once_t environment_read = PTHREAD_ONCE_INIT;
static atomic_bool has_environment; /* spares the launch path a call */

static wf_status parse(const struct setting *setting, const char *text, int64_t *number) {
    *number = UNSET;
    if (!text || !setting->parse || setting->parse(text, number) == WF_OK)
        return WF_OK;
    *number = UNSET;
    return wfi_refuse("%s is \"%s\": %s", setting->variable, text, wf_last_error());
}

/* A bad value is kept as text, for wfi_settings_check to report. */
static void read_environment(void) {
    for (int i = 0; i < WFI_COUNT(settings); i++) {
        const char *text = secure_getenv(settings[i].variable);
        int64_t number;
        if (text && *text) {
            settings[i].copy = strdup(text);
            settings[i].text = settings[i].copy ? settings[i].copy : text;
        }
        (void)parse(&settings[i], settings[i].text, &number);
        settings[i].number = number;
    }
    has_environment = true;
}

static struct setting *find(wf_setting setting) {
    if (!atomic_load_explicit(&has_environment, memory_order_acquire))
        pthread_once(&environment_read, read_environment);
    return &settings[setting];
}

wf_status wf_set(wf_setting which, const char *value) {
    if ((unsigned)which >= WFI_COUNT(settings))
        return wfi_refuse("wf_set: unknown setting %d", (int)which);
    struct setting *setting = find(which);
    value = value && *value ? value : NULL;
    int64_t number;
    WFI_TRY(parse(setting, value, &number));
    char *text = value ? strdup(value) : NULL;
    if (value && !text)
        return wfi_out_of_memory();
    wfi_lock(WFI_SETTINGS_LOCK);
    free(setting->copy);
    setting->text = setting->copy = text;
    setting->number = number;
    wfi_unlock(WFI_SETTINGS_LOCK);
    return WF_OK;
}

wf_status wf_get(wf_setting which, char *value, size_t capacity) {
    if ((unsigned)which >= WFI_COUNT(settings) || !value)
        return wfi_refuse("wf_get: unknown setting %d, or 'value' is NULL", (int)which);
    const struct setting *setting = find(which);
    wfi_lock(WFI_SETTINGS_LOCK);
    const size_t length = (size_t)snprintf(value, capacity, "%s", setting->text ? setting->text : "");
    wfi_unlock(WFI_SETTINGS_LOCK);
    return length < capacity ? WF_OK
                             : wfi_refuse("wf_get: 'capacity' is %zu, but the value needs %zu", capacity, length + 1);
}

wf_status wfi_settings_check(void) {
    wf_status status = WF_OK;
    for (int i = 0; i < WFI_COUNT(settings) && status == WF_OK; i++) {
        const struct setting *setting = find((wf_setting)i);
        int64_t number;
        wfi_lock(WFI_SETTINGS_LOCK);
        status = parse(setting, setting->text, &number);
        wfi_unlock(WFI_SETTINGS_LOCK);
    }
    return status;
}

void wfi_setting_text(wf_setting which, wfi_text *value) {
    const struct setting *setting = find(which);
    wfi_lock(WFI_SETTINGS_LOCK);
    if (setting->text)
        wfi_text_add(value, setting->text);
    wfi_unlock(WFI_SETTINGS_LOCK);
}

int64_t wfi_setting_number(wf_setting which, int64_t if_unset) {
    const int64_t number = atomic_load_explicit(&find(which)->number, memory_order_relaxed);
    return number == UNSET ? if_unset : number;
}

bool wfi_debugging(wfi_debug flag) {
    return wfi_setting_number(WF_SETTING_DEBUG, 0) & flag;
}
