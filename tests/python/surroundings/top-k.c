#include "surroundings.h"

int main(void) {
    begin();
    const int64_t n = 4;
    void *sizes = ON_DEVICE(uint64_t, 5, 9, 5, 7), *results = ON_DEVICE(double, 0, 0, 0);
#include "1.c"
    check(status);
    EXPECT(results, double, 5, 6, 7.5);
}
