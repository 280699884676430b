/* Puts a tile in shared memory in the order of one digit, stably. Each warp holds a stretch of it in registers, as rows
 * of 32 entries. The warps count their digits first and rank afterwards, so that no rank is ever held in a register,
 * which is what allows so large a tile. */

struct wf_digit {
    uint32_t shift, mask;

    uint32_t of(const wf_item &key) const {
        return (uint32_t)(wf_image_of(key) >> shift) & mask;
    }
};

struct wf_radix_tile {
    wf_item *keys;
#if WF_HAS_PAYLOAD
    wf_payloads::type *payloads;
#endif
};

/* Rows come in groups of WF_ROW_GROUP. A short stretch is aligned to the end of its last group, so that only the first
 * needs to test its lanes. */
struct wf_stretch {
    int rows, skipped;
    wf_item keys[WF_GRAIN];
#if WF_HAS_PAYLOAD
    wf_payloads::type payloads[WF_GRAIN];
#endif

    bool ends_before(int row) const {
        return row % WF_ROW_GROUP == 0 && row >= rows;
    }
    bool holds(int row) const {
        return row >= WF_ROW_GROUP || row * 32 + wf_lane() >= skipped;
    }
};

WF_INLINE void wf_take_and_count(wf_stretch *own, const wf_radix_tile &tile, int first, int entries, wf_digit digit,
                                 uint32_t *counters) {
    own->skipped = -entries & (32 * WF_ROW_GROUP - 1);
    own->rows = (entries + own->skipped) / 32;
    const int origin = first - own->skipped + wf_lane();
    WF_UNROLL
    for (int group = 0; group < WF_GRAIN; group += WF_ROW_GROUP) {
        if (own->ends_before(group))
            break;
        WF_UNROLL
        for (int row = group; row < group + WF_ROW_GROUP; row++) {
            const int at = own->holds(row) ? origin + row * 32 : first;
            own->keys[row] = tile.keys[at];
#if WF_HAS_PAYLOAD
            own->payloads[row] = tile.payloads[at];
#endif
        }
        WF_UNROLL
        for (int row = group; row < group + WF_ROW_GROUP; row++) {
            if (own->holds(row))
                wf_atomic_add_u32(counters + digit.of(own->keys[row]), 1);
        }
    }
}

/* `counters` hold where the warp's entries of each digit begin. Taking the place from the atomic's result would need no
 * ballots, but is stable only if lanes are served in order, which CUDA does not promise. */
WF_INLINE void wf_rank(const wf_stretch &own, const wf_radix_tile &tile, wf_digit digit, uint32_t *counters) {
    const uint32_t lower_lanes = (1U << wf_lane()) - 1;
    const int ones = ~(int)(digit.mask >> WF_DIGIT_BITS);
    WF_UNROLL
    for (int row = 0; row < WF_GRAIN; row++) {
        if (own.ends_before(row))
            break;
        const uint32_t bin = digit.of(own.keys[row]);
        const uint32_t rivals = row < WF_ROW_GROUP ? lower_lanes & wf_ballot(own.holds(row)) : lower_lanes;
        const uint32_t place = counters[bin] + wf_popcount(wf_lanes_with_byte(bin, rivals, ones));
        wf_sync_warp();
        if (own.holds(row)) {
            wf_atomic_add_u32(counters + bin, 1);
            tile.keys[place] = own.keys[row];
#if WF_HAS_PAYLOAD
            tile.payloads[place] = own.payloads[row];
#endif
        }
        wf_sync_warp();
    }
}
