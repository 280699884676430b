/* A key is WF_MEMBERS images of 64 bits. Where they lie in a box, its code is its place there, in ascending order.
 * The host includes this file too, for the structs. Operators take it as it is, so it has a guard. */
#ifndef WF_KEY_CODES
#define WF_KEY_CODES

enum { WF_MOST_KEY_MEMBERS = 8 };

typedef struct wf_key_box {
    uint64_t least[WF_MOST_KEY_MEMBERS], last[WF_MOST_KEY_MEMBERS]; /* the greatest image is their sum */
} wf_key_box;

/* What numbering finds. One route gets all the items, and the counts of the others are 0. */
typedef struct wf_numbering {
    int64_t ranged_items, ranged_slots; /* a slot for each code of the box */
    int64_t hashed_items, hashed_slots; /* a slot for each code that occurs */
    int64_t sorted_items;
    int64_t slots;      /* of either kind */
    int64_t groups;     /* 0, until the sorting route has counted its own */
    int64_t has_strays; /* 0, until the ranged route meets a key outside the box */
    wf_key_box box;
} wf_numbering;

#ifdef WF_MEMBERS
WF_INLINE uint64_t wf_code_of(const wf_key_box *box, const uint64_t *images) {
    uint64_t code = images[0] - box->least[0];
    for (int m = 1; m < WF_MEMBERS; m++)
        code = code * (box->last[m] + 1) + (images[m] - box->least[m]);
    return code;
}

WF_INLINE void wf_decode(const wf_key_box *box, uint64_t code, uint64_t *images) {
    for (int m = WF_MEMBERS - 1; m > 0; m--) {
        const uint64_t extent = box->last[m] + 1, rest = extent ? code / extent : 0;
        images[m] = box->least[m] + (code - rest * extent);
        code = rest;
    }
    images[0] = box->least[0] + code;
}

/* False if the codes pass 64 bits. */
WF_INLINE bool wf_find_last_code(const wf_key_box *box, uint64_t *last_code) {
    bool fits = true;
    *last_code = box->last[0];
    for (int m = 1; m < WF_MEMBERS; m++) {
        const wf_u128 last = (wf_u128)*last_code * box->last[m] + *last_code + box->last[m];
        fits &= !(last >> 64);
        *last_code = (uint64_t)last;
    }
    return fits;
}
#endif
#endif
