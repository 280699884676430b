/* The inputs and outputs of every row, in one block of memory, so that comparing blocks also finds stray writes. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RARE 990 /* few items are greater */
enum { GREATEST = 1000, LENGTHS = 3, TOP = 3, BINS = 8, BINNED = 1024, COLUMNS = 4 };
enum { WINDOW = 4000 };        /* longer than a tile */
enum { PAST_A_TABLE = 32769 }; /* results of a reduce by index */

typedef struct arrays {
    int64_t count, segments;
    float *items;     /* whole numbers within GREATEST of 0, whose sums are exact; one more than `count` */
    float *sorted;    /* ascending, in runs */
    int64_t *lengths; /* below LENGTHS */
    int64_t *offsets; /* of many short segments and a long one */
    float *out, *rest;
    int64_t *positions, *total;
    size_t bytes;
} arrays;

/* Touches no memory. */
arrays arrays_at(uintptr_t block, int64_t count);
/* Draws the inputs, and poisons all else. */
void arrays_fill(arrays host, uint64_t seed);
