/* Where kernels note faults in the data. The host includes this file too. The causes are those of warpfold.h, which
 * the prelude repeats. */

/* The sites of the library's own faults, which say what is wrong or in which argument. */
enum { WF_IS_NEGATIVE, WF_FALLS, WF_LEAVES_IN, WF_LEAVES_OUT };                  /* of a segment or range */
enum { WF_WHEN_READ, WF_WHEN_WRITTEN };                                          /* of a permutation */
enum { WF_IN_IS_UNSORTED, WF_OTHER_IS_UNSORTED };                                /* of a merge */
enum { WF_OUT_IS_SHORT, WF_REST_IS_SHORT, WF_SECOND_IS_SHORT, WF_ANY_IS_SHORT }; /* without room */
enum { WF_IN_EDGES, WF_IN_BOUNDS };                                              /* of bins */
enum { WF_TIME_FALLS, WF_TIME_IS_NAN, WF_SPAN_IS_EMPTY };                        /* of times */

/* A GPU writes it by one store. `what` is 0 until there is a fault, and then holds the site in its high half, and the
 * algorithm and the cause in 16 bits each below that. */
typedef struct __attribute__((aligned(16))) wf_fault_record {
    uint64_t what;
    int64_t value;
} wf_fault_record;

enum { WF_FAULT_ALGORITHM_SHIFT = 16, WF_FAULT_SITE_SHIFT = 32 };

/* The last member of every wf_state. */
typedef struct wf_faults {
    wf_fault_record *record;
    uint32_t algorithm;         /* shifted to its place in `what` */
    uint16_t offsets_must_rise; /* else a segment that does not end after its begin is empty */
    uint16_t tolerated;         /* a bit for each cause that the caller has asked to pass over */
} wf_faults;
