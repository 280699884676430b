/* The destructors of the driver and the toolkit would crash a thread that is inside them, so an exit waits for such
 * threads, and later ones are turned away. */
#pragma once
#include "support/error.h"

/* Exit handlers run latest first, so call this whenever one of those libraries may have added its own. */
void wfi_watch_exit(void);

/* Each pair nests. The exiting thread may still hold the driver, to free what it has. */
wf_status wfi_hold_driver(void);
void wfi_let_driver_go(void);
wf_status wfi_hold_toolkit(void);
void wfi_let_toolkit_go(void);
