#include "surroundings.h"

int main(void) {
    begin();
    const int64_t n = 5;
    void *x = ON_DEVICE(float, 0, 0.5F, 0.501F, 0.999F, 1), *counts = ON_DEVICE(int64_t, [255] = 7);
#include "1.c"
    check(status);
    EXPECT(counts, int64_t, [0] = 1, [128] = 2, [255] = 1);
}
