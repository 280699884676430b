#include "surroundings.h"

int main(void) {
    begin();
    const int64_t n = 4;
    void *sizes = ON_DEVICE(uint64_t, 5, 9, 5, 7), *ids = ON_DEVICE(int32_t, 0, 0, 0, 0);
#include "1.c"
    check(status);
    EXPECT(sizes, uint64_t, 9, 7, 5, 5);
    EXPECT(ids, int32_t, 1, 3, 0, 2);
}
