/* The calls of the kernels that put items in order. The host includes this file too.
 *
 * An entry is what moves: a key and what it carries, which is its value or, for wide items, its position in the input.
 * A key that is itself wide is left out, and read through that position. */
#pragma once

/* Dense columns of entries. In a source, a NULL column stands for the input's iterator. */
typedef struct wf_buffer {
    char *keys, *carried;
} wf_buffer;

/* The outputs that must be stored, because they served as no buffer. Wide items come from `staged`, if it has them. */
typedef struct wf_delivery {
    bool keys, values;
    wf_buffer staged;
} wf_delivery;

/* Parts of two neighbouring sorted runs that meet at `middle`. Their merge begins at a + b - middle. */
typedef struct wf_piece {
    int64_t a, a_end, b, b_end, middle;
} wf_piece;

/* Any key's image, with the bits outside the sort's range cleared. Calls take one by address, since GCC and Clang
 * before version 18 pass it differently. */
__extension__ typedef unsigned __int128 wf_wide_image;

typedef struct wf_survey {
    wf_wide_image least, greatest;
    bool sorted;
    bool falling; /* each key is less than the one before it */
} wf_survey;

enum { WF_MOST_FEW_VALUES = 40, WF_VALUE_SLOT_BITS = 10 };

/* The images that most keys have, in order, and a hash table of guesses at their ranks. The image of rank r has bucket
 * 2 * r + 1 to itself, and any others go to the even buckets between those. */
typedef struct wf_few_values {
    uint64_t images[WF_MOST_FEW_VALUES], multiplier;
    int count;
    uint8_t rank_at[1 << WF_VALUE_SLOT_BITS];
} wf_few_values;

static inline uint64_t wf_slot_of(uint64_t image, uint64_t multiplier) {
    return image * multiplier >> (64 - WF_VALUE_SLOT_BITS);
}

static inline int wf_values_below(const wf_few_values *few, uint64_t image) {
    int rank = 0;
    for (int left = few->count; left; left /= 2)
        rank += (left + 1) / 2 & -(few->images[rank + (left - 1) / 2] < image);
    return rank;
}

/* An image's bucket is (image - least) >> shift, clamped to those from 0 to `last`. With `bucket_of`, that
 * number is instead a range, up to `last_range`, and the table gives its bucket. With `few`, that decides alone. */
typedef struct wf_buckets {
    wf_wide_image mask, least;
    int shift, last;
    int batch; /* the entries of a bucket that are written together: 0, or a power of two */
    int last_range;
    const uint16_t *bucket_of;
    const wf_few_values *few;
} wf_buckets;

enum { WF_MAX_BUCKETS = 1024, WF_SAMPLES = 256, WF_SAMPLES_A_BUCKET = 32 };

/* The numbers whose codes lie within these bounds; see number_codes.h. */
typedef struct wf_code_bucket {
    int64_t least, greatest;
    bool settled; /* their keys are equal */
} wf_code_bucket;

/* Buckets in order, for all codes. There may be twice as many as were wanted, and WF_FURTHER_BUCKETS more. */
typedef struct wf_splitters {
    wf_code_bucket *buckets;
    int count;
    bool may_rise, may_fall; /* all the way, as the sample does */
} wf_splitters;

enum { WF_FURTHER_BUCKETS = 5 };

/* Each kernel sets the calls that its engine makes. `s` is the state, and ranges run from `begin` to `end`. */
typedef struct wf_order_kernel {
    /* entries.h */
    void (*copy)(const void *s, wf_buffer from, int64_t begin, int64_t end, wf_buffer to);
    void (*stage)(const void *s, int64_t begin, int64_t end, wf_buffer staged);
    void (*store)(const void *s, wf_buffer from, int64_t begin, int64_t end, const wf_delivery *delivery);
    /* merge_sort.c, merge.c */
    void (*merge_sort)(const void *s, wf_buffer from, wf_buffer other, int64_t n, bool into_other);
    int64_t (*split)(const void *s, wf_buffer from, const wf_piece *piece, int64_t taken);
    void (*merge)(const void *s, wf_buffer from, const wf_piece *piece, wf_buffer to);
    /* number_sort.h, number_tiles.h: in place of the next group, for numbers alone on a processor with vectors */
    bool (*sort_numbers)(const void *s, const char *from, int64_t n, void *to, void *saved);
    bool (*copy_if_rising)(const void *numbers, void *copy, int64_t n, bool overlaps);
    bool (*reverse_if_falling)(const void *numbers, void *copy, int64_t n, bool overlaps);
    void (*choose_splitters)(const void *s, const char *from, int64_t count, int wanted, void *room,
                             wf_splitters *splitters);
    void (*cut_tile)(const void *s, const char *from, int64_t begin, int64_t n, const wf_splitters *splitters,
                     void *codes, void *saved, int64_t *ends);
    void (*sort_codes)(void *codes, int64_t n, int64_t least, int64_t greatest);
    void (*decode)(const void *codes, void *numbers, int64_t n);
    /* entry_sort.h, buckets.h */
    void (*sort_entries)(wf_buffer from, wf_buffer temporary, wf_buffer to, int64_t n, const wf_wide_image *mask);
    void (*sample)(const void *s, wf_buffer from, int64_t begin, int64_t end, const wf_wide_image *mask,
                   wf_wide_image *images);
    void (*survey)(const void *s, wf_buffer from, int64_t begin, int64_t end, const wf_wide_image *mask,
                   wf_survey *survey);
    void (*count)(const void *s, wf_buffer from, int64_t begin, int64_t end, const wf_buckets *buckets,
                  int64_t *counts);
    void (*scatter)(const void *s, wf_buffer from, int64_t begin, int64_t end, const wf_buckets *buckets, int64_t *next,
                    wf_buffer to, wf_buffer slots);
    /* top_k.c */
    void (*estimate)(const void *s, int64_t count, int64_t k, wf_buffer kept, wf_buffer temporary, int64_t room,
                     wf_wide_image *limit);
    int64_t (*filter)(const void *s, wf_buffer from, int64_t begin, int64_t end, const wf_wide_image *limit, int64_t k,
                      wf_buffer kept, wf_buffer temporary, int64_t room);
    void (*pad)(const void *s, int64_t begin, int64_t end);
} wf_order_kernel;
