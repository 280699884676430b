/* The table is complete and right. */
#include "support/trial.h"

#include <string.h>

enum { MOST_ALGORITHMS = 1024 };

TEST(every_algorithm_has_a_row) {
    bool has_row[MOST_ALGORITHMS] = {0};
    for (const row *each = table; each->name; each++)
        has_row[each->algorithm] = true;
    for (uint32_t id = 0; id < MOST_ALGORITHMS; id++) {
        const struct { WF_ARGS_HEADER; } nothing = {.size = sizeof nothing, .algorithm = id};
        CHECK_FAILS(wf_run(test_context(), &nothing), WF_ERROR_ARGUMENT, "");
        const bool known = !strstr(wf_last_error(), "unknown 'algorithm'");
        if (known != has_row[id])
            FAIL("algorithm %u has %s row, and the library says: %s", id, known ? "no" : "a", wf_last_error());
    }
}

TEST(each_row_matches_its_reference) {
    for_each_row(usual_count(), trial_run);
}

TEST(no_items) {
    for_each_row(0, trial_run);
}
