/* The algorithms' tables of parameters, from which the Python extension learns their structs. */
#include "calls/request.h"
#include "test.h"

TEST(each_table_lists_every_field_once) {
    CHECK(wfi_algorithm_of(WF_ALGORITHM_REDUCE));
    for (uint64_t id = 0; id < WFI_ALGORITHM_IDS; id++) {
        const wfi_algorithm *algorithm = wfi_algorithm_of(id);
        if (!algorithm)
            continue;
        size_t next = sizeof(wfi_args_header);
        for (const wfi_parameter *each = algorithm->parameters; each->name; each++, next += sizeof(int64_t)) {
            int listed = 0;
            for (const wfi_parameter *other = algorithm->parameters; other->name; other++)
                listed += other->offset == next;
            if (listed != 1)
                FAIL("%s lists the field at byte %zu %d times", algorithm->name, next, listed);
        }
        if (next != algorithm->args_bytes)
            FAIL("%s lists no field at byte %zu", algorithm->name, next);
    }
}
