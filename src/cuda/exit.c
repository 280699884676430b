#include "cuda/exit.h"

#include "support/locks.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

/* A compile ends, but a thread that waits for a stream may never leave the driver. */
enum { DRIVER_SECONDS = 2 };

static atomic_bool exiting;
static _Thread_local bool is_exiting_thread;

static void turn_threads_away(void) {
    if (is_exiting_thread)
        return;
    exiting = is_exiting_thread = true;
    wfi_lock(WFI_TOOLKIT_LOCK);
    wfi_unlock(WFI_TOOLKIT_LOCK);
    wfi_outwait(WFI_DRIVER_LOCK, DRIVER_SECONDS);
}

void wfi_watch_exit(void) {
    atexit(turn_threads_away);
}

/* The first test keeps a stream of latecomers from starving the exit. */
static bool hold(wfi_lock_name lock, bool is_exempt) {
    if (exiting && !is_exempt)
        return false;
    wfi_lock_shared(lock);
    if (!exiting || is_exempt)
        return true;
    wfi_unlock(lock);
    return false;
}

wf_status wfi_hold_driver(void) {
    return hold(WFI_DRIVER_LOCK, is_exiting_thread)
               ? WF_OK
               : wfi_fail(WF_ERROR_UNAVAILABLE, "the process is exiting, so only that thread may use the CUDA driver");
}

void wfi_let_driver_go(void) {
    wfi_unlock(WFI_DRIVER_LOCK);
}

wf_status wfi_hold_toolkit(void) {
    return hold(WFI_TOOLKIT_LOCK, false)
               ? WF_OK
               : wfi_fail(WF_ERROR_UNAVAILABLE, "the process is exiting, so NVRTC can no longer be used");
}

void wfi_let_toolkit_go(void) {
    wfi_unlock(WFI_TOOLKIT_LOCK);
}
