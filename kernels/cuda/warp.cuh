/* Folding within a warp. Lanes past the count hold no item, and the operator never sees them. */
enum { WF_ITEM_WORDS = (WF_ITEM_BYTES + 3) / 4 };

/* Wide items live in local memory anyway, and unrolling over their words would only slow the compiler. */
#if WF_ITEM_BYTES <= 128
#define WF_EACH_WORD(k) WF_UNROLL for (int k = 0; k < WF_ITEM_WORDS; k++)
#else
#define WF_EACH_WORD(k) WF_NO_UNROLL for (int k = 0; k < WF_ITEM_WORDS; k++)
#endif

union wf_words {
    uint32_t word[WF_ITEM_WORDS];
    wf_item item;
};

WF_INLINE wf_words wf_words_of(const wf_item &item) {
    wf_words words;
    words.word[WF_ITEM_WORDS - 1] = 0;
    words.item = item;
    return words;
}

WF_INLINE wf_item wf_shuffle(const wf_item &item, int lane) {
    wf_words words = wf_words_of(item);
    WF_EACH_WORD(k) words.word[k] = wf_shuffle_word(words.word[k], lane);
    return words.item;
}

/* Inclusive, over the first `lanes` lanes. A lane's grouping does not depend on `lanes`. */
WF_INLINE wf_item wf_warp_scan(const wf_state *s, wf_item x, int lanes) {
    const int lane = wf_lane();
    WF_NO_UNROLL for (int distance = 1; distance < lanes; distance *= 2) {
        const wf_item left = wf_shuffle(x, lane - distance);
        if (lane >= distance && lane < lanes)
            x = wf_combine(s, left, x);
    }
    return x;
}

/* Every lane gets the result. */
WF_INLINE wf_item wf_warp_fold(const wf_state *s, const wf_item &x, int lanes) {
    return wf_shuffle(wf_warp_scan(s, x, lanes), lanes - 1);
}
