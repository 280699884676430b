/* Locks of the whole process, which the child of a fork finds open. A thread holds one at a time. */
#pragma once

typedef enum wfi_lock_name {
    WFI_SETTINGS_LOCK, /* also for the log's listener */
    WFI_LOADER_LOCK,   /* a child would find the dynamic loader locked, or its lists half changed */
    /* For opening a library of CUDA's. That may take seconds, so a fork does not wait, and the child opens it anew. */
    WFI_OPENING_LOCK
} wfi_lock_name;

void wfi_lock(wfi_lock_name name);
void wfi_unlock(wfi_lock_name name);
