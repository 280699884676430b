/* Merges straight from the inputs to the outputs, so the buffers go unused. Positions run on from `in` to `other`. */
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/sort/compare.h"
#include "kernels/cpu/sort/merge_inputs.h"
#include "kernels/cpu/sort/merge_path.h"
#include "kernels/cpu/sort/order_calls.h"

WF_INLINE bool wf_overtakes(const wf_state *s, wf_buffer from, int64_t middle, int64_t b, int64_t a) {
    wf_item room[2];
    return wf_less(s, wf_other_key_at(s, b - middle, room), wf_key_at(s, a, room + 1));
}

#if defined(WF_IN_PLAIN) && defined(WF_OTHER_PLAIN) && WF_IMAGE_BITS && WF_IMAGE_BITS <= 64
#define WF_MERGES_IMAGES 1
enum { WF_WINDOW_KEYS = 128 };

/* Of `n` keys from `i` of a dense array. */
WF_OUTLINE void wf_make_images(const wf_array_state *array, int64_t i, int64_t n, wf_image *restrict images) {
    const wf_item *keys = (const wf_item *)array->data + i;
    for (int64_t j = 0; j < n; j++)
        images[j] = wf_image_of(keys[j]);
}
#else
#define WF_MERGES_IMAGES 0
#endif

/* From both ends, which gives the processor two chains, in so few steps at a time that they cannot cross. */
static void wf_merge(const void *state, wf_buffer from, const wf_piece *piece, wf_buffer to) {
    const wf_state copy = *(const wf_state *)state, *s = &copy; /* which no store can change */
    int64_t a = piece->a, b = piece->b - piece->middle;
    int64_t last_a = piece->a_end - 1, last_b = piece->b_end - piece->middle - 1;
    if (!wf_tolerates(&s->faults, WF_FAULT_UNSORTED)) {
        wf_check_sorted(state, false, a, last_a + 1);
        wf_check_sorted(state, true, b, last_b + 1);
    }
    for (int64_t steps; (steps = (wf_least(last_a - a, last_b - b) + 1) / 2) > 0;) {
#if WF_MERGES_IMAGES
        /* Images that are made beforehand, in vectors, shorten both chains. */
        if (steps >= 16 && s->WF_IN_PLAIN.stride == WF_ITEM_BYTES && s->WF_OTHER_PLAIN.stride == WF_ITEM_BYTES) {
            const int64_t n = wf_least(steps, WF_WINDOW_KEYS);
            wf_image front_a[WF_WINDOW_KEYS], front_b[WF_WINDOW_KEYS], back_a[WF_WINDOW_KEYS], back_b[WF_WINDOW_KEYS];
            const wf_state *given = state;
            wf_make_images(&given->WF_IN_PLAIN, a, n, front_a);
            wf_make_images(&given->WF_OTHER_PLAIN, b, n, front_b);
            wf_make_images(&given->WF_IN_PLAIN, last_a + 1 - n, n, back_a);
            wf_make_images(&given->WF_OTHER_PLAIN, last_b + 1 - n, n, back_b);
            int64_t front = 0, back = 0; /* the keys taken from `other` and from `in` */
            for (int64_t step = 0; step < n; step++) {
                const bool takes_b = front_b[front] < front_a[step - front];
                const bool takes_a = back_b[n - 1 - step + back] < back_a[n - 1 - back];
                wf_emit_either(s, a + b + step, takes_b, b + front, a + step - front);
                wf_emit_either(s, last_a + last_b + 1 - step, !takes_a, last_b - step + back, last_a - back);
                front += takes_b;
                back += takes_a;
            }
            a += n - front;
            b += front;
            last_a -= back;
            last_b -= n - back;
            continue;
        }
#endif
        for (; steps; steps--) {
            const bool takes_b = wf_overtakes(s, from, 0, b, a), takes_a = wf_overtakes(s, from, 0, last_b, last_a);
            wf_emit_either(s, a + b, takes_b, b, a);
            wf_emit_either(s, last_a + last_b + 1, !takes_a, last_b, last_a);
            a += 1 - takes_b;
            b += takes_b;
            last_a -= takes_a;
            last_b -= 1 - takes_a;
        }
    }
    while (a <= last_a || b <= last_b) {
        const bool takes_b = a > last_a || (b <= last_b && wf_overtakes(s, from, 0, b, a));
        wf_emit(s, a + b, takes_b, takes_b ? b : a);
        a += 1 - takes_b;
        b += takes_b;
    }
}

WF_ENTRY const wf_order_kernel wf_kernel = {.split = wf_split, .merge = wf_merge};
