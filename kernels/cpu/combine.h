/* The operator of a reduce or scan. Copies of one over wide items would cost compile time and gain nothing. */
#if WF_ITEM_BYTES > 64
WF_OUTLINE
#else
WF_INLINE
#endif
wf_item wf_join(const wf_state *s, wf_item left, wf_item right) {
    return wf_combine(s, left, right);
}
