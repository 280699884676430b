/* Lower and upper bounds in a whole sequence. */
#include "kernels/cpu/sort/bisect.h"

WF_ENTRY void wf_search_range(wf_state_pointer s, int64_t begin, int64_t end, int64_t sorted_count, int64_t k) {
    wf_search_sequence(s, begin, end, 0, sorted_count);
}
