/* The operators of a sort by packed keys (src/algorithms/packed_sort.c). Each is this text, after the defines MEMBERS
 * and WORDS, and one that names it.
 *
 * A member is packed as its distance from the least of its kind, without the low bits that all have in common. Word 0
 * is the most significant, and is full if there are more. */

#ifdef BEFORE
static inline uint32_t before(uint32_t i) {
    return i - (i != 0);
}
#endif

#ifdef SPANS_OF
static inline wf_spans spans_of(wf_images earlier, wf_images own) {
    wf_spans spans;
    spans.count = 1;
    spans.falls = 0;
    for (int m = MEMBERS - 1; m >= 0; m--) {
        const uint64_t differing = earlier.of[m] ^ own.of[m];
        spans.least[m] = spans.greatest[m] = own.of[m];
        spans.common_bits[m] = (uint8_t)wf_trailing_zeros64(differing | (uint64_t)1 << 63);
        spans.falls = (own.of[m] < earlier.of[m]) | (!differing & spans.falls);
    }
    return spans;
}
#endif

#ifdef JOIN_SPANS
static inline wf_spans join_spans(wf_spans a, wf_spans b) {
    a.count += b.count;
    a.falls |= b.falls;
    for (int m = 0; m < MEMBERS; m++) {
        a.least[m] = b.least[m] < a.least[m] ? b.least[m] : a.least[m];
        a.greatest[m] = b.greatest[m] > a.greatest[m] ? b.greatest[m] : a.greatest[m];
        a.common_bits[m] = b.common_bits[m] < a.common_bits[m] ? b.common_bits[m] : a.common_bits[m];
    }
    return a;
}
#endif

#ifdef LAY_OUT
/* Keys that are in order need no word. A member's place is the number of bits from the top of word 0 to its own end. */
static inline wf_layout lay_out(wf_spans spans) {
    wf_layout layout;
    int32_t bits = 0;
    for (int m = 0; m < MEMBERS; m++) {
        const bool varies = spans.falls && spans.least[m] < spans.greatest[m];
        if (varies)
            bits += 64 - wf_leading_zeros64(spans.greatest[m] - spans.least[m]) - spans.common_bits[m];
        layout.least[m] = spans.least[m];
        layout.dropped_bits[m] = varies ? spans.common_bits[m] : 0;
        layout.places[m] = bits;
    }
    for (int m = 0; m < MEMBERS; m++)
        layout.places[m] += bits < 64 ? 64 - bits : 0;
    layout.packed = bits <= 64 * WORDS ? spans.count : 0;
    layout.unpacked = spans.count - layout.packed;
    layout.words = (bits + 63) / 64;
    for (int w = 0; w < WORDS; w++) {
        layout.counts[w] = bits > 64 * w ? layout.packed : 0;
        layout.counts_again[w] = layout.edges[w] = 0;
    }
    return layout;
}
#endif

#ifdef PACK_WORDS
/* Writes only the words that are needed. */
static inline void pack_words(const wf_packing *to, uint32_t i, wf_images images) {
    const wf_layout *layout = to->layout;
    if (!layout->words) {
        to->positions[i] = i;
        return;
    }
    for (int m = 0; m < MEMBERS; m++)
        images.of[m] = (images.of[m] - layout->least[m]) >> layout->dropped_bits[m];
    for (int w = 0; w < WORDS && w < layout->words; w++) {
        uint64_t word = 0;
        for (int m = 0; m < MEMBERS; m++) {
            const int32_t shift = 64 * (w + 1) - layout->places[m];
            word |= shift >= 64 || shift <= -64 ? 0 : shift >= 0 ? images.of[m] << shift : images.of[m] >> -shift;
        }
        to->words[w][i] = word;
    }
    to->unsorted[i] = i;
}
#endif

#ifdef CHECK_TIE
/* After the sort by word 0. Whoever finds a tie that a later word breaks the other way stores the same counts. The
 * first is of the places where a run may have an edge, and the others are of the later words' sorts. */
static inline void check_tie(const wf_packing *at, uint32_t i, uint64_t sorted_word) {
    volatile int64_t *counts_again = at->layout->counts_again;
    if (!i || at->sorted_words[i - 1] != sorted_word || counts_again[0])
        return;
    uint64_t earlier = 0, own = 0;
    for (int w = 1; w < WORDS && w < at->layout->words && earlier == own; w++) {
        earlier = at->words[w][at->positions[i - 1]];
        own = at->words[w][at->positions[i]];
    }
    for (int w = 0; w < WORDS && own < earlier; w++)
        counts_again[w] = at->layout->counts[w] + !w;
}
#endif

#ifdef IS_EDGE
/* Whether a run of equal first words begins or ends before item `i`. */
static inline bool is_edge(const wf_packing *at, uint32_t i) {
    return !i || i == at->layout->counts[0] || at->sorted_words[i - 1] != at->sorted_words[i];
}
#endif

#ifdef NOTE_EDGES
/* The sort by a word that is not needed gets no segments. */
static inline int64_t note_edges(const wf_packing *at, int64_t edges) {
    for (int w = 1; w < WORDS && w < at->layout->words; w++)
        at->layout->edges[w] = edges;
    return edges;
}
#endif
