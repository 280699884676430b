#include "surroundings.h"

int main(void) {
    begin();
    const int64_t n = 3, rows = 3;
    void *x = ON_DEVICE(float, 4, 1, 9), *offsets = ON_DEVICE(int32_t, 0, 2, 2, 3), *sums = ON_DEVICE(float, 7, 7, 7);
#include "1.c"
    EXPECT(sums, float, 5, 0, 9);
}
