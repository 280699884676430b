/* The launch parameter of the serial scan of lines. The host includes this file too. */
#pragma once

/* A block has a thread for each of its lines, after those that move its tiles. */
enum { WF_SERIAL_LINES = 32, WF_MOVERS = 256, WF_SERIAL_THREADS = WF_MOVERS + WF_SERIAL_LINES };
/* The items from one run of a tile to the next are a multiple of this. */
enum { WF_SERIAL_PITCH_UNIT = 8 };

typedef struct wf_serial_scan_launch {
    int64_t steps, columns, lines;
    uint32_t strips; /* of a matrix */
} wf_serial_scan_launch;
