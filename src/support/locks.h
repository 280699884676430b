/* Locks of the whole process, which the child of a fork finds open. A thread that waits for one exclusively holds up
 * none that would share it. */
#pragma once

typedef enum wfi_lock_name {
    WFI_SETTINGS_LOCK, /* also for the log's listener */
    /* Shared while in the dynamic loader, which a child would find locked. Only a fork takes it exclusively, since a
     * library's constructor may call us with the loader's own lock held. */
    WFI_LOADER_LOCK,
    /* These are held for seconds, so a fork does not wait for them. */
    WFI_OPENING_LOCK, /* of a library of CUDA's */
    WFI_TOOLKIT_LOCK, /* shared while compiling; an exit takes it exclusively */
    WFI_DRIVER_LOCK,  /* shared while using the driver; likewise */
    WFI_LOCKS
} wfi_lock_name;

void wfi_lock(wfi_lock_name name);
void wfi_lock_shared(wfi_lock_name name);
void wfi_unlock(wfi_lock_name name);
/* Returns once nobody holds the lock, or after that long. */
void wfi_outwait(wfi_lock_name name, int seconds);
