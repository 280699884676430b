/* What a kernel compiled for the host sees of the stand-in driver. This is both C and C++, and includes nothing. */
#ifndef WF_STANDIN_MACHINE_H
#define WF_STANDIN_MACHINE_H

typedef struct wf_standin_site {
    const char *file;
    int line;
} wf_standin_site;

typedef struct wf_standin_machine {
    /* Of the running thread. */
    unsigned thread, block, blocks;
    char *shared;

    /* Any of these may run other threads before it returns. */
    void (*yield)(void);
    void (*publish)(void); /* a yield before a write that others may be polling for */
    void (*pause)(void);
    void (*sync_block)(wf_standin_site site);
    /* Gives the 32 words of the warp, which last until the thread's next exchange. */
    const unsigned *(*exchange)(wf_standin_site site, unsigned word);
    void (*async_load)(void *shared, const void *global, unsigned bytes);
    void (*async_wait)(void);
    void (*bulk_store)(void *global, const void *shared, unsigned bytes);
    void (*check_bulk)(const void *address, unsigned bytes);
    /* Ends the launch. */
    void (*fault)(const char *format, ...);
} wf_standin_machine;

/* The symbol that bears a kernel's name. */
typedef struct wf_standin_kernel {
    void (*run)(const wf_standin_machine *machine, const void *launch, const void *state);
    int max_threads;
    unsigned parameter_bytes[2];
} wf_standin_kernel;

#endif
