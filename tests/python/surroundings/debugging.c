#include "surroundings.h"

int main(void) {
    begin();
    const wf_iter *x = wf_array(s, ON_DEVICE(float, 1), WF_F32, 1);
#include "1.c"
}
