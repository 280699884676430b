/* Slots carry an item from one block to others. Each 8-byte word holds 4 bytes of the item beside a tag, so an item of
 * any width is whole once its tags agree, and no fence is needed. The words of a group of slots are interleaved, which
 * lets a warp read 32 slots in few sectors. A zeroed slot is empty, and each tag is posted to a slot at most once. */
enum wf_tag { WF_EMPTY, WF_TOTAL, WF_PREFIX };

WF_INLINE uint64_t *wf_slot(char *slots, uint32_t index) {
    return (uint64_t *)slots + (size_t)(index / WF_GROUP) * (WF_GROUP * WF_ITEM_WORDS) + index % WF_GROUP;
}

WF_INLINE void wf_post(uint64_t *slot, const wf_item &item, wf_tag tag) {
    const wf_words words = wf_words_of(item);
    WF_EACH_WORD(k) wf_post_word(slot + k * WF_GROUP, (uint64_t)tag << 32 | words.word[k]);
}

/* `item` means nothing if the result is WF_EMPTY. */
WF_INLINE wf_tag wf_peek(const uint64_t *slot, wf_words *item) {
    uint32_t common = ~0U; /* the tags share no bit */
    WF_EACH_WORD(k) {
        const uint64_t word = wf_peek_word(slot + k * WF_GROUP);
        item->word[k] = (uint32_t)word;
        common &= (uint32_t)(word >> 32);
    }
    return (wf_tag)common;
}
