/* A scan folds the totals of far groups only when over a hundred tiles are in flight, as they are on a real card. */
#include "support/job.h"

/* Affine maps modulo 16, with the scale in the high half of a byte. Odd scales keep every item significant. */
#define COMPOSE(f, g) (uint8_t)(((f) >> 4) * ((g) >> 4) << 4 | (((f)&15) * ((g) >> 4) + (g)) % 16)
#define QUOTE(...) #__VA_ARGS__
#define EXPAND_AND_QUOTE(...) QUOTE(__VA_ARGS__)

TEST(order_is_kept_with_many_tiles_in_flight) {
    const int64_t count = 3500001;
    test_setenv("STANDIN_RESIDENT_BLOCKS", "32");
    wf_context *context = open_context("cuda");
    uint8_t *items = random_bytes(count), *expected = test_alloc(count);
    for (int64_t i = 0; i < count; i++) {
        items[i] |= 16;
        expected[i] = i ? COMPOSE(expected[i - 1], items[i]) : items[i];
    }
    void *device = device_buffer_at(count, 0);
    upload(device, items, count);

    wf_scope *s = test_scope();
    const wf_iter *array = wf_array(s, device, WF_U8, count);
    const char *source = "uint8_t compose(uint8_t f, uint8_t g) { return " EXPAND_AND_QUOTE(COMPOSE(f, g)) "; }";
    const wf_scan_args args = {WF_INCLUSIVE_SCAN, .in = array, .out = array,
                               .op = wf_binary(s, WF_U8, "compose", source)};
    CHECK_OK(wf_inclusive_scan(context, &args));
    CHECK_OK(wf_copy(context, items, device, count, NULL));
    CHECK_OK(wf_wait(context, NULL));
    CHECK_ITEMS(items, expected, count, 1);
}
