/* How the engines reach the arrays under the input and the output. Strides are launch state, so each loop exists twice:
 * over packs, which compilers vectorise, for when every array is dense, and over wf_load or wf_store. */

/* No store of a kernel changes its state. Saying so keeps the state in registers. */
typedef const wf_state *restrict wf_state_pointer;

/* Before a loop whose iterations are independent, though an output may be its input. */
#ifdef __clang__
#define WF_INDEPENDENT
#else
#define WF_INDEPENDENT _Pragma("GCC ivdep")
#endif

WF_INLINE int64_t wf_least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

#define WF_AND_DENSE(name, type, hint) &&s->name.stride == sizeof(type)

WF_INLINE bool wf_in_is_dense(const wf_state *s) {
    return true WF_IN_ARRAYS(WF_AND_DENSE);
}

WF_INLINE bool wf_out_is_dense(const wf_state *s) {
    return true WF_OUT_ARRAYS(WF_AND_DENSE);
}

#define WF_POINT_AT_ITEM(name, type, hint) pack.name = (type *)s->name.data + i;

WF_INLINE wf_in_pack wf_in_at(const wf_state *s, int64_t i) {
    wf_in_pack pack = {0};
    WF_IN_ARRAYS(WF_POINT_AT_ITEM)
    return pack;
}

WF_INLINE wf_out_pack wf_out_at(const wf_state *s, int64_t i) {
    wf_out_pack pack = {0};
    WF_OUT_ARRAYS(WF_POINT_AT_ITEM)
    return pack;
}
