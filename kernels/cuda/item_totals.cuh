/* A total is what threads, warps and blocks hand each other. In reduce and scan it is an item. */
typedef wf_item wf_total;
#define WF_TOTAL_BYTES WF_ITEM_BYTES
#define WF_TOTAL_IS_NUMBER WF_ITEM_IS_NUMBER
#define WF_HAS_FIRST_TOTAL WF_HAS_INIT
#define WF_FIRST_POLL_NS 0
#define wf_first_total wf_init
#define wf_join wf_combine
