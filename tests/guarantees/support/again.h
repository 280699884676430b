/* For tests of what happens once in a process: they run themselves again, in a new one with the same kernel cache. */
#pragma once

/* `test` is the name of the test, and `number` is positive. Gives the exit status, and shows the output if the test
 * failed or crashed. */
int run_in_new_process(const char *test, int number);
/* That number, or 0 in the first process. */
int number_of_new_process(void);
