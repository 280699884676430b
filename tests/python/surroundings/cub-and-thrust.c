#include "surroundings.h"

int main(void) {
    begin();
    const int64_t n = 4;
    const float limit = 2;
    void *x = ON_DEVICE(float, 3, 1, 4, 2), *result = ON_DEVICE(int64_t, 0), *stream = NULL;
#include "1.c"
    check(status);
    EXPECT(result, int64_t, 2);
}
