/* For the tests named huge, whose arrays stay on the card. Each skips the test if the card lacks the memory. */
#pragma once
#include "suite.h"

const wf_iter *card_room(const wf_type *type, int64_t count);
const wf_iter *stored(const wf_type *type, const wf_iter *items);
void run_if_it_fits(const void *args);
/* Both give integers. */
void check_same(const wf_iter *actual, const wf_iter *expected);
